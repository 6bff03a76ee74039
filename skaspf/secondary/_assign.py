"""States for any structure."""

from skaspf.core.protein import Protein
from skaspf.core.states import reduce_states
from skaspf.secondary._dssp import assign_dssp


def assign_states(protein: Protein, reduction: str | None = "dssp") -> str:
    """Return reduced states."""
    return reduce_states(assign_dssp(protein), reduction)
