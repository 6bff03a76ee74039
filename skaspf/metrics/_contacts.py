"""The five measures of the ASPF-PRED paper, which treat each pair of residues as a contact or not."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION, as_weights, contact_counts, matthews, ratio
from skaspf.metrics._average import average_proteins

CONTACT_MEASURES = ("precision", "recall", "accuracy", "specificity", "mcc")


def scores_from_counts(
    counts: ArrayLike, *, average: str | None = "micro", sample_weight: ArrayLike | None = None
) -> dict[str, Any]:
    """Turn the result of `contact_counts`, or some of its rows, into that of `contact_scores`.

    >>> scores_from_counts([[90, 1, 6, 3]])["precision"]
    0.75
    """
    if average not in ("micro", "macro", None):
        raise ValueError(f"average must be 'micro' (pooled), 'macro' (the mean over proteins) or None, not {average!r}")
    counts = np.asarray(counts)
    if average == "micro":
        counts = as_weights(sample_weight, len(counts)) @ counts
    tn, fp, fn, tp = counts.T
    total = tn + fp + fn + tp
    values = ratio(tp, tp + fp), ratio(tp, tp + fn), ratio(tp + tn, total), ratio(tn, tn + fp), matthews(counts)
    return {
        name: float(value)
        if average == "micro"
        else average_proteins(np.where(total > 0, value, np.nan), average, sample_weight)
        for name, value in zip(CONTACT_MEASURES, values, strict=True)
    }


def contact_scores(
    y_true: Any,
    y_pred: Any,
    *,
    cutoff: float = CUTOFF,
    min_separation: int = MIN_SEPARATION,
    average: str | None = "micro",
    sample_weight: ArrayLike | None = None,
) -> dict[str, Any]:
    """Return the precision, recall, accuracy, specificity and Matthews correlation of predicted contacts.

    Each pair i < j counts once, and pairs with an unseen residue count nowhere. A measure with nothing to
    divide by, such as the precision of a map without contacts, is 0, as in scikit-learn.

    Parameters
    ----------
    y_true : array-like of shape (n_proteins,)
        True L × L distances in Å with NaN for unseen pairs, or proteins with a structure. One map needs no list.
    y_pred : array-like of shape (n_proteins,)
        Predicted L × L distances in Å, or Boolean contact maps.
    cutoff : float, default=8.0
        A contact is a distance under this, in Å.
    min_separation : int, default=7
        Pairs count if j − i is at least this.
    average : {"micro", "macro"} or None, default="micro"
        "micro" pools the pairs of all proteins, "macro" averages the proteins' scores, and None returns them.
        A protein without a pair that counts has the score NaN and is left out of the average.
    sample_weight : array-like of shape (n_proteins,), optional
        How much each protein counts.

    Returns
    -------
    dict
        ``precision``, ``recall``, ``accuracy``, ``specificity`` and ``mcc``: floats, or arrays of shape
        (n_proteins,) if `average` is None.

    Examples
    --------
    >>> true = np.full((9, 9), 20.0)
    >>> true[0, 8] = 5.0
    >>> scores = contact_scores([true], [np.full((9, 9), 5.0)])
    >>> round(scores["precision"], 2), scores["recall"]
    (0.33, 1.0)
    """
    counts = contact_counts(y_true, y_pred, cutoff=cutoff, min_separation=min_separation)
    return scores_from_counts(counts, average=average, sample_weight=sample_weight)


class _ContactMeasure(Protocol):
    def __call__(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        cutoff: float = ...,
        min_separation: int = ...,
        average: str | None = ...,
        sample_weight: ArrayLike | None = ...,
    ) -> Any: ...


def _one_measure(name: str, meaning: str) -> _ContactMeasure:
    def measure(
        y_true: Any,
        y_pred: Any,
        *,
        cutoff: float = CUTOFF,
        min_separation: int = MIN_SEPARATION,
        average: str | None = "micro",
        sample_weight: ArrayLike | None = None,
    ) -> Any:
        counts = contact_counts(y_true, y_pred, cutoff=cutoff, min_separation=min_separation)
        return scores_from_counts(counts, average=average, sample_weight=sample_weight)[name]

    measure.__name__ = measure.__qualname__ = f"contact_{name}"
    measure.__doc__ = f"Return {meaning}.\n\nThis is ``{name}`` of `contact_scores`, and has the same parameters."
    measure.__module__ = "skaspf.metrics"  # pickles under the public path
    return measure


contact_precision = _one_measure("precision", "the share of predicted contacts that are true")
contact_recall = _one_measure("recall", "the share of true contacts that are predicted")
contact_accuracy = _one_measure("accuracy", "the share of pairs that are rightly called a contact or not")
contact_specificity = _one_measure("specificity", "the share of pairs out of contact that are predicted so")
contact_mcc = _one_measure("mcc", "the Matthews correlation of predicted and true contacts")


def guessing_precision(y_true: Any, *, cutoff: float = CUTOFF, min_separation: int = MIN_SEPARATION) -> float:
    """Return the pooled precision of calling contacts at random: the share of pairs that are in contact.

    >>> guessing_precision(np.full((9, 9), 5.0))
    1.0
    """
    tn, _, _, tp = contact_counts(y_true, y_true, cutoff=cutoff, min_separation=min_separation).sum(axis=0)
    return float(ratio(tp, tp + tn))
