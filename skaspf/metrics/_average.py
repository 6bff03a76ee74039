"""From one value a protein to one value for all."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.contacts import as_weights


def average_proteins(values: ArrayLike, average: str | None, sample_weight: ArrayLike | None) -> Any:
    """Return the values (`average` is None) or their weighted mean ("macro"), which leaves out NaN."""
    values = np.asarray(values, float)
    weights = as_weights(sample_weight, len(values))
    if average is None:
        return values
    if average != "macro":
        raise ValueError(f"average must be 'macro' (the mean over proteins) or None (one value each), not {average!r}")
    defined = ~np.isnan(values) & (weights > 0)
    if not defined.any():
        from sklearn.exceptions import UndefinedMetricWarning

        warnings.warn("no protein has anything to score, so the result is NaN", UndefinedMetricWarning, stacklevel=3)
        return np.nan
    return float(np.average(values[defined], weights=weights[defined]))
