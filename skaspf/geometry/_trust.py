"""How far to trust a map that comes without errors: as far as it agrees with itself."""

from dataclasses import replace

import numpy as np

from skaspf.geometry._folding import settle
from skaspf.geometry._globule import expected_distances
from skaspf.geometry._restraints import Restraints


def weigh_by_consistency(codes: np.ndarray, restraints: Restraints) -> Restraints:
    """Return restraints with errors in Å, from ones whose errors are relative.

    What no set of points can satisfy is noise. The larger its share in the map's departure from a featureless
    globule, the further the distances are drawn towards that globule's.
    """
    first, second, distances = restraints.first, restraints.second, restraints.distances
    exact = distances < restraints.horizon
    if not exact.any():
        return restraints
    misses = restraints.misses(settle(restraints.embedding(3), restraints.wells(), 60))
    expected = expected_distances(codes, first, second)
    noise, departure = (np.median((x / restraints.errors)[exact]) for x in (misses, np.abs(distances - expected)))
    noise_share = min(noise / max(departure, 1e-6), 1) ** 2
    distance_map = restraints.distance_map.copy()
    drawn = np.where(exact, distances + noise_share * (expected - distances), distances)
    distance_map[first, second] = distance_map[second, first] = drawn
    restraints = replace(restraints, distance_map=distance_map)
    return restraints.with_errors(1.4 * noise * np.sqrt(drawn / 10))  # a mean error is about 1.4 median errors
