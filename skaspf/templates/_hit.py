"""One template that a search found."""

from dataclasses import dataclass

import numpy as np

from skaspf.alignment import Alignment
from skaspf.core.alphabet import encode
from skaspf.core.atoms import CB
from skaspf.core.protein import Protein, pairwise_distances
from skaspf.core.saving import public

SIGNIFICANT = 0.01


@public("skaspf.templates")
@dataclass(frozen=True, repr=False)
class Hit:
    """A template, aligned to a query.

    Attributes
    ----------
    query, template : Protein
    score : float
        Standard deviations above what unrelated templates of this length score. Hits are ranked by it.
    alignment : skaspf.alignment.Alignment
        The aligned positions of the query and the template, from 0.
    pvalue : float
        The chance that one template of another fold scores as high.
    evalue : float
        How many templates of other folds are expected to, in a library of this size.
    optimal : bool
        Whether the alignment is proven the best under the method's score. It never is for ``"contacts"``, nor for a
        template that is too wide for the budget of ``"tree"``.
    """

    query: Protein
    template: Protein
    score: float
    alignment: Alignment
    pvalue: float
    evalue: float
    optimal: bool = True

    def __repr__(self) -> str:
        return f"Hit({self.template.id!r}, score {self.score:.1f}, E-value {self.evalue:.2g})"

    @property
    def significant(self) -> bool:
        """Whether the E-value is 0.01 or less, as it is for a wrong fold in about one search in a hundred."""
        return self.evalue <= SIGNIFICANT

    @property
    def identity(self) -> float:
        """The share of the aligned pairs whose residues are identical."""
        return self.alignment.identities(self.query.sequence, self.template.sequence) / max(len(self.alignment), 1)

    @property
    def coverage(self) -> float:
        """The share of the query that is aligned."""
        return len(self.alignment) / len(self.query)

    def gapped(self) -> tuple[str, str]:
        """Return the query's and the template's row of the alignment."""
        return self.alignment.gapped(self.query.sequence, self.template.sequence)

    def model(self) -> Protein:
        """Return the query with the template's coordinates where it is aligned, and NaN elsewhere."""
        if self.template.coordinates is None:
            raise ValueError(f"{self.template.id} has no structure to take coordinates from")
        i, j = self.alignment.pairs.T
        coordinates = np.full((len(self.query), 5, 3), np.nan, np.float32)
        coordinates[i] = self.template.coordinates[j]
        coordinates[encode(self.query.sequence) == encode("G"), CB] = np.nan
        return Protein(self.query.id, self.query.sequence, coordinates)

    def distance_map(self) -> np.ndarray:
        """Return the template's Cβ distances between the query's residues, L × L, and NaN where one is not aligned."""
        points = np.full((len(self.query), 3), np.nan, np.float32)
        points[self.alignment.pairs[:, 0]] = self.template.cb[self.alignment.pairs[:, 1]]
        return pairwise_distances(points)
