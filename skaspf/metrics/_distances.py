"""How far predicted distances are from the true ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.contacts import MIN_SEPARATION, check_distances, counted_pairs
from skaspf.core.distogram import LDDT_RADIUS, LDDT_TOLERANCES
from skaspf.metrics._average import average_proteins


def _errors(y_true: Any, y_pred: Any, min_separation: int, radius: float = np.inf) -> Iterator[np.ndarray]:
    """Yield each protein's absolute errors, for the pairs that are truly closer than `radius`."""
    for true, predicted, _ in counted_pairs(y_true, y_pred, min_separation):
        check_distances(predicted)
        near = true < radius
        yield np.abs(np.subtract(true[near], predicted[near], dtype=float))


def distance_mae(
    y_true: Any,
    y_pred: Any,
    *,
    min_separation: int = MIN_SEPARATION,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return the mean absolute error of Cβ distances in Å, over all pairs however far apart.

    Parameters
    ----------
    y_true : array-like of shape (n_proteins,)
        True L × L distances in Å with NaN for unseen pairs, or proteins with a structure. One map needs no list.
    y_pred : array-like of shape (n_proteins,)
        Predicted L × L distances in Å.
    min_separation : int, default=7
        Pairs count if j − i is at least this.
    average : "macro" or None, default="macro"
        The mean over proteins, or one value each. A protein with no such pair has NaN and is left out of the mean.
    sample_weight : array-like of shape (n_proteins,), optional
        How much each protein counts.

    Returns
    -------
    float or ndarray of shape (n_proteins,)

    Examples
    --------
    >>> distance_mae([np.full((9, 9), 10.0)], [np.full((9, 9), 11.5)])
    1.5
    """
    values = [errors.mean() if errors.size else np.nan for errors in _errors(y_true, y_pred, min_separation)]
    return average_proteins(values, average, sample_weight)


def distance_lddt(
    y_true: Any,
    y_pred: Any,
    *,
    min_separation: int = MIN_SEPARATION,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return the local distance difference test on Cβ atoms, from 0 to 1.

    Among the pairs that are truly under 15 Å apart, this is the share whose error is under a tolerance, averaged over
    the tolerances 0.5, 1, 2 and 4 Å. The parameters are those of `distance_mae`.

    Examples
    --------
    >>> distance_lddt([np.full((9, 9), 10.0)], [np.full((9, 9), 11.5)])
    0.5
    """
    values = [
        np.mean([np.mean(errors < tolerance) for tolerance in LDDT_TOLERANCES]) if errors.size else np.nan
        for errors in _errors(y_true, y_pred, min_separation, LDDT_RADIUS)
    ]
    return average_proteins(values, average, sample_weight)
