"""Predictions for chains that were held out of training."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import Pipeline

from skaspf.core.samples import as_proteins, as_samples, object_array
from skaspf.model_selection._homology import homology_groups


def leave_one_out_predict(
    estimator: Any, proteins: Any, groups: ArrayLike | None = None, *, n_jobs: int | None = None
) -> np.ndarray:
    """Predict each chain from the chains outside its group.

    The result is that of ``cross_val_predict`` with ``LeaveOneGroupOut``, but for which of several equally near
    fragments is taken. A `~skaspf.DistanceMapRegressor` with the default search is not refitted for each group:
    one tree per end pair serves them all. Any other estimator is.

    Parameters
    ----------
    estimator : estimator or Pipeline
        Only its parameters are used.
    proteins : list, array or Series of Protein
        The chains, with their structures; or paths, for a pipeline that reads them.
    groups : array-like of shape (n_proteins,), optional
        The chains that are held out together. By default `homology_groups`, so that no relative leaks into training.
        ``range(len(proteins))`` holds out one chain at a time.
    n_jobs : int, optional
        How many cores to use. The default search runs on threads that share their memory, so unless its own
        ``n_jobs`` is set it takes all cores; other estimators are refitted on one. Results do not depend on it.

    Returns
    -------
    ndarray of shape (n_proteins,), dtype object
        The prediction for each chain, in order.

    Examples
    --------
    >>> from skaspf import DistanceMapRegressor
    >>> from skaspf.datasets import load_sample
    >>> proteins = load_sample()[::8]
    >>> maps = leave_one_out_predict(DistanceMapRegressor(), proteins)
    >>> len(maps[0]) == len(proteins[0])
    True
    """
    from skaspf.fragments._held_out import can_hold_out, held_out_maps

    samples = as_samples(proteins)
    labels = group_labels(samples, groups, n_jobs, estimator)
    if can_hold_out(estimator):
        return held_out_maps(estimator, as_proteins(samples), labels, n_jobs or estimator.n_jobs or -1)
    X = proteins if isinstance(proteins, list) else object_array(samples)  # a cluster knows a shared list by identity
    return cross_val_predict(estimator, X, cv=LeaveOneGroupOut().split(X, groups=labels), n_jobs=n_jobs)


def group_labels(samples: list[Any], groups: ArrayLike | None, n_jobs: int | None, estimator: Any = None) -> np.ndarray:
    """Return `groups`, by default those of relatives, as at least two labels from 0."""
    if groups is None:
        from skaspf.preprocessing import ProteinLoader

        first = estimator[0] if isinstance(estimator, Pipeline) else None
        loader = first if isinstance(first, ProteinLoader) else ProteinLoader()
        groups = homology_groups(loader.transform(samples), n_jobs=n_jobs)
    if np.shape(groups) != (len(samples),):
        raise ValueError(f"groups must have one label for each of the {len(samples)} proteins, not {np.shape(groups)}")
    names, labels = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise ValueError("all the chains are in one group, so holding it out leaves none; add unrelated chains")
    return labels
