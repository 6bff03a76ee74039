"""The first step of a pipeline that starts from files."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from skaspf.core.estimator import ProteinEstimator
from skaspf.core.protein import Protein
from skaspf.core.samples import as_protein, as_samples, looks_like_path, object_array
from skaspf.core.saving import public
from skaspf.io import ReadError, file_kind, from_biopython, read_profiled_protein, read_protein, read_sequences


def _is_entity(sample: Any) -> bool:
    return getattr(sample, "level", None) in ("S", "M", "C")


@public("skaspf.preprocessing")
class ProteinLoader(TransformerMixin, ProteinEstimator):
    """Turn paths and Biopython objects into proteins, one for each sample.

    A sample is any of these:

    - the path of a structure, of a FASTA file with one record, or of an alignment or PSI-BLAST matrix, whose
      query then carries the profile;
    - a pair ``(path, chain)``;
    - a ``Bio.PDB`` chain, model or structure;
    - a `Protein`, a sequence or a Biopython record.

    It learns nothing, so it needs no ``fit``.

    Parameters
    ----------
    chain : str, optional
        The chain to take from each structure that is not paired with one. Needed only for structures that hold
        several different proteins.

    Examples
    --------
    >>> from skaspf.datasets import sample_paths
    >>> ProteinLoader().transform([sample_paths()[0], "MKTAYIAKQR"]).tolist()
    [Protein('1a8o_A', 70 residues, 70 observed), Protein('sequence_2', 10 residues, 0 observed)]
    """

    def __init__(self, *, chain: str | None = None) -> None:
        self.chain = chain

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing, and return the loader."""
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a 1-D object array of proteins. A sample that cannot be read raises, since rows must stay in step."""
        samples = [X] if _is_entity(X) else as_samples(X)
        return object_array(self._load(sample, f"sequence_{k}") for k, sample in enumerate(samples, 1))

    def _load(self, sample: Any, name: str) -> Protein:
        if isinstance(sample, tuple) and len(sample) == 2 and looks_like_path(sample[0]):
            return read_protein(*sample)
        if _is_entity(sample):
            return from_biopython(sample, self.chain)
        if not looks_like_path(sample):
            return as_protein(sample, name)
        kind = file_kind(sample)
        if kind == "structure":
            return read_protein(sample, self.chain)
        if kind != "sequences":
            return read_profiled_protein(sample)
        protein, *others = read_sequences(sample, on_error="raise")
        if others:
            raise ReadError(sample, f"it holds {len(others) + 1} sequences, not one; pass read_sequences(path) as X")
        return protein
