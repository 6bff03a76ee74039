"""From a distance map or a distogram to a model."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state, check_scalar

from skaspf.core.alphabet import AMINO_ACIDS, encode
from skaspf.core.atoms import CB
from skaspf.core.distogram import Distogram
from skaspf.core.protein import Protein
from skaspf.core.samples import as_protein
from skaspf.geometry._checks import as_symmetric_map, check_square
from skaspf.geometry._confidence import expected_lddt
from skaspf.geometry._restraints import restrain

N_STARTS = 3

RandomState = int | np.random.RandomState | None


def _checked_map(distance_map: ArrayLike, protein: Protein) -> np.ndarray:
    check_square(distance_map)
    distances = np.array(distance_map, np.float32)
    distances[distances == 0] = np.nan  # no two residues coincide, so a zero was left blank
    distances = as_symmetric_map(distances)
    if len(distances) != len(protein):
        raise ValueError(f"{protein.id} has {len(protein)} residues but its map has {len(distances)}")
    largest = np.nanmax(distances)
    if len(protein) > 1 and largest == 0:
        raise ValueError(f"the map of {protein.id} holds no distance; give at least some")
    steps = np.diagonal(distances, 1)
    if 0 < largest <= 1 or np.count_nonzero(steps <= 1) > len(steps) / 2:
        raise ValueError(f"the map of {protein.id} looks like contacts or nanometres; give distances in Å")
    return distances


def _checked_errors(errors: ArrayLike, protein: Protein) -> np.ndarray:
    errors = np.asarray(errors, np.float32)
    if errors.shape != (len(protein), len(protein)) or (errors < 0).any():
        raise ValueError(f"errors must be {len(protein)} × {len(protein)} like the map, in Å and never negative")
    return errors


def build_model(
    distance_map: ArrayLike | Distogram,
    sequence: Any,
    *,
    errors: ArrayLike | None = None,
    n_starts: int = N_STARTS,
    random_state: RandomState = 0,
) -> Protein:
    """Build the backbone and Cβ atoms of a chain from the distances between its residues.

    The model has ideal bonds, flat *trans* peptides and L-amino acids. Of the two mirror images that fit a map, it
    is the one that such a chain can take.

    Parameters
    ----------
    distance_map : array-like of shape (L, L), or Distogram
        Cβ–Cβ distances (Cα for glycine) in Å, NaN where unknown, or their distributions, which give better models.
        If a map was cut off at some distance, that value is read as "at least this far".
    sequence : str, Protein or Biopython record
        Its name and residue numbers pass to the model. Its structure, if it has one, is not looked at.
    errors : array-like of shape (L, L), optional
        The expected absolute error of each distance in Å, as ``predict_error`` gives it. Without errors or
        distributions, a map is trusted as far as it agrees with itself.
    n_starts : int, default=3
        How many starting shapes to try, each in both hands.
    random_state : int, RandomState or None, default=0
        Seeds the starting shapes.

    Returns
    -------
    Protein
        Its ``confidence`` is each residue's expected lDDT, from 0 to 1.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> protein = load_sample()[0]
    >>> model = build_model(protein.distance_map(), protein.sequence)
    >>> bool(np.nanmean(np.abs(model.distance_map() - protein.distance_map())) < 0.2)
    True
    """
    from skaspf.geometry._folding import fold
    from skaspf.geometry._trust import weigh_by_consistency

    check_scalar(n_starts, "n_starts", Integral, min_val=1)
    protein = as_protein(sequence, "model")
    distogram = distance_map if isinstance(distance_map, Distogram) else None
    distances = _checked_map(distance_map.median() if isinstance(distance_map, Distogram) else distance_map, protein)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    restraints = restrain(distances, None if errors is None else _checked_errors(errors, protein), distogram, rng)
    codes = encode(protein.sequence)
    if errors is None and distogram is None:
        restraints = weigh_by_consistency(codes, restraints)
    atoms = fold(codes, restraints, rng, n_starts)
    atoms -= atoms.mean(axis=(0, 1))
    atoms[codes == AMINO_ACIDS.index("G"), CB] = np.nan
    model = replace(protein, coordinates=atoms)
    return replace(model, confidence=expected_lddt(model.cb, restraints))
