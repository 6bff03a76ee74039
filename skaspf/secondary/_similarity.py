"""Amino acids as points, in which those that substitute for each other point the same way."""

from functools import cache

import numpy as np

from skaspf.alignment import substitution_matrix
from skaspf.core.alphabet import UNKNOWN
from skaspf.io._profiles import BACKGROUND
from skaspf.preprocessing._window import PAST_THE_END


@cache
def residue_vectors(matrix: str) -> np.ndarray:
    """Return a vector for each residue code, whose dot products are the scores less each residue's average."""
    centre = np.eye(UNKNOWN) - BACKGROUND / BACKGROUND.sum()
    values, axes = np.linalg.eigh(centre @ substitution_matrix(matrix)[:UNKNOWN, :UNKNOWN] @ centre.T)
    vectors = np.zeros((PAST_THE_END + 1, UNKNOWN), np.float32)
    vectors[:UNKNOWN] = axes * np.sqrt(values.clip(min=0))
    vectors[PAST_THE_END, 0] = np.linalg.norm(vectors[:UNKNOWN], axis=1).mean()  # centring left this axis empty
    return vectors
