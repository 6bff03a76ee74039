"""Measures of predicted distance maps and secondary structure, and scorers for scikit-learn's tools."""

from skaspf.core.contacts import contact_counts
from skaspf.metrics._contacts import (
    contact_accuracy,
    contact_mcc,
    contact_precision,
    contact_recall,
    contact_scores,
    contact_specificity,
    guessing_precision,
    scores_from_counts,
)
from skaspf.metrics._distances import distance_lddt, distance_mae
from skaspf.metrics._maps import MapScorer, contact_scorer, map_scorer, map_scores
from skaspf.metrics._ranking import top_contact_precision
from skaspf.metrics._scorer import unwrap
from skaspf.metrics._states import (
    StateScorer,
    q3_score,
    q_observed,
    q_predicted,
    sov_score,
    state_confusion_matrix,
    state_scorer,
    state_scores,
)

__all__ = [
    "MapScorer",
    "StateScorer",
    "contact_accuracy",
    "contact_counts",
    "contact_mcc",
    "contact_precision",
    "contact_recall",
    "contact_scorer",
    "contact_scores",
    "contact_specificity",
    "distance_lddt",
    "distance_mae",
    "guessing_precision",
    "map_scorer",
    "map_scores",
    "q3_score",
    "q_observed",
    "q_predicted",
    "scores_from_counts",
    "sov_score",
    "state_confusion_matrix",
    "state_scorer",
    "state_scores",
    "top_contact_precision",
    "unwrap",
]
