"""Eight states from backbone hydrogen bonds, after Kabsch and Sander (1983)."""

from dataclasses import dataclass

import numpy as np

from skaspf.core.atoms import CA, CB, MAX_PEPTIDE_BOND, C, N, O
from skaspf.core.protein import Protein
from skaspf.core.states import EIGHT_STATES, decode_states

_H, _G, _I, _E, _B, _T, _S, _LOOP = range(len(EIGHT_STATES))
_MAX_CA_DISTANCE = 9.0  # Å; residues further apart are not bonded
_COUPLING = 0.42 * 0.20 * 332  # the partial charges of C=O and N–H, in kcal Å/mol
_MAX_ENERGY = -0.5  # kcal/mol
_MIN_BEND = np.radians(70)


def assign_dssp(protein: Protein, *, prefer_pi_helices: bool = False) -> str:
    """Assign the eight states of DSSP from the hydrogen bonds of the backbone.

    Parameters
    ----------
    protein : Protein
        One chain with coordinates. Bonds to other chains are not seen.
    prefer_pi_helices : bool, default=False
        Let a π-helix (I) override an α-helix, as DSSP has since version 2.1. The default is the original order,
        by which the field's benchmark sets are labelled.

    Returns
    -------
    str
        For each residue H, G, I, E, B, T, S, ``-`` for loop, or ``?`` if it lacks any of N, Cα, C and O. A Cα trace
        is therefore all ``?``; `assign_states` handles those.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> protein = load_sample()[0]
    >>> len(assign_dssp(protein)) == len(protein)
    True
    """
    atoms = coordinates_of(protein)
    complete = np.flatnonzero(~np.isnan(atoms[:, :CB, 0]).any(axis=1))
    states = np.full(len(protein), -1)
    if len(complete):
        is_proline = np.frombuffer(protein.sequence.encode(), np.uint8) == ord("P")
        states[complete] = _assign(_Backbone(atoms[complete].astype(float), is_proline[complete]), prefer_pi_helices)
    return decode_states(states, EIGHT_STATES)


def coordinates_of(protein: Protein) -> np.ndarray:
    """Return a protein's coordinates, or say why there are none."""
    if not isinstance(protein, Protein):
        raise TypeError(f"states are assigned to a Protein, not a {type(protein).__name__}; get one from read_protein")
    if protein.coordinates is None:
        raise ValueError(
            f"{protein.id} has no structure to assign states from; "
            "read it from a PDB or mmCIF file, or give its states as y"
        )
    return protein.coordinates


def norm(vectors: np.ndarray) -> np.ndarray:
    """Return lengths along the last axis."""
    return np.sqrt(np.einsum("...k,...k->...", vectors, vectors))


class _Backbone:
    """The unbroken stretches and the hydrogen bonds of residues that have all four atoms."""

    def __init__(self, atoms: np.ndarray, is_proline: np.ndarray) -> None:
        self.ca = atoms[:, CA]
        follows = np.append(False, norm(atoms[1:, N] - atoms[:-1, C]) <= MAX_PEPTIDE_BOND)
        self.stretch = np.cumsum(~follows)
        self.donor, self.acceptor = _hydrogen_bonds(atoms, has_hydrogen=follows & ~is_proline)
        # Each N–H has two partners at most. The spare row answers for indices one step off either end.
        self._partners = np.full((2, len(atoms) + 1), -2)
        self._partners[(np.diff(self.donor, prepend=-1) == 0).astype(int), self.donor] = self.acceptor

    def bonded(self, acceptor: np.ndarray, donor: np.ndarray) -> np.ndarray:
        """Tell whether the C=O of each `acceptor` is bonded to the N–H of its `donor`."""
        return (self._partners[0, donor] == acceptor) | (self._partners[1, donor] == acceptor)

    def unbroken(self, span: int) -> np.ndarray:
        """Return each residue from which the chain runs on for `span` more."""
        return np.flatnonzero(self.stretch[span:] == self.stretch[:-span])


def _hydrogen_bonds(atoms: np.ndarray, has_hydrogen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the donors, in order, and the acceptors of the two strongest bonds of each N–H."""
    from scipy.spatial import KDTree

    near = KDTree(atoms[:, CA]).query_pairs(_MAX_CA_DISTANCE, output_type="ndarray")
    donor, acceptor = np.concatenate([near, near[:, ::-1]]).T
    possible = has_hydrogen[donor] & (donor != acceptor + 1)
    donor, acceptor = donor[possible], acceptor[possible]

    with np.errstate(divide="ignore", invalid="ignore"):
        carbonyl = np.roll(atoms[:, C] - atoms[:, O], 1, axis=0)
        hydrogens = atoms[:, N] + carbonyl / norm(carbonyl)[:, None]
        n, h = atoms[:, N].take(donor, 0), hydrogens.take(donor, 0)
        c, o = atoms[:, C].take(acceptor, 0), atoms[:, O].take(acceptor, 0)
        energy = (_COUPLING * (1 / norm(o - n) + 1 / norm(c - h) - 1 / norm(o - h) - 1 / norm(c - n))).round(3)

    bonds = np.flatnonzero(energy < _MAX_ENERGY)
    bonds = bonds[np.lexsort((acceptor[bonds], energy[bonds], donor[bonds]))]
    rank = np.arange(len(bonds)) - np.searchsorted(donor[bonds], donor[bonds])
    return donor[bonds[rank < 2]], acceptor[bonds[rank < 2]]


@dataclass
class _Ladder:
    """Bridges between residues `first` to `last` and, later in the chain, `low` to `high`."""

    parallel: bool
    first: int
    last: int
    low: int
    high: int

    def gaps_to(self, later: "_Ladder") -> tuple[int, int]:
        """Return the steps to a later ladder along each of the two strands."""
        return later.first - self.last, later.low - self.high if self.parallel else self.low - later.high

    def absorb(self, later: "_Ladder") -> None:
        self.last, self.low, self.high = later.last, min(self.low, later.low), max(self.high, later.high)


def _bridges(backbone: _Backbone) -> list[_Ladder]:
    """Return each bridge as a ladder of one rung, in the order of the chain."""
    length, donor, acceptor, bonded = len(backbone.ca), backbone.donor, backbone.acceptor, backbone.bonded
    # Whichever pattern makes a bridge, one of its bonds places it at one of these three pairs.
    a, b = np.concatenate([acceptor + 1, acceptor, acceptor + 1]), np.concatenate([donor, donor, donor - 1])
    inner = np.zeros(length + 1, bool)
    inner[backbone.unbroken(2) + 1] = True
    possible = inner[a] & inner[b] & (abs(a - b) >= 3)
    i, j = np.divmod(np.unique((np.minimum(a, b) * length + np.maximum(a, b))[possible]), length)
    parallel = bonded(i - 1, j) & bonded(j, i + 1) | bonded(j - 1, i) & bonded(i, j + 1)
    antiparallel = bonded(i, j) & bonded(j, i) | bonded(i - 1, j + 1) & bonded(j - 1, i + 1)
    return [_Ladder(*row) for row in np.column_stack([parallel, i, i, j, j])[parallel | antiparallel].tolist()]


def _join(ladders: list[_Ladder], stretch: np.ndarray, *, bulges: bool) -> list[_Ladder]:
    """Join ladders that continue each other: directly, or over at most one extra residue and four opposite."""
    joined: list[_Ladder] = []
    within_reach: list[_Ladder] = []
    for later in ladders:
        within_reach = [ladder for ladder in within_reach if later.first - ladder.last < 6]
        for ladder in within_reach:
            along, opposite = gaps = ladder.gaps_to(later)
            fits = along > 0 and opposite >= 0 and min(gaps) < 3 and max(gaps) < 6 if bulges else gaps == (1, 1)
            if (
                fits
                and ladder.parallel == later.parallel
                and stretch[ladder.first] == stretch[later.last]
                and stretch[ladder.low] == stretch[later.low]
            ):
                ladder.absorb(later)
                break
        else:
            joined.append(later)
            within_reach.append(later)
    return joined


def _assign(backbone: _Backbone, prefer_pi_helices: bool) -> np.ndarray:
    """Return the state codes. Bends and turns are written first, since everything else overrides them."""
    ca, stretch = backbone.ca, backbone.stretch
    states = np.full(len(ca), _LOOP)

    i = backbone.unbroken(4) + 2
    before, after = ca[i] - ca[i - 2], ca[i + 2] - ca[i]
    states[i[(before * after).sum(axis=1) < np.cos(_MIN_BEND) * norm(before) * norm(after)]] = _S

    helices = {}
    for span in (3, 4, 5):
        i = backbone.unbroken(span)
        turns = i[backbone.bonded(i, i + span)]
        states[turns[:, None] + np.arange(1, span)] = _T
        helices[span] = turns[1:][np.diff(turns) == 1, None] + np.arange(span)  # two turns in a row

    ladders = _join(_join(_bridges(backbone), stretch, bulges=False), stretch, bulges=True)
    for ladder in sorted(ladders, key=lambda ladder: ladder.last > ladder.first):
        state = _E if ladder.last > ladder.first else _B
        states[ladder.first : ladder.last + 1] = states[ladder.low : ladder.high + 1] = state

    states[helices[4]] = _H
    for span, state in (3, _G), (5, _I):
        free = (states >= _T) | ((states == _H) & (prefer_pi_helices and state == _I))
        states[helices[span][free[helices[span]].all(axis=1)]] = state
    return states
