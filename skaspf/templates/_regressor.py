"""Distance maps from threaded templates."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skaspf.core.contacts import CUTOFF
from skaspf.core.distogram import Summary
from skaspf.core.limits import MAX_DISTOGRAM
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, as_targets, object_array
from skaspf.core.saving import public
from skaspf.templates._combination import distogram, summarize
from skaspf.templates._evidence import covering, gather, hits_to_search
from skaspf.templates._hit import Hit
from skaspf.templates._targets import as_template
from skaspf.templates._threader import Threader, excluded_ids

T = TypeVar("T")
_MOST_PAIRS_REMEMBERED = 30_000_000  # 360 MB


@public("skaspf")
class TemplateRegressor(MapRegressor):
    """Predict distance maps from the aligned distances of a sequence's best templates.

    Each hit votes for its distances, with a confidence that varies from residue to residue. A small shipped network
    turns the votes into a distribution for each pair. Where no hit covers a pair, or none is to be trusted, it falls
    back on what is usual for such residues at that separation, and says so in its probabilities and errors.

    Parameters
    ----------
    threader : str or Threader, default="profile"
        A threading method, or a `skaspf.templates.Threader` with settings of your own, which is cloned.
    n_templates : int, default=10
        How many hits to combine over each part of the query.
    n_jobs : int, optional
        How many queries to work on at once, in threads.

    Attributes
    ----------
    threader_ : Threader
        Fitted on the library.

    Notes
    -----
    Every ``predict`` method takes ``exclude``, the ids of templates to leave out, which saves refitting.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> library = load_sample()
    >>> TemplateRegressor().fit(library).score(library[:2]) > 0.9
    True
    """

    def __init__(
        self, threader: str | Threader = "profile", *, n_templates: int = 10, n_jobs: int | None = None
    ) -> None:
        self.threader = threader
        self.n_templates = n_templates
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Take a library of templates.

        Parameters
        ----------
        X : array-like of shape (n_proteins,)
            Proteins with structures; or sequences, if `y` is given.
        y : array-like of shape (n_proteins,), optional
            A structure or an L × L map for each. A map that is not that of its protein is embedded in three dimensions.
        """
        check_scalar(self.n_templates, "n_templates", Integral, min_val=1)
        library = as_proteins(X)
        if y is not None:
            library = list(map(as_template, library, as_targets(y, library)))
        if lacking := next((protein for protein in library if not protein.observed.any()), None):
            raise ValueError(f"{lacking.id} has no structure; read it with read_protein, or give its map in y")
        threader = Threader(self.threader) if isinstance(self.threader, str) else clone(self.threader)
        self.threader_ = threader.fit(library)
        self._forget_derived()
        return self

    @cached_property
    def _last(self) -> dict[str, tuple[Any, Any]]:
        """The last batch's results under their keys, since scorers and reports ask for several outputs in turn."""
        return {}

    def _remembered(self, name: str, key: Any, compute: Callable[[], T]) -> T:
        known, value = self._last.get(name, (None, None))
        if known != key:
            self._last[name] = key, (value := compute())
        return value

    def _each(self, function: Callable[..., T], rows: Iterable[tuple]) -> list[T]:
        return Parallel(self.n_jobs, prefer="threads")(delayed(function)(*row) for row in rows)

    def _hits(self, X: Any, exclude: Iterable[str]) -> list[tuple[Protein, list[Hit]]]:
        check_is_fitted(self)
        queries, ids, depth, threader = as_proteins(X), excluded_ids(exclude), self.n_templates, self.threader_

        def search(query: Protein) -> tuple[Protein, list[Hit]]:
            return query, covering(threader.search(query, hits_to_search(len(query), depth), exclude=ids), depth)

        return self._remembered("hits", (queries, ids, depth), lambda: self._each(search, zip(queries, strict=True)))

    def _summaries(self, X: Any, exclude: Iterable[str], field: str, cutoff: float = CUTOFF) -> np.ndarray:
        found = self._hits(X, exclude)

        def summary(query: Protein, hits: list[Hit]) -> Summary:
            return summarize(gather(query, hits), cutoff)

        def wanted(whole: Summary) -> Any:
            return copy(getattr(whole, field))

        if sum(len(query) ** 2 for query, _ in found) > _MOST_PAIRS_REMEMBERED:
            return object_array(self._each(lambda *both: wanted(summary(*both)), found))
        summaries = self._remembered("summaries", (found, cutoff), lambda: self._each(summary, found))
        return object_array(map(wanted, summaries))

    def predict(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of L × L distance maps, in Å."""
        return self._summaries(X, exclude, "distances")

    def predict_contacts(self, X: Any, cutoff: float = CUTOFF, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of L × L probabilities of a distance under `cutoff` Å."""
        return self._summaries(X, exclude, "contacts", cutoff)

    def predict_error(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of the L × L expected absolute errors of `predict`, in Å."""
        return self._summaries(X, exclude, "errors")

    def predict_confidence(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return the expected lDDT of each map, from 0 to 1."""
        return self._summaries(X, exclude, "confidence").astype(float)

    def predict_distogram(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array with a `skaspf.Distogram` of 32 bins for each protein."""
        hits = self._hits(as_proteins(X, limit=MAX_DISTOGRAM), exclude)
        return object_array(self._each(lambda *both: distogram(gather(*both)), hits))

    def predict_templates(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array with the list of hits behind each map, best first."""
        return object_array(list(hits) for _, hits in self._hits(X, exclude))
