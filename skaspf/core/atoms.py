"""The five atoms of a residue, and where a missing Cβ belongs."""

import numpy as np

ATOMS = ("N", "CA", "C", "O", "CB")
N, CA, C, O, CB = range(5)  # noqa: E741

MAX_CA_STEP = 4.5
"""Consecutive Cα atoms further apart than this, in Å, are not neighbours in the chain."""

MAX_PEPTIDE_BOND = 2.5
"""Nor are residues whose C and N are further apart than this, as in DSSP."""

_CB_BOND = 1.53


def _unit(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", divide="ignore"):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _off_the_bisector(before: np.ndarray, after: np.ndarray, tilt: float) -> np.ndarray:
    """Return the Cα→Cβ bond: away from both neighbours, and `tilt` degrees out of their plane."""
    before, after = _unit(before), _unit(after)
    angle = np.radians(tilt)
    return _CB_BOND * (np.sin(angle) * _unit(np.cross(before, after)) - np.cos(angle) * _unit(before + after))


def ideal_cb(coordinates: np.ndarray) -> np.ndarray:
    """Place every Cβ of an L × 5 × 3 array from N, Cα and C, or else from the Cα trace.

    A lone Cα that lacks a neighbour on either side gives no direction, and stands for its own Cβ.
    """
    ca = coordinates[:, CA]
    bond = _off_the_bisector(coordinates[:, N] - ca, coordinates[:, C] - ca, tilt=52.5)
    if (lacking := np.isnan(bond)).any():
        steps = np.diff(ca, axis=0, prepend=np.nan, append=np.nan)
        steps[np.linalg.norm(steps, axis=1) > MAX_CA_STEP] = np.nan
        bond = np.where(lacking, np.nan_to_num(_off_the_bisector(-steps[:-1], steps[1:], tilt=37.0)), bond)
    return ca + bond
