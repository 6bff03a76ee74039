"""Two small convolutional networks, run in NumPy, that describe query and template positions for each other.

``examples/training/threading_network.py`` trains them on structural alignments.
"""

import joblib
import numpy as np

from skaspf.core.alphabet import UNKNOWN
from skaspf.core.atoms import MAX_CA_STEP
from skaspf.core.shipped import shipped
from skaspf.templates._structure import Structure, lengths

N_CONTEXT = 17
"""The length of the learned vectors. With 20 letters and 3 states, a position takes 40 numbers."""
WIDTH = 5
DILATIONS = {"query": (1, 1, 2, 3), "template": (1, 2)}
LETTERS = np.eye(UNKNOWN + 1, UNKNOWN, dtype=np.float32)
"""The one-hot row of each residue code; X is all zeros."""


def _ahead(values: np.ndarray, offset: int, fill: float) -> np.ndarray:
    """Return, for each position, the value `offset` further on."""
    shifted = np.full_like(values, fill)
    if 0 <= offset < len(values):
        shifted[: len(values) - offset] = values[offset:]
    elif -len(values) < offset < 0:
        shifted[-offset:] = values[:offset]
    return shifted


def template_features(structure: Structure) -> np.ndarray:
    """Describe each position's residue, local shape and packing, in ways that rotation does not change."""
    ca, side_chain, length = structure.ca, structure.side_chain, len(structure)
    i, j, distances = structure.neighbours
    steps = _ahead(ca, 1, np.nan) - ca
    shape = [np.cross(_ahead(steps, -1, np.nan), steps) * _ahead(steps, 1, np.nan) / 40]  # the hand of the twist
    shape += [side_chain * _ahead(side_chain, offset, 0) / 2.3 for offset in (1, 2)]
    spans = [
        lengths(_ahead(ca, after, np.nan) - _ahead(ca, -before, np.nan)) / (before + after) - 2.4
        for before, after in ((1, 1), (1, 2), (2, 2), (4, 4))
    ]

    close, separation = 1 / (1 + np.exp(2 * (distances - 7))), j - i
    ranges = np.digitize(separation, [-23, -11, -4, 0, 5, 12, 24])
    by_range = np.bincount(8 * i + ranges, close, 8 * length).reshape(length, 8)
    partners = np.bincount(21 * i + structure.codes[j], structure.cover, 21 * length).reshape(length, 21)
    paired = (abs(separation) > 2) & (lengths(ca.take(i, 0) - ca.take(j, 0)) < 5.6)
    radii = lengths(structure.cb - structure.cb[structure.observed].mean(axis=0))
    features = [
        LETTERS[structure.codes],
        np.eye(3)[structure.states],
        *(products.sum(axis=1) for products in shape),
        *spans,
        ~(lengths(steps) <= MAX_CA_STEP),
        np.sqrt(by_range) - 0.5,
        partners[:, :UNKNOWN] / 2,
        3 * structure.burial - 1.5,
        3 * structure.polarity - 2,
        structure.around(np.ones(len(i))) / 10 - 2,
        structure.around(paired) / 2,
        (radii / (2.2 * structure.observed.sum() ** 0.38)).clip(max=2) - 1,
    ]
    return np.nan_to_num(np.column_stack(features).astype(np.float32))


def networks_version() -> str:
    return joblib.hash([array.tobytes() for array in shipped("templates/network").values()])


def run_network(name: str, features: np.ndarray) -> np.ndarray:
    """Apply the ``"query"`` or ``"template"`` network to the features of one chain."""
    weights = shipped("templates/network")

    def layer(key: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ weights[f"{name}.{key}.weight"].T + weights[f"{name}.{key}.bias"]

    hidden = layer("first", features)
    for k, dilation in enumerate(DILATIONS[name]):
        active = hidden.clip(min=0)
        windows = np.hstack([_ahead(active, dilation * (offset - WIDTH // 2), 0) for offset in range(WIDTH)])
        hidden = hidden + layer(f"blocks.{k}", windows)
    return layer("last", hidden.clip(min=0))
