"""The best gap-free local score of many pairs: a filter twenty times as fast as alignment."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def ungapped_scores(
    residues: np.ndarray, offsets: np.ndarray, profile: np.ndarray, target_offsets: np.ndarray
) -> np.ndarray:
    """Return the scores of queries against targets, n_queries × n_targets; those over 116 may come out lower, to 117.

    Query k is ``residues[offsets[k] : offsets[k + 1]]``. `profile` holds, for each letter, its int8 scores against
    the targets laid end to end, with -128 after each. Bytes let the compiler fill a SIMD register with cells.
    """
    width = profile.shape[1]
    scores = np.zeros((len(offsets) - 1, len(target_offsets) - 1), np.int8)
    for query in range(len(scores)):
        letters = residues[offsets[query] : offsets[query + 1]]
        diagonals, peaks = np.zeros(width + len(letters), np.int8), np.zeros(width, np.int8)
        for i, letter in enumerate(letters):
            running, row = diagonals[len(letters) - i :], profile[letter]
            for j in range(width):
                score = max(np.int8(running[j] + row[j]), np.int8(0))
                running[j] = score
                peaks[j] = max(peaks[j], score)
        for target in range(scores.shape[1]):
            best, own = np.int8(0), peaks[target_offsets[target] : target_offsets[target + 1]]
            for j in range(len(own)):
                best = max(best, own[j])
            scores[query, target] = best
    return scores
