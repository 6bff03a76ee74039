"""Pictures, as displays in scikit-learn's manner. matplotlib loads when the first one is drawn."""

from skaspf.plotting._maps import ContactMapDisplay, DistanceMapDisplay
from skaspf.plotting._secondary import SecondaryStructureDisplay

__all__ = ["ContactMapDisplay", "DistanceMapDisplay", "SecondaryStructureDisplay"]
