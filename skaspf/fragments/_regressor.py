"""The estimator of the ASPF-PRED paper."""

import warnings
from collections.abc import Callable
from functools import cached_property
from numbers import Integral
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np

from skaspf.core.alphabet import AMINO_ACIDS, UNKNOWN, encode
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.protein import Protein
from skaspf.core.samples import as_distance_map, as_protein, as_proteins, as_targets
from skaspf.core.saving import public
from skaspf.fragments._chains import Chains, EndPair, Library, for_each_pair
from skaspf.fragments._fallback import fill_gaps
from skaspf.fragments._limits import check_library_size
from skaspf.fragments._properties import PAPER_PROPERTIES, scale_table

_REBUILDING = Lock()  # threads that share a loaded model build its trees once


@public("skaspf.fragments")
class Neighbor(NamedTuple):
    """A training fragment behind a predicted distance."""

    protein: Protein
    """The training protein."""
    i: int
    """The index of the fragment's first residue in that protein, from 0."""
    j: int
    """The index of its last residue."""
    fragment: str
    """Its sequence."""
    distance: float
    """The distance between its ends, in Å."""
    dissimilarity: float
    """The distance between its prediction vector and the query's."""


@public("skaspf")
class DistanceMapRegressor(MapRegressor):
    """Predict each distance from the most similar training fragment with the same two end residues.

    This is ASPF-PRED (Asencio Cortés, Aguilar-Ruiz and Márquez Chamorro), exactly so by default. It recalls chains
    that have a near copy in training, and is little better than guessing on others.

    Parameters
    ----------
    estimator : regressor or Pipeline, optional
        Cloned for each ordered end pair, in place of the nearest-neighbour search. A ``random_state`` left at None
        is set to 0, and an ``n_neighbors`` is capped at the number of fragments.
    properties : str, scale, or a list or dict of them, default=the paper's three
        AAindex accessions (see `skaspf.fragments.list_properties`) or your own scales. A scale maps each one-letter
        code to a number, or lists 20 numbers in the order ``ACDEFGHIKLMNPQRSTVWY``.
    n_neighbors : int, default=1
        How many fragments are averaged; all of them for an end pair that has fewer. For the default search only.
    weights : {"uniform", "distance"} or callable, default="uniform"
        How they are weighted, as in `~sklearn.neighbors.KNeighborsRegressor`. For the default search only.
    n_jobs : int, optional
        How many threads share the end pairs; -1 for all cores. Results do not depend on it.

    Attributes
    ----------
    estimators_ : dict
        The fitted regressor of each ordered end pair seen in training, under keys such as ``("A", "G")``. The default
        ones are not saved, but built again on first use.
    library_ : list of Protein
        The training chains.
    scales_ : ndarray of shape (20, n_properties)
        The properties, each scaled to run from 0 to 1.
    max_length_ : int
        The length of the longest training chain, the paper's l_max.

    Notes
    -----
    An unknown residue inside a fragment counts as the mean of the 20 amino acids. A fragment that ends in one, or
    whose end pair was not seen in training, gets the usual training distance at its separation. A fragment longer
    than any training chain has a length above 1, and so finds the longest fragments of its end pair.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> model = DistanceMapRegressor().fit(load_sample()[:5])
    >>> model.predict(["MKTAYIAKQR"])[0].shape
    (10, 10)
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        properties: Any = PAPER_PROPERTIES,
        n_neighbors: int = 1,
        weights: str | Callable[[np.ndarray], np.ndarray] = "uniform",
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.properties = properties
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit one regressor to the fragments of each end pair.

        Parameters
        ----------
        X : list, array or Series of Protein
            The training chains. With `y`, sequences and Biopython records will do.
        y : list of ndarray of shape (L, L), optional
            Their distances in Å, NaN where unknown; the upper triangle is read. By default, those of the structures.

        Returns
        -------
        self
        """
        from skaspf.fragments._fitting import fit_pairs

        self._check_parameters()
        scales, proteins = scale_table(self.properties), as_proteins(X)
        check_library_size(proteins, 4 * (scales.shape[1] + 4))  # with the length, distance, tree index and nodes
        triangles = None if y is None else _upper_triangles(y, proteins)
        library = Library(proteins, scales, triangles)
        search = {"n_neighbors": self.n_neighbors, "weights": self.weights}
        estimators, totals = fit_pairs(library, self.estimator, search, self.n_jobs)

        self._forget_derived()
        self.library_, self.scales_, self.max_length_ = proteins, scales, int(library.lengths.max())
        self._triangles, self._search, self._separation_totals = triangles, search, totals
        self._own_estimators = None if self.estimator is None else estimators
        self._fragments, self._default_estimators = library, estimators
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict distance maps.

        Parameters
        ----------
        X : list, array or Series of Protein, sequences or Biopython records
            Only the sequences are read.

        Returns
        -------
        ndarray of shape (n_proteins,), dtype object
            An L × L symmetric float32 map for each, in Å.
        """
        from skaspf.fragments._fitting import vector_dtype

        estimators = self.estimators_
        queries = Chains(as_proteins(X), self.scales_)
        triangles = np.full(queries.n_fragments, np.nan, np.float32)

        def predict_pair(pair: EndPair) -> None:
            i, j = queries.ends(pair)
            if len(i) and pair in estimators:
                vectors = queries.vectors(i, j, self.max_length_, vector_dtype(estimators[pair]))
                triangles[queries.cells(i, j)] = np.maximum(estimators[pair].predict(vectors).ravel(), 0)

        for_each_pair(predict_pair, self.n_jobs)
        maps = queries.maps(triangles)
        for distance_map in maps:
            fill_gaps(distance_map, self._separation_totals)
        return maps

    def explain(self, query: Any, i: int, j: int) -> list[Neighbor]:
        """Return the training fragments that gave ``predict([query])[0][i, j]``, nearest first.

        Parameters
        ----------
        query : Protein, sequence or Biopython record
            The chain whose map was predicted.
        i, j : int
            A cell of the map, off the diagonal and counted from 0.

        Returns
        -------
        list of skaspf.fragments.Neighbor
            Empty if the end pair is unknown, so that the usual distance at this separation was predicted.
        """
        from skaspf.fragments._fitting import vector_dtype

        estimators, protein = self.estimators_, as_protein(query)
        i, j = sorted((i, j))
        if not 0 <= i < j < len(protein):
            raise ValueError(f"i and j must be two different indices from 0 to {len(protein) - 1}, not {i} and {j}")
        first, last = encode(protein.sequence)[[i, j]]
        if UNKNOWN in (first, last) or (pair := (AMINO_ACIDS[first], AMINO_ACIDS[last])) not in estimators:
            return []
        search, ends = estimators[pair], np.array([[i], [j]], np.uint32)
        vector = Chains([protein], self.scales_).vectors(ends[0], ends[1], self.max_length_, vector_dtype(search))
        while hasattr(search, "steps"):
            vector, search = search[:-1].transform(vector) if len(search) > 1 else vector, search[-1]
        if not hasattr(search, "kneighbors"):
            raise TypeError(f"{type(search).__name__} has no kneighbors, so no one fragment lies behind a prediction")
        (dissimilarities,), (rows,) = search.kneighbors(vector)
        firsts, lasts, distances = self._fragments.examples(pair)
        neighbors = []
        for row, dissimilarity in zip(rows, dissimilarities.tolist(), strict=True):
            chain = self._fragments.chain[firsts[row]]
            source, start = self.library_[chain], int(self._fragments.starts[chain])
            i, j = int(firsts[row]) - start, int(lasts[row]) - start
            neighbors.append(Neighbor(source, i, j, source.sequence[i : j + 1], float(distances[row]), dissimilarity))
        return neighbors

    @property
    def estimators_(self) -> dict[EndPair, Any]:
        self._check_fitted()
        if self._own_estimators is not None:
            return self._own_estimators
        with _REBUILDING:
            return self._default_estimators

    @cached_property
    def _default_estimators(self) -> dict[EndPair, Any]:
        from skaspf.fragments._fitting import fit_pairs

        return fit_pairs(self._fragments, None, self._search, self.n_jobs)[0]

    @cached_property
    def _fragments(self) -> Library:
        return Library(self.library_, self.scales_, self._triangles)

    def __sizeof__(self) -> int:
        """Count the library, which tells joblib's Dask backend to send a fitted model once, not with every task."""
        arrays = [*(protein.coordinates for protein in vars(self).get("library_", ())), vars(self).get("_triangles")]
        return super().__sizeof__() + sum(array.nbytes for array in arrays if array is not None)

    def _check_parameters(self) -> None:
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 1:
            raise ValueError(f"n_neighbors must be a whole number of at least 1, not {self.n_neighbors!r}")
        if not callable(self.weights) and self.weights not in ("uniform", "distance"):
            raise ValueError(f"weights must be 'uniform', 'distance' or a function, not {self.weights!r}")
        if self.estimator is None:
            return
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise TypeError(f"estimator must be a scikit-learn regressor or pipeline, not {self.estimator!r}")
        if (self.n_neighbors, self.weights) != (1, "uniform"):
            warnings.warn("n_neighbors and weights are ignored with estimator=; set them on it instead", stacklevel=3)


def _upper_triangles(y: Any, proteins: list[Protein]) -> np.ndarray | None:
    """Return the targets' upper triangles, or None if the structures, which take far less room, give the same."""
    from scipy.spatial.distance import pdist, squareform

    triangles = [squareform(m, checks=False) for m in map(as_distance_map, as_targets(y, proteins), proteins)]
    redundant = all(
        protein.coordinates is not None and np.array_equal(triangle, pdist(protein.cb).astype(np.float32), True)
        for protein, triangle in zip(proteins, triangles, strict=True)
    )
    return None if redundant else np.concatenate(triangles)
