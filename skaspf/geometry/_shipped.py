"""The learned parameters that ship with the package."""

from functools import cache
from importlib.resources import files

import numpy as np


@cache
def shipped(name: str) -> dict[str, np.ndarray]:
    """Return the arrays of ``torsions`` or ``globule``."""
    with files(__package__).joinpath(f"{name}.npz").open("rb") as stream, np.load(stream) as arrays:
        return {key: array.astype(np.float32) for key, array in arrays.items()}
