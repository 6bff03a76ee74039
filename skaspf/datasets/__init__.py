"""Real structures: a sample that ships with the package, and downloads from the Protein Data Bank."""

from skaspf.datasets._sample import describe_sample, load_sample, sample_paths

__all__ = ["describe_sample", "load_sample", "sample_paths"]
