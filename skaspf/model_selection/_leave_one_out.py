"""Predictions for chains that were held out of training, and the ranking of property scales by them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from skaspf.core.samples import as_proteins, as_samples
from skaspf.fragments import DistanceMapRegressor
from skaspf.fragments._held_out import can_hold_out, held_out_maps
from skaspf.model_selection._homology import homology_groups


def leave_one_out_predict(
    estimator: Any, proteins: Any, groups: ArrayLike | None = None, *, n_jobs: int | None = None
) -> np.ndarray:
    """Predict each chain from the chains outside its group."""
    samples = as_samples(proteins)
    labels = _labels(samples, groups, n_jobs)
    if can_hold_out(estimator):
        return held_out_maps(estimator, as_proteins(samples), labels, estimator.n_jobs if n_jobs is None else n_jobs)
    return cross_val_predict(estimator, samples, cv=LeaveOneGroupOut().split(samples, groups=labels), n_jobs=n_jobs)


def _labels(samples: list[Any], groups: ArrayLike | None, n_jobs: int | None) -> np.ndarray:
    if groups is None:
        groups = homology_groups(samples, n_jobs=n_jobs)
    if np.shape(groups) != (len(samples),):
        raise ValueError(f"groups must have one label for each of the {len(samples)} proteins, not {np.shape(groups)}")
    names, labels = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise ValueError("all the chains are in one group, so holding it out leaves none; add unrelated chains")
    return labels


def rank_properties(): ...
