"""Shipped parameters: plain arrays, made by the recipes in ``examples/training``."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).parents[1] / "parameters"


@cache
def shipped(name: str) -> dict[str, np.ndarray]:
    """Return the read-only float32 arrays of one file, such as ``"secondary/gor"``."""
    with np.load(FOLDER / f"{name}.npz") as file:
        arrays = {key: file[key].astype(np.float32) for key in file}
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


def starts_pretrained(estimator: Any, *fixed: str) -> bool:
    """Check an estimator's `init`, and that shipped parameters meet the defaults they were trained with."""
    if estimator.init not in (None, "pretrained"):
        raise ValueError(f"init must be None or 'pretrained', not {estimator.init!r}")
    if estimator.init is None:
        return False
    default = type(estimator)()
    for name in fixed:
        if (value := getattr(estimator, name)) != getattr(default, name):
            raise ValueError(
                f"the shipped parameters have {name}={getattr(default, name)!r}, not {value!r}; "
                "set init=None and train your own"
            )
    return True
