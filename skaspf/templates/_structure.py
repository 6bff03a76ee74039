"""What threading sees of a structure: neighbours, burial, polarity and secondary structure."""

from functools import cached_property

import numpy as np

from skaspf.core.alphabet import AMINO_ACIDS, UNKNOWN, encode
from skaspf.core.atoms import CA, CB, ideal_cb
from skaspf.core.protein import Protein
from skaspf.core.states import THREE_STATES, encode_states
from skaspf.secondary import assign_states

HELIX, STRAND, LOOP = range(len(THREE_STATES))
REACH = 12.0
"""Residues whose Cβ atoms are further apart than this, in Å, do not see each other."""

BURIAL_CLASSES = ("B1", "B2", "B3", "P1", "P2", "E")
ENVIRONMENTS = tuple(f"{burial} {state}" for burial in BURIAL_CLASSES for state in ("helix", "strand", "other"))
"""The names of the 18 environments: buried, partly buried or exposed, by rising polarity, in each state."""

_FULL_BURIAL = 12.0  # the weighted count of neighbours around a side chain deep in a core
_BURIED, _PARTLY_BURIED = 0.7, 0.35
_POLAR_WHEN_BURIED, _POLAR_WHEN_PARTLY_BURIED = (0.42, 0.56), 0.72
_IS_POLAR = np.array([letter not in "ACFILMVWY" for letter in AMINO_ACIDS + "X"])


class Structure:
    """The measures of one protein that threading needs, each computed on first use from Cα and Cβ."""

    def __init__(self, protein: Protein) -> None:
        if protein.coordinates is None:
            raise ValueError(f"{protein.id} has no structure; read it from a PDB or mmCIF file with read_protein")
        self.protein = protein
        self.codes = encode(protein.sequence)
        self.ca, self.cb = protein.coordinates[:, CA], protein.cb
        self.observed = ~np.isnan(self.cb[:, 0])
        placed = protein.coordinates[:, CB]
        self.side_chain = np.nan_to_num(np.where(np.isnan(placed), ideal_cb(protein.coordinates), placed) - self.ca)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def states(self) -> np.ndarray:
        """`HELIX`, `STRAND` or `LOOP` for each residue; unseen ones are loop."""
        states = encode_states(assign_states(self.protein))
        return np.where(states < 0, LOOP, states)

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each residue, its neighbour within `REACH`, and their distance. Every pair is there both ways round."""
        from scipy.spatial import KDTree

        seen = np.flatnonzero(self.observed)
        i, j = seen[KDTree(self.cb[seen]).query_pairs(REACH, output_type="ndarray").T]
        distances = lengths(self.cb.take(i, 0) - self.cb.take(j, 0))
        return np.append(i, j), np.append(j, i), np.tile(distances, 2)

    def around(self, weights: np.ndarray) -> np.ndarray:
        """Sum, for each residue, a value given for each entry of `neighbours`."""
        return np.bincount(self.neighbours[0], weights, len(self))

    @cached_property
    def cover(self) -> np.ndarray:
        """How much each neighbour shields a side chain: most when it is near and the side chain points at it."""
        i, j, distances = self.neighbours
        towards = self.cb.take(j, 0) - self.cb.take(i, 0)
        cosine = np.einsum("ij,ij->i", towards, self.side_chain.take(i, 0)) / (1.53 * distances + 1e-6)
        return (0.6 + 0.6 * cosine).clip(0, 1) / (1 + np.exp(distances - 9))

    @cached_property
    def burial(self) -> np.ndarray:
        """The share of each side chain's surroundings that other residues fill, from 0 to 1."""
        return (self.around(self.cover) / _FULL_BURIAL).clip(max=1)

    @cached_property
    def polarity(self) -> np.ndarray:
        """The share of each side chain's surroundings that solvent and polar residues fill."""
        apolar = self.around(self.cover * ~_IS_POLAR[self.codes[self.neighbours[1]]])
        return 1 - apolar / self.around(self.cover).clip(min=_FULL_BURIAL)

    @cached_property
    def burial_classes(self) -> np.ndarray:
        """Each residue's index in `BURIAL_CLASSES`; unseen ones are exposed."""
        return np.select(
            [self.burial >= _BURIED, self.burial >= _PARTLY_BURIED],
            [np.digitize(self.polarity, _POLAR_WHEN_BURIED), 3 + (self.polarity >= _POLAR_WHEN_PARTLY_BURIED)],
            5,
        )

    @cached_property
    def environments(self) -> np.ndarray:
        """Each residue's index in `ENVIRONMENTS`."""
        return 3 * self.burial_classes + self.states

    @property
    def known(self) -> np.ndarray:
        """A mask of the residues worth counting: seen, and of a known kind."""
        return self.observed & (self.codes != UNKNOWN)


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return the length of each row."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def assign_environments(protein: Protein) -> np.ndarray:
    """Give each residue one of the 18 environments of Bowie, Lüthy and Eisenberg (1991).

    Burial and polarity come from the Cβ atoms around each side chain, so a backbone or a Cα trace is enough.

    Returns
    -------
    ndarray of shape (L,)
        Indices in `ENVIRONMENTS`, and −1 for unseen residues.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> int(assign_environments(load_sample()[0]).max()) < len(ENVIRONMENTS)
    True
    """
    structure = Structure(protein)
    return np.where(structure.observed, structure.environments, -1)
