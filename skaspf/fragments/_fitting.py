"""One regressor for each end pair. Imported on first use, since ``sklearn.neighbors`` is slow to import."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor

from skaspf.fragments._chains import EndPair, Library, for_each_pair
from skaspf.fragments._fallback import check_totals, separation_totals
from skaspf.fragments._neighbors import MAX_FEATURES, TreeNeighborsRegressor

_FEW_FRAGMENTS = 50  # an end pair with fewer may be too rare for a user's estimator


def vector_dtype(estimator: Any) -> type:
    """Return the precision of the vectors that a regressor is given."""
    return np.float32 if isinstance(estimator, TreeNeighborsRegressor) else np.float64


def _new_regressor(estimator: Any, search: dict[str, Any], n_fragments: int, n_features: int) -> Any:
    """Return an unfitted regressor for an end pair: the user's, or the default search."""
    if estimator is None:
        kind = TreeNeighborsRegressor if n_features <= MAX_FEATURES else KNeighborsRegressor
        return kind(min(search["n_neighbors"], n_fragments), weights=search["weights"])
    regressor = clone(estimator)
    for name, value in regressor.get_params().items():
        if name.endswith("random_state") and value is None:
            regressor.set_params(**{name: 0})
        elif name.endswith("n_neighbors") and isinstance(value, Integral) and int(value) > n_fragments:
            regressor.set_params(**{name: n_fragments})
    return regressor


def fit_pairs(
    library: Library, estimator: Any, search: dict[str, Any], n_jobs: int | None
) -> tuple[dict[EndPair, Any], np.ndarray]:
    """Return a fitted regressor for each end pair in a library, and the library's distances by separation."""
    longest = int(library.lengths.max())
    totals, failures = {}, {}

    def fit_pair(pair: EndPair) -> Any:
        i, j, distances = library.examples(pair)
        if not len(i):
            return None
        totals[pair] = separation_totals(i, j, distances, longest)
        regressor = _new_regressor(estimator, search, len(i), library.n_features)
        dtype = vector_dtype(regressor)
        try:
            regressor.fit(library.vectors(i, j, longest, dtype), distances.astype(dtype, copy=False))
        except ValueError as error:
            if len(i) >= _FEW_FRAGMENTS:
                raise
            failures[pair] = error
            return None
        return regressor

    estimators = for_each_pair(fit_pair, n_jobs)
    total = sum((totals[pair] for pair in sorted(totals)), np.zeros((longest, 2)))
    check_totals(total)
    if failures:
        error = failures[min(failures)]
        if not estimators:
            raise error
        warnings.warn(
            f"{len(failures)} end pairs are too rare for the estimator and count as unseen: {error}", stacklevel=3
        )
    return estimators, total
