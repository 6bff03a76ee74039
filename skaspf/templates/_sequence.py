"""Threading by a substitution matrix and affine gaps alone."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from skaspf.alignment import TemplateBank, align_sequences, substitution_matrix
from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.templates._columns import Columns, letter_vectors
from skaspf.templates._search import Search

if TYPE_CHECKING:
    from skaspf.templates._threader import Threader

_LETTERS = np.eye(UNKNOWN + 1, dtype=np.int8)
_LAMBDA, _K = 0.267, 0.041  # Karlin–Altschul constants of gapped BLOSUM62


def sequence_evidence(a: str, b: str) -> float:
    """Return −ln of the E-value of two sequences' local alignment, or 0 if chance would give as good a one."""
    return max(_LAMBDA * align_sequences(a, b).score - float(np.log(_K * len(a) * len(b))), 0)


class SequenceSearch(Search):
    """The ``"sequence"`` method."""

    def __init__(self, threader: "Threader") -> None:
        self.matrix = substitution_matrix(threader.matrix)
        self.gaps = threader._gap_costs(11.0, 1.0)
        super().__init__(threader)

    def library_columns(self, library: Sequence[Protein]) -> Iterable[Columns]:
        return (Columns(_LETTERS[encode(template.sequence)], *self.gaps) for template in library)

    def query_vectors(self, query: Protein) -> np.ndarray:
        if query.profile is None:
            return self.matrix[encode(query.sequence)]
        return letter_vectors(query) @ self.matrix[:UNKNOWN]

    def raw_scores(self, bank: TemplateBank, query: Protein, vectors: np.ndarray) -> np.ndarray:
        if query.profile is None:  # 21 rows of scores then serve a query of any length
            return bank.scan(self.matrix, rows=encode(query.sequence))
        return bank.scan(vectors)
