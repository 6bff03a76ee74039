"""Alignment of plain sequences by a substitution matrix."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from skaspf.alignment._bank import TemplateBank
from skaspf.alignment._pairwise import Alignment, Mode, align
from skaspf.core.alphabet import AMINO_ACIDS, UNKNOWN, encode


@cache
def substitution_matrix(name: str = "BLOSUM62") -> np.ndarray:
    """Return one of Biopython's matrices as a read-only 21 × 21 array, in the order ``ACDEFGHIKLMNPQRSTVWYX``.

    >>> float(substitution_matrix()[0, 0])
    4.0
    """
    from Bio.Align import substitution_matrices

    known = substitution_matrices.load()
    matrix = substitution_matrices.load(name) if name in known else None
    if matrix is None or not set(AMINO_ACIDS) <= set(matrix.alphabet):
        raise ValueError(f"{name!r} is not one of Biopython's amino-acid matrices, such as BLOSUM62 or PAM250")
    scores = np.array(matrix.select(AMINO_ACIDS + "X"), np.float32)
    scores.flags.writeable = False
    return scores


def align_sequences(
    a: str,
    b: str,
    *,
    mode: Mode = "local",
    matrix: str = "BLOSUM62",
    gap_open: float = 11.0,
    gap_extend: float = 1.0,
) -> Alignment:
    """Align two upper-case sequences. `matrix` names a substitution matrix, and the rest is as in `align`.

    >>> align_sequences("MKWHCYAKQRWWC", "WHCYQRWWCP").gapped("MKWHCYAKQRWWC", "WHCYQRWWCP")
    ('WHCYAKQRWWC', 'WHCY--QRWWC')
    """
    return align(substitution_matrix(matrix)[:, encode(b)], gap_open, gap_extend, mode=mode, rows=encode(a))


class SequenceBank:
    """Sequences laid out for fast scans. The parameters are those of `align_sequences`.

    >>> SequenceBank(["WHCY", "GGGG"]).scan("AWHCY").tolist()
    [35.0, 0.0]
    """

    def __init__(
        self, sequences: Iterable[str], *, matrix: str = "BLOSUM62", gap_open: float = 11.0, gap_extend: float = 1.0
    ) -> None:
        letters = np.eye(UNKNOWN + 1, dtype=np.int8)
        self._matrix = substitution_matrix(matrix)
        self._bank = TemplateBank([letters[encode(sequence)] for sequence in sequences], gap_open, gap_extend)

    def scan(self, query: str) -> np.ndarray:
        """Return the local alignment score of `query` against every sequence."""
        return self._bank.scan(self._matrix, rows=encode(query))
