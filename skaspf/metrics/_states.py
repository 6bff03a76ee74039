"""Measures of predicted secondary structure."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.contacts import as_weights, ratio
from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.core.states import THREE_STATES, encode_states, reduce_states, runs, state_alphabet
from skaspf.metrics._average import average_proteins
from skaspf.metrics._scorer import ProteinScorer

_MEASURES = ("q3", "sov", *(f"{kind}_{state}" for kind in ("q_obs", "q_prd") for state in THREE_STATES))


def _as_list(y: Any) -> list[Any]:
    return [y] if isinstance(y, str | Protein) else list(y)


def _coded_pairs(y_true: Any, y_pred: Any, reduction: str | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each chain's observed and predicted codes, both −1 where the observed state is unknown."""
    alphabet = state_alphabet(reduction)
    truths, predictions = _as_list(y_true), _as_list(y_pred)
    if not truths or len(truths) != len(predictions):
        raise ValueError(f"y_true has {len(truths)} chains and y_pred {len(predictions)}; give a string for each chain")
    for k, pair in enumerate(zip(truths, predictions, strict=True)):
        if any(isinstance(states, Protein) for states in pair):
            raise TypeError(f"chain {k} is a Protein; give its states, which skaspf.secondary.assign_states finds")
        true, predicted = (encode_states(reduce_states(states, reduction), alphabet) for states in pair)
        if len(true) != len(predicted):
            raise ValueError(f"y_true[{k}] has {len(true)} states but y_pred[{k}] has {len(predicted)}")
        if (predicted[true >= 0] < 0).any():
            raise ValueError(f"y_pred[{k}] has '?' where the state is known; predict every residue")
        yield true, np.where(true < 0, -1, predicted)


def _average(parts: ArrayLike, average: str | None, sample_weight: ArrayLike | None) -> Any:
    """Combine the numerator and denominator of each chain's score."""
    parts = np.asarray(parts, float)
    if average not in ("micro", "macro", None):
        raise ValueError(f"average must be 'micro' (pooled), 'macro' (over chains) or None, not {average!r}")
    if average == "micro":
        parts, average, sample_weight = as_weights(sample_weight, len(parts))[None] @ parts, "macro", None
    with np.errstate(invalid="ignore"):
        return average_proteins(parts[:, 0] / parts[:, 1], average, sample_weight)


def _tables(y_true: Any, y_pred: Any, reduction: str | None) -> np.ndarray:
    """Return each chain's counts of observed (rows) against predicted states."""
    n = len(state_alphabet(reduction))
    pairs = _coded_pairs(y_true, y_pred, reduction)
    return np.array([np.bincount((n * a + b)[a >= 0], minlength=n * n).reshape(n, n) for a, b in pairs])


def q3_score(
    y_true: Any,
    y_pred: Any,
    *,
    reduction: str | None = "dssp",
    average: str | None = "micro",
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return Q3, the share of residues in the right state, from 0 to 1.

    Parameters
    ----------
    y_true, y_pred : str or list of str
        Three or eight states for each chain. Residues observed as ``?`` count nowhere.
    reduction : {"dssp", "stride", "define", "jpred"} or None, default="dssp"
        How eight states become three. None compares all eight, which gives Q8.
    average : {"micro", "macro"} or None, default="micro"
        Pool the residues, average the chains, or give an array with a value for each chain.
    sample_weight : array-like of shape (n_chains,), optional
        The weight of each chain.

    Examples
    --------
    >>> q3_score(["HHGG-?"], ["HHHLLE"])
    0.8
    """
    tables = _tables(y_true, y_pred, reduction)
    return _average(np.column_stack([tables.trace(axis1=1, axis2=2), tables.sum(axis=(1, 2))]), average, sample_weight)


def state_confusion_matrix(
    y_true: Any, y_pred: Any, *, reduction: str | None = "dssp", sample_weight: ArrayLike | None = None
) -> np.ndarray:
    """Count residues by observed (rows) and predicted state, in the order H, E, L. Parameters are as in `q3_score`.

    >>> state_confusion_matrix("HHEL", "HLEL").tolist()
    [[1, 0, 1], [0, 1, 0], [0, 0, 1]]
    """
    tables = _tables(y_true, y_pred, reduction)
    return tables.sum(0) if sample_weight is None else np.tensordot(as_weights(sample_weight, len(tables)), tables, 1)


def q_observed(y_true: Any, y_pred: Any, **options: Any) -> np.ndarray:
    """Return Q_obs of H, E and L: the share of each state's residues that were found, or 0 if there are none.

    The `options` are those of `state_confusion_matrix`.

    >>> q_observed("HHEL", "HLEL").tolist()
    [0.5, 1.0, 1.0]
    """
    table = state_confusion_matrix(y_true, y_pred, **options)
    return ratio(table.diagonal(), table.sum(axis=1))


def q_predicted(y_true: Any, y_pred: Any, **options: Any) -> np.ndarray:
    """Return Q_prd of H, E and L: the share of each state's predictions that were right, or 0 if there are none.

    The `options` are those of `state_confusion_matrix`.

    >>> q_predicted("HHEL", "HLEL").tolist()
    [1.0, 1.0, 0.5]
    """
    table = state_confusion_matrix(y_true, y_pred, **options)
    return ratio(table.diagonal(), table.sum(axis=0))


def _segment_overlap(true: np.ndarray, predicted: np.ndarray, counted: np.ndarray) -> tuple[float, float]:
    """Return the sum and the normalisation of SOV'99, over the observed segments that are `counted`."""
    (starts, stops), (other_starts, other_stops) = runs(true), runs(predicted)
    # Each run of agreement is the overlap of one observed and one predicted segment.
    first, stop = runs(np.where(counted & (true == predicted), true, -1))
    agrees = counted[first] & (true[first] == predicted[first])
    first, overlap = first[agrees], (stop - first)[agrees]
    segment = np.searchsorted(stops, first, "right")
    length = (stops - starts)[segment]
    other_length = (other_stops - other_starts)[np.searchsorted(other_stops, first, "right")]
    extent = length + other_length - overlap
    allowance = np.min([extent - overlap, overlap, length // 2, other_length // 2], axis=0)
    missed = counted[starts]
    missed[segment] = False
    return ((overlap + allowance) / extent) @ length, length.sum() + (stops - starts)[missed].sum()


def sov_score(
    y_true: Any,
    y_pred: Any,
    *,
    state: str | None = None,
    reduction: str | None = "dssp",
    average: str | None = "micro",
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return the segment overlap SOV'99 (Zemla et al. 1999), from 0 to 1.

    Parameters
    ----------
    y_true, y_pred, reduction, average, sample_weight
        As in `q3_score`. A residue observed as ``?`` ends the segments on both sides of it.
    state : {"H", "E", "L"}, optional
        Score the segments of this state alone.

    Examples
    --------
    >>> round(sov_score("LHHHHHHHHHHL", "LLLHHHHHLLLL"), 3)
    0.632
    """
    alphabet = list(state_alphabet(reduction))
    if state is not None and state not in alphabet:
        raise ValueError(f"state must be one of {', '.join(alphabet)} or None, not {state!r}")
    parts = [
        _segment_overlap(true, predicted, true >= 0 if state is None else true == alphabet.index(state))
        for true, predicted in _coded_pairs(y_true, y_pred, reduction)
    ]
    return _average(parts, average, sample_weight)


def state_scores(
    y_true: Any, y_pred: Any, *, reduction: str = "dssp", sample_weight: ArrayLike | None = None
) -> dict[str, float]:
    """Return every measure, pooled: ``q3``, ``sov``, ``q_obs_H``, ``q_obs_E``, ``q_obs_L``, ``q_prd_H`` and so on.

    Parameters are as in `q3_score`.

    >>> state_scores("HHEL", "HLEL")["q_obs_H"]
    0.5
    """
    measures = q3_score, sov_score, q_observed, q_predicted
    values = [measure(y_true, y_pred, reduction=reduction, sample_weight=sample_weight) for measure in measures]
    return dict(zip(_MEASURES, np.hstack(values).tolist(), strict=True))


@public("skaspf.metrics")
class StateScorer(ProteinScorer):
    """The scorer that `state_scorer` returns."""

    def _measure(
        self, names: tuple[str, ...], estimator: Any, X: Any, targets: list[Any], sample_weight: ArrayLike | None
    ) -> dict[str, float]:
        if not hasattr(estimator, "observed_states"):
            raise TypeError(f"{type(estimator).__name__} is no classifier of skaspf.secondary; use make_scorer with y")
        observed, reduction = estimator.observed_states(X, targets), estimator.reduction or "dssp"
        return state_scores(observed, estimator.predict(X), reduction=reduction, sample_weight=sample_weight)


def state_scorer(measure: str | Iterable[str] = _MEASURES) -> StateScorer:
    """Return a scorer of secondary structure for ``scoring=``, which predicts once however many measures it reports.

    It needs no ``y`` when ``X`` holds structures, and uses the estimator's own reduction (``"dssp"`` for one that
    predicts eight states).

    Parameters
    ----------
    measure : str or list of str, optional
        One name of `state_scores` for that number, or several for a dict. By default, all.

    Examples
    --------
    >>> state_scorer("sov")
    StateScorer('sov')
    """
    names = (measure,) if isinstance(measure, str) else tuple(measure)
    if not names or not set(names) <= set(_MEASURES):
        raise ValueError(f"measures must be among {', '.join(_MEASURES)}, not {measure!r}")
    return StateScorer(measure if isinstance(measure, str) else names)
