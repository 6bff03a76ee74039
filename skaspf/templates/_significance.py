"""From scores to p-values, by how often templates of other folds reached each score."""

import json
from functools import cache

import numpy as np

from skaspf.core.shipped import FOLDER

TAILS = FOLDER / "templates/tails.json"
"""For each method, the scores that other folds reach with each of `LOG_PVALUES`. See ``significance.py``."""
LOG_PVALUES = np.array([-0.05, -0.3, -1, -2, -3, -4, -5, -6])


@cache
def _tails() -> dict[str, list[float]]:
    return json.loads(TAILS.read_text())


def pvalue(method: str, score: float) -> float:
    """Return the chance that a template of another fold scores as high. Past the table, the tail is a power law."""
    scores = _tails()[method]
    if score <= scores[-1]:
        return float(10 ** np.interp(score, scores, LOG_PVALUES, left=0))
    exponent = (LOG_PVALUES[-1] - LOG_PVALUES[-2]) / np.log(scores[-1] / scores[-2])
    return float(10 ** (LOG_PVALUES[-1] + exponent * np.log(score / scores[-1])))
