"""States for any structure: from hydrogen bonds where they can be trusted, and else from the Cα trace."""

import numpy as np

from skaspf.core.atoms import CA
from skaspf.core.protein import Protein
from skaspf.core.states import UNSEEN, decode_states, encode_states, reduce_probabilities, reduce_states, state_alphabet
from skaspf.secondary._dssp import assign_dssp
from skaspf.secondary._trace import trace_probabilities

_MIN_COMPLETE = 0.9  # of the residues with a Cα, the share that must have a whole backbone
_CLEAR = 0.9  # the probability from which the trace clearly shows a helix or strand
_MAX_MISSED = 0.1  # of those clear residues, the share that DSSP may miss...
_ALWAYS_ALLOWED = 3  # ...and so many more, for the sake of short chains


def assign_states(protein: Protein, reduction: str | None = "dssp") -> str:
    """Assign states to any structure, even a Cα trace or a model with poor hydrogen bonds.

    A sound backbone gets the states of `assign_dssp`. If over a tenth of the residues lack backbone atoms, or the
    hydrogen bonds miss helices and strands that the Cα atoms clearly form, a small network that imitates DSSP
    assigns the whole chain from its Cα atoms. These are the labels of ``fit(proteins)``.

    Parameters
    ----------
    protein : Protein
        One chain with coordinates.
    reduction : {"dssp", "stride", "define", "jpred"} or None, default="dssp"
        How eight states become three; see `reduce_states`. None keeps eight.

    Returns
    -------
    str
        A state for each residue, and ``?`` where there is none.

    Examples
    --------
    >>> angles = np.radians(100) * np.arange(12)
    >>> atoms = np.full((12, 5, 3), np.nan)
    >>> atoms[:, 1] = np.column_stack([2.3 * np.cos(angles), 2.3 * np.sin(angles), 1.5 * np.arange(12)])
    >>> assign_states(Protein("trace", "A" * 12, atoms))
    'LHHHHHHHHHHL'
    """
    return assign_with_source(protein, reduction)[0]


def assign_with_source(protein: Protein, reduction: str | None) -> tuple[str, str]:
    """Return the states of `assign_states`, and what they were read from."""
    alphabet, by_bonds = state_alphabet(reduction), assign_dssp(protein)
    assert protein.coordinates is not None
    ca = protein.coordinates[:, CA]
    seen, probabilities = ~np.isnan(ca[:, 0]), trace_probabilities(ca)
    complete = len(protein) - by_bonds.count(UNSEEN) >= _MIN_COMPLETE * seen.sum()
    if complete and _bonds_agree(encode_states(reduce_states(by_bonds)), reduce_probabilities(probabilities, "dssp")):
        return reduce_states(by_bonds, reduction), "hydrogen bonds"
    return decode_states(
        np.where(seen, reduce_probabilities(probabilities, reduction).argmax(axis=1), -1), alphabet
    ), "the CA trace"


def _bonds_agree(by_bonds: np.ndarray, by_trace: np.ndarray) -> bool:
    """Tell whether DSSP finds both the helices and the strands that the trace clearly shows."""
    clear = (by_trace[:, :2] > _CLEAR) & (by_bonds >= 0)[:, None]
    missed = clear & (by_bonds[:, None] != np.arange(2))
    return bool((missed.sum(axis=0) <= _MAX_MISSED * clear.sum(axis=0) + _ALWAYS_ALLOWED).all())
