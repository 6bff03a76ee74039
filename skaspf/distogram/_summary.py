"""From a distogram to a map, and to how far that map can be trusted."""

import numpy as np

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION
from skaspf.core.distogram import LDDT_RADIUS, Distogram, Summary
from skaspf.language.windows import MAX_WINDOW

NEARNESS = 0.5
"""How much more an error counts at a short distance. On ``validation``, more costs as much MAE as it gains lDDT."""


def summary_layers(distogram: Distogram, contact_threshold: float, cutoff: float = CUTOFF) -> np.ndarray:
    """Return L × L × 5: distance, contact probability, expected error, and the two parts of the expected lDDT."""
    contacts, median = distogram.contacts(), distogram.median(NEARNESS)
    distances = np.where(contacts > contact_threshold, median.clip(max=CUTOFF - 0.1), median.clip(min=CUTOFF))
    errors, preserved = distogram.expected_error(distances), distogram.expected_preserved(distances)
    contacts = contacts if cutoff == CUTOFF else distogram.contacts(cutoff)
    return np.stack([distances, contacts, errors, preserved, distogram.contacts(LDDT_RADIUS)], axis=-1)


def summary_of(layers: np.ndarray) -> Summary:
    """Unpack what `summary_layers` gave for a whole chain."""
    distances, contacts, errors, preserved, local = np.moveaxis(layers, -1, 0)
    separation = MIN_SEPARATION if len(layers) > MIN_SEPARATION else 1  # a short peptide has no other pairs
    counted = ~np.tri(len(layers), k=separation - 1, dtype=bool)
    if len(layers) > MAX_WINDOW:  # most pairs further apart than this share no window, and say nothing
        counted &= np.tri(len(layers), k=MAX_WINDOW // 2, dtype=bool)
    lddt = preserved[counted].sum() / max(local[counted].sum(), 1e-9)
    return Summary(distances.copy(), contacts.copy(), errors.copy(), min(float(lddt), 1.0))
