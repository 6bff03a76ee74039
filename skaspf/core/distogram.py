"""A probability distribution over distance for every pair of residues."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.saving import public

LDDT_RADIUS = 15.0
LDDT_TOLERANCES = (0.5, 1.0, 2.0, 4.0)


class Summary(NamedTuple):
    """A query's L × L distances, contact probabilities and expected errors, and its expected lDDT."""

    distances: np.ndarray
    contacts: np.ndarray
    errors: np.ndarray
    confidence: float


@public("skaspf")
@dataclass(frozen=True, eq=False, repr=False)
class Distogram:
    """Binned distributions of the Cβ–Cβ distances of one chain. Within a bin, probability is spread evenly.

    Parameters
    ----------
    probabilities : ndarray of shape (L, L, n_bins)
        Sums to one over the last axis.
    edges : ndarray of shape (n_bins + 1,)
        Increasing bounds in Å, all finite. The last bin also stands for everything further.

    Examples
    --------
    >>> import numpy as np
    >>> distogram = Distogram(np.full((2, 2, 4), 0.25), np.array([4.0, 6.0, 8.0, 10.0, 12.0]))
    >>> float(distogram.median()[0, 1]), float(distogram.contacts(7.0)[0, 1])
    (8.0, 0.375)
    """

    probabilities: np.ndarray
    edges: np.ndarray

    def __post_init__(self) -> None:
        if self.probabilities.shape[-1] != len(self.edges) - 1 or not (np.diff(self.edges) > 0).all():
            raise ValueError("edges must increase, and be one more than the bins of probabilities")

    def __len__(self) -> int:
        return len(self.probabilities)

    def __repr__(self) -> str:
        return f"Distogram({len(self)} residues, {len(self.edges) - 1} bins)"

    @property
    def centres(self) -> np.ndarray:
        """The middle of each bin, in Å."""
        return ((self.edges[:-1] + self.edges[1:]) / 2).astype(np.float32)

    def _share_below(self, distances: ArrayLike) -> np.ndarray:
        """Return the share of each bin (last axis) that lies under each distance."""
        return ((np.asarray(distances)[..., None] - self.edges[:-1]) / np.diff(self.edges)).clip(0, 1).astype("f4")

    def contacts(self, cutoff: float = 8.0) -> np.ndarray:
        """Return the L × L probabilities of a distance under `cutoff` Å."""
        shares = self._share_below(cutoff)
        return np.vstack([(block * shares).sum(axis=-1) for _, block in self._blocks()]).clip(0, 1)

    def median(self, nearness: float = 0.0) -> np.ndarray:
        """Return the L × L median distances: the map of least expected absolute error.

        With `nearness`, each error is divided by that power of the true distance, so 1 gives the least relative error.
        """
        median, widths = np.empty(self.probabilities.shape[:2], np.float32), np.diff(self.edges)
        weights = self.centres ** -np.float32(nearness)
        for rows, block in self._blocks():
            probabilities = block * weights
            cumulative = probabilities.cumsum(axis=-1)
            half = cumulative[..., -1:] / 2
            bins = (cumulative >= half).argmax(axis=-1, keepdims=True)
            inside = np.take_along_axis(probabilities, bins, -1).clip(min=1e-9)
            beyond = (np.take_along_axis(cumulative, bins, -1) - half) / inside
            median[rows] = (self.edges[bins + 1] - beyond.clip(0, 1) * widths[bins])[..., 0]
        np.fill_diagonal(median, 0)
        return median

    def expected_error(self, distances: np.ndarray) -> np.ndarray:
        """Return the L × L expected absolute errors of a map, in Å."""
        floor = np.diff(self.edges) / 4  # the mean error of a bin's centre within that bin
        errors = self._expect(distances, lambda grid: np.maximum(np.abs(grid[:, None] - self.centres), floor))
        np.fill_diagonal(errors, 0)
        return errors

    def expected_preserved(self, distances: np.ndarray) -> np.ndarray:
        """Return what each pair of a map is expected to add to the numerator of lDDT.

        The expected denominator is ``contacts(LDDT_RADIUS)``.
        """

        def preserved(grid: np.ndarray) -> np.ndarray:
            bounds = np.minimum(grid[:, None, None] + np.multiply.outer(LDDT_TOLERANCES, (-1, 1)), LDDT_RADIUS)
            return np.diff(self._share_below(bounds), axis=2).mean(axis=(1, 2))

        return self._expect(distances, preserved)

    def _expect(self, distances: np.ndarray, by_bin: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return the expectation of a function of a distance and a true bin, tabulated every 0.05 Å."""
        table = by_bin(np.arange(0, distances.max() + 0.1, 0.05)).astype(np.float32)
        steps = (distances * 20).round().astype(np.int32)
        return np.vstack([np.einsum("ijb,ijb->ij", block, table[steps[rows]]) for rows, block in self._blocks()])

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield a few rows at a time as float32, so that no temporary is as large as the whole."""
        for start in range(0, len(self), 32):
            rows = slice(start, start + 32)
            yield rows, self.probabilities[rows].astype(np.float32, copy=False)

    def rebin(self, edges: ArrayLike) -> "Distogram":
        """Return the same distributions in other bins. The outer bins take whatever lies outside them."""
        edges = np.asarray(edges, float)
        shares = np.diff(self._share_below([-np.inf, *edges[1:-1], np.inf]), axis=0)
        return Distogram(self.probabilities @ shares.T, edges)
