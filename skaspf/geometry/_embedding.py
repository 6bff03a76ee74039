"""Classical multidimensional scaling: the points whose distances are closest to a map, in closed form."""

import numpy as np


def landmark_scaling(distances: np.ndarray, landmarks: np.ndarray, n_axes: int = 3) -> np.ndarray:
    """Return L × `n_axes` points from the distances (a row each) of some of them to all, widest axis first.

    With every point as a landmark this is classical scaling. An axis that the distances do not span is zero.
    """
    squares = np.square(distances, dtype=float)
    among = squares[:, landmarks]
    means = among.mean(axis=1)
    values, vectors = np.linalg.eigh(-0.5 * (among - means - means[:, None] + means.mean()))
    values, vectors = values[::-1][:n_axes], vectors[:, ::-1][:, :n_axes]
    scales = np.where(values > 1e-6, values, np.inf) ** -0.5
    points = -0.5 * (squares - means[:, None]).T @ (vectors * scales)
    return np.pad(points, ((0, 0), (0, n_axes - len(values))))


def spread_out(length: int, n_landmarks: int = 256) -> np.ndarray:
    """Return at most `n_landmarks` positions, evenly along a chain."""
    return np.linspace(0, length - 1, min(length, n_landmarks)).round().astype(int)
