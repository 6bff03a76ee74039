"""Overlapping windows over chains that are too long for the language model."""

from math import ceil

import numpy as np

MAX_WINDOW = 1022
"""The longest chain that ESM-2 was trained on."""


def windows(length: int, size: int = MAX_WINDOW) -> list[slice]:
    """Cover a chain with the fewest windows of `size` that overlap by at least half.

    >>> windows(9, size=6)
    [slice(0, 6, None), slice(3, 9, None)]
    """
    if length <= size:
        return [slice(0, length)]
    count = ceil((length - size) / (size // 2)) + 1
    return [slice(start, start + size) for start in np.linspace(0, length - size, count).round().astype(int).tolist()]


def nearest_window(positions: np.ndarray, spans: list[slice]) -> np.ndarray:
    """Return the index of the window in which each position is most central."""
    centres = np.array([(span.start + span.stop - 1) / 2 for span in spans])
    return np.searchsorted((centres[:-1] + centres[1:]) / 2, positions)
