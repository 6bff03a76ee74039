"""Threading by 3D profiles (Bowie, Lüthy and Eisenberg 1991), with further terms that can each be switched off."""

from typing import TYPE_CHECKING

import numpy as np

from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.templates import _columns as columns
from skaspf.templates._network import LETTERS, N_CONTEXT, run_network, template_features
from skaspf.templates._search import Search
from skaspf.templates._structure import Structure

if TYPE_CHECKING:
    from skaspf.templates._threader import Threader


class ProfileSearch(Search):
    """The ``"profile"`` method. A vector holds 20 letters, 3 states and, with the networks, their context."""

    def __init__(self, threader: "Threader") -> None:
        self.gaps = threader._gap_costs(columns.GAP_OPEN, columns.GAP_EXTEND)
        self.weights = threader.sequence_weight, threader.secondary_weight, threader.network_weight
        self.core_gap_factor = threader.core_gap_factor
        super().__init__(threader)

    def template_columns(self, template: Protein) -> columns.Columns:
        structure = Structure(template)
        sequence_weight, secondary_weight, network_weight = self.weights
        scores = self.threader.environment_scores_
        vectors = columns.textbook_template(structure, scores, sequence_weight, secondary_weight)
        gaps = np.outer(columns.gap_factors(structure, self.core_gap_factor), self.gaps)
        if network_weight:
            learned = (
                network_weight * structure.observed[:, None] * run_network("template", template_features(structure))
            )
            letters, context, gap_changes = np.split(learned, [UNKNOWN, UNKNOWN + N_CONTEXT], axis=1)
            vectors[:, :UNKNOWN] += letters
            vectors = np.hstack([vectors, context], dtype=np.float32)
            gaps = gaps * np.exp(np.tanh(gap_changes))
        return columns.Columns(vectors, gaps[:, 0], gaps.min(axis=1))

    def query_vectors(self, query: Protein) -> np.ndarray:
        vectors, codes = columns.textbook_query(query), encode(query.sequence)
        if self.weights[-1]:
            vectors = np.hstack([vectors, run_network("query", LETTERS[codes])])
        return vectors * vectors[:, :UNKNOWN].any(axis=1, keepdims=True)  # X is evidence of nothing
