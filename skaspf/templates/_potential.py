"""Knowledge-based potentials: how well a sequence suits a structure."""

from math import ceil
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.estimator import ProteinEstimator
from skaspf.core.protein import Protein
from skaspf.core.samples import as_protein, as_proteins
from skaspf.core.saving import public
from skaspf.core.shipped import shipped, starts_pretrained
from skaspf.templates._counts import frequencies, log_odds
from skaspf.templates._structure import REACH, Structure

KINDS = ("contact", "single", "distance")
_CUTOFF = 8.0
_MIN_SEPARATION = 3  # closer pairs touch whatever their kind
_FIRST_INTERVAL = 3  # Å; it also takes the few shorter distances
_MOST_CONTACTS = 15


class Terms(NamedTuple):
    """The energy of any residues placed on one structure: ``sites[j, a]``, plus ``pairs[intervals, a, b]``.

    The pair terms are summed over the contacts between the positions `first` and the later positions `second`.
    """

    sites: np.ndarray
    pairs: np.ndarray
    first: np.ndarray
    second: np.ndarray
    intervals: np.ndarray

    def energy(self, placed: np.ndarray) -> float:
        """Return the energy of a residue code at each position. `UNKNOWN` leaves a position empty."""
        pairs = self.pairs[self.intervals, placed[self.first], placed[self.second]]
        return float(self.sites[np.arange(len(placed)), placed].sum() + pairs.sum())

    def field(self, placed: np.ndarray) -> np.ndarray:
        """Return the L × 21 energies of each residue at each position, while its partners stay as `placed`."""
        field = self.sites.copy()
        for here, there in (self.first, self.second), (self.second, self.first):
            np.add.at(field, here, self.pairs[self.intervals, placed[there]])
        return field


def place(codes: np.ndarray, pairs: np.ndarray, length: int) -> np.ndarray:
    """Return the query's residue code at each position of a template, and `UNKNOWN` where none is aligned."""
    placed = np.full(length, UNKNOWN)
    placed[pairs[:, 1]] = codes[pairs[:, 0]]
    return placed


@public("skaspf.templates")
class KnowledgePotential(ProteinEstimator):
    """Energies of −log(observed / expected), counted from structures and normalised by random frequencies.

    Parameters
    ----------
    kind : {"contact", "single", "distance"}, default="contact"
        An energy for each pair of amino acids in contact; for each amino acid with a given number of contacts; or
        for each pair in each 1 Å interval up to `cutoff`.
    cutoff : float, default=8.0
        A contact is a Cβ–Cβ distance under this, from 4 to 12 Å, between residues three or more apart.
    init : {"pretrained"} or None, default=None
        ``"pretrained"`` takes the shipped tables, counted from 5,463 SCOP domains, and ``fit`` then counts nothing.

    Attributes
    ----------
    energies_ : ndarray of shape (1, 21, 21), (16, 21) or (n_intervals, 21, 21)
        By `kind`, in the order ``ACDEFGHIKLMNPQRSTVWYX``. The first interval is all distances under 4 Å.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> protein, potential = load_sample()[0], KnowledgePotential.pretrained("distance")
    >>> potential.energy(protein.sequence, protein) < potential.energy(protein.sequence[::-1], protein)
    True
    """

    def __init__(self, kind: str = "contact", *, cutoff: float = _CUTOFF, init: str | None = None) -> None:
        self.kind = kind
        self.cutoff = cutoff
        self.init = init

    @classmethod
    def pretrained(cls, kind: str = "contact", **parameters: Any) -> Self:
        """Return a potential with the shipped table, ready to use."""
        return cls(kind, init="pretrained", **parameters).fit(None)

    def fit(self, X: Any, y: None = None) -> Self:
        """Count the table from proteins with structures."""
        if self.kind not in KINDS:
            raise ValueError(f"the kind of potential must be one of {', '.join(KINDS)}, not {self.kind!r}")
        check_scalar(self.cutoff, "cutoff", Real, min_val=_FIRST_INTERVAL + 1, max_val=REACH)
        if starts_pretrained(self):
            if self.cutoff != _CUTOFF:
                raise ValueError(f"the shipped tables have cutoff={_CUTOFF}; set init=None and count your own")
            self.energies_ = shipped("templates/tables")[self.kind].copy()
            return self
        proteins = as_proteins(X)
        chance = frequencies(proteins)
        if self.kind == "single":
            sites = ((self._n_contacts(s)[s.known], s.codes[s.known]) for s in map(Structure, proteins))
            self.energies_ = -log_odds(sites, _MOST_CONTACTS + 1, chance)
        else:
            n_intervals = ceil(self.cutoff) - _FIRST_INTERVAL if self.kind == "distance" else 1
            pairs = (self._observed_pairs(Structure(protein)) for protein in proteins)
            self.energies_ = -log_odds(pairs, n_intervals, np.outer(chance, chance))
        return self

    def _contacts(self, structure: Structure) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the positions in contact, both ways round, and the row of `energies_` for their distance."""
        i, j, distances = structure.neighbours
        touch = (distances < self.cutoff) & (abs(i - j) >= _MIN_SEPARATION)
        intervals = (distances[touch].astype(int) - _FIRST_INTERVAL).clip(min=0)
        return i[touch], j[touch], intervals * (self.kind == "distance")

    def _n_contacts(self, structure: Structure) -> np.ndarray:
        return np.bincount(self._contacts(structure)[0], minlength=len(structure)).clip(max=_MOST_CONTACTS)

    def _observed_pairs(self, structure: Structure) -> tuple[np.ndarray, ...]:
        i, j, intervals = self._contacts(structure)
        known = structure.known[i] & structure.known[j]
        return intervals[known], structure.codes[i[known]], structure.codes[j[known]]

    def _terms(self, structure: Structure) -> Terms:
        self._check_fitted()
        if self.kind == "single":
            sites, none = self.energies_[self._n_contacts(structure)] * structure.observed[:, None], np.empty(0, int)
            return Terms(sites, np.zeros((1, UNKNOWN + 1, UNKNOWN + 1), np.float32), none, none, none)
        i, j, intervals = self._contacts(structure)
        sites = np.zeros((len(structure), UNKNOWN + 1), np.float32)
        return Terms(sites, self.energies_, i[i < j], j[i < j], intervals[i < j])

    def energy(self, sequence: Any, structure: Protein, alignment: ArrayLike | None = None) -> float:
        """Return the energy of a sequence placed on a structure. Lower is better.

        Parameters
        ----------
        sequence : str, Protein or Biopython record
            The residues to place.
        structure : Protein
            The positions to place them on.
        alignment : Alignment or array-like of shape (n_pairs, 2), optional
            Positions in the sequence and in the structure, as a hit has them. By default, each to each in order.
        """
        codes, template = encode(as_protein(sequence).sequence), as_protein(structure, "structure")
        if alignment is not None:
            pairs = np.asarray(alignment, int).reshape(-1, 2)
            if ((pairs < 0) | (pairs >= (len(codes), len(template)))).any():
                raise ValueError("the alignment has positions outside the sequence or the structure")
            codes = place(codes, pairs, len(template))
        elif len(codes) != len(template):
            raise ValueError(
                f"the sequence has {len(codes)} residues and {template.id} has {len(template)}; give an alignment"
            )
        return self._terms(Structure(template)).energy(codes)
