"""Protein distance maps from sequence, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skaspf.core.distogram import Distogram
    from skaspf.core.protein import Protein
    from skaspf.distogram import DistogramRegressor
    from skaspf.fragments import DistanceMapRegressor
    from skaspf.geometry import DistanceMapRefiner
    from skaspf.templates import TemplateRegressor

__version__ = "0.1.0"
__all__ = [
    "DistanceMapRefiner",
    "DistanceMapRegressor",
    "Distogram",
    "DistogramRegressor",
    "Protein",
    "TemplateRegressor",
]

# Names load on first use, so that the command line starts without NumPy.
_HOMES = {
    "DistanceMapRefiner": "geometry",
    "DistanceMapRegressor": "fragments",
    "Distogram": "core.distogram",
    "DistogramRegressor": "distogram",
    "Protein": "core.protein",
    "TemplateRegressor": "templates",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skaspf' has no attribute {name!r}")
    return getattr(import_module(f"skaspf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
