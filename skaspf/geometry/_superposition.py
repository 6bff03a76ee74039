"""Laying one structure over another, and how alike they then are."""

from dataclasses import replace

import numpy as np

from skaspf.core.atoms import CA
from skaspf.core.protein import Protein
from skaspf.core.samples import require_protein


def best_fit(moving: np.ndarray, fixed: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rotations and shifts for which ``moving @ rotation + shift`` is closest to `fixed` (Kabsch).

    Points are (..., n, 3) and weights (..., n). A rotation is never a reflection.
    """
    weights = (weights / weights.sum(axis=-1, keepdims=True))[..., None]
    centre, goal = weights.mT @ moving, weights.mT @ fixed
    left, _, right = np.linalg.svd((weights * (moving - centre)).mT @ (fixed - goal))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right, goal - centre @ left @ right


def _paired(model: Protein, truth: Protein) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the Cα atoms that both have, and how many the true structure has."""
    require_protein(model=model, truth=truth)
    if model.coordinates is None or truth.coordinates is None:
        raise ValueError(f"{model.id} and {truth.id} must both have a structure")
    if len(model) != len(truth):
        raise ValueError(
            f"{model.id} has {len(model)} residues and {truth.id} has {len(truth)}; "
            "pair them by io.Prediction(sequence=model.sequence, distances=model.distance_map()).match(truth)"
        )
    ours, theirs = model.coordinates[:, CA].astype(float), truth.coordinates[:, CA].astype(float)
    both = ~np.isnan(ours + theirs)[:, 0]
    if not both.any():
        raise ValueError(f"{model.id} and {truth.id} have no observed residue in common")
    return ours[both], theirs[both], int(np.isfinite(theirs[:, 0]).sum())


def _tm_search(model: Protein, truth: Protein) -> tuple[float, np.ndarray, np.ndarray]:
    """Climb to the best TM-score by reweighted fits, from the whole chain and from pieces of three sizes."""
    ours, theirs, length = _paired(model, truth)
    scale = max(1.24 * np.cbrt(length - 15) - 1.8, 0.5)
    places = np.linspace(0, 1, len(ours))
    weights = 1e-9 + np.vstack([np.abs(places - np.linspace(0, 1, n)[:, None]) <= 1 / n for n in (1, 4, 12, 32)])
    for _ in range(25):
        rotations, shifts = best_fit(ours, theirs, weights)
        terms = 1 / (1 + np.square(ours @ rotations + shifts - theirs).sum(axis=-1) / scale**2)
        weights = terms**2
    best = terms.sum(axis=1).argmax()
    return float(terms[best].sum() / length), rotations[best], shifts[best]


def tm_score(model: Protein, truth: Protein) -> float:
    """Return the TM-score of a model, residue for residue, over the Cα atoms of the true structure.

    It runs from 0 to 1. Above 0.5 the fold is usually the same, and unrelated chains give about 0.2.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> round(tm_score(load_sample()[0], load_sample()[0]), 3)
    1.0
    """
    return _tm_search(model, truth)[0]


def ca_rmsd(model: Protein, truth: Protein) -> float:
    """Return the least root-mean-square distance in Å between the Cα atoms that both have. No mirror is allowed."""
    ours, theirs, _ = _paired(model, truth)
    rotation, shift = best_fit(ours, theirs, np.ones(len(ours)))
    return float(np.sqrt(np.square(ours @ rotation + shift - theirs).sum(axis=1).mean()))


def superpose(model: Protein, truth: Protein) -> Protein:
    """Return a copy of a model, moved to where its `tm_score` against the true structure is highest."""
    _, rotation, shift = _tm_search(model, truth)
    return replace(model, coordinates=np.asarray(model.coordinates) @ rotation + shift)
