"""scikit-learn's nearest-neighbour regressor on a faster tree."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import KNeighborsRegressor

from skaspf.core.saving import public

MAX_FEATURES = 127
"""The most dimensions that pykdtree takes."""


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def one_thread() -> AbstractContextManager[Any]:
    """Keep pykdtree from starting OpenMP threads, which would ignore ``n_jobs`` and hang a forked process."""
    return _openmp().limit(limits=1)


@public("skaspf.fragments")
class TreeNeighborsRegressor(KNeighborsRegressor):
    """`~sklearn.neighbors.KNeighborsRegressor` on pykdtree's float32 tree, which is built ten times as fast.

    Only `fit` and `kneighbors` differ; `predict` is scikit-learn's. Distances are Euclidean.

    Parameters
    ----------
    n_neighbors : int, default=1
        How many neighbours are averaged.
    weights : {"uniform", "distance"} or callable, default="uniform"
        How they are weighted.
    leaf_size : int, default=40
        The most points in a leaf of the tree.

    Examples
    --------
    >>> TreeNeighborsRegressor().fit([[0.0], [1.0]], [5.0, 9.0]).predict([[0.8]]).tolist()
    [9.0]
    """

    def __init__(self, n_neighbors: int = 1, *, weights: Any = "uniform", leaf_size: int = 40) -> None:
        super().__init__(n_neighbors, weights=weights, leaf_size=leaf_size)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Build the tree of finite vectors `X`, n_samples × n_features, whose targets are `y`."""
        from pykdtree.kdtree import KDTree

        # scikit-learn's own names, which its `predict` reads
        self._fit_X, self._y = np.ascontiguousarray(X, np.float32), np.asarray(y)
        if self._fit_X.ndim != 2 or len(self._fit_X) != len(self._y):
            raise ValueError(f"X must have one row for each of the {len(self._y)} targets, not {self._fit_X.shape}")
        self.n_samples_fit_, self.n_features_in_ = self._fit_X.shape
        self._tree = KDTree(self._fit_X, self.leaf_size)
        return self

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Return the distances and indices of the nearest training vectors, each n_queries × n_neighbors."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if X is None:  # each training vector's neighbours but itself: too rare a need to write again
            return KNeighborsRegressor().fit(self._fit_X, self._y).kneighbors(None, k, return_distance)
        if k > self.n_samples_fit_:
            raise ValueError(f"n_neighbors is {k} but there are only {self.n_samples_fit_} training vectors")
        with one_thread():
            distances, indices = self._query(np.ascontiguousarray(X, np.float32), k)
        indices = indices.reshape(-1, k).astype(np.intp)
        return (distances.reshape(-1, k), indices) if return_distance else indices

    def _query(self, X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return self._tree.query(X, k)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tree"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_fit_X" in state:
            self.fit(self._fit_X, self._y)
