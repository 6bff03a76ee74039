"""From a table of atoms to residues: which are amino acids, and which of their conformers counts."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skaspf.core.atoms import ATOMS, CA, C, N, O

# Protonation and bonding states as Amber, CHARMM, GROMACS and Rosetta name them.
_SIMULATED = {
    "C": "CYX CYM CYD CYF CYN CYS1 CYS2 CYSH",
    "D": "ASH AS4 ASPP ASPH",
    "E": "GLH GL4 GLUP GLUH",
    "H": "HSD HSE HSP HID HIE HIP HSC HISA HISB HISD HISE HISH HISP HIS1 HIS2",
    "K": "LYN LSN LYP LYSH LYSN",
    "R": "ARN ARGN",
    "Q": "QLN",
    "Y": "TYM",
}
SIMULATED_NAMES = {name: letter for letter, names in _SIMULATED.items() for name in names.split()}
CAPS = frozenset({"ACE", "NH2", "NME", "NMA", "NHE", "FOR"})

UNLISTED, OTHER = "?", "-"
"""The letters of a name that no table knows, and of one that is known not to be an amino acid."""

_TERMINAL_OXYGENS = ("OXT", "OT2", "OC2", "O2")
_KINDS = {name: kind for kind, name in enumerate(ATOMS)} | dict.fromkeys(("OT1", "OC1", "O1"), O)
OXT = len(ATOMS)
_KINDS |= dict.fromkeys(_TERMINAL_OXYGENS, OXT)
_WORDS, _WORD_KINDS = np.array(
    sorted((np.array(name, "S8").view("i8"), kind) for name, kind in _KINDS.items())
).T.copy()


class Atoms(NamedTuple):
    """One model's atoms in file order, as columns. Names are of dtype S8, and single characters are int8 codes."""

    names: np.ndarray
    chains: np.ndarray
    residue_names: np.ndarray
    numbers: np.ndarray
    insertion_codes: np.ndarray
    altlocs: np.ndarray
    hetero: np.ndarray
    positions: np.ndarray
    occupancies: np.ndarray
    b_factors: np.ndarray


@dataclass
class Header:
    """What a file says besides its atoms."""

    sequences: dict[str, list[str]] = field(default_factory=dict)
    """The residue names of each chain's full sequence."""
    parents: dict[str, str] = field(default_factory=dict)
    """The standard residue from which each modified one derives."""
    has_confidence: bool = False
    """Whether the B-factors are pLDDT."""
    stand_ins: dict[str, str] = field(default_factory=dict)

    def short_name(self, chain: str) -> str:
        """Return a chain id, or a stand-in for one that is too long for `Atoms`."""
        if len(chain.encode()) < 8:
            return chain
        return self.stand_ins.setdefault(chain, f"#{len(self.stand_ins)}")

    def letter(self, name: str) -> str:
        letter = one_letter(name)
        return one_letter(self.parents[name]) if letter in (UNLISTED, "X") and name in self.parents else letter


class Residues(NamedTuple):
    """Amino acids in file order, as columns."""

    letters: np.ndarray
    chains: np.ndarray
    numbers: np.ndarray
    insertion_codes: np.ndarray
    hetero: np.ndarray
    terminal: np.ndarray
    coordinates: np.ndarray
    b_factors: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Residues":
        return Residues(*[column[rows] for column in self])


@lru_cache(maxsize=4096)
def one_letter(name: str) -> str:
    """Return the letter of an amino acid or of its parent, `UNLISTED` or `OTHER`."""
    import gemmi

    name = name.upper()
    if name in SIMULATED_NAMES:
        return SIMULATED_NAMES[name]
    if name in CAPS:
        return OTHER
    if len(name) == 4 and name[0] in "NC":  # Amber's terminal residues: NALA, CHIE
        return one_letter(name[1:])
    known = gemmi.find_tabulated_residue(name)
    if known is None or not known.found():
        return UNLISTED
    return (known.one_letter_code.upper().strip() or "X") if known.is_amino_acid() else OTHER


def _changes(*columns: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that differ from the row above in any column."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def _one_conformer(atoms: Atoms, rows: np.ndarray, residue: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the atoms of each position's fullest conformer, and the positions to which they belong.

    Neighbouring residues with alternatives take the same one, so that the chain stays whole.
    """
    alternative = np.flatnonzero(atoms.altlocs[rows])
    labelled = rows[alternative]
    owner = np.arange(residue[-1] + 1)
    latest: dict[tuple, tuple[int, int]] = {}
    for index, first in zip(*np.unique(residue[alternative], return_index=True), strict=True):
        row = labelled[first]  # two residues at one position differ in their labels, and share their number
        place, label = (atoms.chains[row], atoms.numbers[row], atoms.insertion_codes[row]), atoms.altlocs[row]
        if place in latest and latest[place][1] != label:
            owner[index] = latest[place][0]
        else:
            latest[place] = index, label
    residue = owner[residue]

    positions, position = np.unique(residue[alternative], return_inverse=True)
    _, label = np.unique(atoms.altlocs[labelled], return_inverse=True)
    stretch = np.cumsum(np.diff(positions, prepend=positions[0]) > 1)
    total, count = np.zeros((2, stretch[-1] + 1, label.max() + 1))
    np.add.at(total, (stretch[position], label), atoms.occupancies[labelled])
    np.add.at(count, (stretch[position], label), 1)
    occupancy = np.full((len(positions), label.max() + 1), -1.0)
    occupancy[position, label] = (total / count.clip(1)).round(4)[stretch[position], label]
    chosen = label == occupancy.argmax(axis=1)[position]
    order = np.concatenate([alternative[chosen], np.flatnonzero(atoms.altlocs[rows] == 0)])
    order = order[np.argsort(residue[order], kind="stable")]  # a labelled atom comes first, and names its residue
    return rows[order], np.cumsum(_changes(residue[order])) - 1


def gather_residues(atoms: Atoms, header: Header) -> tuple[Residues, bool]:
    """Return the amino acids among some atoms, and whether any of them had its Cα listed twice."""
    words = atoms.names.view("i8")
    slots = _WORDS.searchsorted(words)
    rows = np.flatnonzero(_WORDS.take(slots, mode="clip") == words)
    names, chains = atoms.residue_names.view("i8"), atoms.chains.view("i8")
    starts = _changes(atoms.numbers[rows], atoms.insertion_codes[rows], names[rows], chains[rows])
    residue = starts.cumsum() - 1
    if atoms.altlocs[rows].any():
        rows, residue = _one_conformer(atoms, rows, residue)
        starts = _changes(residue)
    first = rows[starts]

    source = np.full((len(first), OXT + 1), -1)
    kinds = _WORD_KINDS[slots[rows]]
    source[residue[::-1], kinds[::-1]] = rows[::-1]  # of two atoms with one name, the first stays
    present = source >= 0
    coordinates = atoms.positions[source[:, :OXT]].astype(np.float32)
    coordinates[~present[:, :OXT]] = np.nan

    found = atoms.residue_names[first].tolist()
    letter_of = {name: header.letter(name.decode()) for name in set(found)}
    letters = np.frombuffer("".join(map(letter_of.__getitem__, found)).encode(), np.uint8)
    hetero = atoms.hetero[first]
    residues = Residues(
        letters,
        chains[first],
        atoms.numbers[first],
        atoms.insertion_codes[first],
        hetero,
        present[:, OXT],
        coordinates,
        atoms.b_factors[source[:, CA]],
    )
    if {UNLISTED, OTHER} & set(letter_of.values()):
        unlisted = letters == ord(UNLISTED)
        has_backbone = present[:, CA] & ((present[:, N] == present[:, C]) & (present[:, N] | ~hetero))
        wanted = np.where(unlisted, has_backbone, letters != ord(OTHER))
        residues = residues._replace(letters=np.where(unlisted, np.uint8(ord("X")), letters)).take(wanted)
    return residues, bool(np.count_nonzero(kinds == CA) > np.count_nonzero(present[:, CA]))
