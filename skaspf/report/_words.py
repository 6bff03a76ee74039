"""Confidence in plain words."""

from typing import NamedTuple

import numpy as np


class Level(NamedTuple):
    least: float  # expected lDDT
    name: str
    colour: str
    meaning: str


LEVELS = (
    Level(0.7, "high", "#1f5fbf", "The fold is very likely right, and so is most of its detail."),
    Level(0.5, "medium", "#62b5e5", "The fold is probably right, but loops and packing may be off by several Å."),
    Level(0.35, "low", "#f2c230", "Helices, strands and the rough fold may be right, but expect large errors."),
    Level(0.0, "very low", "#e8743b", "Treat this as a guess: do not rely on the fold or on any one contact."),
)
_DOUBTFUL, _SHORTEST_STRETCH = 0.5, 5


def level_indices(confidence: np.ndarray | float) -> np.ndarray:
    """Return the index in `LEVELS` of each confidence."""
    return np.digitize(confidence, [level.least for level in LEVELS])


def doubtful_stretches(confidence: np.ndarray) -> list[tuple[int, int]]:
    """Return the first and last position, from 1, of each long stretch of low or very low confidence."""
    bounds = np.flatnonzero(np.diff(confidence < _DOUBTFUL, prepend=False, append=False)).reshape(-1, 2)
    return [(start + 1, stop) for start, stop in bounds.tolist() if stop - start >= _SHORTEST_STRETCH]
