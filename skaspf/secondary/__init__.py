"""Secondary structure: assigned from coordinates, and predicted from sequence."""

from skaspf.core.states import reduce_states
from skaspf.secondary._assign import assign_states
from skaspf.secondary._dssp import assign_dssp
from skaspf.secondary._gor import GORClassifier

__all__ = ["GORClassifier", "assign_dssp", "assign_states", "reduce_states"]
