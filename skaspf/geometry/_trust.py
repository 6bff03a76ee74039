"""How far to trust a map that comes without errors: as far as it agrees with itself."""

from dataclasses import replace

import numpy as np

from skaspf.geometry._folding import settle
from skaspf.geometry._globule import expected_distances
from skaspf.geometry._restraints import Restraints

_ALL_NOISE = 0.85  # the share of a map of pure noise that no points can satisfy


def weigh_by_consistency(codes: np.ndarray, restraints: Restraints) -> Restraints:
    """Return restraints with errors in Å, from ones whose errors are relative.

    What no set of points can satisfy is noise. The larger its share in the map's departure from what its sequence
    alone suggests, the further the distances are drawn towards that.
    """
    first, second, distances = restraints.first, restraints.second, restraints.distances
    exact = distances < restraints.horizon
    if not exact.any():
        return restraints
    misses = restraints.misses(settle(restraints.embedding(3), restraints.wells(), 60))
    expected = expected_distances(codes, first, second)
    noise, departure = (np.median((x / restraints.errors)[exact]) for x in (misses, np.abs(distances - expected)))
    doubt = min(noise / max(_ALL_NOISE * departure, 1e-6), 1) ** 3  # a fit averages a little noise away by itself
    drawn = np.where(exact, distances + doubt * (expected - distances), distances)
    distance_map = restraints.distance_map.copy()
    distance_map[first, second] = distance_map[second, first] = drawn
    own_errors = 1.4 * noise * np.sqrt(drawn / 10)  # a mean error is about 1.4 median errors
    globule_errors = 0.3 * (expected - 4)
    restraints = restraints.with_errors(own_errors + doubt * (globule_errors - own_errors))
    # Where every distance is vague, the far pairs must still hold the shape against the backbone's own preferences.
    return replace(restraints, distance_map=distance_map, weights=restraints.errors ** (doubt / 2))
