"""The search for the backbone that best satisfies a set of restraints."""

import numpy as np
from scipy.spatial import KDTree

from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.core.atoms import CA, CB
from skaspf.geometry import _torsions
from skaspf.geometry._minimize import minimize
from skaspf.geometry._peptides import SITES, atoms_of, place_sites, state_from_torsions, state_gradient
from skaspf.geometry._restraints import Curves, Restraints
from skaspf.geometry._terms import CONTACT_RANGE, bond_energy, contact_energy, pair_energy, torsion_energy

Q = dict(rama=2.0, rep=5.0, hb=2.0, stiff=30.0, n0=40, n1=60, n2=150, n3=100, win=5, starts=2, jitter=0.5, rama1=1.0, rep1=0.1, first="wells", keep=1)
_SKIN = 2.0


def settle(points: np.ndarray, curves: Curves, n_steps: int) -> np.ndarray:
    """Move bare points, with no chain between them, down the curves."""

    def energy(points: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = np.zeros_like(points)
        return pair_energy(points, gradient, curves.ends, curves.placement, curves.knots), gradient

    return minimize(energy, np.ascontiguousarray(points), n_steps)[1]


class Chain:
    """A sequence, with what is known of its torsions."""

    def __init__(self, codes: np.ndarray, basin_probabilities: np.ndarray) -> None:
        self.has_cb = (codes != AMINO_ACIDS.index("G")).astype(np.uint8)
        self.has_h = (codes != AMINO_ACIDS.index("P")).astype(np.uint8)
        self.points = (np.arange(1, len(codes) + 1) * SITES + np.where(self.has_cb, CB, CA)).astype(np.uint32)
        self.tables = _torsions.ramachandran_tables(basin_probabilities)
        self.likeliest = state_from_torsions(_torsions.likeliest(self.tables))

    def lay_along(self, points: np.ndarray) -> np.ndarray:
        """Return a state through the points: the mean of short pieces of the likeliest chain, each superposed."""
        length, width = len(points), min(Q["win"], len(points))
        spans = np.arange(length - width + 1)[:, None] + np.arange(width + 2)
        pieces, targets = place_sites(self.likeliest)[self.points][spans[:, :-2]], points[spans[:, :-2]]
        centres, goals = pieces.mean(axis=1, keepdims=True), targets.mean(axis=1, keepdims=True)
        left, _, right = np.linalg.svd((pieces - centres).mT @ (targets - goals))
        left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
        rotations = left @ right
        misfits = np.square((pieces - centres) @ rotations + goals - targets).mean(axis=(1, 2))

        rows = np.hstack([spans, spans[:, :-1] + length + 2])
        moved = np.hstack([(self.likeliest[spans] - centres) @ rotations + goals, self.likeliest[rows[:, width + 2 :]] @ rotations])
        middles = np.concatenate([np.hanning(width + 4)[1:-1], np.hanning(width + 3)[1:-1]]) ** 2
        weights = middles / (0.1 + misfits[:, None])
        state = np.zeros_like(self.likeliest)
        np.add.at(state, rows, moved * weights[..., None])
        state /= np.bincount(rows.ravel(), weights.ravel())[:, None]
        state[length + 2 :] /= np.linalg.norm(state[length + 2 :], axis=1, keepdims=True)
        return state

    def relax(self, state: np.ndarray, curves: Curves, n_steps: int, stiffness: float, repulsion: float, rama) -> tuple[float, np.ndarray]:
        """Return the energy and the state after some steps of minimisation."""
        ends = np.column_stack([self.points[curves.ends[:, :2]], curves.ends[:, 2]])
        listed_at, neighbours = np.inf, None

        def energy(state: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal listed_at, neighbours
            trace = state[1 : len(self.points) + 1]
            if np.abs(trace - listed_at).max() > _SKIN / 2:
                listed_at, neighbours = trace, KDTree(trace).query_pairs(CONTACT_RANGE + _SKIN, output_type="ndarray")
            sites = place_sites(state)
            gradient = np.zeros_like(sites)
            total = (
                pair_energy(sites, gradient, ends, curves.placement, curves.knots)
                + bond_energy(sites, gradient, stiffness)
                + torsion_energy(sites, gradient, self.tables, rama)
                + contact_energy(sites, gradient, neighbours, self.has_cb, self.has_h, repulsion, Q["hb"])
            )
            return total, state_gradient(state, sites, gradient)

        return minimize(energy, state, n_steps)


def fold(codes, restraints: Restraints, rng, n_starts=None, log=None):
    r = restraints
    chain = Chain(codes, _torsions.basin_probabilities(_torsions.features(codes, _torsions.windows(r.distance_map), r.local_errors())))
    wells, curves = r.wells(), r.curves()
    axes = r.embedding(6)
    first = wells if Q["first"] == "wells" else curves
    found = []
    for k in range(n_starts or Q["starts"]):
        proj = np.eye(6, 3)
        if k: proj[3:] = rng.normal(0, Q["jitter"], (3, 3))
        points = settle(axes @ proj + rng.normal(0, 0.1, (len(codes), 3)), wells, Q["n0"])
        if log is not None and not k: log["mds"], log["points"] = axes[:, :3], points
        for hand in (1, -1):
            state = chain.lay_along(points * hand)
            _, state = chain.relax(state, first, Q["n1"], Q["stiff"] / 3, Q["rep1"], Q["rama"] * Q["rama1"])
            found.append(chain.relax(state, curves, Q["n2"], Q["stiff"], Q["rep"], Q["rama"]))
    if log is not None: log["all"] = [(e, atoms_of(s)) for e, s in found]
    state = min(found, key=lambda f: f[0])[1]
    state = chain.relax(state, curves, Q["n3"], Q["stiff"] * 10, Q["rep"] * 4, Q["rama"])[1]
    return atoms_of(chain.relax(state, curves, 50, 5000.0, 300.0, Q["rama"])[1])
