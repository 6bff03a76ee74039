"""Distance maps from nearest fragments: the ASPF-PRED method."""

from typing import TYPE_CHECKING, Any

from skaspf.fragments._limits import MAX_FRAGMENTS
from skaspf.fragments._properties import PAPER_PROPERTIES, list_properties
from skaspf.fragments._regressor import DistanceMapRegressor, Neighbor

if TYPE_CHECKING:
    from skaspf.fragments._neighbors import TreeNeighborsRegressor

__all__ = [
    "MAX_FRAGMENTS",
    "PAPER_PROPERTIES",
    "DistanceMapRegressor",
    "Neighbor",
    "TreeNeighborsRegressor",
    "list_properties",
]


def __getattr__(name: str) -> Any:
    if name != "TreeNeighborsRegressor":  # loaded on first use, since sklearn.neighbors is slow to import
        raise AttributeError(f"module 'skaspf.fragments' has no attribute {name!r}")
    from skaspf.fragments._neighbors import TreeNeighborsRegressor

    return TreeNeighborsRegressor
