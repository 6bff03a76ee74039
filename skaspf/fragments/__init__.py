"""Distance maps from nearest fragments: the ASPF-PRED method."""

from skaspf.fragments._limits import MAX_FRAGMENTS
from skaspf.fragments._neighbors import TreeNeighborsRegressor
from skaspf.fragments._properties import PAPER_PROPERTIES, list_properties
from skaspf.fragments._regressor import DistanceMapRegressor, Neighbor

__all__ = [
    "MAX_FRAGMENTS",
    "PAPER_PROPERTIES",
    "DistanceMapRegressor",
    "Neighbor",
    "TreeNeighborsRegressor",
    "list_properties",
]
