"""From a distogram to a map, and to how far that map can be trusted."""

from typing import NamedTuple

import numpy as np

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION
from skaspf.core.distogram import LDDT_RADIUS, Distogram


class Summary(NamedTuple):
    distances: np.ndarray
    contacts: np.ndarray
    errors: np.ndarray
    confidence: float

    @classmethod
    def from_layers(cls, layers: np.ndarray) -> "Summary":
        """Unpack what `summary_layers` gave for a whole chain."""
        distances, contacts, errors, preserved, local = np.moveaxis(layers, -1, 0)
        counted = ~np.tri(len(layers), k=MIN_SEPARATION - 1, dtype=bool)
        if not counted.any():  # a peptide too short for lDDT is judged on the pairs that it has
            counted = ~np.tri(len(layers), dtype=bool)
        lddt = preserved[counted].sum() / max(local[counted].sum(), 1e-9)
        return cls(distances.copy(), contacts.copy(), errors.copy(), min(float(lddt), 1.0))


def summary_layers(distogram: Distogram, contact_threshold: float) -> np.ndarray:
    """Return L × L × 5: distance, contact probability, expected error, and the two parts of the expected lDDT."""
    contacts, median = distogram.contacts(), distogram.median()
    distances = np.where(contacts > contact_threshold, median.clip(max=CUTOFF - 0.1), median.clip(min=CUTOFF))
    errors, preserved = distogram.expected_error(distances), distogram.expected_preserved(distances)
    return np.stack([distances, contacts, errors, preserved, distogram.contacts(LDDT_RADIUS)], axis=-1)
