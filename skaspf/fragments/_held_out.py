"""Leave-one-group-out prediction from one tree per end pair, in which each group's own fragments are masked."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed

from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.core.protein import Protein
from skaspf.core.samples import object_array
from skaspf.fragments._chains import END_PAIRS, Chains, EndPair, Library
from skaspf.fragments._fallback import check_totals, fill_gaps, separation_totals
from skaspf.fragments._limits import check_library_size
from skaspf.fragments._neighbors import MAX_FEATURES, TreeNeighborsRegressor
from skaspf.fragments._properties import named_scales, scale_table
from skaspf.fragments._regressor import DistanceMapRegressor


class _MaskedSearch(TreeNeighborsRegressor):
    """A search whose queries come in runs, each blind to a run of the training vectors."""

    runs: list[list[int]]  # how many queries, and the start and stop of what they may not see

    def _query(self, X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        mask, found, start = np.zeros(self.n_samples_fit_, np.uint8), [], 0
        for count, low, high in self.runs:
            mask[low:high] = True
            found.append(self._tree.query(X[start : start + count], k, mask=mask))
            mask[low:high] = False
            start += count
        distances, indices = zip(*found, strict=True)
        return np.concatenate(distances), np.concatenate(indices)


def can_hold_out(estimator: Any) -> bool:
    """Tell whether an estimator is the default search, which `held_out_maps` needs."""
    is_default = type(estimator) is DistanceMapRegressor and estimator.estimator is None
    return is_default and len(named_scales(estimator.properties)) < MAX_FEATURES


def held_out_maps(
    estimator: DistanceMapRegressor, proteins: list[Protein], groups: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Return each protein's map as `estimator` predicts it from the other `groups`, which count from 0."""
    estimator._check_parameters()
    scales = scale_table(estimator.properties)
    check_library_size(proteins, 12)  # the maps and their triangles; only a few trees exist at a time
    lengths, everyone = np.array([len(protein) for protein in proteins]), np.argsort(groups, kind="stable")

    rounds = [(everyone, everyone)]
    if len(holders := set(groups[lengths == lengths.max()])) == 1:
        # Without the one group that holds the longest chain, l_max changes, and with it every vector.
        is_holder = groups[everyone] == holders.pop()
        rounds = [(everyone, everyone[~is_holder]), (everyone[~is_holder], everyone[is_holder])]

    maps = np.empty(len(proteins), object)
    for known, asked in rounds:
        maps[asked] = _Round(estimator, scales, object_array(proteins), groups, known, asked).predict(n_jobs)
    return maps


class _Round:
    """The chains `asked` for, each predicted from the `known` chains of other groups. Both are in order of group."""

    def __init__(
        self,
        estimator: DistanceMapRegressor,
        scales: np.ndarray,
        proteins: np.ndarray,
        groups: np.ndarray,
        known: np.ndarray,
        asked: np.ndarray,
    ) -> None:
        self.n_neighbors, self.weights = estimator.n_neighbors, estimator.weights
        self.library, self.queries = Library(list(proteins[known]), scales), Chains(list(proteins[asked]), scales)
        self.longest = int(self.library.lengths.max())
        # Group g lies from position bounds[g] to bounds[g + 1], so its fragments of any end pair are one run.
        self.query_groups, labels = groups[asked], np.arange(groups.max() + 2)
        self.library_bounds = np.searchsorted(groups[known][self.library.chain], labels)
        self.query_bounds = np.searchsorted(groups[asked][self.queries.chain], labels)

    def __sizeof__(self) -> int:
        """Tell joblib's Dask backend that this is worth sending once, not with every task."""
        return 80 * (len(self.library.chain) + len(self.queries.chain))

    def predict(self, n_jobs: int | None) -> np.ndarray:
        triangles, totals = np.full(self.queries.n_fragments, np.nan, np.float32), np.zeros((self.longest, 2))
        tasks = (delayed(_Round._search_from)(self, first) for first in AMINO_ACIDS)
        for found, partial_totals in Parallel(n_jobs, prefer="threads", return_as="generator")(tasks):
            totals += partial_totals
            for i, j, distances in found:
                triangles[self.queries.cells(i, j)] = distances

        maps = self.queries.maps(triangles)
        for group in set(self.query_groups[[np.isnan(distance_map).any() for distance_map in maps]]):
            own = self.library.part(*self.library_bounds[group : group + 2])
            others = totals - sum(separation_totals(*own.examples(pair), self.longest) for pair in END_PAIRS)
            check_totals(others)
            for distance_map in maps[self.query_groups == group]:
                fill_gaps(distance_map, others)
        return maps

    def _search_from(self, first: str) -> tuple[list[tuple[np.ndarray, ...]], np.ndarray]:
        """Return the predictions for the fragments that start with an amino acid, and the library's totals for them."""
        found, totals = [], np.zeros((self.longest, 2))
        for last in AMINO_ACIDS:
            examples = self.library.examples((first, last))
            totals += separation_totals(*examples, self.longest)
            found += self._search((first, last), *examples)
        return found, totals

    def _search(
        self, pair: EndPair, firsts: np.ndarray, lasts: np.ndarray, distances: np.ndarray
    ) -> list[tuple[np.ndarray, ...]]:
        i, j = self.queries.ends(pair)
        if not len(i) or not len(distances):
            return []
        search = _MaskedSearch(weights=self.weights)
        search.fit(self.library.vectors(firsts, lasts, self.longest, np.float32), distances)
        counts, own = np.diff(np.searchsorted(i, self.query_bounds)), np.searchsorted(firsts, self.library_bounds)
        runs = np.column_stack([counts, own[:-1], own[1:]])
        ks = np.minimum(self.n_neighbors, len(distances) - np.diff(own)) * (counts > 0)
        found: list[tuple[np.ndarray, ...]] = []
        for k in set(ks.tolist()) - {0}:  # one value, but for rare pairs
            search.n_neighbors, search.runs = k, runs[ks == k].tolist()
            chosen = np.repeat(ks == k, counts)
            ends = i[chosen], j[chosen]
            found.append((*ends, search.predict(self.queries.vectors(*ends, self.longest, np.float32))))
        return found
