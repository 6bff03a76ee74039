"""Predictions for chains that were held out of training."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from skaspf.core.samples import as_proteins, as_samples, object_array
from skaspf.metrics import unwrap
from skaspf.model_selection._homology import homology_groups


def leave_one_out_predict(
    estimator: Any,
    proteins: Any,
    groups: ArrayLike | None = None,
    *,
    method: str = "predict",
    n_jobs: int | None = None,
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
    method : str, default="predict"
        What to call, such as ``"predict_contacts"`` or ``"predict_confidence"``, also at the end of a pipeline.
    n_jobs : int, optional
        How many cores to use. The default search runs on threads that share their memory, so unless its own
        ``n_jobs`` is set it takes all cores; other estimators are refitted on one. Results do not depend on it.

    Returns
    -------
    ndarray of shape (n_proteins,)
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
    if method == "predict" and can_hold_out(estimator):
        return held_out_maps(estimator, as_proteins(samples), labels, n_jobs or estimator.n_jobs or -1)
    X = proteins if isinstance(proteins, list) else object_array(samples)  # a cluster knows a shared list by identity
    tests = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    parts = Parallel(n_jobs)(delayed(_predict_held_out)(estimator, X, test, method) for test in tests)
    results = np.concatenate(parts)
    return results[np.argsort(np.concatenate(tests))]


def _predict_held_out(estimator: Any, X: Any, test: np.ndarray, method: str) -> np.ndarray:
    train = np.setdiff1d(np.arange(len(X)), test)
    fitted, queries = unwrap(clone(estimator).fit([X[k] for k in train]), [X[k] for k in test])
    results = getattr(fitted, method)(queries)
    return results if isinstance(results, np.ndarray) and results.ndim == 1 else object_array(results)


def group_labels(samples: list[Any], groups: ArrayLike | None, n_jobs: int | None, estimator: Any = None) -> np.ndarray:
    """Return `groups`, by default those of relatives, as at least two labels from 0."""
    if groups is None:
        from skaspf.preprocessing import ProteinLoader

        first = estimator[0] if isinstance(estimator, Pipeline) else None
        loader = first if isinstance(first, ProteinLoader) else ProteinLoader()
        groups = homology_groups(loader.transform(samples), n_jobs=n_jobs)
    if np.iterable(groups) and any(np.ndim(label) for label in groups):
        raise ValueError("groups must hold one label for each protein; the true maps come from the structures")
    if np.shape(groups) != (len(samples),):
        raise ValueError(f"groups must have one label for each of the {len(samples)} proteins, not {np.shape(groups)}")
    names, labels = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise ValueError("all the chains are in one group, so holding it out leaves none; add unrelated chains")
    return labels
