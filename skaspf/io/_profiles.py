"""Profiles: amino-acid frequencies per position, from aligned rows or from log-odds."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.alphabet import AMINO_ACIDS, UNKNOWN, encode

PSIBLAST_COLUMNS = "ARNDCQEGHILKMFPSTWYV"

# Robinson and Robinson's frequencies, against which PSI-BLAST takes its odds, in the order of AMINO_ACIDS.
_PER_100_000 = "7805 1925 5364 6295 3856 7377 2199 5142 5744 9019 2243 4487 5203 4264 5129 7120 5841 6441 1330 3216"
BACKGROUND = np.array(_PER_100_000.split(), float) / 100_000


def _column_counts(columns: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.array([np.bincount(column, weights, UNKNOWN + 1)[:UNKNOWN] for column in columns], float)


def _row_weights(columns: np.ndarray) -> np.ndarray:
    """Return Henikoff's position-based weights, averaged over each row's residues, with a mean of one."""
    counts = _column_counts(columns)
    shares = np.zeros((len(columns), UNKNOWN + 1))
    shares[:, :UNKNOWN] = 1 / (counts * np.count_nonzero(counts, axis=1, keepdims=True)).clip(1)
    weights = sum(share[column] for share, column in zip(shares, columns, strict=True))
    weights = weights / np.count_nonzero(columns != UNKNOWN, axis=0).clip(1)
    return weights / (weights.mean() or 1)


def alignment_to_profile(rows: Iterable[str], *, weighted: bool = False, pseudocount: float = 0.0) -> np.ndarray:
    """Count the amino acids in each column of an alignment.

    Gaps and unknown residues are not counted. A column with nothing else gets the background frequencies.

    Parameters
    ----------
    rows : iterable of str
        Aligned sequences of one length, in either case.
    weighted : bool, default=False
        Whether near-identical rows share their say, by Henikoff's position-based weights.
    pseudocount : float, default=0.0
        How many rows' worth of background frequencies to add.

    Returns
    -------
    ndarray of shape (L, 20)
        Float32 frequencies in the order ``ACDEFGHIKLMNPQRSTVWY``. Each row sums to one.

    Examples
    --------
    >>> alignment_to_profile(["AC", "A-", "CC", "AC"])[:, :2].tolist()
    [[0.75, 0.25], [0.0, 1.0]]
    """
    rows = [rows] if isinstance(rows, str) else list(rows)
    if len(lengths := set(map(len, rows))) != 1 or 0 in lengths:
        raise ValueError("an alignment needs at least one row, and all rows of one length; align the sequences first")
    if pseudocount < 0:
        raise ValueError(f"pseudocount must not be negative, but is {pseudocount}")
    columns = np.ascontiguousarray(encode("".join(rows).upper()).reshape(len(rows), -1).T)
    counts = _column_counts(columns, _row_weights(columns) if weighted else None) + pseudocount * BACKGROUND
    counts[~counts.any(axis=1)] = BACKGROUND
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def log_odds_to_profile(scores: ArrayLike, columns: str = PSIBLAST_COLUMNS) -> np.ndarray:
    """Turn PSI-BLAST's half-bit scores s into frequencies, in proportion to background · 2^(s/2).

    Parameters
    ----------
    scores : array-like of shape (L, 20)
    columns : str, default="ARNDCQEGHILKMFPSTWYV"
        The amino acid of each column of `scores`.

    Returns
    -------
    ndarray of shape (L, 20)
        Float32 frequencies in the order ``ACDEFGHIKLMNPQRSTVWY``.
    """
    scores = np.asarray(scores, float)
    if scores.ndim != 2 or scores.shape[1] != len(columns) or not set(AMINO_ACIDS) <= set(columns):
        raise ValueError(f"scores must have a column for each of the 20 amino acids, but have shape {scores.shape}")
    odds = BACKGROUND * np.exp2(scores[:, [columns.index(letter) for letter in AMINO_ACIDS]] / 2)
    return (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
