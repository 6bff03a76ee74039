"""States from a Cα trace, by a small network that has learned to imitate DSSP."""

import numpy as np

from skaspf.core.atoms import MAX_CA_STEP
from skaspf.core.shipped import shipped
from skaspf.preprocessing._window import Windows
from skaspf.secondary._dssp import norm
from skaspf.secondary._network import forward, named_layers

WIDTH = 9
_SPANS = {(-1, 1): 6.0, (-1, 2): 7.5, (-2, 2): 9.0, (-2, 3): 11.0}  # residues around this one: a middling distance
_MAX_RUNG = 7.0  # Å between the Cα atoms of a bridge
_RUNGS = np.array([4.5, 5.0, 5.5, 6.0, 6.5], np.float32)


def trace_features(ca: np.ndarray) -> np.ndarray:
    """Describe each residue of an L × 3 trace by its local shape, and by the strands that run beside it."""
    from scipy.spatial import KDTree

    length, seen = len(ca), ~np.isnan(ca[:, 0])
    padded = np.full((length + 6, 3), np.nan, np.float32)
    padded[3:-3] = ca
    steps = np.diff(padded, axis=0, append=np.float32(np.nan))
    linked = norm(steps) <= MAX_CA_STEP
    stretch: np.ndarray = np.cumsum(~linked) - ~linked

    def at(values: np.ndarray, offset: int) -> np.ndarray:
        return values[3 + offset : 3 + offset + length]

    columns = [seen, at(linked, 0)]
    for (first, last), middle in _SPANS.items():
        unbroken = at(stretch, first) == at(stretch, last)
        columns.append(np.where(unbroken, norm(at(padded, last) - at(padded, first)) / middle * 3 - 3, 0))
    twist = np.einsum("rk,rk->r", np.cross(at(steps, -1), at(steps, 0)), at(steps, 1)) / 30
    columns.append(np.where(at(stretch, -1) == at(stretch, 2), twist, 0))

    pairs = np.flatnonzero(seen)[KDTree(ca[seen]).query_pairs(_MAX_RUNG, output_type="ndarray")] + 3
    i, j = pairs[pairs[:, 1] - pairs[:, 0] >= 3].T
    for direction in 1, -1:  # parallel, antiparallel
        rung = sum(norm(padded[i + step] - padded[j + direction * step]) for step in (-1, 0, 1)) / 3
        likeness = np.nan_to_num(1 - 2 * abs(rung - _RUNGS[:, None])).clip(min=0)
        likeness *= (j - i > 5) | (direction < 0)  # a helix runs parallel to itself
        columns += [at(np.bincount(np.append(i, j), np.tile(row, 2), len(padded)), 0) for row in likeness]
    return np.array(columns, np.float32).T


def trace_windows(traces: list[np.ndarray]) -> Windows:
    """Return the network's input for every residue of the traces."""
    return Windows([trace_features(ca) for ca in traces], 0, WIDTH, WIDTH // 2)


def trace_probabilities(ca: np.ndarray) -> np.ndarray:
    """Return the L × 8 probabilities of DSSP's states."""
    return forward(named_layers(shipped("secondary/trace"), "layer"), trace_windows([ca])[:])
