"""Distance distributions from a protein language model."""

from skaspf.distogram._regressor import DistogramRegressor

__all__ = ["DistogramRegressor"]
