"""The search for the backbone that best satisfies a set of restraints."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.core.atoms import CA, CB
from skaspf.geometry import _torsions
from skaspf.geometry._minimize import minimize
from skaspf.geometry._peptides import SITES, atoms_of, place_sites, state_from_torsions, state_gradient, straightened
from skaspf.geometry._restraints import Curves, Restraints
from skaspf.geometry._superposition import best_fit
from skaspf.geometry._terms import CONTACT_RANGE, bond_energy, contact_energy, pair_energy, torsion_energy


class Stage(NamedTuple):
    n_steps: int
    stiffness: float
    repulsion: float


_SEARCH = Stage(60, 10.0, 0.1), Stage(150, 30.0, 5.0)  # at first the chain stretches, and passes through itself
# The last stages come in rounds, since an impossible map can stall one, and stiffen so that it strains no bond.
_FINISH = Stage(100, 300.0, 20.0), Stage(30, 5e3, 300.0), *[Stage(15, 5e3, 300.0)] * 2, *[Stage(15, 5e4, 1e3)] * 2
_TORSION_WEIGHT, _HYDROGEN_BOND_DEPTH = 2.0, 1.5
_JITTER = 0.5  # how much of the fourth to sixth axes of the embedding a later start mixes in
_PIECE = 5  # residues
_SKIN = 2.0  # Å by which the list of neighbours reaches further than it must


def settle(points: np.ndarray, curves: Curves, n_steps: int) -> np.ndarray:
    """Move bare points, with no chain between them, down the curves."""

    def energy(points: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = np.zeros_like(points)
        return pair_energy(points, gradient, *curves), gradient

    return minimize(energy, np.ascontiguousarray(points), n_steps)[1]


class Chain:
    """A sequence under restraints, with what they say about its torsions."""

    def __init__(self, codes: np.ndarray, restraints: Restraints) -> None:
        self.has_cb = (codes != AMINO_ACIDS.index("G")).astype(np.uint8)
        self.has_h = (codes != AMINO_ACIDS.index("P")).astype(np.uint8)
        self.points = (np.arange(1, len(codes) + 1) * SITES + np.where(self.has_cb, CB, CA)).astype(np.uint32)
        ends, *rest = restraints.curves()
        self.curves = Curves(np.column_stack([self.points[ends[:, :2]], ends[:, 2]]), *rest)
        self.tables = _torsions.ramachandran_tables(_torsions.features(codes, *restraints.near_diagonal()))
        self.likeliest = state_from_torsions(_torsions.likeliest(self.tables))

    def lay_along(self, points: np.ndarray) -> np.ndarray:
        """Return a state through the points: the mean of short pieces of the likeliest chain, each superposed."""
        length, width = len(points), min(_PIECE, len(points))
        trace_rows = np.arange(length - width + 1)[:, None] + np.arange(width + 2)
        residues, side_rows = trace_rows[:, :-2], trace_rows[:, :-1] + length + 2
        pieces = place_sites(self.likeliest)[self.points][residues]
        rotations, shifts = best_fit(pieces, points[residues], np.ones(width))
        misfits = np.square(pieces @ rotations + shifts - points[residues]).mean(axis=(1, 2))

        rows = np.hstack([trace_rows, side_rows])
        moved = np.hstack([self.likeliest[trace_rows] @ rotations + shifts, self.likeliest[side_rows] @ rotations])
        middles = np.concatenate([np.hanning(width + 4)[1:-1], np.hanning(width + 3)[1:-1]]) ** 2
        weights = middles / (0.1 + misfits[:, None])
        state = np.zeros_like(self.likeliest)
        np.add.at(state, rows, moved * weights[..., None])
        state /= np.bincount(rows.ravel(), weights.ravel())[:, None]
        state[length + 2 :] /= np.linalg.norm(state[length + 2 :], axis=1, keepdims=True)
        return state

    def relax(self, state: np.ndarray, stages: tuple[Stage, ...]) -> tuple[float, np.ndarray]:
        """Return the energy and the state after minimising through some stages."""
        listed_at, neighbours = np.array(np.inf), np.empty((0, 2), np.intp)

        def energy(state: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal listed_at, neighbours
            trace = state[1 : len(self.points) + 1]
            if np.abs(trace - listed_at).max() > _SKIN / 2:
                listed_at, neighbours = trace, KDTree(trace).query_pairs(CONTACT_RANGE + _SKIN, output_type="ndarray")
            sites = place_sites(state)
            gradient = np.zeros_like(sites)
            total = (
                pair_energy(sites, gradient, *self.curves)
                + bond_energy(sites, gradient, stage.stiffness)
                + torsion_energy(sites, gradient, self.tables, _TORSION_WEIGHT)
                + contact_energy(
                    sites, gradient, neighbours, self.has_cb, self.has_h, stage.repulsion, _HYDROGEN_BOND_DEPTH
                )
            )
            return total, state_gradient(state, sites, gradient)

        for stage in stages:
            value, state = minimize(energy, straightened(state), stage.n_steps)
        return value, state


def fold(codes: np.ndarray, restraints: Restraints, rng: np.random.Generator, n_starts: int) -> np.ndarray:
    """Return the L × 5 × 3 atoms of the backbone of least energy, from several starts in both hands."""
    chain, wells, axes = Chain(codes, restraints), restraints.wells(), restraints.embedding(6)
    candidates = []
    for start in range(n_starts):
        projection = np.vstack([np.eye(3), rng.normal(0, _JITTER if start else 0, (3, 3))])
        points = settle(axes @ projection + rng.normal(0, 0.1, (len(codes), 3)), wells, 40)
        candidates += [chain.relax(chain.lay_along(hand * points), _SEARCH) for hand in (1, -1)]
    return atoms_of(chain.relax(min(candidates, key=itemgetter(0))[1], _FINISH)[1])
