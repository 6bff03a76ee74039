"""A backbone as a chain of flat, rigid peptides hinged at the Cα atoms.

The *state* of L residues has 2 L + 3 rows: L + 2 Cα positions (one spare at each end), then for each of the L + 1
peptides between them a vector that points to the side of its oxygen. Planar *trans* peptides and L-amino acids hold
by construction, and a move in one place moves nothing far away.

*Sites* are the atoms and two hydrogen-bonding positions of every residue, `SITES` rows each. They too begin and end
with a spare residue, so residue i starts at row ``(i + 1) * SITES``.
"""

import numpy as np

from skaspf.core.atoms import CA, CB, C, N, O
from skaspf.geometry._vectors import Vector, add_to, cross, dot, kernel, mix, norm, offset, pull, row

ACCEPTOR, DONOR, SITES = 5, 6, 7  # where the N–H would best find an oxygen, and the C=O a nitrogen

N_CA, CA_C, _C_N, _C_O, _HYDROGEN_BOND = 1.458, 1.525, 1.329, 1.231, 2.9  # Å
HINGE = np.radians(111.0)  # N–Cα–C
_CB_NORMAL, _CB_BISECTOR = 0.585, -0.552  # Cα→Cβ, from the cross product and the sum of Cα→N and Cα→C


def _flat_peptide() -> tuple[float, np.ndarray]:
    """Return the Cα–Cα step, and the sites of `_MEMBERS`: the share of that step along it, and Å to the side."""

    def heading(degrees: float) -> complex:
        return np.exp(1j * np.radians(degrees))

    to_n, to_o = 116.2 - 180, 180 - 120.8  # turns at C, from the angles Cα–C–N and Cα–C–O
    n, o = CA_C + _C_N * heading(to_n), CA_C + _C_O * heading(to_o)
    next_ca = n + N_CA * heading(to_n + 180 - 121.7)
    acceptor, donor = n + _HYDROGEN_BOND * heading(to_n - 60.8), o + _HYDROGEN_BOND * heading(to_o)
    sites = np.array([CA_C, o, donor, n, acceptor]) / next_ca
    return abs(next_ca), np.column_stack([sites.real, sites.imag * abs(next_ca)])


_MEMBERS = np.array([C, O, DONOR, SITES + N, SITES + ACCEPTOR])
STEP, _PLANE = _flat_peptide()


@kernel
def _frame(state: np.ndarray, k: int) -> tuple[Vector, Vector, float, float]:
    """Return peptide k's axis and unit side, and how much of each its own vector holds."""
    axis, own = offset(state, k, k + 1), row(state, len(state) // 2 + 1 + k)
    along = dot(own, axis) / norm(axis) ** 2
    side = mix(1.0, own, -along, axis)
    across = norm(side)
    return axis, mix(1 / across, side, 0.0, side), along, across


@kernel
def straightened(state: np.ndarray) -> np.ndarray:
    """Return the same chain with unit side vectors. One that has drifted towards its axis would stall the minimiser."""
    result = state.copy()
    for k in range(len(state) // 2):
        result[len(state) // 2 + 1 + k] = _frame(state, k)[1]
    return result


@kernel
def place_sites(state: np.ndarray) -> np.ndarray:
    """Return the sites of a state."""
    n_peptides = len(state) // 2
    sites = np.zeros(((n_peptides + 1) * SITES, 3))
    for k in range(n_peptides + 1):
        add_to(sites, k * SITES + CA, 1.0, row(state, k))
    for k in range(n_peptides):
        axis, side, _, _ = _frame(state, k)
        for m in range(len(_MEMBERS)):
            position = mix(1.0, row(state, k), 1.0, mix(_PLANE[m, 0], axis, _PLANE[m, 1], side))
            add_to(sites, k * SITES + _MEMBERS[m], 1.0, position)
    for at in range(SITES, n_peptides * SITES, SITES):
        n, c = offset(sites, at + CA, at + N), offset(sites, at + CA, at + C)
        bond = mix(_CB_NORMAL, cross(n, c), _CB_BISECTOR, mix(1.0, n, 1.0, c))
        add_to(sites, at + CB, 1.0, mix(1.0, row(sites, at + CA), 1.0, bond))
    return sites


@kernel
def state_gradient(state: np.ndarray, sites: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Carry a gradient over the sites, which is overwritten, back through `place_sites`."""
    n_peptides = len(state) // 2
    result = np.zeros_like(state)
    for at in range(SITES, n_peptides * SITES, SITES):
        n, c, g = offset(sites, at + CA, at + N), offset(sites, at + CA, at + C), row(gradient, at + CB)
        add_to(gradient, at + CA, 1.0, g)
        pull(gradient, at + CA, at + N, 1.0, mix(_CB_NORMAL, cross(c, g), _CB_BISECTOR, g))
        pull(gradient, at + CA, at + C, 1.0, mix(_CB_NORMAL, cross(g, n), _CB_BISECTOR, g))
    for k in range(n_peptides + 1):
        add_to(result, k, 1.0, row(gradient, k * SITES + CA))
    for k in range(n_peptides):
        axis, side, along, across = _frame(state, k)
        turn, normal = 0.0, cross(axis, side)
        for m in range(len(_MEMBERS)):
            g = row(gradient, k * SITES + _MEMBERS[m])
            add_to(result, k, 1.0, g)
            pull(result, k, k + 1, 1.0, mix(_PLANE[m, 0], g, -_PLANE[m, 1] * dot(g, axis) / norm(axis) ** 2, side))
            turn += _PLANE[m, 1] * dot(g, normal) / (norm(axis) ** 2 * across)
        add_to(result, n_peptides + 1 + k, turn, normal)
        pull(result, k, k + 1, -along * turn, normal)
    return result


def atoms_of(state: np.ndarray) -> np.ndarray:
    """Return N, CA, C, O and CB, L × 5 × 3."""
    return place_sites(state).reshape(-1, SITES, 3)[1:-1, : CB + 1]


def _rotations(axis: str, angles: np.ndarray | float) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    return Rotation.from_rotvec(np.multiply.outer(angles, np.eye(3)["xyz".index(axis)])).as_matrix()


def state_from_torsions(angles: np.ndarray) -> np.ndarray:
    """Return the state of ideal geometry with the given L × 2 (φ, ψ)."""
    # A peptide's frame has its axis along x and its side along y. Each hinge turns it to lie along N→Cα, about
    # that bond by φ, round the corner at Cα, about Cα→C by ψ, and onto the next axis.
    to_c = np.arctan2(_PLANE[0, 1], _PLANE[0, 0] * STEP)
    from_n = np.arctan2(-_PLANE[3, 1], (1 - _PLANE[3, 0]) * STEP)
    hinges = _rotations("z", from_n) @ _rotations("x", angles[:, 0] + np.pi) @ _rotations("z", HINGE - np.pi)
    hinges = hinges @ _rotations("x", angles[:, 1]) @ _rotations("z", -to_c)
    frames = np.tile(np.eye(3), (len(angles) + 1, 1, 1))
    for k, hinge in enumerate(hinges):
        frames[k + 1] = frames[k] @ hinge
    return np.vstack([np.zeros(3), STEP * frames[:, :, 0].cumsum(axis=0), frames[:, :, 1]])
