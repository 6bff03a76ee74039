"""Every measure of a map by name, from one prediction, and the scorers that report them."""

import re
from collections.abc import Iterable
from inspect import signature
from typing import Any

from numpy.typing import ArrayLike

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION, as_maps
from skaspf.core.samples import as_samples, batches
from skaspf.core.saving import public
from skaspf.metrics._contacts import CONTACT_MEASURES, contact_scores
from skaspf.metrics._distances import distance_lddt, distance_mae
from skaspf.metrics._ranking import CONTACT_RANGES, top_contact_precision
from skaspf.metrics._scorer import ProteinScorer

_RANKING = re.compile(rf"top_l([1-9]\d*)?(?:_({'|'.join(CONTACT_RANGES)}))?")
_USUAL = (*CONTACT_MEASURES, "top_l_long", "top_l5_long", "lddt")


def _check_names(measures: str | Iterable[str], error_name: str) -> tuple[str, ...]:
    names = (measures,) if isinstance(measures, str) else tuple(measures)
    plain = (*CONTACT_MEASURES, "lddt", error_name)
    for name in names:
        if name not in plain and not _RANKING.fullmatch(name):
            raise ValueError(
                f"{name!r} is not a measure; choose from {', '.join(plain)}, "
                "or top_l with any divisor and range, as in top_l5 or top_l_long"
            )
    return names


def map_scores(
    y_true: Any,
    y_pred: Any,
    measures: Iterable[str] = (*_USUAL, "mae"),
    *,
    contacts: Any = None,
    cutoff: float = CUTOFF,
    min_separation: int = MIN_SEPARATION,
    average: str | None = "micro",
    sample_weight: ArrayLike | None = None,
) -> dict[str, Any]:
    """Return several measures of predicted maps at once.

    Parameters
    ----------
    y_true, y_pred, cutoff, min_separation, sample_weight
        As in `contact_scores`.
    measures : list of str, optional
        Any of ``precision``, ``recall``, ``accuracy``, ``specificity``, ``mcc``, ``lddt`` and ``mae``, and ``top_l``
        with any divisor and range, as in ``top_l5`` or ``top_l2_medium``. By default the first seven, ``top_l_long``
        and ``top_l5_long``.
    contacts : array-like of shape (n_proteins,), optional
        L × L contact probabilities or scores, by which the ``top_l`` measures rank in place of `y_pred`.
    average : {"micro", "macro"} or None, default="micro"
        As in `contact_scores`. Only its five measures pool: the others are averaged over proteins.

    Returns
    -------
    dict
        A float for each measure, or an array of shape (n_proteins,) if `average` is None.

    Examples
    --------
    >>> import numpy as np
    >>> map_scores([np.full((9, 9), 5.0)], [np.full((9, 9), 6.5)], ["recall", "top_l5", "mae"])
    {'recall': 1.0, 'top_l5': 1.0, 'mae': 1.5}
    """
    names = _check_names(measures, "mae")
    y_true = as_maps(y_true)
    common: dict[str, Any] = {"min_separation": min_separation, "sample_weight": sample_weight}
    scores = {}
    if not set(names).isdisjoint(CONTACT_MEASURES):
        scores = contact_scores(y_true, y_pred, cutoff=cutoff, average=average, **common)
    common["average"] = "macro" if average == "micro" else average
    ranked, kind = (y_pred, "distance") if contacts is None else (contacts, "score")
    for name in names:
        if ranking := _RANKING.fullmatch(name):
            scores[name] = top_contact_precision(
                y_true, ranked, k=int(ranking[1] or 1), contact_range=ranking[2], cutoff=cutoff, kind=kind, **common
            )
        elif name in ("mae", "lddt"):
            scores[name] = (distance_mae if name == "mae" else distance_lddt)(y_true, y_pred, **common)
    return {name: scores[name] for name in names}


def _contact_probabilities(estimator: Any, X: Any, cutoff: float) -> Any:
    """Return a bare estimator's probabilities of a distance under `cutoff`, or None if it has none."""
    predict = getattr(estimator, "predict_contacts", None)
    if predict and cutoff == CUTOFF:
        return predict(X)
    if predict and "cutoff" in signature(predict).parameters:
        return predict(X, cutoff=cutoff)
    if hasattr(estimator, "predict_distogram"):
        return [estimator.predict_distogram([sample])[0].contacts(cutoff) for sample in as_samples(X)]
    return None


def maps_and_contacts(estimator: Any, X: Any, cutoff: float, *, needs_maps: bool = True) -> tuple[list, list | None]:
    """Ask for both a batch at a time, since an estimator remembers only its latest chains."""
    maps: list = []
    contacts: list = []
    for batch in batches(as_samples(X)):
        found = _contact_probabilities(estimator, batch, cutoff)
        contacts.extend(() if found is None else found)
        maps.extend(estimator.predict(batch) if needs_maps or found is None else ())
    return maps, contacts or None


@public("skaspf.metrics")
class MapScorer(ProteinScorer):
    """The scorer that `contact_scorer` and `map_scorer` return."""

    def _measure(
        self, names: tuple[str, ...], estimator: Any, X: Any, targets: list[Any], sample_weight: ArrayLike | None
    ) -> dict[str, float]:
        ranks = [bool(_RANKING.fullmatch(name)) for name in names]
        if any(ranks) and (hasattr(estimator, "predict_contacts") or hasattr(estimator, "predict_distogram")):
            maps, contacts = maps_and_contacts(estimator, X, self.options["cutoff"], needs_maps=not all(ranks))
        else:
            maps, contacts = estimator.predict(X), None
        measures = [name.removeprefix("neg_") for name in names]
        scores = map_scores(targets, maps, measures, contacts=contacts, sample_weight=sample_weight, **self.options)
        return scores | {"neg_mae": -scores["mae"]} if "mae" in scores else scores


def map_scorer(
    measure: str | Iterable[str] = (*_USUAL, "neg_mae"),
    *,
    cutoff: float = CUTOFF,
    min_separation: int = MIN_SEPARATION,
    average: str = "micro",
) -> MapScorer:
    """Return a scorer of distance maps for ``scoring=``, which predicts once however many measures it reports.

    It needs no ``y``, even behind a pipeline that starts from paths. The ``top_l`` measures rank by the estimator's
    contact probabilities if it has them, inside a ``Pipeline`` or a search too, and otherwise by distance.

    Parameters
    ----------
    measure : str or list of str, optional
        One name of `map_scores` for that number, or several for a dict; by default those that it reports. As higher
        must be better, the error is ``neg_mae``.
    cutoff, min_separation
        As in `contact_scores`.
    average : {"micro", "macro"}, default="micro"
        Whether the five contact measures pool the pairs of a fold or average its proteins.

    Examples
    --------
    >>> map_scorer("top_l5_long")
    MapScorer('top_l5_long', cutoff=8.0, min_separation=7, average='micro')
    """
    if average not in ("micro", "macro"):
        raise ValueError(f"a scorer's average must be 'micro' (pooled) or 'macro' (over proteins), not {average!r}")
    names = _check_names(measure, "neg_mae")
    measures = measure if isinstance(measure, str) else names
    return MapScorer(measures, cutoff=cutoff, min_separation=min_separation, average=average)


def contact_scorer(
    measure: str | Iterable[str] | None = None,
    *,
    cutoff: float = CUTOFF,
    min_separation: int = MIN_SEPARATION,
    average: str = "micro",
) -> MapScorer:
    """Return a scorer of the paper's five measures for ``scoring=``, which needs no ``y`` and predicts once.

    Without a `measure`, the scorer gives a dict of ``precision``, ``recall``, ``accuracy``, ``specificity`` and
    ``mcc``; with a name, that number. Otherwise this is `map_scorer`.

    Examples
    --------
    >>> contact_scorer().measures
    ('precision', 'recall', 'accuracy', 'specificity', 'mcc')
    """
    measure = CONTACT_MEASURES if measure is None else measure
    return map_scorer(measure, cutoff=cutoff, min_separation=min_separation, average=average)
