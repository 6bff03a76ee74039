"""The base class of the estimators that predict distance maps."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from skaspf.core.contacts import as_weights, contact_counts, matthews
from skaspf.core.estimator import ProteinEstimator
from skaspf.core.samples import as_proteins, as_targets


class MapRegressor(RegressorMixin, ProteinEstimator):
    """An estimator whose ``predict`` gives a 1-D object array of symmetric L × L float32 maps, in Å."""

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the Matthews correlation of predicted and true contacts, pooled over proteins.

        A contact is a distance under 8 Å at a separation of 7 or more. `skaspf.metrics` has the other measures.

        Parameters
        ----------
        X : array-like of shape (n_proteins,)
            Proteins, sequences or Biopython records.
        y : array-like of shape (n_proteins,), optional
            True L × L maps; by default those of the structures in `X`.
        sample_weight : array-like of shape (n_proteins,), optional
            How much the pairs of each protein count.

        Returns
        -------
        float
            From −1 to 1; guessing gives 0.
        """
        proteins = as_proteins(X)
        weights = as_weights(sample_weight, len(proteins))
        counts = contact_counts(proteins if y is None else as_targets(y, proteins), self.predict(proteins))
        return float(matthews(weights @ counts))
