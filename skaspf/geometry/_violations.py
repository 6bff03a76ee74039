"""How far a distance map is from one that a chain could have."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.saving import public
from skaspf.geometry._checks import as_symmetric_map
from skaspf.geometry._embedding import spread_out

_TRIANGLE_TOLERANCE = 0.1  # Å
_NEIGHBOURS = (2.7, 6.6)  # from two glycines in cis to two side chains that point apart
_CLASH = 3.0


@public("skaspf.geometry")
class MapViolations(NamedTuple):
    """What `map_violations` returns. All four are zero, or nearly, for the map of a real chain.

    Attributes
    ----------
    triangles : float
        The share of triples in which one distance exceeds the sum of the other two by more than 0.1 Å.
    neighbors : float
        The share of consecutive residues that are under 2.7 Å or over 6.6 Å apart.
    clashes : float
        The share of residues that come within 3 Å of one that is not their neighbour.
    embedding : float
        The root-mean-square difference, in Å, from the distances of the closest points in 3D that were found.
    """

    triangles: float
    neighbors: float
    clashes: float
    embedding: float


def _broken_triangles(distances: np.ndarray) -> float:
    chosen = spread_out(len(distances))
    distances = distances[np.ix_(chosen, chosen)]
    known = 1.0 - np.isnan(distances) - np.eye(len(chosen))
    broken = sum(np.count_nonzero(distances > via + via[:, None] + _TRIANGLE_TOLERANCE) for via in distances)
    return (broken / 2) / max((known @ known * known).sum() / 6, 1)


def _embedding_error(distances: np.ndarray) -> float:
    from skaspf.geometry._folding import settle
    from skaspf.geometry._restraints import restrain

    rng = np.random.default_rng(0)
    restraints = replace(restrain(distances, None, None, rng), horizon=np.inf)
    if not len(restraints.first):
        return 0.0
    restraints = restraints.with_errors(np.full(len(restraints.first), 20.0))  # wide wells make it least squares
    points = settle(restraints.embedding(3) + rng.normal(0, 0.001, (len(distances), 3)), restraints.wells(), 200)
    return float(np.sqrt(np.square(restraints.misses(points)).mean()))


def map_violations(distance_map: ArrayLike) -> MapViolations:
    """Measure how far a map is from being physical.

    Parameters
    ----------
    distance_map : array-like of shape (L, L)
        Cβ–Cβ distances in Å. Pairs that are NaN count nowhere.

    Returns
    -------
    MapViolations
        Broken ``triangles``, stretched ``neighbors`` and ``clashes`` as shares, and the distance in Å from any
        ``embedding`` in three dimensions. On long chains the first and last come from a fixed sample.

    Examples
    --------
    >>> violations = map_violations([[0, 5, 13], [5, 0, 5], [13, 5, 0]])
    >>> violations.triangles, violations.neighbors, round(violations.embedding, 2)
    (1.0, 0.0, 1.0)
    """
    distances = as_symmetric_map(distance_map)
    steps = np.diagonal(distances, 1)
    stretched = np.count_nonzero((steps < _NEIGHBOURS[0]) | (steps > _NEIGHBOURS[1]))
    clashing = np.triu(distances < _CLASH, 2)
    seen = np.flatnonzero(np.count_nonzero(~np.isnan(distances), axis=1) > 1)
    if not len(seen):
        return MapViolations(0.0, 0.0, 0.0, 0.0)
    among_seen = distances[np.ix_(seen, seen)]
    return MapViolations(
        float(_broken_triangles(among_seen)),
        float(stretched / np.isfinite(steps).sum().clip(min=1)),
        float(np.count_nonzero(clashing.any(axis=0) | clashing.any(axis=1)) / len(seen)),
        _embedding_error(among_seen),
    )
