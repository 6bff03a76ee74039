"""How far each residue of a model can be trusted: its lDDT, as expected under the predicted distances."""

import numpy as np

from skaspf.core.contacts import MIN_SEPARATION
from skaspf.core.distogram import LDDT_RADIUS, LDDT_TOLERANCES
from skaspf.geometry._restraints import Restraints

_LOCAL_WEIGHT = 0.1  # pairs close in sequence are easy, and count only where a residue has little else


def _probability_below(restraints: Restraints, limits: np.ndarray) -> np.ndarray:
    """Return, for each column of `limits`, the probability that that pair's true distance is under each."""
    if restraints.distogram is None:  # a Laplace distribution, whose mean absolute error is its scale
        scaled = (limits - restraints.distances) / restraints.errors
        return 0.5 - 0.5 * np.sign(scaled) * np.expm1(-np.abs(scaled))
    probabilities, edges = restraints.distogram.probabilities, restraints.distogram.edges
    positions = np.interp(limits, edges, np.arange(len(edges))).clip(max=len(edges) - 1.001)
    pairs, bins = np.arange(len(probabilities)), positions.astype(int)
    return probabilities.cumsum(axis=1)[pairs, bins] - (bins + 1 - positions) * probabilities[pairs, bins]


def expected_lddt(points: np.ndarray, restraints: Restraints) -> np.ndarray:
    """Return a number from 0 to 1 for each point. One that has no known distance gets 0."""
    first, second = restraints.first, restraints.second
    actual, tolerances = np.linalg.norm(points[first] - points[second], axis=1), np.array(LDDT_TOLERANCES)[:, None]
    radius = min(LDDT_RADIUS, restraints.horizon)
    limits = np.vstack([actual + tolerances, actual - tolerances, np.full(len(actual), radius)]).clip(max=radius)
    upper, lower, near = np.split(_probability_below(restraints, limits), [len(tolerances), -1])
    weights = np.where(second - first < MIN_SEPARATION, _LOCAL_WEIGHT, 1)

    def by_residue(values: np.ndarray) -> np.ndarray:
        return sum(np.bincount(end, weights * values, len(points)) for end in (first, second))

    return (by_residue((upper - lower).mean(axis=0)) / by_residue(near[0]).clip(min=1e-6)).clip(0, 1)
