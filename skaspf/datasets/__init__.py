"""Real structures: a sample that ships with the package, and downloads from the Protein Data Bank."""

from skaspf.datasets._capsids import VIRAL_CAPSIDS, fetch_viral_capsids
from skaspf.datasets._fetch import fetch_pdb
from skaspf.datasets._sample import describe_sample, load_sample, sample_paths

__all__ = ["VIRAL_CAPSIDS", "describe_sample", "fetch_pdb", "fetch_viral_capsids", "load_sample", "sample_paths"]
