"""The similarity of residues, and of windows of them."""

from functools import cache

import numpy as np

from skaspf.alignment import substitution_matrix
from skaspf.core.alphabet import UNKNOWN
from skaspf.io._profiles import BACKGROUND
from skaspf.preprocessing._window import PAST_THE_END, Windows

_SCALE = 10_000  # the largest score of a window; three times this fits in 16 bits
_GROUP = 64


@cache
def residue_vectors(matrix: str) -> np.ndarray:
    """Return a vector for each residue code, whose dot products are the scores less each residue's average."""
    centre = np.eye(UNKNOWN) - BACKGROUND / BACKGROUND.sum()
    values, axes = np.linalg.eigh(centre @ substitution_matrix(matrix)[:UNKNOWN, :UNKNOWN] @ centre.T)
    vectors = np.zeros((PAST_THE_END + 1, UNKNOWN), np.float32)
    vectors[:UNKNOWN] = axes * np.sqrt(values.clip(min=0))
    vectors[PAST_THE_END, 0] = np.linalg.norm(vectors[:UNKNOWN], axis=1).mean()  # centring left this axis empty
    return vectors


class SimilarWindows:
    """An exact search among the `allowed` of some windows, for those with the highest sum of residue similarities.

    Windows overlap, so each letter is scored once against the whole track. A query then adds one shifted row for each
    of its residues, in 16-bit integers, which is many times faster than a search among vectors.
    """

    def __init__(self, windows: Windows, allowed: np.ndarray, matrix: str) -> None:
        vectors = residue_vectors(matrix)
        scores = vectors @ vectors.T
        scores = np.rint(scores * _SCALE / (windows.width * np.abs(scores).max())).astype(np.int16)
        size = _GROUP * (len(windows.track) // _GROUP + 1)
        self._rows = scores.take(np.pad(windows.track, (0, size + windows.width - len(windows.track))), axis=1)
        self._handicaps = np.full(size, -2 * _SCALE - 2 * windows.width, np.int16)
        self._handicaps[windows.starts[allowed]] = 0
        self._count = int(allowed.sum())

    def most_similar(self, window: np.ndarray, count: int) -> np.ndarray:
        """Return where in the track the best windows start. Of equals, the earlier come first."""
        scores, count = self._handicaps.copy(), min(count, self._count)
        for place, code in enumerate(window.tolist()):
            scores += self._rows[code, place : place + len(scores)]
        # At least `count` scores reach the `count`th highest of the groups' peaks, and few more do.
        peaks = scores.reshape(_GROUP, -1).max(axis=0)
        floor = np.partition(peaks, -count)[-count] if count <= len(peaks) else scores.min()
        best = np.flatnonzero(scores >= floor)
        return best[np.argsort(-scores[best], kind="stable")[:count]]
