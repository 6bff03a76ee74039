"""The terms of a model's energy. Each returns its value and adds to `gradient`, which is shaped like the sites."""

import numpy as np

from skaspf.core.atoms import CA, CB, C, N, O
from skaspf.geometry._peptides import ACCEPTOR, CA_C, DONOR, HINGE, N_CA, SITES, STEP
from skaspf.geometry._vectors import Vector, cross, dot, kernel, mix, norm, offset, pull

CONTACT_RANGE = 7.5
"""Residues whose Cα atoms are further apart than this, in Å, neither clash nor share a hydrogen bond."""

# The closest approach, in Å, of N, CA, C, O and CB in residues that are not neighbours.
_CLOSEST = np.array(
    [
        [3.2, 3.7, 3.1, 2.7, 3.5],
        [3.7, 4.1, 3.9, 3.2, 3.9],
        [3.1, 3.9, 3.7, 3.1, 3.7],
        [2.7, 3.2, 3.1, 3.1, 3.2],
        [3.5, 3.9, 3.7, 3.2, 3.8],
    ]
)
_HINGE_SPAN = np.sqrt(N_CA**2 + CA_C**2 - 2 * N_CA * CA_C * np.cos(HINGE))


@kernel
def _spline(t: float) -> tuple[Vector, Vector]:
    """Return the weights of three knots in a quadratic B-spline, and in its slope, at `t` past the first's half-way."""
    return (0.5 * (1 - t) ** 2, 0.5 + t - t * t, 0.5 * t * t), (t - 1, 1 - 2 * t, t)


@kernel
def pair_energy(
    points: np.ndarray,
    gradient: np.ndarray,
    ends: np.ndarray,
    placement: np.ndarray,
    curves: np.ndarray,
    recent: np.ndarray,
) -> float:
    """Sum a curve of distance over pairs of points. Past its knots a curve goes straight on.

    A row of `ends` holds two points and their curve. A row of `placement` holds the distance of that curve's first
    knot, its knots per Å, and its weight. A row of `recent` keeps the three knots last used and their index (at
    first −1), because on a long chain the curves outgrow the processor's cache.
    """
    total, last = 0.0, curves.shape[1] - 2.001
    for p in range(len(ends)):
        i, j, curve = ends[p, 0], ends[p, 1], ends[p, 2]
        between = offset(points, i, j)
        distance = norm(between)
        position = (distance - placement[p, 0]) * placement[p, 1] - 0.5
        inside = min(max(position, 0.0), last)
        k = np.uint32(inside)
        if recent[p, 3] != k:
            recent[p, 3] = k
            for step in range(3):
                recent[p, step] = curves[curve, k + step]
        knots = np.float64(recent[p, 0]), np.float64(recent[p, 1]), np.float64(recent[p, 2])
        for_value, for_slope = _spline(inside - k)
        slope = dot(knots, for_slope)
        total += placement[p, 2] * (dot(knots, for_value) + slope * (position - inside))
        pull(gradient, i, j, placement[p, 2] * placement[p, 1] * slope / distance, between)
    return total


@kernel
def _spring(sites: np.ndarray, gradient: np.ndarray, a: int, b: int, rest: float, stiffness: float) -> float:
    between = offset(sites, a, b)
    stretch = norm(between) - rest
    pull(gradient, a, b, 2 * stiffness * stretch / norm(between), between)
    return stiffness * stretch**2


@kernel
def bond_energy(sites: np.ndarray, gradient: np.ndarray, stiffness: float) -> float:
    """Hold the two things that the peptides leave free: each Cα–Cα step, and each angle N–Cα–C."""
    total = 0.0
    for at in range(0, len(sites) - SITES, SITES):
        total += _spring(sites, gradient, at + CA, at + SITES + CA, STEP, stiffness)
        if at:
            total += _spring(sites, gradient, at + N, at + C, _HINGE_SPAN, 2 * stiffness)
    return total


@kernel
def _dihedral(sites: np.ndarray, a: int, b: int, c: int, d: int) -> float:
    first, axis, last = offset(sites, a, b), offset(sites, b, c), offset(sites, c, d)
    return np.arctan2(norm(axis) * dot(first, cross(axis, last)), dot(cross(first, axis), cross(axis, last)))


@kernel
def _twist(sites: np.ndarray, gradient: np.ndarray, a: int, b: int, c: int, d: int, slope: float) -> None:
    """Add the gradient of a function with the given slope along a dihedral."""
    first, axis, last = offset(sites, a, b), offset(sites, b, c), offset(sites, c, d)
    m, n, length = cross(first, axis), cross(axis, last), norm(axis)
    on_a, on_d = -slope * length / norm(m) ** 2, slope * length / norm(n) ** 2
    pull(gradient, b, a, on_a, m)
    pull(gradient, c, d, on_d, n)
    pull(gradient, b, c, 1 / length**2, mix(on_a * dot(first, axis), m, -on_d * dot(last, axis), n))


@kernel
def torsion_energy(sites: np.ndarray, gradient: np.ndarray, tables: np.ndarray, weight: float) -> float:
    """Sum each residue's own Ramachandran table at its φ and ψ."""
    total, size = 0.0, tables.shape[1]
    per_radian = size / (2 * np.pi)
    for i in range(len(tables)):
        at = (i + 1) * SITES
        n, ca, c = at + N, at + CA, at + C
        phi = _dihedral(sites, c - SITES, n, ca, c) * per_radian + size - 0.5
        psi = _dihedral(sites, n, ca, c, n + SITES) * per_radian + size - 0.5
        (phi_value, phi_slope), (psi_value, psi_slope) = _spline(phi - int(phi)), _spline(psi - int(psi))
        along_phi = along_psi = 0.0
        for p in range(3):
            for q in range(3):
                knot = weight * tables[i, (int(phi) + p) % size, (int(psi) + q) % size]
                total += knot * phi_value[p] * psi_value[q]
                along_phi += knot * phi_slope[p] * psi_value[q]
                along_psi += knot * phi_value[p] * psi_slope[q]
        _twist(sites, gradient, c - SITES, n, ca, c, along_phi * per_radian)
        _twist(sites, gradient, n, ca, c, n + SITES, along_psi * per_radian)
    return total


@kernel
def _hydrogen_bond(sites: np.ndarray, gradient: np.ndarray, donor: int, acceptor: int, depth: float) -> float:
    """A well that is deepest when the N–H and the C=O of two residues each point at the other."""
    miss_o, miss_n = offset(sites, donor + ACCEPTOR, acceptor + O), offset(sites, acceptor + DONOR, donor + N)
    closeness = 1 - 0.1 * dot(miss_o, miss_o) - 0.025 * dot(miss_n, miss_n)
    if closeness <= 0:
        return 0.0
    pull(gradient, donor + ACCEPTOR, acceptor + O, 0.6 * depth * closeness**2, miss_o)
    pull(gradient, acceptor + DONOR, donor + N, 0.15 * depth * closeness**2, miss_n)
    return -depth * closeness**3


@kernel
def contact_energy(
    sites: np.ndarray,
    gradient: np.ndarray,
    neighbours: np.ndarray,
    has_cb: np.ndarray,
    has_h: np.ndarray,
    repulsion: float,
    attraction: float,
) -> float:
    """Sum clashes and hydrogen bonds over pairs of residues i < j."""
    total = 0.0
    for p in range(len(neighbours)):
        i, j = neighbours[p, 0], neighbours[p, 1]
        first, second = (i + 1) * SITES, (j + 1) * SITES
        between = offset(sites, first + CA, second + CA)
        if j - i < 2 or dot(between, between) > CONTACT_RANGE**2:
            continue
        for a in range(CB + has_cb[i]):
            for b in range(CB + has_cb[j]):
                between = offset(sites, first + a, second + b)
                if dot(between, between) < _CLOSEST[a, b] ** 2:
                    total += _spring(sites, gradient, first + a, second + b, _CLOSEST[a, b], repulsion)
        if j - i > 2:
            total += _hydrogen_bond(sites, gradient, first, second, attraction * has_h[i])
            total += _hydrogen_bond(sites, gradient, second, first, attraction * has_h[j])
    return total
