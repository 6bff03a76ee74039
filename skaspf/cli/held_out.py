"""Scoring chains with their relatives held out of the library, for ``skaspf evaluate``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from skaspf import Protein
from skaspf.cli import console
from skaspf.cli.models import innermost
from skaspf.core.samples import batches
from skaspf.fragments._held_out import can_hold_out
from skaspf.metrics import contact_counts, map_scores
from skaspf.metrics._maps import maps_and_contacts
from skaspf.model_selection import leave_one_out_predict, map_batches, on_cluster

MAP_MEASURES = ("top_l_long", "lddt", "mae")
_MOST_FITS, _FOLDS = 40, 10  # with more groups than that to hold out, they share this many fits
_AT_ONCE = 8  # chains in a task that needs no fit


def library_of(estimator: Any) -> list[Protein]:
    """Return the chains that a fitted estimator from `without_wrappers` has seen."""
    if hasattr(inner := innermost(estimator), "library_"):
        return list(inner.library_)
    console.warn(f"a {type(inner).__name__} does not say what it was fitted on, so nothing is held out of it")
    return []


@dataclass
class Trial:
    """Chains to score, and the estimator and library that predict them. Related chains share a group."""

    estimator: Any
    """Ready to predict, unless the library is the chains themselves."""
    proteins: list[Protein]
    groups: np.ndarray
    library: list[Protein]
    library_groups: np.ndarray
    cutoff: float
    min_separation: int

    def run(self, folds: int | None, jobs: int | None, scheduler: str | None) -> tuple[np.ndarray, str]:
        """Return a row for each chain, of its four contact counts and then `MAP_MEASURES`, and the protocol."""
        leaky = np.intersect1d(self.groups, self.library_groups)
        if len(leaky) and len(set(self.library_groups)) == 1:
            raise ValueError("all the chains to learn from are relatives, so holding them out leaves none; add others")
        if len(leaky) and not all(chain.observed.any() for chain in self.library):
            raise ValueError("the model learned from maps, so relatives cannot be held out; test it on other chains")
        if folds is None and self.library is self.proteins and can_hold_out(self.estimator):
            with on_cluster(scheduler, self.proteins), console.working(f"Holding out {len(leaky):,} groups"):
                maps = leave_one_out_predict(self.estimator, self.proteins, self.groups, n_jobs=jobs)
            scored = zip(console.progress(self.proteins, "Scoring"), maps, strict=True)
            return np.array([self._score(*both) for both in scored]), "one group held out at a time"

        n_fits = min(len(leaky), folds or (len(leaky) if len(leaky) <= _MOST_FITS else _FOLDS))
        tasks = [np.flatnonzero(np.isin(self.groups, leaky[k::n_fits])) for k in range(n_fits)]
        clean = np.flatnonzero(~np.isin(self.groups, leaky))
        tasks += [clean[k : k + _AT_ONCE] for k in range(0, len(clean), _AT_ONCE)]
        rows = np.empty((len(self.proteins), 4 + len(MAP_MEASURES)))
        with on_cluster(scheduler, self):
            results = console.progress(map_batches(Trial._test, self, tasks), "Predicting", len(tasks))
            for indices, scores in zip(tasks, results, strict=True):
                rows[indices] = scores
        if not n_fits:
            return rows, "no group is in the library" if self.library else "with no library"
        return rows, "one group held out at a time" if n_fits == len(leaky) else f"groups held out in {n_fits} folds"

    def _test(self, indices: np.ndarray) -> list[list[float]]:
        kept = np.flatnonzero(~np.isin(self.library_groups, self.groups[indices]))
        estimator = self.estimator
        if len(kept) < len(self.library):
            estimator = clone(estimator).fit([self.library[k] for k in kept])
        rows: list[list[float]] = []
        for part in batches(self.proteins[k] for k in indices):
            maps, contacts = maps_and_contacts(estimator, part, self.cutoff)
            rows += map(self._score, part, maps, contacts or [None] * len(part))
        return rows

    def _score(self, protein: Protein, distances: Any, contacts: Any = None) -> list[float]:
        true = protein.distance_map()
        options: dict[str, Any] = {"cutoff": self.cutoff, "min_separation": self.min_separation}
        scores = map_scores(true, distances, MAP_MEASURES, contacts=contacts, average=None, **options)
        return [*contact_counts(true, distances, **options)[0], *(values[0] for values in scores.values())]
