"""Templates from the `X` and `y` of a map estimator."""

from typing import Any

import numpy as np

from skaspf.core.alphabet import encode
from skaspf.core.atoms import CA, CB
from skaspf.core.protein import Protein
from skaspf.core.samples import as_distance_map
from skaspf.templates._structure import lengths


def as_template(protein: Protein, target: Any) -> Protein:
    """Return a protein with the structure that its target, a `Protein` or a distance map, stands for."""
    distances = as_distance_map(target, protein)
    if isinstance(target, Protein):
        return Protein(protein.id, protein.sequence, target.coordinates, residue_numbers=target.residue_numbers)
    if protein.coordinates is not None and np.allclose(protein.distance_map(), distances, atol=1e-3, equal_nan=True):
        return protein
    seen = (~np.isnan(distances) & ~np.eye(len(protein), dtype=bool)).any(axis=1)
    if seen.sum() < 4 or np.isnan(distances[np.ix_(seen, seen)]).any():
        raise ValueError(f"the target of {protein.id} must have every distance among four or more seen residues")
    coordinates = np.full((len(protein), 5, 3), np.nan)
    coordinates[seen, CB] = points = _embed(distances[np.ix_(seen, seen)])
    around = np.pad(points, [(1, 1), (0, 0)], mode="edge")
    inwards = around[:-2] + around[2:] - 2 * points  # side chains point away from the line between their neighbours
    bonds = 1.53 * (encode(protein.sequence)[seen] != encode("G")) / (lengths(inwards) + 1e-6)
    coordinates[seen, CA] = points + bonds[:, None] * inwards
    return Protein(protein.id, protein.sequence, coordinates)


def _embed(distances: np.ndarray) -> np.ndarray:
    """Return the points that best fit a map, in the hand that makes its helices turn right."""
    from sklearn.decomposition import KernelPCA

    scaling = KernelPCA(3, kernel="precomputed", random_state=0)
    points = scaling.fit_transform(-0.25 * (distances**2 + distances.T**2).astype(float))
    steps = np.diff(points, axis=0)
    twists = (np.cross(steps[:-2], steps[1:-1]) * steps[2:]).sum(axis=1)
    return points if twists[lengths(points[3:] - points[:-3]) < 7].sum() >= 0 else -points
