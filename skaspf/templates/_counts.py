"""Log-odds of amino acids and their pairs, counted from structures. X is neutral in every table."""

from collections.abc import Iterable, Sequence

import numpy as np

from skaspf.core.alphabet import UNKNOWN
from skaspf.core.protein import Protein
from skaspf.templates._structure import ENVIRONMENTS, Structure

_PSEUDOCOUNT = 2.0  # for each cell on average, shared out as chance would have it


def frequencies(proteins: Iterable[Protein]) -> np.ndarray:
    """Return the share of each of the 20 amino acids."""
    counts = 1 + np.bincount(np.concatenate([s.codes[s.known] for s in map(Structure, proteins)]), minlength=UNKNOWN)
    return counts / counts.sum()


def log_odds(observations: Iterable[tuple[np.ndarray, ...]], n_classes: int, chance: np.ndarray) -> np.ndarray:
    """Return log(observed / expected) for each class, from arrays of classes and of one or two residue codes.

    `chance` holds the random frequencies, of shape (20,) or (20, 20). The result gains a row and column for X.
    """
    shape = (n_classes, *chance.shape)
    counts = np.zeros(shape)
    for observation in observations:
        counts += np.bincount(np.ravel_multi_index(observation, shape), minlength=counts.size).reshape(shape)
    counts += _PSEUDOCOUNT * chance.size * chance
    expected = counts.sum(axis=tuple(range(1, counts.ndim)), keepdims=True) * chance
    return np.pad(np.log(counts / expected), [(0, 0)] + [(0, 1)] * chance.ndim).astype(np.float32)


def environment_scores(proteins: Sequence[Protein]) -> np.ndarray:
    """Return the 18 × 21 log-odds of each amino acid in each environment."""
    observations = ((s.environments[s.known], s.codes[s.known]) for s in map(Structure, proteins))
    return log_odds(observations, len(ENVIRONMENTS), frequencies(proteins))
