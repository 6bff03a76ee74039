"""Predicted distances as energy curves over pairs of residues."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skaspf.core.distogram import LDDT_RADIUS, Distogram
from skaspf.geometry._embedding import landmark_scaling, spread_out
from skaspf.geometry._torsions import windows

_CB_STEP = 5.4  # Å between the Cβ atoms of consecutive residues
_LEAST_ERROR = 0.25  # Å
_PAIRS_PER_RESIDUE = 80  # of the near, and of the far

# A distogram's curves. The weights were chosen on SCOP validation domains.
_KNOT_STEP = 0.5  # Å
_LEAST_DENSITY = 1e-3
_BACKGROUND_EXPONENT = 1.0
_ERROR_WEIGHT = 0.3
_FAR_WEIGHT = 0.3  # far pairs are many, and mostly repeat one another

_MISSES = np.arange(-8, 8.1, 0.25)  # in units of a distance's error
_LOSS = np.sqrt(1 + np.array([_MISSES, _MISSES.clip(max=0)]) ** 2).astype(np.float32)  # for a distance; for a bound


class Curves(NamedTuple):
    """The arguments of `pair_energy`, with residues for points."""

    ends: np.ndarray
    placement: np.ndarray
    knots: np.ndarray
    recent: np.ndarray


@dataclass(frozen=True)
class Restraints:
    """What is known about some pairs i < j of a chain's residues: all, or a number that grows as its length."""

    distance_map: np.ndarray  # NaN where unknown
    horizon: float  # a distance that reaches this says only "at least this far"
    first: np.ndarray
    second: np.ndarray
    errors: np.ndarray
    distogram: Distogram | None = None  # of these pairs alone, as one row
    weights: np.ndarray | float = 1.0  # of the wells

    @property
    def distances(self) -> np.ndarray:
        return self.distance_map[self.first, self.second].clip(max=self.horizon)

    def between(self, points: np.ndarray) -> np.ndarray:
        """Return the distance of each pair of points."""
        return np.linalg.norm(points[self.first] - points[self.second], axis=1)

    def misses(self, points: np.ndarray) -> np.ndarray:
        """Return how far each pair of points is from its distance, in Å."""
        return np.abs(self.between(points).clip(max=self.horizon) - self.distances)

    def _curves(self, rows: np.ndarray, placement: tuple, knots: np.ndarray) -> Curves:
        ends = np.column_stack([self.first, self.second, rows]).astype(np.uint32)
        columns = np.column_stack(np.broadcast_arrays(*placement)).astype(np.float32)
        return Curves(ends, columns, knots, np.full((len(ends), 4), -1, np.float32))

    def wells(self) -> Curves:
        """Return one well for each pair, as wide as its error, with straight sides that forgive a wrong distance."""
        step = (_MISSES[1] - _MISSES[0]) * self.errors
        placement = self.distances + _MISSES[0] * self.errors, 1 / step, self.weights
        return self._curves(self.distances >= self.horizon, placement, _LOSS)

    def curves(self) -> Curves:
        """Return each pair's negative log-likelihood ratio if there is a distogram, and else its well."""
        if self.distogram is None:
            return self.wells()
        probabilities, edges, centres = self.distogram.probabilities[0], self.distogram.edges, self.distogram.centres
        grid = np.arange(0, self.horizon + 3, _KNOT_STEP)
        widths = np.diff(edges)
        widths[-1] = max(widths[-1], self.horizon / 2)  # the last bin is open
        to_density = np.array([np.interp(grid, centres, unit, left=0) for unit in np.diag(1 / widths)], np.float32)
        to_loss = np.abs(grid - centres[:, None])
        to_loss[-1] = (self.horizon - grid).clip(min=0)
        # More pairs lie far apart than close whatever the fold, so a likelihood counts against that background.
        background = _BACKGROUND_EXPONENT * np.log(grid.clip(3, self.horizon))
        knots = background.astype("f4") - np.log(probabilities @ to_density + _LEAST_DENSITY)
        # The expected error keeps a slope where the likelihood is flat.
        knots += (_ERROR_WEIGHT * probabilities / self.errors[:, None]) @ to_loss.astype("f4")
        weights = _FAR_WEIGHT + (1 - _FAR_WEIGHT) * self.distogram.contacts(LDDT_RADIUS)[0]
        return self._curves(np.arange(len(knots)), (0, 1 / _KNOT_STEP, weights), knots)

    def embedding(self, n_axes: int) -> np.ndarray:
        """Return points by classical scaling. Unknown distances are taken along the shortest path of known ones."""
        length = len(self.distance_map)
        landmarks = spread_out(length, 128)
        distances = self.distance_map[landmarks]
        if not (known := distances < self.horizon).all():
            from scipy.sparse import coo_array, csgraph, eye_array

            exact = (self.distances < self.horizon) & (self.second - self.first > 1)
            graph = coo_array((self.distances[exact], (self.first[exact], self.second[exact])), (length, length))
            paths = csgraph.dijkstra(graph + _CB_STEP * eye_array(length, k=1), directed=False, indices=landmarks)
            distances = np.where(known, distances, paths)
        return landmark_scaling(distances, landmarks, n_axes)

    def near_diagonal(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the `windows` of the distances and of their errors."""
        errors = np.full(self.distance_map.shape, np.nan, np.float32)
        errors[self.first, self.second] = self.errors
        return windows(self.distance_map), windows(errors)

    def with_errors(self, errors: np.ndarray) -> "Restraints":
        return replace(self, errors=np.maximum(errors, _LEAST_ERROR))


def _choose_pairs(distance_map: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the known pairs. A long chain keeps its local ones, and a sample of the near and of the far."""
    known = np.triu(~np.isnan(distance_map), 1)
    near, chosen = distance_map < LDDT_RADIUS, np.tril(known, 6)
    for kind in (known & near, known & ~near):
        found = np.flatnonzero(kind)
        quota = min(len(found), _PAIRS_PER_RESIDUE * len(distance_map))
        chosen.flat[rng.choice(found, quota, replace=False)] = True
    first, second = np.nonzero(chosen)
    return first, second


def restrain(
    distance_map: np.ndarray, errors: np.ndarray | None, distogram: Distogram | None, rng: np.random.Generator
) -> Restraints:
    """Return the restraints of a map. If it has neither errors nor a distogram, its errors are only relative."""
    if errors is not None:
        distance_map = np.where(np.isfinite(errors), distance_map, np.nan)
    first, second = _choose_pairs(distance_map, rng)
    distances = distance_map[first, second]
    if distogram is not None and len(distances):
        horizon = float(distogram.edges[-2])
        distogram = Distogram(distogram.probabilities[None, first, second].astype(np.float32), distogram.edges)
        pair_errors = distogram.expected_error(distances[None])[0]
    else:
        distogram = None
        # Many programs cut their maps off, which leaves the largest value in many places.
        largest = distances.max(initial=0)
        is_cut = largest >= 10 and np.count_nonzero(distances == largest) > max(0.05 * len(distances), 3)
        horizon = float(largest) if is_cut else np.inf
        pair_errors = np.sqrt(distances / 10)
    restraints = Restraints(distance_map, horizon, first, second, pair_errors, distogram)
    return restraints.with_errors(pair_errors if errors is None else errors[first, second])
