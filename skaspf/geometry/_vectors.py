"""Three-vectors as tuples, which numba keeps in registers."""

import numpy as np
from numba import njit

Vector = tuple[float, float, float]

# Sums are never reordered: a kernel just compiled would round unlike one from the cache, and give another model.
kernel = njit(cache=True, nogil=True, fastmath={"nnan", "ninf", "nsz"}, error_model="numpy")


@kernel
def row(array: np.ndarray, k: int) -> Vector:
    return array[k, 0], array[k, 1], array[k, 2]


@kernel
def add_to(array: np.ndarray, k: int, factor: float, a: Vector) -> None:
    array[k, 0] += factor * a[0]
    array[k, 1] += factor * a[1]
    array[k, 2] += factor * a[2]


@kernel
def offset(array: np.ndarray, start: int, end: int) -> Vector:
    return array[end, 0] - array[start, 0], array[end, 1] - array[start, 1], array[end, 2] - array[start, 2]


@kernel
def pull(gradient: np.ndarray, start: int, end: int, factor: float, a: Vector) -> None:
    """Add a gradient with respect to an `offset` to those of its two ends."""
    add_to(gradient, end, factor, a)
    add_to(gradient, start, -factor, a)


@kernel
def mix(p: float, a: Vector, q: float, b: Vector) -> Vector:
    return p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def norm(a: Vector) -> float:
    """The length of a vector, never quite zero."""
    return np.sqrt(dot(a, a) + 1e-12)
