"""Honest and fast evaluation: groups of relatives, held-out predictions, and clusters of machines."""

from skaspf.model_selection._cluster import map_batches, on_cluster, stream_predict
from skaspf.model_selection._homology import homology_groups
from skaspf.model_selection._leave_one_out import leave_one_out_predict
from skaspf.model_selection._ranking import PropertyScore, rank_properties

__all__ = [
    "PropertyScore",
    "homology_groups",
    "leave_one_out_predict",
    "map_batches",
    "on_cluster",
    "rank_properties",
    "stream_predict",
]
