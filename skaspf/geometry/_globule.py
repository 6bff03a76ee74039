"""The distances to expect in a compact chain when nothing but its sequence is known."""

from typing import Any

import numpy as np

from skaspf.core.alphabet import UNKNOWN
from skaspf.core.shipped import shipped

WINDOW = 19
_LONGEST = 600  # the network saw few longer chains


def typical_distances(separations: np.ndarray, length: int) -> np.ndarray:
    """Return distances in Å that grow as in a coil, until they near the size of a globule of this length."""
    coil, globule = 5.1 * separations**0.49, 4.65 * length**0.31
    return (coil**-6 + globule**-6) ** (-1 / 6)


def network_inputs(codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each residue's window of codes, the pairs, and where each pair lies in the chain."""
    padded = np.pad(codes.astype(np.intp), WINDOW // 2, constant_values=UNKNOWN + 1)
    length, separations = len(codes), second - first
    scales = np.log(np.minimum([separations, np.full(len(first), length)], _LONGEST)).T - (3, 5)
    places = np.column_stack([1 / separations, scales, 2 * first / length - 1, 2 * second / length - 1])
    return padded[np.arange(length)[:, None] + np.arange(WINDOW)], first, second, places.astype(np.float32)


def relative_distances(weights: Any, windows: Any, first: Any, second: Any, places: Any) -> Any:
    """Return each pair's distance over the typical one, from its two residues, the stretch between and the whole.

    It takes NumPy arrays or, for training, PyTorch tensors.
    """

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[name] + weights[f"{name}_bias"]

    residues = layer("window", weights["letters"][windows].reshape(len(windows), -1)).clip(min=0)
    residues = layer("residue", residues).clip(min=0)
    running = layer("between", residues).cumsum(0)
    hidden = layer("first", residues)[first] + layer("second", residues)[second] + layer("whole", residues.mean(0))
    hidden = hidden + (running[second] - running[first]) * places[:, :1] + layer("places", places)
    return 1 + layer("output", layer("pair", hidden.clip(min=0)).clip(min=0))[:, 0].clip(-0.7, 1)


def expected_distances(codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the median distance in Å to expect of some pairs of residues i < j."""
    relative = relative_distances(shipped("geometry/globule"), *network_inputs(codes, first, second))
    return relative * typical_distances(second - first, len(codes))
