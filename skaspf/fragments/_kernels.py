"""The loops over fragments. Positions count along all the chains, laid end to end."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def fragment_ends(firsts: np.ndarray, lasts: np.ndarray, chain_stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair each of the sorted `firsts` with each of the sorted `lasts` that follows it in its chain."""
    spans = np.empty((len(firsts), 2), np.int64)
    low = high = total = 0
    for k, first in enumerate(firsts):
        while low < len(lasts) and lasts[low] <= first:
            low += 1
        while high < len(lasts) and lasts[high] < chain_stop[first]:
            high += 1
        spans[k] = low, high
        total += high - low
    i, j = np.empty(total, np.uint32), np.empty(total, np.uint32)
    row = 0
    for k, first in enumerate(firsts):
        for n in range(spans[k, 0], spans[k, 1]):
            i[row], j[row] = first, lasts[n]
            row += 1
    return i, j


@njit(cache=True, nogil=True, error_model="numpy")
def fill_vectors(i: np.ndarray, j: np.ndarray, sums: np.ndarray, unit: float, longest: int, out: np.ndarray) -> None:
    """Write each fragment's prediction vector, from running sums of the properties in multiples of 1 / `unit`."""
    for row in range(len(i)):
        first, last = i[row], j[row]
        size = last - first + 1.0
        out[row, 0] = size / longest
        weight = 1 / (unit * size)
        for p in range(sums.shape[1]):
            out[row, p + 1] = np.int64(sums[last, p] - sums[first + np.uint32(1), p]) * weight


@njit(cache=True, nogil=True)
def end_distances(i: np.ndarray, j: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the distance between the ends of each fragment."""
    distances = np.empty(len(i), np.float32)
    for row in range(len(i)):
        square = 0.0
        for axis in range(3):
            square += (points[i[row], axis] - points[j[row], axis]) ** 2
        distances[row] = np.sqrt(square)
    return distances


@njit(cache=True, nogil=True)
def add_by_separation(i: np.ndarray, j: np.ndarray, distances: np.ndarray, totals: np.ndarray) -> None:
    """Add each distance, and a count of one, to the row of `totals` for its separation."""
    for row in range(len(i)):
        totals[j[row] - i[row], 0] += distances[row]
        totals[j[row] - i[row], 1] += 1
