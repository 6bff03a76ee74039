"""The precision of the pairs that a predictor is surest of."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION, Pairs, counted_pairs, mostly_distances
from skaspf.metrics._average import average_proteins

CONTACT_RANGES = {"short": (6, 11), "medium": (12, 23), "long": (24, None)}
"""CASP's ranges of sequence separation, both ends included."""


def _are_distances(values: np.ndarray) -> bool:
    """Tell distances from scores, unless they could be either."""
    if not mostly_distances(values):
        return False
    finite = values[np.isfinite(values)]  # of a Boolean map, only the zeros
    if finite.any() and np.mean(finite < 3) > 0.1:
        raise ValueError(
            "y_pred has too many values under 3 for distances in Å, and too many above for probabilities; "
            "pass kind='score' for percentages and the like, or give distances with NaN for blanks"
        )
    return True


def _top_precision(pairs: Pairs, k: float, cutoff: float, kind: str) -> float:
    n_top = min(int(pairs.length / k), len(pairs.true))
    if n_top == 0:
        return np.nan
    are_scores = kind == "score" or (kind == "auto" and not _are_distances(pairs.predicted))
    ranks = np.where(np.isnan(pairs.predicted), np.inf, -pairs.predicted if are_scores else pairs.predicted)
    last = np.partition(ranks, n_top - 1)[n_top - 1]
    ahead, tied = pairs.true[ranks < last] < cutoff, pairs.true[ranks == last] < cutoff
    return (ahead.sum() + (n_top - len(ahead)) * tied.mean()) / n_top


def top_contact_precision(
    y_true: Any,
    y_pred: Any,
    *,
    k: float = 1,
    contact_range: str | None = None,
    cutoff: float = CUTOFF,
    min_separation: int = MIN_SEPARATION,
    kind: str = "auto",
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return the share of true contacts among the best ⌊L/k⌋ pairs of each protein.

    L is the length of the whole chain, but pairs with an unseen residue are never picked. Where fewer pairs count,
    all are taken. Pairs tied for the last places count by their expected value, so their order never matters.

    Parameters
    ----------
    y_true : array-like of shape (n_proteins,)
        True L × L distances in Å with NaN for unseen pairs, or proteins with a structure. One map needs no list.
    y_pred : array-like of shape (n_proteins,)
        L × L predicted distances, contact probabilities or other scores. NaN ranks last.
    k : float, default=1
        1 for top L, 5 for top L/5.
    contact_range : {"short", "medium", "long"}, optional
        CASP's separations 6–11, 12–23 or 24 and more, in place of `min_separation`.
    cutoff : float, default=8.0
        A contact is a true distance under this, in Å.
    min_separation : int, default=7
        Pairs count if j − i is at least this.
    kind : {"auto", "distance", "score"}, default="auto"
        Whether the smallest distances or the highest scores are best. "auto" takes a map for distances if
        most of its positive values are 3 or more, and any other for scores. It refuses to take a map for
        distances if over a tenth of it is under 3, as with percentages.
    average : "macro" or None, default="macro"
        The mean over proteins, or one value each. A protein with no pair to pick has NaN and is left out of the mean.
    sample_weight : array-like of shape (n_proteins,), optional
        How much each protein counts.

    Returns
    -------
    float or ndarray of shape (n_proteins,)

    Examples
    --------
    >>> true, probabilities = np.full((10, 10), 20.0), np.zeros((10, 10))
    >>> true[0, 9], probabilities[0, 9] = 5.0, 0.9
    >>> top_contact_precision([true], [probabilities], k=5)
    0.5
    """
    if not k > 0:
        raise ValueError(f"k must be positive, such as 5 for the top L/5 pairs, not {k}")
    if kind not in ("auto", "distance", "score"):
        raise ValueError(f"kind must be 'auto', 'distance' or 'score', not {kind!r}")
    if contact_range is not None and contact_range not in CONTACT_RANGES:
        raise ValueError(f"contact_range must be 'short', 'medium', 'long' or None, not {contact_range!r}")
    separations = CONTACT_RANGES[contact_range] if contact_range else (min_separation, None)
    values = [_top_precision(pairs, k, cutoff, kind) for pairs in counted_pairs(y_true, y_pred, *separations)]
    return average_proteins(values, average, sample_weight)
