"""Lower bounds on a pairwise energy by message passing (max-product linear programming), compiled."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz", "reassoc"})
def balance(table: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    """Move energy between an edge and its two vertices, in place, without changing any labelling's total.

    Afterwards the edge is nowhere negative, and each vertex holds half the least energy that its label allows the
    three together. The sum of the vertices' minima, which bounds the total from below, never falls.
    """
    columns = np.full(len(second), np.inf)
    for a in range(len(first)):
        least = np.inf
        for b in range(len(second)):
            table[a, b] += first[a] + second[b]
            least = min(least, table[a, b])
            columns[b] = min(columns[b], table[a, b])
        first[a] = least / 2
    for b in range(len(second)):
        second[b] = columns[b] / 2
    for a in range(len(first)):
        for b in range(len(second)):
            table[a, b] -= first[a] + second[b]
