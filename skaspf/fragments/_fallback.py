"""The prediction for fragments that no search covers: the usual distance at their separation."""

import numpy as np


def separation_totals(i: np.ndarray, j: np.ndarray, distances: np.ndarray, longest: int) -> np.ndarray:
    """Return the sum and the count of the distances at each separation, `longest` × 2."""
    from skaspf.fragments._kernels import add_by_separation

    totals = np.zeros((longest, 2))
    add_by_separation(i, j, distances, totals)
    return totals


def check_totals(totals: np.ndarray) -> None:
    """Raise if the training chains had no fragment at all."""
    if not totals[:, 1].any():
        raise ValueError("there is no distance to learn from; give a chain with at least two observed, known residues")


def fill_gaps(distance_map: np.ndarray, totals: np.ndarray) -> None:
    """Replace each NaN of a map with the largest mean distance at up to its separation.

    The running maximum keeps the few longest fragments, whose ends often meet, from predicting bands of contacts.
    """
    seen = np.flatnonzero(totals[:, 1])
    positions = np.arange(len(distance_map))
    usual = np.interp(positions, seen, np.maximum.accumulate(totals[seen, 0] / totals[seen, 1]))
    for row in np.flatnonzero(np.isnan(distance_map).any(axis=1)):
        gaps = np.isnan(distance_map[row])
        distance_map[row, gaps] = usual[np.abs(positions[gaps] - row)]
