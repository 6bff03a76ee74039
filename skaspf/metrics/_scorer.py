"""What all our scorers share: they need no ``y``, see through wrappers and take part in metadata routing.

scikit-learn loads on first use, so that the plain measures, and ``skaspf score``, start a second sooner.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

from numpy.typing import ArrayLike

from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, as_targets
from skaspf.core.saving import FORMAT, check_format


def wrapped_steps(estimator: Any) -> list[Any]:
    """Return the transformers of any nested pipelines and searches, in order, and last the estimator that predicts."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, FrozenEstimator):
        return wrapped_steps(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return wrapped_steps(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return [estimator]
    *transformers, last = (step for _, step in estimator.steps)
    return [step for step in transformers if step not in (None, "passthrough")] + wrapped_steps(last)


def unwrap(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Return the estimator that predicts inside any pipelines and searches, and `X` as it arrives there.

    A ``Pipeline`` or ``GridSearchCV`` does not pass on methods such as ``predict_contacts``; this reaches them.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skaspf import TemplateRegressor
    >>> from skaspf.datasets import sample_paths
    >>> from skaspf.preprocessing import ProteinLoader
    >>> pipeline = make_pipeline(ProteinLoader(), TemplateRegressor()).fit(sample_paths()[1:4])
    >>> estimator, X = unwrap(pipeline, sample_paths()[:1])
    >>> estimator.predict_confidence(X).shape
    (1,)
    """
    *transformers, last = wrapped_steps(estimator)
    for transformer in transformers:
        X = transformer.transform(X)
    return last, X


class ProteinScorer(ABC):
    """A value for ``scoring=`` that takes its targets from the structures in ``X`` unless ``y`` is given.

    Parameters
    ----------
    measures : str or tuple of str
        One name gives that number, and a tuple gives a dict.
    **options
        Plain settings, which `_measure` finds in ``self.options``.
    """

    def __init__(self, measures: str | tuple[str, ...], **options: Any) -> None:
        self.measures = measures
        self.options = options
        self.weight_request: bool | str | None = None

    @abstractmethod
    def _measure(
        self, names: tuple[str, ...], estimator: Any, X: Any, targets: list[Any], sample_weight: ArrayLike | None
    ) -> dict[str, float]:
        """Return at least the named measures of a bare estimator. The targets are ``y``, or else the proteins."""

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Any:
        estimator, X = unwrap(estimator, X)
        proteins: list[Protein] = as_proteins(X)
        targets = proteins if y is None else as_targets(y, proteins)
        names = (self.measures,) if isinstance(self.measures, str) else self.measures
        scores = self._measure(names, estimator, X, targets, sample_weight)
        return scores[self.measures] if isinstance(self.measures, str) else {name: scores[name] for name in names}

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Ask for ``sample_weight`` (True, or the name it is passed under) or decline it, in metadata routing."""
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("this needs metadata routing; call sklearn.set_config(enable_metadata_routing=True)")
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        """Return what this scorer asks for in metadata routing."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        return True  # without routing, a search asks this of every scorer in a dict

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"{type(self).__name__}({self.measures!r}{options})"

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "attributes": vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        vars(self).update(state["attributes"])
