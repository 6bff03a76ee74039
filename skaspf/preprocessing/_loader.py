"""The first step of a pipeline that starts from files."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from skaspf.core.estimator import ProteinEstimator
from skaspf.core.samples import as_samples, object_array
from skaspf.core.saving import public
from skaspf.io._any import is_entity, is_path_and_chain, load_protein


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
        samples = [X] if is_entity(X) or is_path_and_chain(X) else as_samples(X)
        return object_array(load_protein(sample, f"sequence_{k}", self.chain) for k, sample in enumerate(samples, 1))
