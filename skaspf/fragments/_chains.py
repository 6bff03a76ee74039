"""Chains laid end to end, from which the fragments of one end pair are made when needed."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import DTypeLike

from skaspf.core.alphabet import AMINO_ACIDS, encode
from skaspf.core.protein import Protein
from skaspf.core.samples import object_array

EndPair = tuple[str, str]
END_PAIRS = [(first, last) for first in AMINO_ACIDS for last in AMINO_ACIDS]

# Properties are summed as integers, so a fragment's vector is the same to the last bit wherever it lies, in any
# batch. The running sums may wrap around: differences within a chain stay exact.
_UNIT = 2.0**48


def for_each_pair(task: Callable[[EndPair], Any], n_jobs: int | None) -> dict[EndPair, Any]:
    """Run a task for each end pair, on threads, and return the results that are not None."""
    results = Parallel(n_jobs, require="sharedmem")(delayed(task)(pair) for pair in END_PAIRS)
    return {pair: result for pair, result in zip(END_PAIRS, results, strict=True) if result is not None}


class Chains:
    """The fragments of some sequences. A fragment is the positions `i` and `j` of its ends."""

    def __init__(self, proteins: Sequence[Protein], scales: np.ndarray, usable: np.ndarray | bool = True) -> None:
        self.n_features = 1 + scales.shape[1]
        self.lengths = np.array([len(protein) for protein in proteins])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.chain = np.repeat(np.arange(len(proteins)), self.lengths)
        self._chain_stop = (self.starts + self.lengths)[self.chain]

        residues = encode("".join(protein.sequence for protein in proteins))
        self._positions = {a: np.flatnonzero((residues == k) & usable) for k, a in enumerate(AMINO_ACIDS)}
        with_unknown = np.vstack([scales, scales.mean(axis=0)])
        self._sums = np.zeros((len(residues) + 1, scales.shape[1]), np.uint64)
        np.cumsum(np.rint(with_unknown * _UNIT).astype(np.uint64)[residues], axis=0, out=self._sums[1:])

        followers = self._chain_stop - np.arange(1, len(residues) + 1)
        self.n_fragments = int(followers.sum())
        self._row_offset = np.cumsum(followers) - self._chain_stop

    def part(self, start: int, stop: int) -> Self:
        """Return a view with only the fragments between two positions."""
        part = copy(self)
        part._positions = {a: p[slice(*np.searchsorted(p, [start, stop]))] for a, p in self._positions.items()}
        return part

    def ends(self, pair: EndPair) -> tuple[np.ndarray, np.ndarray]:
        """Return the fragments that start and end with a pair of amino acids, in order of position."""
        from skaspf.fragments._kernels import fragment_ends

        return fragment_ends(self._positions[pair[0]], self._positions[pair[1]], self._chain_stop)

    def vectors(self, i: np.ndarray, j: np.ndarray, longest: int, dtype: DTypeLike) -> np.ndarray:
        """Return the paper's prediction vectors, n_fragments × (1 + n_properties)."""
        from skaspf.fragments._kernels import fill_vectors

        vectors = np.empty((len(i), self.n_features), dtype)
        fill_vectors(i, j, self._sums, _UNIT, longest, vectors)
        return vectors

    def cells(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Return where fragments lie in the upper triangles of all the maps, laid end to end."""
        return self._row_offset.take(i) + j

    def maps(self, triangles: np.ndarray) -> np.ndarray:
        """Return the symmetric maps whose upper triangles are laid end to end."""
        from scipy.spatial.distance import squareform

        return object_array(
            map(squareform, np.split(triangles, np.cumsum(self.lengths * (self.lengths - 1) // 2)[:-1]))
        )


class Library(Chains):
    """Chains whose distances are known, from their structures or from upper `triangles` laid end to end."""

    def __init__(self, proteins: Sequence[Protein], scales: np.ndarray, triangles: np.ndarray | None = None) -> None:
        self._triangles = triangles
        if triangles is None:
            self._points = np.concatenate([protein.cb for protein in proteins], dtype=float)
        super().__init__(proteins, scales, triangles is not None or ~np.isnan(self._points[:, 0]))

    def examples(self, pair: EndPair) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the fragments of an end pair whose distance is known, and that distance."""
        from skaspf.fragments._kernels import end_distances

        i, j = self.ends(pair)
        if self._triangles is None:
            return i, j, end_distances(i, j, self._points)
        distances = self._triangles.take(self.cells(i, j))
        known = ~np.isnan(distances)
        return i[known], j[known], distances[known]
