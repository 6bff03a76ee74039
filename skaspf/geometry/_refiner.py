"""Models, and maps that a real chain could have, from any estimator of distance maps."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from skaspf.core.map_estimator import MapRegressor
from skaspf.core.samples import as_proteins, object_array
from skaspf.core.saving import public
from skaspf.geometry._build import N_STARTS, RandomState, build_model
from skaspf.metrics._scorer import unwrap, wrapped_steps

_LONGEST_DISTOGRAM = 2000  # past this one takes gigabytes, so the map and its errors stand in


def _inner_has(method: str) -> Callable[["DistanceMapRefiner"], bool]:
    def check(refiner: "DistanceMapRefiner") -> bool:
        return hasattr(wrapped_steps(refiner._wrapped)[-1], method)

    return check


@public("skaspf")
class DistanceMapRefiner(MetaEstimatorMixin, MapRegressor):
    """Correct another estimator's maps by geometry and chemistry, so that a real chain could have them.

    Each map is that of a model from `skaspf.geometry.build_model`, which trusts a distance as far as the estimator
    does: by its distribution if there is one, or else by its expected error, or else by how well the map agrees with
    itself. The ``predict`` methods pass keywords, such as ``exclude=``, on to the estimator.

    Parameters
    ----------
    estimator : estimator of distance maps
        It may be a pipeline or a search. If it is ready to predict, so is the refiner; `fit` fits a clone.
    n_starts : int, default=3
        How many starting shapes to try for each model, each in both hands.
    random_state : int, RandomState or None, default=0
        Seeds the starting shapes.
    n_jobs : int, optional
        How many models to build at once.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone.

    Examples
    --------
    >>> from skaspf import DistanceMapRegressor
    >>> from skaspf.datasets import load_sample
    >>> from skaspf.geometry import map_violations
    >>> query, *library = load_sample()[:7]
    >>> refined = DistanceMapRefiner(DistanceMapRegressor()).fit(library).predict([query])[0]
    >>> map_violations(refined).triangles
    0.0
    """

    def __init__(
        self, estimator: Any, *, n_starts: int = N_STARTS, random_state: RandomState = 0, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.n_starts = n_starts
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a clone of the estimator on the structures in `X`, or on the maps in `y`."""
        self._forget_derived()
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    @property
    def _wrapped(self) -> Any:
        """The fitted clone or, without one, the estimator as it was given."""
        return getattr(self, "estimator_", self.estimator)

    def __sklearn_is_fitted__(self) -> bool:
        try:
            check_is_fitted(self._wrapped)
        except NotFittedError:
            return False
        return True

    def _inner(self, X: Any) -> tuple[Any, Any]:
        """Return the bare estimator whose maps are refined, and `X` as it arrives there."""
        self._check_fitted()
        return unwrap(self._wrapped, X)

    def _evidence(self, X: Any, **params: Any) -> Iterator[dict[str, Any]]:
        """Yield the arguments of `build_model` that hold all that the estimator knows, a protein at a time."""
        estimator, X = self._inner(X)
        # Every protein reads these again, and would find an iterator used up.
        params = {name: list(value) if isinstance(value, Iterator) else value for name, value in params.items()}
        for protein in as_proteins(X):
            if hasattr(estimator, "predict_distogram") and len(protein) <= _LONGEST_DISTOGRAM:
                known = {"distance_map": estimator.predict_distogram([protein], **params)[0]}
            else:
                known = {"distance_map": estimator.predict([protein], **params)[0]}
                if hasattr(estimator, "predict_error"):
                    known["errors"] = estimator.predict_error([protein], **params)[0]
            yield known | {"sequence": protein, "n_starts": self.n_starts, "random_state": self.random_state}

    def predict_models(self, X: Any, **params: Any) -> np.ndarray:
        """Return a 1-D object array with a model of each protein, as `skaspf.geometry.build_model` gives it."""
        builds = (delayed(build_model)(**arguments) for arguments in self._evidence(X, **params))
        return object_array(Parallel(self.n_jobs, prefer="threads")(builds))

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Return a 1-D object array with the L × L map of each protein's model, in Å."""
        return object_array(model.distance_map() for model in self.predict_models(X, **params))

    @available_if(_inner_has("predict_contacts"))
    def predict_contacts(self, X: Any, **params: Any) -> np.ndarray:
        """Return the estimator's own L × L contact probabilities, which one model could only blunt."""
        estimator, X = self._inner(X)
        return estimator.predict_contacts(X, **params)

    @available_if(_inner_has("predict_confidence"))
    def predict_confidence(self, X: Any, **params: Any) -> np.ndarray:
        """Return the estimator's own expected lDDT for each protein. A model has one for each residue."""
        estimator, X = self._inner(X)
        return estimator.predict_confidence(X, **params)


def as_refiner(estimator: Any, X: Any) -> tuple[DistanceMapRefiner, Any]:
    """Return the refiner inside any pipelines and searches, or else a default one, and `X` as it arrives there."""
    estimator, X = unwrap(estimator, X)
    return estimator if isinstance(estimator, DistanceMapRefiner) else DistanceMapRefiner(estimator), X


def predict_models(estimator: Any, X: Any) -> np.ndarray:
    """Build a model of each protein from all that a fitted estimator of distance maps knows about it.

    Parameters
    ----------
    estimator : fitted estimator of distance maps
        It may be a pipeline, a search, or a `skaspf.DistanceMapRefiner`, whose settings then apply.
    X : array-like of shape (n_proteins,)
        Proteins, sequences or Biopython records.

    Returns
    -------
    ndarray of Protein, of shape (n_proteins,)

    Examples
    --------
    >>> from skaspf import DistanceMapRegressor
    >>> from skaspf.datasets import load_sample
    >>> predict_models(DistanceMapRegressor().fit(load_sample()[:7]), ["MKTAYIAKQRQISFVK"])[0]
    Protein('sequence_1', 16 residues, 16 observed)
    """
    refiner, X = as_refiner(estimator, X)
    return refiner.predict_models(X)
