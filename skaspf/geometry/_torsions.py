"""What the distances near the diagonal, and the sequence, say about each residue's φ and ψ.

Distances do not change in a mirror, but L-amino acids can take only one of the two shapes that fit them. A small
network that has seen real chains therefore supplies the hand of every helix, strand and turn.
"""

from functools import cache

import numpy as np

from skaspf.core.alphabet import UNKNOWN
from skaspf.core.shipped import shipped

GRID = 36
"""The number of steps along φ and along ψ in a Ramachandran table."""

_REACH = 4
_FIRST, _SECOND = np.array([(a, b) for a in range(-_REACH, _REACH) for b in range(a + 1, min(a + 5, _REACH) + 1)]).T
_USUAL = np.array([np.nan, 5.4, 7.0, 8.5, 10.0, 12.0])[_SECOND - _FIRST]  # Å, by separation
_SPREAD = np.array([np.nan, 0.6, 1.2, 2.5, 3.0, 3.3])[_SECOND - _FIRST]


def windows(matrix: np.ndarray) -> np.ndarray:
    """Return the entries of an L × L matrix around each point of its diagonal, NaN past the ends."""
    centres = np.arange(len(matrix))[:, None]
    first, second = centres + _FIRST, centres + _SECOND
    inside = (first >= 0) & (second < len(matrix))
    return np.where(inside, matrix[first * inside, second * inside], np.nan)


def features(codes: np.ndarray, distances: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Return the network's input, from residue codes and the `windows` of distances and of their errors."""
    letters = np.pad(np.eye(UNKNOWN + 1)[codes], ((2, 2), (0, 0)))
    neighbours = [letters[shift : shift + len(codes)] for shift in range(5)]
    doubt = np.nan_to_num(errors + 0 * distances, nan=2.0).clip(0, 2).mean(axis=1, keepdims=True)
    return np.hstack([np.nan_to_num((distances - _USUAL) / _SPREAD).clip(-4, 4), doubt, *neighbours], dtype="f4")


def _basin_probabilities(inputs: np.ndarray) -> np.ndarray:
    """Return the probability of each basin, a cluster of (φ, ψ), for each row of `features`."""
    from scipy.special import softmax

    parameters = shipped("geometry/torsions")
    for layer in range(2):
        inputs = np.maximum(inputs @ parameters[f"weights{layer}"] + parameters[f"biases{layer}"], 0)
    return softmax(inputs @ parameters["weights2"] + parameters["biases2"], axis=1)


@cache
def _basin_densities() -> np.ndarray:
    """Each basin on the grid: a narrow peak, on a wide foot that leads to it from anywhere."""
    angles = np.arange(GRID) * (2 * np.pi / GRID)
    phi, psi = shipped("geometry/torsions")["basins"].T[..., None, None]
    closeness = np.cos(angles[:, None] - phi) + np.cos(angles - psi) - 2
    return (np.exp(closeness / np.radians(12) ** 2) + 0.003 * np.exp(closeness / np.radians(40) ** 2)).astype("f4")


def ramachandran_tables(inputs: np.ndarray) -> np.ndarray:
    """Return each residue's energy over φ and ψ, L × `GRID` × `GRID`, with both angles counted from zero."""
    return -np.log(np.tensordot(_basin_probabilities(inputs), _basin_densities(), 1))


def likeliest(tables: np.ndarray) -> np.ndarray:
    """Return the L × 2 (φ, ψ) at the bottom of each table."""
    cells = tables.reshape(len(tables), -1).argmin(axis=1)
    return np.column_stack(np.divmod(cells, GRID)) * (2 * np.pi / GRID)
