"""The one dynamic-programming kernel: Gotoh's recurrence, a query row at a time, for several templates at once.

The templates of a batch are interleaved: entry ``j * lanes + t`` of an array belongs to column j of template t.
Each cell then depends only on cells a whole `lanes` away, so the compiler turns the plain loops into SIMD.
"""

import numpy as np
from numba import njit

LANES = 32

# What a cell of the trace records.
_FROM_INSERTION, _FROM_DELETION, _INSERTION_GOES_ON, _DELETION_GOES_ON, _START = 1, 2, 4, 8, 16


@njit(inline="always", fastmath={"nnan", "nsz"})
def _fill(
    lanes: int,
    scores: np.ndarray,
    rows: np.ndarray,
    gaps: np.ndarray,
    edge: np.ndarray,
    floor: np.float32,
    state: np.ndarray,
    trace: np.ndarray,
    peak_rows: np.ndarray,
) -> None:
    """Advance `state` by the query rows ``scores[rows]``, whose left boundary is `edge`.

    `state` holds, for the boundary column and each template column: the best score of the last row, the same ending
    in an insertion (query residues left out), and the peak of the column so far. With an empty `trace`, only
    scores are kept.
    """
    best, insertion, peak = state[0], state[1], state[2]
    opening, extension = gaps[0], gaps[1]
    size = scores.shape[1]
    undeleted = np.empty(size + lanes, np.float32)
    deletion = np.full(size + lanes, -np.inf, np.float32)
    for i in range(len(rows)):
        row = scores[rows[i]]
        if len(trace):
            for k in range(size):
                opened, extended = best[k + lanes] - opening[k], insertion[k + lanes] - extension[k]
                inserted, matched = max(opened, extended), best[k] + row[k]
                trace[i, k] = (
                    _FROM_INSERTION * (inserted > matched)
                    | _INSERTION_GOES_ON * (extended > opened)
                    | _START * (max(inserted, matched) <= floor)
                )
        for k in range(lanes):
            undeleted[k] = edge[i]
        for k in range(size):
            inserted = max(best[k + lanes] - opening[k], insertion[k + lanes] - extension[k])
            insertion[k + lanes] = inserted
            undeleted[k + lanes] = max(best[k] + row[k], inserted, floor)
        for k in range(size):
            deletion[k + lanes] = max(undeleted[k] - opening[k], deletion[k] - extension[k])
        if len(trace):
            for k in range(size):
                trace[i, k] |= _FROM_DELETION * (deletion[k + lanes] > undeleted[k + lanes]) | _DELETION_GOES_ON * (
                    deletion[k] - extension[k] > undeleted[k] - opening[k]
                )
            for k in range(size + lanes):
                peak_rows[k] = i + 1 if max(undeleted[k], deletion[k]) > peak[k] else peak_rows[k]
        for k in range(size + lanes):
            score = max(undeleted[k], deletion[k])
            best[k], peak[k] = score, max(peak[k], score)


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def fill_batch(
    scores: np.ndarray, rows: np.ndarray, gaps: np.ndarray, edge: np.ndarray, floor: np.float32, state: np.ndarray
) -> None:
    """Advance the state of `LANES` templates, without a trace."""
    _fill(LANES, scores, rows, gaps, edge, floor, state, np.empty((0, 0), np.uint8), np.empty(0, np.int32))


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def fill_one(
    scores: np.ndarray,
    rows: np.ndarray,
    gaps: np.ndarray,
    edge: np.ndarray,
    floor: np.float32,
    state: np.ndarray,
    trace: np.ndarray,
    peak_rows: np.ndarray,
) -> None:
    """Advance the state of one template, and note the row in which each column peaks."""
    _fill(1, scores, rows, gaps, edge, floor, state, trace, peak_rows)


@njit(cache=True, nogil=True)
def trace_back(trace: np.ndarray, i: int, j: int) -> np.ndarray:
    """Return the aligned pairs of the path that ends after `i` query residues and `j` template columns."""
    pairs = np.empty((min(i, j), 2), np.intp)
    first = len(pairs)
    while i > 0 and j > 0:
        if trace[i - 1, j - 1] & _FROM_DELETION:
            while j > 1 and trace[i - 1, j - 1] & _DELETION_GOES_ON:
                j -= 1
            j -= 1
        if j == 0 or trace[i - 1, j - 1] & _START:
            break
        if trace[i - 1, j - 1] & _FROM_INSERTION:
            while i > 1 and trace[i - 1, j - 1] & _INSERTION_GOES_ON:
                i -= 1
            i -= 1
        else:
            i, j, first = i - 1, j - 1, first - 1
            pairs[first, 0], pairs[first, 1] = i, j
    return pairs[first:]
