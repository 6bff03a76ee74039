"""The terms of the 3D profile as vectors, so that a pair of positions scores one dot product."""

from typing import NamedTuple

import numpy as np

from skaspf.alignment import substitution_matrix
from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.secondary import GORClassifier
from skaspf.templates._network import LETTERS
from skaspf.templates._structure import LOOP, Structure

GAP_OPEN, GAP_EXTEND, CORE_GAP_FACTOR = 3.0, 0.25, 2.0
_NATS_PER_BLOSUM, _BLOSUM_OFFSET = 0.347, 0.7  # the offset lets remote relatives align from end to end
_STATE_SHARES = np.array([0.37, 0.22, 0.41], np.float32)


class Columns(NamedTuple):
    """A template's vector, and its costs of opening and of extending a gap, at each position."""

    vectors: np.ndarray
    gap_open: np.ndarray | float
    gap_extend: np.ndarray | float


def letter_vectors(query: Protein) -> np.ndarray:
    """Return the L × 20 frequencies of a query: its profile where it has one, and otherwise its letters."""
    letters = LETTERS[encode(query.sequence)]
    if query.profile is None:
        return letters
    totals = query.profile.sum(axis=1, keepdims=True)
    return np.divide(query.profile, totals, out=letters, where=totals > 0)


def textbook_query(query: Protein) -> np.ndarray:
    """Return the L × 23 letters and predicted states of a query."""
    return np.hstack([letter_vectors(query), GORClassifier.pretrained().predict_proba([query])[0] - _STATE_SHARES])


def textbook_template(
    structure: Structure, environment_scores: np.ndarray, sequence_weight: float = 1, secondary_weight: float = 1
) -> np.ndarray:
    """Return the L × 23 scores of each letter and each predicted state at a template's positions."""
    similarity = _NATS_PER_BLOSUM * (substitution_matrix()[structure.codes, :UNKNOWN] + _BLOSUM_OFFSET)
    seen = structure.observed[:, None]
    letters = seen * environment_scores[structure.environments, :UNKNOWN] + sequence_weight * similarity
    return np.hstack([letters, secondary_weight * seen * np.eye(3)[structure.states]], dtype=np.float32)


def gap_factors(structure: Structure, core_gap_factor: float = CORE_GAP_FACTOR) -> np.ndarray:
    """Return how much dearer a gap is at each position: `core_gap_factor` inside helices and strands, else 1."""
    inside = (structure.states != LOOP) & (structure.states == np.append(structure.states[1:], LOOP))
    return np.where(inside, core_gap_factor, 1).astype(np.float32)
