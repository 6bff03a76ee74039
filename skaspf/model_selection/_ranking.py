"""The ranking of amino-acid property scales by how well they predict held-out chains."""

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins
from skaspf.core.saving import public
from skaspf.fragments import DistanceMapRegressor, list_properties
from skaspf.fragments._properties import named_scales, scale_table
from skaspf.metrics import map_scores
from skaspf.model_selection._leave_one_out import group_labels, leave_one_out_predict


@public("skaspf.model_selection")
class PropertyScore(NamedTuple):
    """A row of `rank_properties`."""

    name: str
    """The AAindex accession, or the name of your own scale."""
    score: float
    """The measure, over all held-out chains."""
    description: str
    """What AAindex says that the scale measures; empty for your own."""


def rank_properties(
    proteins: Any,
    properties: Any = None,
    *,
    groups: ArrayLike | None = None,
    together_with: Any = None,
    measure: str = "mcc",
    cutoff: float = CUTOFF,
    min_separation: int = MIN_SEPARATION,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[PropertyScore]:
    """Score `~skaspf.DistanceMapRegressor` with each property scale in turn, by `leave_one_out_predict`.

    The best of hundreds of scores is partly luck, so confirm a choice on chains that took no part in it.

    Parameters
    ----------
    proteins : list, array or Series of Protein
        The chains, with their structures.
    properties : list or dict, optional
        The candidates, as `~skaspf.DistanceMapRegressor` takes them. By default all 553 complete AAindex scales.
    groups : array-like of shape (n_proteins,), optional
        The chains that are held out together; by default `homology_groups`.
    together_with : str, list or dict, optional
        Scales that every candidate is added to, as in a step of forward selection.
    measure : str, default="mcc"
        Any one measure of `skaspf.metrics.map_scores`. Contact counts are pooled over the chains.
    cutoff : float, default=8.0
        A contact is a distance under this, in Å.
    min_separation : int, default=7
        Pairs closer than this in the sequence do not count.
    n_jobs : int, optional
        How many processes share the scales; -1 for all cores. Inside `on_cluster`, the cluster's.
    verbose : int, default=0
        How often joblib reports progress; 5 suits a full ranking.

    Returns
    -------
    list of PropertyScore
        Best first. ``pandas.DataFrame`` takes the list as it is.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> ranking = rank_properties(load_sample()[::8], ["KYTJ820101", "CHOC760102"])
    >>> sorted(row.name for row in ranking)
    ['CHOC760102', 'KYTJ820101']
    """
    chains, descriptions = as_proteins(proteins), list_properties()
    candidates = list(descriptions) if properties is None else properties
    names, scales = [name for name, _ in named_scales(candidates)], scale_table(candidates).T
    fixed = [] if together_with is None else list(scale_table(together_with).T)
    labels = group_labels(chains, groups, n_jobs)
    shared = proteins if isinstance(proteins, list) else chains  # a cluster knows a shared list by identity
    scores = Parallel(n_jobs, verbose=verbose)(
        delayed(_score)(shared, labels, [*fixed, scale], measure, cutoff=cutoff, min_separation=min_separation)
        for scale in scales
    )
    rows = [PropertyScore(name, score, descriptions.get(name, "")) for name, score in zip(names, scores, strict=True)]
    return sorted(rows, key=lambda row: row.score, reverse=measure != "mae")


def _score(
    proteins: list[Protein], groups: np.ndarray, scales: list[np.ndarray], measure: str, **options: Any
) -> float:
    maps = leave_one_out_predict(DistanceMapRegressor(properties=scales), proteins, groups, n_jobs=1)
    return map_scores(proteins, maps, [measure], **options)[measure]
