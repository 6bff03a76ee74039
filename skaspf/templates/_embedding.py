"""Threading by what a language model makes of each residue, and of the whole chain."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from skaspf.alignment import align
from skaspf.core.protein import Protein
from skaspf.language.store import UNIT, EmbeddingStore
from skaspf.templates._columns import Columns
from skaspf.templates._profile import ProfileScoring
from skaspf.templates._search import Match, Scan, Search
from skaspf.templates._sequence import sequence_evidence
from skaspf.templates._structure import Structure

if TYPE_CHECKING:
    from skaspf.templates._threader import Threader

# A pair of residues scores the cosine of their vectors less an offset. The scan is tuned to rank templates, and the
# final alignment to agree with TM-align; see examples/training/embedding_settings.py.
SCAN_OFFSET, SCAN_GAPS = 0.4, (1.0, 0.2)
ALIGNMENT_OFFSET, ALIGNMENT_GAPS = 0.44, (0.4, 0.1)
PROFILE_WEIGHT = 0.06
"""What the final alignment adds of the 3D profile's score, if the template has a structure."""
CHAIN_WEIGHT, SEQUENCE_WEIGHT = 16.0, 0.8
"""What the cosine of two chains' vectors adds to the z-score, and each nat of their sequences' alignment."""


class EmbeddingSearch(Search):
    """The ``"embedding"`` method."""

    n_candidates = 20

    def __init__(self, threader: "Threader") -> None:
        store = EmbeddingStore(threader.backbone, threader.device, threader.cache)
        self.embeddings = store.library(template.sequence for template in threader.library_)
        self.embed_query = lru_cache(maxsize=16)(store.query)
        self.chains = np.array([self.embeddings[p.sequence].chain for p in threader.library_], np.float32) / UNIT
        scoring = ProfileScoring()
        self.query_profile = lru_cache(maxsize=16)(scoring.query)
        self.template_profile = lru_cache(maxsize=512)(lambda template: scoring.template(Structure(template)).vectors)
        self.gaps = threader._gap_costs(*ALIGNMENT_GAPS)
        super().__init__(threader)

    def library_columns(self, library: Sequence[Protein]) -> Iterable[Columns]:
        for template in library:
            vectors = self.embeddings[template.sequence].residues
            yield Columns(np.hstack([vectors, np.ones((len(vectors), 1), np.int8)]), *SCAN_GAPS)

    def query_vectors(self, query: Protein) -> np.ndarray:
        vectors = self.embed_query(query.sequence).residues / UNIT**2
        return np.hstack([vectors, np.full((len(vectors), 1), -SCAN_OFFSET)], dtype=np.float32)

    def scan(self, query: Protein) -> Scan:
        scan = super().scan(query)
        likeness = self.chains @ (self.embed_query(query.sequence).chain / np.float32(UNIT))
        return scan._replace(z_scores=scan.z_scores + CHAIN_WEIGHT * likeness)

    def cosines(self, query: Protein, template: Protein) -> np.ndarray:
        """Return the likeness of every residue of a query to every residue of a template."""
        vectors = self.embed_query(query.sequence).residues / np.float32(UNIT**2)
        return vectors @ self.embeddings[template.sequence].residues.T.astype(np.float32)

    def fits(self, query: Protein, template: Protein) -> np.ndarray:
        """Return how well every residue of a query suits every position of a template's 3D profile."""
        if not template.observed.any():
            return np.zeros((len(query), len(template)), np.float32)
        return self.query_profile(query) @ self.template_profile(template).T

    def match(self, scan: Scan, index: int) -> Match:
        query, template = scan.query, self.library[index]
        scores = self.cosines(query, template) + PROFILE_WEIGHT * self.fits(query, template)
        evidence = sequence_evidence(query.sequence, template.sequence)
        return Match(
            align(scores - ALIGNMENT_OFFSET, *self.gaps), float(scan.z_scores[index]) + SEQUENCE_WEIGHT * evidence
        )
