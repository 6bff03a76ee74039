"""Threading with pair terms, solved exactly: a template's cores are placed in the query, whole and in order."""

from math import isqrt

import numpy as np

from skaspf.alignment import Alignment, align
from skaspf.core.alphabet import encode
from skaspf.core.states import runs
from skaspf.templates._contacts import ContactSearch
from skaspf.templates._decomposition import FORBIDDEN, minimize_energy
from skaspf.templates._potential import Terms
from skaspf.templates._search import Match, Scan
from skaspf.templates._structure import HELIX, STRAND, Structure

_SHORTEST = {HELIX: 5, STRAND: 3}
_SHARE_OF_SCORE = 0.3  # placing every core is too strict a test to rank by alone


def find_cores(states: np.ndarray) -> list[range]:
    """Return the positions of a template's helices and strands, but for the very short ones."""
    spans = (range(start, stop) for start, stop in zip(*runs(states), strict=True))
    return [span for span in spans if len(span) >= _SHORTEST.get(states[span.start], np.inf)]


def cores_that_fit(cores: list[range], aligned: np.ndarray, length: int) -> list[range]:
    """Drop the cores least covered by the `aligned` positions, until a query of this length has room for the rest."""
    kept, room = [], length
    for core in sorted(cores, key=lambda core: -np.isin(core, aligned).mean()):
        if len(core) <= room:
            kept.append(core)
            room -= len(core)
    return sorted(kept, key=lambda core: core.start)


class CoreGraph:
    """The energies of placing cores in a query. A label of a core is the query position of its first residue.

    `scores` are the profile's, query by template; `gaps` its costs; `codes` the query's residues.
    """

    def __init__(
        self, cores: list[range], scores: np.ndarray, gaps: np.ndarray, terms: Terms, codes: np.ndarray
    ) -> None:
        self.cores, self.scores, self.gaps, self.terms, self.codes = cores, scores, gaps, terms, codes
        sizes = np.array([len(core) for core in cores])
        self.earliest, self.slack = sizes.cumsum() - sizes, len(codes) - sizes.sum()
        owner = np.full(scores.shape[1], -1)
        for k, core in enumerate(cores):
            owner[core] = k
        self.contacts: dict[tuple[int, int], list[int]] = {(k, k + 1): [] for k in range(len(cores) - 1)}
        for contact, pair in enumerate(zip(owner[terms.first].tolist(), owner[terms.second].tolist(), strict=True)):
            if min(pair) >= 0:
                self.contacts.setdefault(pair, []).append(contact)

    def _residues(self, k: int, starts: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the codes that each label of core `k` (columns) puts at these template positions (rows)."""
        return self.codes[positions[:, None] - self.cores[k].start + starts]

    def vertex(self, k: int, starts: np.ndarray) -> np.ndarray:
        """Return the energy of each label of a core on its own."""
        terms, positions = self.terms, np.array(self.cores[k])
        inside = self.contacts.get((k, k), [])
        first, second = (self._residues(k, starts, ends[inside]) for ends in (terms.first, terms.second))
        return (
            terms.sites[positions[:, None], self._residues(k, starts, positions)].sum(axis=0)
            + terms.pairs[terms.intervals[inside, None], first, second].sum(axis=0)
            - self.scores[starts + np.arange(len(positions))[:, None], positions[:, None]].sum(axis=0)
        )

    def edge(self, u: int, v: int, starts_u: np.ndarray, starts_v: np.ndarray) -> np.ndarray:
        """Return the energy of each pair of labels of two cores: their contacts, their order, and the loop between."""
        terms, between = self.terms, self.contacts[u, v]
        first = self._residues(u, starts_u, terms.first[between])
        second = self._residues(v, starts_v, terms.second[between])
        energies = np.zeros((len(starts_u), len(starts_v)))
        for interval, a, b in zip(terms.intervals[between], first, second, strict=True):
            energies += terms.pairs[interval][:, b][a]
        spare = starts_v - starts_u[:, None] - (self.earliest[v] - self.earliest[u])
        if v == u + 1:
            energies += self._loop(u, starts_u, starts_v)
        return np.where(spare < 0, FORBIDDEN, energies)

    def _halves(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the template's loop after core `k`, in two halves that each start next to their core."""
        loop = np.arange(self.cores[k].stop, self.cores[k + 1].start)
        return loop[: len(loop) // 2], loop[len(loop) // 2 :][::-1]

    def _loop(self, k: int, starts: np.ndarray, next_starts: np.ndarray) -> np.ndarray:
        """Return the energy of the loop after core `k`: aligned outwards from both cores, with a gap in the middle."""
        stops, (near, far) = starts + len(self.cores[k]), self._halves(k)
        length, native = (next_starts - stops[:, None]).clip(min=0), len(near) + len(far)
        n_aligned = length.clip(max=native)
        opening, extension = self.gaps[:, self.cores[k].stop - 1 : self.cores[k + 1].start].min(axis=1)
        energies = np.where(length == native, 0, opening + extension * (abs(length - native) - 1))
        for positions, origins, step, counts in (
            (near, stops, 1, n_aligned // 2),
            (far, next_starts - 1, -1, (n_aligned - n_aligned // 2).T),
        ):
            residues = (origins[:, None] + step * np.arange(len(positions))).clip(0, len(self.codes) - 1)
            totals = np.pad(self.scores[residues, positions].cumsum(axis=1), [(0, 0), (1, 0)])
            energies -= np.take_along_axis(totals, counts, axis=1).transpose((0, 1)[::step])
        return energies

    def pairs(self, starts: np.ndarray) -> np.ndarray:
        """Return the aligned pairs of a labelling."""
        shifts = starts - [core.start for core in self.cores]
        parts = [(np.array(core), shift) for core, shift in zip(self.cores, shifts, strict=True)]
        for k in range(len(self.cores) - 1):
            near, far = self._halves(k)
            n_aligned = min(starts[k + 1] - starts[k] - len(self.cores[k]), len(near) + len(far))
            parts += (near[: n_aligned // 2], shifts[k]), (far[: n_aligned - n_aligned // 2], shifts[k + 1])
        pairs = np.concatenate([np.column_stack([positions + shift, positions]) for positions, shift in parts])
        return pairs[np.argsort(pairs[:, 1])]

    def solve(self, guide: np.ndarray, budget: int) -> tuple[Alignment, bool]:
        """Return the best alignment, and whether it is proven so. `guide` holds the pairs of a rough one."""
        edges = [(u, v) for u, v in self.contacts if u != v]
        shifts = np.interp([core.start for core in self.cores], guide[:, 1], guide[:, 0] - guide[:, 1]).astype(int)
        guess = np.maximum.accumulate(
            ([core.start for core in self.cores] + shifts - self.earliest).clip(0, self.slack)
        )
        # In a long query, the edges' tables have room only for the labels nearest the guess.
        n_labels = min(self.slack + 1, max(isqrt(budget // len(edges)), 1)) if edges else self.slack + 1
        lowest = (guess - n_labels // 2).clip(0, self.slack + 1 - n_labels)
        starts = (self.earliest + lowest)[:, None] + np.arange(n_labels)
        labels, energy, optimal = minimize_energy(
            [self.vertex(k, options) for k, options in enumerate(starts)],
            {(u, v): self.edge(u, v, starts[u], starts[v]) for u, v in edges},
            budget=budget,
            start=guess - lowest,
        )
        return Alignment(self.pairs(starts[:, 0] + labels), -energy), optimal and bool(n_labels > self.slack)


class TreeSearch(ContactSearch):
    """The ``"tree"`` method."""

    n_candidates = 5

    def match(self, scan: Scan, index: int) -> Match:
        codes, structure = encode(scan.query.sequence), Structure(self.library[index])
        scores, gaps, z_score = self.candidate(scan, index)
        guide = align(scores, *gaps)
        cores = cores_that_fit(find_cores(structure.states), guide.pairs[:, 1], len(codes))
        if not cores or not len(guide):
            return super().match(scan, index)
        graph = CoreGraph(cores, scores, gaps, self.terms(codes, structure), codes)
        alignment, optimal = graph.solve(guide.pairs, self.threader.budget)
        change = _SHARE_OF_SCORE * (alignment.score - guide.score) / scan.spread
        return Match(alignment, z_score + change, optimal)
