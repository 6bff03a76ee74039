"""One program's prediction for one chain, and how it is laid over a structure."""

from dataclasses import dataclass

import numpy as np

from skaspf.core.alphabet import UNKNOWN, clean_sequence, encode
from skaspf.core.contacts import CUTOFF
from skaspf.core.distogram import Distogram
from skaspf.core.protein import Protein
from skaspf.core.samples import require_protein
from skaspf.core.saving import public

# The last bin of each stands for everything beyond 20 Å.
CASP_EDGES = np.array([0.0, *range(4, 21, 2), 22])
TRROSETTA_EDGES = np.append(np.linspace(2, 20, 37), 22)

_MIN_IDENTITY = 0.5
_MIN_COVERAGE = 0.5


@public("skaspf.io")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction:
    """What a program predicts for one chain: any of distances, contact scores and a distogram.

    Parameters
    ----------
    id : str, default="prediction"
    sequence : str, optional
    distances : ndarray of shape (L, L), optional
        In Å; NaN for pairs that the program left out.
    contacts : ndarray of shape (L, L), optional
        Probabilities or other scores, higher for a likelier contact; NaN for pairs that the program left out.
    distogram : Distogram, optional

    Examples
    --------
    >>> Prediction(sequence="MK", distances=[[0, 8], [8, 0]]).contact_scores().tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """

    id: str = "prediction"
    sequence: str | None = None
    distances: np.ndarray | None = None
    contacts: np.ndarray | None = None
    distogram: Distogram | None = None

    def __post_init__(self) -> None:
        if self.sequence is not None:
            vars(self)["sequence"] = clean_sequence(self.sequence)
        shapes = [] if self.distogram is None else [self.distogram.probabilities.shape[:2]]
        for name in ("distances", "contacts"):
            if (values := getattr(self, name)) is not None:
                vars(self)[name] = np.asarray(values, np.float32)
                shapes.append(np.shape(values))
        if not shapes:
            raise ValueError("a prediction needs distances, contacts or a distogram")
        for shape in shapes:
            if shape != (len(self), len(self)):
                raise ValueError(
                    f"a map of shape {shape} does not fit {len(self)} residues; give the sequence it is for"
                )

    def __len__(self) -> int:
        return len(
            next(part for part in (self.sequence, self.distances, self.contacts, self.distogram) if part is not None)
        )

    def __repr__(self) -> str:
        parts = [name for name in ("sequence", "distances", "contacts", "distogram") if getattr(self, name) is not None]
        return f"Prediction({self.id!r}, {len(self)} residues, with {', '.join(parts)})"

    def contact_scores(self) -> np.ndarray:
        """Return L × L scores by which to rank pairs, whatever was predicted.

        A bare distance d scores 1 / (1 + (d / 8 Å)⁶), which keeps the order and is 0.5 at the cut-off, but is no
        probability.
        """
        if self.contacts is not None:
            return self.contacts
        if self.distogram is not None:
            return self.distogram.contacts(CUTOFF)
        return 1 / (1 + np.square(self.distances / CUTOFF) ** 3)  # type: ignore[operator]

    def distance_map(self) -> np.ndarray | None:
        """Return the L × L distances, or else the distogram's medians, or None if only contacts were predicted."""
        if self.distances is not None or self.distogram is None:
            return self.distances
        medians = self.distogram.median()
        if self.contacts is not None:
            medians[np.isnan(self.contacts) & (medians > 0)] = np.nan
        return medians

    def match(self, structure: Protein) -> Protein:
        """Return a structure's coordinates laid along this prediction's sequence, to score it against.

        Residues are paired by aligning the sequences, never by their numbers, and the unpaired are unseen. A
        prediction with no sequence is taken to be for the structure's own, if it has that length.

        Raises
        ------
        ValueError
            If the two cannot be paired, or are different proteins: under half identical, over half of the shorter.
        """
        require_protein(structure=structure)
        if structure.coordinates is None:
            raise ValueError(f"{structure.id} has no structure; read it from a PDB or mmCIF file with read_protein")
        if self.sequence is None and len(self) != len(structure):
            raise ValueError(
                f"{self.id} names no sequence and has {len(self)} positions, but {structure.id} has {len(structure)} "
                "residues; give the sequence that was predicted with sequence= (or --sequence)"
            )
        if self.sequence in (None, structure.sequence):
            return structure
        ours, theirs = _pair_residues(str(self.sequence), structure)
        coordinates = np.full((len(self), 5, 3), np.nan, np.float32)
        coordinates[ours] = structure.coordinates[theirs]
        return Protein(structure.id, str(self.sequence), coordinates)


def _pair_residues(sequence: str, structure: Protein) -> tuple[np.ndarray, np.ndarray]:
    from skaspf.alignment import align, substitution_matrix

    ours, theirs = encode(sequence), encode(structure.sequence)
    # The number of unknown residues at a break is a guess, so gaps come cheap there.
    guessed = (theirs == UNKNOWN) & ~structure.observed
    scores = substitution_matrix()[:, theirs] * ~guessed
    i, j = align(scores, np.where(guessed, 1, 11.0), np.where(guessed, 0.01, 1), mode="semiglobal", rows=ours).pairs.T
    known = (ours[i] != UNKNOWN) & (theirs[j] != UNKNOWN)
    identical = np.count_nonzero(known & (ours[i] == theirs[j]))
    shorter = min(np.count_nonzero(ours != UNKNOWN), np.count_nonzero(theirs != UNKNOWN))
    if identical < _MIN_IDENTITY * known.sum() or known.sum() < _MIN_COVERAGE * shorter:
        raise ValueError(
            f"{structure.id} is not the protein that was predicted (only {identical} of its residues match the "
            "sequence); check the files and the chain"
        )
    return i, j
