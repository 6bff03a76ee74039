"""Which pairs of residues count, and how many of their contacts a prediction gets right."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.protein import Protein

CUTOFF = 8.0
MIN_SEPARATION = 7


class Pairs(NamedTuple):
    """The true and predicted values of the pairs that count in a chain of `length` residues."""

    true: np.ndarray
    predicted: np.ndarray
    length: int


def as_maps(y: Any) -> list[Any]:
    """Return a list of maps or proteins, in which a lone one is one sample."""
    if isinstance(y, Protein):
        return [y]
    maps = list(y)
    if not maps:
        raise ValueError("there is nothing to score; give at least one map")
    first = maps[0]
    return [y] if not isinstance(first, Protein | str) and np.ndim(first) == 1 else maps


def as_square(sample: Any, name: str) -> np.ndarray:
    """Return the L × L array of a map or protein. In a Boolean map, contacts are at 0 Å and the rest infinitely far."""
    if isinstance(sample, str):
        raise TypeError(f"{name} is a string; give distance maps, or proteins with a structure")
    values = sample.distance_map() if isinstance(sample, Protein) else np.asarray(sample)
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise ValueError(f"{name} must be an L × L map, not of shape {values.shape}")
    if values.dtype == bool:
        return np.where(values, np.float32(0), np.float32(np.inf))
    return values if values.dtype.kind == "f" else values.astype(float)


def counted_pairs(y_true: Any, y_pred: Any, min_separation: int, max_separation: int | None = None) -> Iterator[Pairs]:
    """Yield, for each protein, the pairs i < j at these separations whose true distance is known."""
    if min_separation < 1:
        raise ValueError(f"min_separation must be at least 1, not {min_separation}")
    truths, predictions = as_maps(y_true), as_maps(y_pred)
    if len(truths) != len(predictions):
        raise ValueError(f"y_true has {len(truths)} maps but y_pred has {len(predictions)}; give one for each protein")
    for k, (truth, prediction) in enumerate(zip(truths, predictions, strict=True)):
        true, predicted = as_square(truth, f"y_true[{k}]"), as_square(prediction, f"y_pred[{k}]")
        if true.shape != predicted.shape:
            raise ValueError(f"y_true[{k}] has {len(true)} residues but y_pred[{k}] has {len(predicted)}")
        counts = ~np.tri(len(true), k=min_separation - 1, dtype=bool) & ~np.isnan(true)
        if max_separation is not None:
            counts &= np.tri(len(true), k=max_separation, dtype=bool)
        yield Pairs(true[counts], predicted[counts], len(true))


def check_distances(predicted: np.ndarray) -> None:
    """Raise if predicted distances have gaps, and warn if they look like probabilities."""
    if np.isnan(predicted).any():
        raise ValueError("y_pred has NaN where the true distance is known; predict every pair, with inf for 'far'")
    if predicted.size and predicted.min() < predicted.max() <= 1:
        warnings.warn(
            "y_pred has no distance over 1 Å; if these are contact probabilities, pass y_pred > 0.5", stacklevel=2
        )


def as_weights(sample_weight: ArrayLike | None, n_samples: int) -> np.ndarray:
    """Return one weight for each protein, 1 by default."""
    weights = np.ones(n_samples) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight must have one weight for each of {n_samples} proteins, not {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative")
    return weights


def contact_counts(
    y_true: Any, y_pred: Any, *, cutoff: float = CUTOFF, min_separation: int = MIN_SEPARATION
) -> np.ndarray:
    """Count the true and false contacts of each protein.

    Parameters
    ----------
    y_true, y_pred, cutoff, min_separation
        As in `contact_scores`.

    Returns
    -------
    ndarray of shape (n_proteins, 4)
        True negatives, false positives, false negatives and true positives, in scikit-learn's order.

    Examples
    --------
    >>> contact_counts(np.full((9, 9), 5.0), np.full((9, 9), 20.0)).tolist()
    [[0, 0, 3, 0]]
    """
    if not cutoff > 0:
        raise ValueError(f"cutoff must be a positive distance in Å, not {cutoff}")
    rows = []
    for true, predicted, _ in counted_pairs(y_true, y_pred, min_separation):
        check_distances(predicted)
        real, called = true < cutoff, predicted < cutoff
        tp = np.count_nonzero(real & called)
        fp, fn = np.count_nonzero(called) - tp, np.count_nonzero(real) - tp
        rows.append((len(true) - tp - fp - fn, fp, fn, tp))
    return np.array(rows, np.int64)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Divide, giving 0 where there is nothing to divide by, as scikit-learn's metrics do."""
    return above / np.where(below == 0, np.inf, below)


def matthews(counts: np.ndarray) -> np.ndarray:
    """Return the Matthews correlation of counts whose last axis is as in `contact_counts`."""
    tn, fp, fn, tp = counts.T.astype(float)
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def mostly_distances(values: np.ndarray) -> bool:
    """Tell distances from scores: no two Cβ atoms come within 3 Å, and most scores are under 3. Zeros are blanks."""
    return bool(2 * np.count_nonzero(values >= 3) > np.count_nonzero(values > 0))
