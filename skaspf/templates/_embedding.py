"""Threading by what a language model makes of each residue, and of the whole chain."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from skaspf.alignment import align
from skaspf.core.protein import Protein
from skaspf.language.store import UNIT, EmbeddingStore
from skaspf.templates._columns import Columns
from skaspf.templates._hit import Hit
from skaspf.templates._search import Match, Scan, Search
from skaspf.templates._sequence import sequence_evidence

if TYPE_CHECKING:
    from skaspf.templates._threader import Threader

# A pair of residues scores the cosine of their vectors less an offset. The scan is tuned to rank templates, and the
# final alignment to agree with TM-align; see examples/training/embedding_settings.py.
SCAN_OFFSET, SCAN_GAPS = 0.4, (1.0, 0.2)
ALIGNMENT_OFFSET, ALIGNMENT_GAPS = 0.4, (0.25, 0.1)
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
        self.gaps = threader._gap_costs(*ALIGNMENT_GAPS)
        super().__init__(threader)

    def template_columns(self, template: Protein) -> Columns:
        vectors = self.embeddings[template.sequence].residues
        return Columns(np.hstack([vectors, np.ones((len(vectors), 1), np.int8)]), *SCAN_GAPS)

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

    def match(self, scan: Scan, index: int) -> Match:
        alignment = align(self.cosines(scan.query, self.library[index]) - ALIGNMENT_OFFSET, *self.gaps)
        evidence = sequence_evidence(scan.query.sequence, self.library[index].sequence)
        return Match(alignment, float(scan.z_scores[index]) + SEQUENCE_WEIGHT * evidence)

    def aligned_cosines(self, hit: Hit) -> np.ndarray:
        return self.cosines(hit.query, hit.template)[*hit.alignment.pairs.T]
