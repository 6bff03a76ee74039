"""Leave-one-group-out prediction from one tree per end pair, in which each group's own fragments are masked."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import clone

from skaspf.core.protein import Protein
from skaspf.fragments._chains import Chains, EndPair, Library, for_each_pair
from skaspf.fragments._fallback import fill_gaps, separation_totals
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
    """Return the map of each protein as `estimator` predicts it when fitted to the other `groups`, which count from 0."""
    estimator._check_parameters()
    scales = scale_table(estimator.properties)
    check_library_size(proteins, scales.shape[1])
    lengths = np.array([len(protein) for protein in proteins])
    maps, shares_tree = np.empty(len(proteins), object), np.ones(len(proteins), bool)

    # Without the one group that holds the longest chain, l_max changes, and with it every vector: that fold is refitted.
    if len(longest_groups := set(groups[lengths == lengths.max()])) == 1:
        shares_tree = groups != longest_groups.pop()
        model = clone(estimator).set_params(n_jobs=n_jobs).fit([proteins[k] for k in np.flatnonzero(shares_tree)])
        maps[~shares_tree] = model.predict([proteins[k] for k in np.flatnonzero(~shares_tree)])
        del model

    # The groups follow one another, those to predict first, so that a group's fragments are a run.
    order = np.lexsort((groups, ~shares_tree))
    chains, n_queries = [proteins[k] for k in order], shares_tree.sum()
    library, queries = Library(chains, scales), Chains(chains[:n_queries], scales)
    first_chains = np.append(np.flatnonzero(np.diff(groups[order[:n_queries]], prepend=-1)), n_queries)
    bounds = np.append(library.starts, lengths.sum())[first_chains]
    triangles, totals = _search(estimator, library, queries, bounds, n_jobs)

    predicted = queries.maps(triangles)
    for start, stop in pairwise(first_chains):
        if any(np.isnan(distance_map).any() for distance_map in predicted[start:stop]):
            others = totals - _totals(Library(chains[start:stop], scales), len(totals))
            for distance_map in predicted[start:stop]:
                fill_gaps(distance_map, others)
    maps[order[:n_queries]] = predicted
    return maps


def _search(
    estimator: DistanceMapRegressor, library: Library, queries: Chains, bounds: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the queries' upper triangles and the library's totals. Group g lies from ``bounds[g]`` to the next."""
    longest = int(library.lengths.max())
    triangles = np.full(queries.n_fragments, np.nan, np.float32)

    def search_pair(pair: EndPair) -> np.ndarray | None:
        firsts, lasts, distances = library.examples(pair)
        if not len(distances):
            return None
        search = _MaskedSearch(weights=estimator.weights)
        search.fit(library.vectors(firsts, lasts, longest, np.float32), distances)
        i, j = queries.ends(pair)
        counts, own = np.diff(np.searchsorted(i, bounds)), np.searchsorted(firsts, bounds)
        runs = np.column_stack([counts, own[:-1], own[1:]])
        ks = np.minimum(estimator.n_neighbors, len(distances) - np.diff(own)) * (counts > 0)
        for k in set(ks.tolist()) - {0}:  # one value, but in rare pairs
            search.n_neighbors, search.runs = k, runs[ks == k].tolist()
            chosen = np.repeat(ks == k, counts)
            ends = i[chosen], j[chosen]
            triangles[queries.cells(*ends)] = search.predict(queries.vectors(*ends, longest, np.float32))
        return separation_totals(firsts, lasts, distances, longest)

    return triangles, np.sum(list(for_each_pair(search_pair, n_jobs).values()), axis=0)


def _totals(library: Library, longest: int) -> np.ndarray:
    return np.sum(list(for_each_pair(lambda p: separation_totals(*library.examples(p), longest), 1).values()), axis=0)
