"""Secondary structure: assigned from coordinates, and predicted from sequence."""

from skaspf.core.states import reduce_states
from skaspf.secondary._assign import assign_states
from skaspf.secondary._chou_fasman import ChouFasmanClassifier
from skaspf.secondary._dssp import assign_dssp
from skaspf.secondary._gor import GORClassifier
from skaspf.secondary._homologues import ProfileSearch
from skaspf.secondary._language_model import LanguageModelClassifier
from skaspf.secondary._neighbors import NeighborsClassifier
from skaspf.secondary._phd import PHDClassifier, reliability_index
from skaspf.secondary._window_network import WindowNetworkClassifier

__all__ = [
    "ChouFasmanClassifier",
    "GORClassifier",
    "LanguageModelClassifier",
    "NeighborsClassifier",
    "PHDClassifier",
    "ProfileSearch",
    "WindowNetworkClassifier",
    "assign_dssp",
    "assign_states",
    "reduce_states",
    "reliability_index",
]
