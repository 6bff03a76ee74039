"""What every threading method shares: a scan of the library, measured against decoys, and the alignment of the best."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from skaspf.alignment import Alignment, TemplateBank
from skaspf.core.protein import Protein
from skaspf.templates._columns import Columns

if TYPE_CHECKING:
    from skaspf.templates._threader import Threader

_N_DECOYS, _DECOY_PIECE, _DECOY_LENGTHS = 512, 20, (15, 600)


class Scan(NamedTuple):
    """A query with its vectors, the z-score of every template, and the raw score that is worth one unit of z."""

    query: Protein
    vectors: np.ndarray
    z_scores: np.ndarray
    spread: float


class Match(NamedTuple):
    """The final alignment and score of one template, and whether the alignment is proven the best by its measure."""

    alignment: Alignment
    score: float
    optimal: bool = True


class Search:
    """A library prepared for one method, in which a pair of positions scores the dot product of their vectors.

    A method gives `library_columns` and `query_vectors`. One that improves on the scan overrides `match`, and says
    in `n_candidates` how many of the scan's best templates it wants to see. None of this is saved with a `Threader`.
    """

    n_candidates: ClassVar[int] = 0

    def __init__(self, threader: "Threader") -> None:
        self.threader, self.library = threader, threader.library_
        columns = list(self.library_columns(self.library))
        self.bank, self.decoys = _bank(columns), _bank(_decoys(columns))

    def library_columns(self, library: Sequence[Protein]) -> Iterable[Columns]:
        """Return each template's L × n_features vectors and its gap costs."""
        raise NotImplementedError

    def query_vectors(self, query: Protein) -> np.ndarray:
        """Return a query's L × n_features vectors."""
        raise NotImplementedError

    def raw_scores(self, bank: TemplateBank, query: Protein, vectors: np.ndarray) -> np.ndarray:
        """Return the local alignment score of every template in a bank."""
        return bank.scan(vectors)

    def scan(self, query: Protein) -> Scan:
        """Score every template, in standard deviations above what decoys of its length score."""
        vectors = self.query_vectors(query)
        by_chance, log_lengths = self.raw_scores(self.decoys, query, vectors), np.log(self.decoys.lengths)
        trend = np.polynomial.Polynomial.fit(log_lengths, by_chance, 1)
        spread = max(float(np.std(by_chance - trend(log_lengths))), 0.1)
        excess = self.raw_scores(self.bank, query, vectors) - trend(np.log(self.bank.lengths.clip(*_DECOY_LENGTHS)))
        return Scan(query, vectors, excess / spread, spread)

    def match(self, scan: Scan, index: int) -> Match:
        """Align the query to one template."""
        return Match(self.bank.align(scan.vectors, index), float(scan.z_scores[index]))


def _bank(columns: Sequence[Columns]) -> TemplateBank:
    return TemplateBank(*zip(*columns, strict=True))


def _decoys(templates: Sequence[Columns]) -> list[Columns]:
    """Return templates that are related to nothing, but keep the make-up and the rhythm of those in the library.

    Each is put together from random pieces of one real template, so a library of one gives enough of them.
    """
    rng = np.random.default_rng(0)
    by_length = sorted(templates, key=lambda columns: len(columns.vectors))
    decoys = []
    for k in range(_N_DECOYS):
        source = by_length[k * len(templates) // _N_DECOYS]
        size = len(source.vectors)
        length = int(np.clip(size, 2 * _DECOY_LENGTHS[0], _DECOY_LENGTHS[1]) * 2 ** rng.uniform(-1, 0.6))
        starts = rng.integers(size, size=(length // _DECOY_PIECE + 1, 1))
        positions = (starts + np.arange(_DECOY_PIECE)).ravel()[:length] % size
        decoys.append(Columns(*(part[positions] if np.ndim(part) else part for part in source)))  # type: ignore
    return decoys
