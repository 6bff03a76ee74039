"""The scores of one query against many templates at once."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skaspf.alignment._pairwise import Alignment, align, gap_costs, initial_state

_CELLS_AT_ONCE = 1 << 20  # bounds the memory of a scan, whatever the lengths


class TemplateBank:
    """Templates laid out for fast scans, in which a pair of positions scores the dot product of their vectors.

    Parameters
    ----------
    templates : sequence of ndarray of shape (template length, n_features)
        A vector for each position. The dtype is kept, so int8 or bool saves memory.
    gap_open, gap_extend : float, or a sequence with an array of shape (template length,) for each template
        As in `align`.

    Examples
    --------
    >>> letters = np.eye(3)
    >>> bank = TemplateBank([letters[[0, 1, 2]], letters[[2, 2]]], gap_open=2, gap_extend=1)
    >>> bank.scan(letters[[1, 2]]).tolist()
    [2.0, 1.0]
    """

    def __init__(
        self,
        templates: Sequence[np.ndarray],
        gap_open: float | Sequence[ArrayLike],
        gap_extend: float | Sequence[ArrayLike],
    ) -> None:
        from skaspf.alignment._kernel import LANES

        self.lengths = np.array([len(template) for template in templates], np.intp)
        opening, extension = (g if isinstance(g, Sequence) else [g] * len(templates) for g in (gap_open, gap_extend))
        order = np.argsort(self.lengths, kind="stable")  # templates of like length share a batch
        self._ranks = np.argsort(order)
        self._batches: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        for start in range(0, len(order), LANES):
            members = order[start : start + LANES]
            longest = templates[members[-1]]
            vectors = np.zeros((longest.shape[1], len(longest), LANES), longest.dtype)
            gaps = np.zeros((2, len(longest), LANES), np.float32)
            for lane, k in enumerate(members):
                vectors[:, : self.lengths[k], lane] = templates[k].T
                gaps[:, : self.lengths[k], lane] = gap_costs(opening[k], extension[k], self.lengths[k])
            self._batches.append((members, vectors.reshape(len(vectors), -1), gaps.reshape(2, -1)))

    def __len__(self) -> int:
        return len(self.lengths)

    def template(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return one template's float32 vectors, and its costs of opening and of extending a gap as two rows."""
        from skaspf.alignment._kernel import LANES

        batch, lane = divmod(self._ranks[index], LANES)
        _, vectors, gaps = self._batches[batch]
        columns = slice(lane, self.lengths[index] * LANES, LANES)
        return vectors[:, columns].T.astype(np.float32), gaps[:, columns].copy()

    def align(self, query: ArrayLike, index: int) -> Alignment:
        """Return the local alignment of a query's vectors to one template."""
        vectors, gaps = self.template(index)
        return align(np.asarray(query, np.float32) @ vectors.T, *gaps)

    def scan(
        self, query: ArrayLike, *, mode: Literal["local", "semiglobal"] = "local", rows: ArrayLike | None = None
    ) -> np.ndarray:
        """Return the score that `align` gives ``query @ template.T``, for every template.

        `query` has shape (query length, n_features); `mode` and `rows` are as in `align`. A scan releases the GIL,
        so threads can run several.
        """
        from skaspf.alignment._kernel import LANES, fill_batch

        if mode not in ("local", "semiglobal"):
            raise ValueError(f"mode must be 'local' or 'semiglobal', not {mode!r}")
        query = np.asarray(query, np.float32)
        if query.ndim != 2 or not query.size or not np.isfinite(query).all():
            raise ValueError("query must be a non-empty matrix of finite numbers")
        positions = np.arange(len(query))
        rows = None if rows is None else positions[np.asarray(rows)]
        edge = np.zeros(len(query if rows is None else rows), np.float32)
        floor = np.float32(0 if mode == "local" else -np.inf)
        results = np.empty(len(self), np.float32)
        for members, packed, gaps in self._batches:
            vectors, state = packed.astype(np.float32, copy=False), initial_state(gaps.shape[1] + LANES)
            if rows is None:
                step = max(_CELLS_AT_ONCE // gaps.shape[1], 16)
                for start in range(0, len(query), step):
                    scores = query[start : start + step] @ vectors
                    fill_batch(scores, positions[: len(scores)], gaps, edge, floor, state)
            else:
                fill_batch(query @ vectors, rows, gaps, edge, floor, state)
            last_row, _, peaks = state.reshape(3, -1, LANES)[:, :, : len(members)]
            columns, lengths = np.arange(len(peaks))[:, None], self.lengths[members]
            ends = peaks if mode == "local" else np.where(columns == lengths, peaks, last_row)
            results[members] = np.max(ends, axis=0, where=columns <= lengths, initial=0)
        return results
