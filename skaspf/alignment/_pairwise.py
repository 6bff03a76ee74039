"""The alignment of one query to one template, from any matrix of scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.saving import public

Mode = Literal["local", "global", "semiglobal"]


@public("skaspf.alignment")
@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Which residues of a query stand against which of a template.

    It is also the sequence of its pairs, so ``for i, j in alignment`` and ``np.asarray(alignment)`` work.

    Attributes
    ----------
    pairs : ndarray of shape (n_pairs, 2)
        Positions in the query and in the template, from 0 and increasing.
    score : float
        The sum of the pairs' scores, less the cost of the gaps.
    """

    pairs: np.ndarray
    score: float

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int | slice | tuple) -> np.ndarray:
        return self.pairs[index]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Alignment):
            return NotImplemented
        return self.score == other.score and np.array_equal(self.pairs, other.pairs)

    def __repr__(self) -> str:
        return f"Alignment({len(self)} pairs, score {self.score:.4g})"

    @property
    def n_columns(self) -> int:
        """The length from the first pair to the last, gaps included."""
        return int((self.pairs[-1] - self.pairs[0] + 1).sum()) - len(self) if len(self) else 0

    def identities(self, query: str, template: str) -> int:
        """Count the pairs of identical residues. X is identical to nothing."""
        a, b = (np.frombuffer(sequence.encode(), np.uint8) for sequence in (query, template))
        a, b = a[self.pairs[:, 0]], b[self.pairs[:, 1]]
        return int(((a == b) & (a != ord("X"))).sum())

    def gapped(self, query: str, template: str) -> tuple[str, str]:
        """Return the two rows of the alignment, from its first pair to its last, with ``-`` for gaps."""
        if not len(self):
            return "", ""
        upper, lower = [], []
        next_i, next_j = self.pairs[0]
        for i, j in self.pairs.tolist():
            upper.append(query[next_i:i] + "-" * (j - next_j) + query[i])
            lower.append("-" * (i - next_i) + template[next_j : j + 1])
            next_i, next_j = i + 1, j + 1
        return "".join(upper), "".join(lower)


def gap_costs(gap_open: ArrayLike, gap_extend: ArrayLike, length: int) -> np.ndarray:
    """Return the costs of opening and of extending a gap at each template column, 2 × `length`."""
    gaps = np.empty((2, length), np.float32)
    gaps[0], gaps[1] = gap_open, gap_extend
    if not (np.isfinite(gaps[0]) & (gaps[0] >= gaps[1]) & (gaps[1] >= 0)).all():
        raise ValueError("gap costs are subtracted, so they must be finite with gap_open >= gap_extend >= 0")
    return gaps


def initial_state(size: int) -> np.ndarray:
    """Return the kernel's state before the first row, when an alignment may start anywhere in the template."""
    state = np.zeros((3, size), np.float32)
    state[1] = -np.inf
    return state


def align(
    scores: ArrayLike,
    gap_open: ArrayLike,
    gap_extend: ArrayLike,
    *,
    mode: Mode = "local",
    rows: ArrayLike | None = None,
) -> Alignment:
    """Find the best alignment of a query to a template by dynamic programming.

    Parameters
    ----------
    scores : array-like of shape (query length, template length)
        The score of each pair. ``-inf`` forbids a pair.
    gap_open, gap_extend : float or array-like of shape (template length,)
        A gap of k residues costs ``gap_open + (k - 1) * gap_extend``. Costs given per template position apply to
        leaving that position out, and to inserting query residues after it.
    mode : {"local", "global", "semiglobal"}
        Whether the alignment covers any part of both, all of both, or all but overhanging ends, which are free.
    rows : array-like of shape (query length,), optional
        The row of `scores` that each query residue uses, when `scores` is a profile with a row per letter.

    Examples
    --------
    >>> align(3 * np.eye(4)[[0, 1, 3]] - 1, gap_open=1, gap_extend=1).pairs.tolist()
    [[0, 0], [1, 1], [2, 3]]
    """
    from skaspf.alignment._kernel import fill_one, trace_back

    if mode not in ("local", "global", "semiglobal"):
        raise ValueError(f"mode must be 'local', 'global' or 'semiglobal', not {mode!r}")
    scores = np.require(scores, np.float32, ["C", "W"])
    if scores.ndim != 2 or not scores.size or not scores.max() < np.inf:
        raise ValueError("scores must be a non-empty matrix without NaN or +inf")
    rows = np.arange(len(scores))[slice(None) if rows is None else np.asarray(rows)]
    n, m = len(rows), scores.shape[1]
    gaps, state, edge = gap_costs(gap_open, gap_extend, m), initial_state(m + 1), np.zeros(n, np.float32)
    if mode == "global":
        state[0, 1:] = gaps[1, 0] - gaps[0, 0] - gaps[1].cumsum()
        edge -= gaps[0, 0] + gaps[1, 0] * np.arange(n)
    trace, peak_rows = np.empty((n, m), np.uint8), np.zeros(m + 1, np.int32)
    fill_one(scores, rows, gaps, edge, np.float32(0 if mode == "local" else -np.inf), state, trace, peak_rows)

    last_row, _, peaks = state
    if mode == "global":
        i, j, score = n, m, last_row[m]
    elif mode == "semiglobal" and last_row.max() >= peaks[m]:
        i, j, score = n, int(last_row.argmax()), last_row.max()
    else:
        j = int(peaks.argmax()) if mode == "local" else m
        i, score = int(peak_rows[j]), peaks[j]
    return Alignment(trace_back(trace, i, j), float(score))
