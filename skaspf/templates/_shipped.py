"""Shipped parameters: plain arrays, made by the ``threading_*.py`` recipes in ``examples/training``."""

from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).with_name("parameters")


@cache
def shipped(name: str) -> dict[str, np.ndarray]:
    """Return the float32 arrays of one file."""
    with np.load(FOLDER / f"{name}.npz") as file:
        return {key: file[key].astype(np.float32) for key in file}


def is_pretrained(init: str | None) -> bool:
    """Check an estimator's `init`, and tell whether it asks for the shipped tables."""
    if init not in (None, "pretrained"):
        raise ValueError(f"init must be None or 'pretrained', not {init!r}")
    return init is not None
