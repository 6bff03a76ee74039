"""Distance maps as users hand them over."""

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.limits import check_length


def check_square(distance_map: ArrayLike) -> None:
    shape = np.shape(distance_map)
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise ValueError(
            f"a distance map must be L × L, not of shape {shape}; "
            "take one of predict's maps, or a Prediction's distance_map(), and put binned probabilities in a Distogram"
        )
    check_length("the map", shape[0])


def as_symmetric_map(distance_map: ArrayLike) -> np.ndarray:
    """Return a float32 map with a zero diagonal. Where its two halves differ they are averaged, or fill each other."""
    check_square(distance_map)
    distances = np.array(distance_map, np.float32)
    if (distances < 0).any() or np.isinf(distances).any():
        raise ValueError("the map has negative or infinite distances; mark unknown pairs with NaN")
    distances = (np.fmin(distances, distances.T) + np.fmax(distances, distances.T)) / 2
    np.fill_diagonal(distances, 0)
    return distances
