"""Train the network that reads φ and ψ from nearby Cβ distances, and ship it.

It learns from SCOP ``train`` domains, whose distances are blurred as a predictor would blur them. About a minute.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from skaspf.core.alphabet import encode
from skaspf.core.atoms import CA, MAX_CA_STEP, C, N
from skaspf.core.shipped import FOLDER
from skaspf.geometry import _torsions

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import scop_domains

N_BASINS, N_DOMAINS, N_EPOCHS = 64, 2500, 8
rng = np.random.default_rng(0)


def dihedrals(a, b, c, d):
    first, second, axis = np.cross(b - a, c - b), np.cross(c - b, d - c), c - b
    return np.arctan2(np.linalg.norm(axis, axis=1) * ((b - a) * second).sum(1), (first * second).sum(1))


def examples(domains):
    """Return the codes, windows of distances and (φ, ψ) of all residues. The angles are NaN at ends and breaks."""
    rows = []
    for protein in (domain.protein for domain in domains):
        n, ca, c = (protein.coordinates[:, atom] for atom in (N, CA, C))
        linked = np.linalg.norm(np.diff(ca, axis=0), axis=1) < MAX_CA_STEP
        angles = np.full((len(protein), 2), np.nan)
        angles[1:, 0] = np.where(linked, dihedrals(c[:-1], n[1:], ca[1:], c[1:]), np.nan)
        angles[:-1, 1] = np.where(linked, dihedrals(n[:-1], ca[:-1], c[:-1], n[1:]), np.nan)
        distances = protein.distance_map()
        unseen = rng.random(len(protein)) < 0.01
        distances[unseen] = distances[:, unseen] = np.nan
        rows.append((encode(protein.sequence), _torsions.windows(distances).astype("f4"), angles))
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


def blurred(codes, distances):
    """Return features of distances that lean towards the mean and towards another window, with noise on top."""
    doubt = rng.random((len(distances), 1), "f4") ** 1.5
    usual, spread = np.nanmean(distances, axis=0), np.nanstd(distances, axis=0)
    other = np.nan_to_num(rng.permutation(distances) - usual)
    lean = doubt * rng.random(doubt.shape, "f4")
    noise = 0.3 * doubt * spread * rng.standard_normal(distances.shape, "f4")
    seen = usual + (1 - lean) * (distances - usual) + 0.6 * lean * other + noise
    return _torsions.features(codes, seen, 0.55 * doubt * spread)


def on_circles(angles):
    return np.hstack([np.cos(angles), np.sin(angles)])


def main():
    train = scop_domains("train")
    codes, distances, angles = examples(train[k] for k in rng.permutation(len(train))[:N_DOMAINS])
    known = np.isfinite(angles).all(axis=1)
    clusters = KMeans(N_BASINS, random_state=0).fit(on_circles(angles[known][::8]))
    labels = clusters.predict(on_circles(angles[known]))
    held_codes, held_distances, held_angles = examples(scop_domains("validation")[::4])
    held = np.isfinite(held_angles).all(axis=1)
    held_inputs, held_labels = (
        blurred(held_codes, held_distances)[held],
        clusters.predict(on_circles(held_angles[held])),
    )

    network = MLPClassifier((128, 128), batch_size=512, learning_rate_init=0.002, random_state=0)
    for epoch in range(N_EPOCHS):
        network.partial_fit(blurred(codes, distances)[known], labels, classes=range(N_BASINS))
        print(f"epoch {epoch + 1}: validation loss {log_loss(held_labels, network.predict_proba(held_inputs)):.3f}")

    centres = clusters.cluster_centers_
    np.savez_compressed(
        FOLDER / "geometry/torsions.npz",
        basins=np.arctan2(centres[:, 2:], centres[:, :2]).astype("f4"),
        **{f"weights{layer}": values.astype("f2") for layer, values in enumerate(network.coefs_)},
        **{f"biases{layer}": values.astype("f2") for layer, values in enumerate(network.intercepts_)},
    )


if __name__ == "__main__":
    main()
