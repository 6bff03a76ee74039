"""How far each residue of a model can be trusted: its lDDT, as expected under the predicted distances."""

import numpy as np

from skaspf.core.contacts import MIN_SEPARATION
from skaspf.core.distogram import LDDT_RADIUS, LDDT_TOLERANCES
from skaspf.geometry._restraints import Restraints

_LOCAL_WEIGHT = 0.1  # pairs close in sequence are easy, and count only where a residue has little else


def _expected_counts(actual: np.ndarray, restraints: Restraints) -> tuple[np.ndarray, np.ndarray]:
    """Return what each pair is expected to add to the numerator and to the denominator of lDDT."""
    if (distogram := restraints.distogram) is not None:
        return distogram.expected_preserved(actual[None])[0], distogram.contacts(LDDT_RADIUS)[0]
    distances = restraints.distances

    def probability_below(limit: np.ndarray | float) -> np.ndarray:
        scaled = (np.minimum(limit, LDDT_RADIUS) - distances) / restraints.errors
        laplace = 0.5 - 0.5 * np.sign(scaled) * np.expm1(-np.abs(scaled))  # whose scale is its mean absolute error
        return laplace * (distances < restraints.horizon)

    preserved = [probability_below(actual + limit) - probability_below(actual - limit) for limit in LDDT_TOLERANCES]
    return np.mean(preserved, axis=0), probability_below(LDDT_RADIUS)


def expected_lddt(points: np.ndarray, restraints: Restraints) -> np.ndarray:
    """Return a number from 0 to 1 for each point. One that has no known distance gets 0."""
    ends = restraints.first, restraints.second
    weights = np.where(restraints.second - restraints.first < MIN_SEPARATION, _LOCAL_WEIGHT, 1)
    preserved, counted = (
        np.add(*(np.bincount(end, weights * counts, len(points)) for end in ends))
        for counts in _expected_counts(restraints.between(points), restraints)
    )
    return (preserved / np.maximum(counted, 1e-6)).clip(0, 1)
