"""Groups of related chains, which cross-validation must hold out together."""

import re
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from skaspf.alignment import align_sequences, substitution_matrix
from skaspf.core.alphabet import encode
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins

# Polyhistidine, up to any site for thrombin, TEV, 3C, enterokinase or factor Xa that follows it.
_TAG = re.compile("H{5,}(.{0,20}?(LVPRGS|ENLYFQ|LEVLFQGP|DDDDK|IEGR))?")
_MIN_COLUMNS = 80  # identity is never taken over fewer, unless a chain is shorter
_MAX_E_VALUE = 0.01  # chance links for each chain
# Karlin and Altschul's λ and K for BLOSUM62. Without gaps they are exact; with them, as BLAST has them.
_UNGAPPED, _GAPPED = (0.3176, 0.134), (0.243, 0.024)
_FILTER_PASSES = 0.004  # the share of unrelated pairs that are aligned in a large set
_CHEAP_CELLS = 5e8  # as many as are aligned in a second or two
_BLOCK = 2048  # residues whose profile fits the processor's first cache


def homology_groups(proteins: Any, *, identity: float = 0.3, n_jobs: int | None = None) -> np.ndarray:
    """Label chains so that relatives, and relatives of relatives, share a label.

    Two chains are related if their local alignment is too good for chance (E ≤ 0.01 against the whole set) and
    reaches `identity`. Identity is taken over the alignment's columns, but over no fewer than 80 and no more than
    the shorter chain's length. Copies always share a label. Polyhistidine tags and unobserved ends do not count.

    Parameters
    ----------
    proteins : list, array or Series of Protein, sequences or Biopython records
        The chains.
    identity : float, default=0.3
        The share of identical residues, from 0 to 1, that makes two chains relatives.
    n_jobs : int, optional
        How many threads to use; -1 for all cores. Results do not depend on it.

    Returns
    -------
    ndarray of shape (n_proteins,)
        Labels from 0, in order of first appearance: the ``groups`` of scikit-learn's splitters.

    Examples
    --------
    >>> homology_groups(["MKWHCYAKQRWWCEFHNPD", "GSLLETVIDAGKSLLEAVR", "MKWHCYAKERWWCEFHNPD"]).tolist()
    [0, 1, 0]
    """
    from scipy.cluster.hierarchy import DisjointSet

    if not isinstance(identity, Real) or not 0 < identity <= 1:
        raise ValueError(f"identity is a share above 0 and at most 1, such as 0.3 for 30%, not {identity!r}")
    chains = as_proteins(proteins)
    cores = [_core(chain) for chain in chains]
    sequences = sorted(set(cores))  # sorted, so that the order of the chains decides no tie in an alignment
    families = DisjointSet(sequences)
    first_copy: dict[str, str] = {}
    for chain, core in zip(chains, cores, strict=True):
        families.merge(core, first_copy.setdefault(chain.sequence, core))

    search = _Search(sequences, identity)
    with Parallel(n_jobs, require="sharedmem", return_as="generator") as parallel:
        for links in parallel(delayed(search.links)(start, stop) for start, stop in search.blocks()):
            for a, b in links:
                families.merge(a, b)
    labels: dict[str, int] = {}
    return np.array([labels.setdefault(families[core], len(labels)) for core in cores])


def _core(protein: Protein) -> str:
    """Return a sequence without its unobserved ends and with its tags masked: both link unrelated chains."""
    seen = np.flatnonzero(protein.observed)
    sequence = protein.sequence[seen[0] : seen[-1] + 1] if len(seen) else protein.sequence
    return _TAG.sub(lambda run: "X" * len(run.group()), sequence)


def _chance_score(statistics: tuple[float, float], cells: Any, expected: float) -> Any:
    """Return the score that chance reaches `expected` times in so many cells."""
    decay, k = statistics
    return np.log(k * cells / expected) / decay


class _Search:
    """All distinct sequences against all, a block of targets at a time."""

    def __init__(self, sequences: list[str], identity: float) -> None:
        self.sequences, self.identity = sequences, identity
        self.residues = encode("".join(sequences))
        self.lengths = np.array([len(sequence) for sequence in sequences])
        self.offsets = np.append(0, np.cumsum(self.lengths))

    def blocks(self) -> list[tuple[int, int]]:
        starts = np.flatnonzero(np.diff(self.offsets[:-1] // _BLOCK, prepend=-1))
        return list(pairwise([*starts.tolist(), len(self.sequences)]))

    def links(self, start: int, stop: int) -> list[tuple[str, str]]:
        """Return the related pairs of a target from `start` to `stop` and an earlier sequence."""
        pairs = ((self.sequences[a], self.sequences[b]) for a, b in self._candidates(start, stop))
        return [pair for pair in pairs if self._related(*pair)]

    def _candidates(self, start: int, stop: int) -> list[tuple[int, int]]:
        """Return the pairs worth aligning: all in a small set, and in a large one those with a good gap-free piece."""
        passes = max(_FILTER_PASSES, 2 * _CHEAP_CELLS / len(self.residues) ** 2)
        if passes >= 1:
            return [(a, b) for b in range(start, stop) for a in range(b)]
        from skaspf.model_selection._ungapped import ungapped_scores

        bounds = self.offsets[start : stop + 1] - self.offsets[start]
        profile = substitution_matrix().astype(np.int8)[:, self.residues[self.offsets[start] : self.offsets[stop]]]
        profile = np.ascontiguousarray(np.insert(profile, bounds[1:], -128, axis=1))
        scores = ungapped_scores(self.residues, self.offsets[: stop + 1], profile, bounds + np.arange(len(bounds)))
        cells = np.outer(self.lengths[:stop], self.lengths[start:stop])
        queries, targets = np.nonzero(np.triu(scores >= _chance_score(_UNGAPPED, cells, passes), 1 - start))
        return list(zip(queries.tolist(), (targets + start).tolist(), strict=True))

    def _related(self, a: str, b: str) -> bool:
        alignment, shorter = align_sequences(a, b), min(len(a), len(b))
        if alignment.score < _chance_score(_GAPPED, len(a) * len(b) * len(self.sequences), _MAX_E_VALUE):
            return False
        return alignment.identities(a, b) / min(max(alignment.n_columns, _MIN_COLUMNS), shorter) >= self.identity
