"""The distances to expect in a compact chain when nothing but its sequence is known."""

import json
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike


@cache
def _parameters() -> dict[str, list[float]]:
    return json.loads(files(__package__).joinpath("globule.json").read_text())


def expected_distances(
    codes: np.ndarray, first: np.ndarray, second: np.ndarray, parameters: dict[str, ArrayLike] | None = None
) -> np.ndarray:
    """Return the typical distance in Å of some pairs of residues.

    It grows with separation as in a coil, until it nears the size of a globule of this length. Residues in polar
    stretches and at the ends lie further out, and so further from the rest.
    """
    fitted = {name: np.asarray(values) for name, values in (parameters or _parameters()).items()}
    step, coil_exponent, size, size_exponent, sharpness, end_effect, end_reach = fitted["shape"]
    coil, globule = step * np.abs(second - first) ** coil_exponent, size * len(codes) ** size_exponent
    typical = (coil**-sharpness + globule**-sharpness) ** (-1 / sharpness)

    polarity = fitted["polarity"][codes]
    window = np.concatenate([fitted["window"][::-1], [1], fitted["window"]])
    outwardness = np.convolve(polarity - polarity.mean(), window)[len(window) // 2 :][: len(codes)]
    from_end = np.minimum(np.arange(len(codes)), np.arange(len(codes))[::-1])
    outwardness += end_effect * np.exp(-from_end / end_reach)
    return typical * np.exp(typical / globule * (outwardness[first] + outwardness[second]))
