"""From the options ``--model``, ``--method``, ``--library`` and ``--set`` to an estimator."""

import ast
from pathlib import Path
from typing import Any

import skaspf
from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import read_structures
from skaspf.cli.options import MapMethod


def _parse_value(name: str, text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        if name == "properties":
            return tuple(part.strip() for part in text.split(","))
        return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def configure(estimator: Any, settings: list[str] | None = None, jobs: int | None = None) -> Any:
    """Set an estimator's parameters from ``NAME=VALUE`` texts, and every ``n_jobs`` that it has."""
    known = estimator.get_params()
    parameters = {name: jobs for name in known if name.rpartition("__")[2] == "n_jobs" and jobs is not None}
    for setting in settings or ():
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not (name in known or ("threader" in known and name.startswith("threader__"))):
            raise ValueError(f"--set takes NAME=VALUE with one of the names {', '.join(known)}, not {setting!r}")
        parameters[name] = _parse_value(name, text)
    return estimator.set_params(**parameters)


def new_estimator(method: MapMethod, settings: list[str] | None = None, jobs: int | None = None) -> Any:
    """Return the map estimator of a method, not yet fitted on a library."""
    if method == MapMethod.distogram:
        estimator = skaspf.DistogramRegressor.pretrained()
    else:
        estimator = skaspf.TemplateRegressor() if method == MapMethod.templates else skaspf.DistanceMapRegressor()
    return configure(estimator, settings, jobs)


def load_map_model(path: Path, jobs: int | None = None) -> Any:
    """Return a saved estimator of distance maps."""
    from sklearn.base import is_regressor
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    from skaspf.io import load_model

    model = load_model(path)
    if not (hasattr(model, "get_params") and is_regressor(model)):
        raise ValueError(f"{path} holds a {type(model).__name__}, which predicts no maps; make one with skaspf train")
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise ValueError(f"{path} was saved before it was fitted; fit it and save it again") from None
    return configure(model, jobs=jobs)


def without_wrappers(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Return a fitted estimator with no pipeline, search or freezing at any depth, and `X` as it arrives there."""
    from skaspf.metrics import unwrap

    estimator, X = unwrap(estimator, X)
    if not isinstance(estimator, skaspf.DistanceMapRefiner):
        return estimator, X
    inner, X = without_wrappers(*estimator._inner(X))
    return skaspf.DistanceMapRefiner(**estimator.get_params(deep=False) | {"estimator": inner}), X


def innermost(estimator: Any) -> Any:
    """Return the estimator inside any pipelines, searches and refiners."""
    from skaspf.metrics._scorer import wrapped_steps

    estimator = wrapped_steps(estimator)[-1]
    if isinstance(estimator, skaspf.DistanceMapRefiner):
        return innermost(estimator._wrapped)
    return estimator


def choose_model(
    model: Path | None,
    library: list[Path] | None,
    batch: Batch,
    *,
    method: MapMethod | None = None,
    settings: list[str] | None = None,
    jobs: int | None = None,
) -> Any:
    """Return a map estimator ready to predict: the saved `model`, or else the pretrained one, fitted on `library`."""
    if model is not None:
        if library or method or settings:
            raise ValueError("a saved --model has its own method, library and settings; give it without those options")
        return load_map_model(model, jobs)
    method = method or MapMethod.distogram
    if not library and method != MapMethod.distogram:
        raise ValueError(f"--method {method} predicts from known structures; give them with --library")
    estimator = new_estimator(method, settings, jobs)
    if library:
        proteins = read_structures(library, batch)
        with console.working(f"Fitting on {len(proteins):,} chains"):
            estimator.fit(proteins)
    return estimator
