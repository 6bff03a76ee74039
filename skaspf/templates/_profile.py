"""Threading by 3D profiles (Bowie, Lüthy and Eisenberg 1991), with further terms that can each be switched off."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from skaspf.alignment import align, substitution_matrix
from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.core.shipped import shipped
from skaspf.core.states import THREE_STATES
from skaspf.templates import _columns as columns
from skaspf.templates._network import LETTERS, N_CONTEXT, networks_version, run_network, template_features
from skaspf.templates._search import Match, Scan, Search
from skaspf.templates._sequence import sequence_evidence
from skaspf.templates._structure import Structure

if TYPE_CHECKING:
    from skaspf.templates._threader import Threader

SEQUENCE_WEIGHT = 1.3
_Z_PER_NAT = 0.08  # what the evidence of a plain sequence alignment adds, at a sequence weight of 1
_CLOSE_WEIGHT, _CLOSE_NATS = 0.35, 40  # the further BLOSUM62 in an alignment, and the evidence that earns all of it


@dataclass
class ProfileScoring:
    """Makes the profile's vectors, which hold 20 letters, 3 states and, with the networks, their context."""

    environment_scores: np.ndarray = field(default_factory=lambda: shipped("templates/tables")["environments"])
    sequence_weight: float = SEQUENCE_WEIGHT
    secondary_weight: float = 1
    network_weight: float = 1
    core_gap_factor: float = columns.CORE_GAP_FACTOR
    gaps: tuple[float, float] = columns.GAP_OPEN, columns.GAP_EXTEND

    def template(self, structure: Structure) -> columns.Columns:
        weights = self.sequence_weight, self.secondary_weight
        vectors = columns.textbook_template(structure, self.environment_scores, *weights)
        gaps = np.outer(columns.gap_factors(structure, self.core_gap_factor), self.gaps)
        if self.network_weight:
            learned = self.network_weight * run_network("template", template_features(structure))
            learned[~structure.observed] = 0
            letters, context, gap_changes = np.split(learned, [UNKNOWN, UNKNOWN + N_CONTEXT], axis=1)
            vectors[:, :UNKNOWN] += letters
            vectors = np.hstack([vectors, context], dtype=np.float32)
            gaps = gaps * np.exp(np.tanh(gap_changes))
        return columns.Columns(vectors, gaps[:, 0], gaps.min(axis=1))

    def library(self, library: Sequence[Protein]) -> dict[str, Any]:
        """Return the columns of all templates end to end, as plain data that names the networks that made it."""
        ends = np.cumsum([len(template) for template in library])
        width = UNKNOWN + len(THREE_STATES) + N_CONTEXT * bool(self.network_weight)
        vectors, gaps = np.empty((ends[-1], width), np.float16), np.empty((2, ends[-1]), np.float32)
        for template, end in zip(library, ends, strict=True):
            span = slice(end - len(template), end)
            vectors[span], gaps[0, span], gaps[1, span] = self.template(Structure(template))
        return {"networks": networks_version(), "ends": ends, "vectors": vectors, "gaps": gaps}

    def query(self, query: Protein) -> np.ndarray:
        vectors = columns.textbook_query(query)
        if self.network_weight:
            vectors = np.hstack([vectors, run_network("query", LETTERS[encode(query.sequence)])])
        return vectors * vectors[:, :UNKNOWN].any(axis=1, keepdims=True)  # X is evidence of nothing


class EnvironmentSearch(Search):
    """The ``"profile"`` method."""

    n_candidates = 20

    def __init__(self, threader: "Threader") -> None:
        self.scoring = threader._scoring()
        super().__init__(threader)

    def library_columns(self, library: Sequence[Protein]) -> Iterable[columns.Columns]:
        kept = self.threader._profiles
        if kept["networks"] != networks_version():  # saved by another release, whose query vectors were other ones
            kept = self.scoring.library(library)
        parts = (np.split(array, kept["ends"][:-1]) for array in (kept["vectors"].astype(np.float32), *kept["gaps"]))
        return map(columns.Columns, *parts)

    def query_vectors(self, query: Protein) -> np.ndarray:
        return self.scoring.query(query)

    def candidate(self, scan: Scan, index: int) -> tuple[np.ndarray, np.ndarray, float]:
        """Return one template's pair scores, gap costs and z-score, given how well the sequences alone align.

        The networks learned from remote relatives. For a close one, the sequences say more about rank and register.
        """
        a, b = scan.query.sequence, self.library[index].sequence
        nats = sequence_evidence(a, b)
        weight, (vectors, gaps) = self.scoring.sequence_weight, self.bank.template(index)
        similarity = float(weight * _CLOSE_WEIGHT * min(nats / _CLOSE_NATS, 1)) * substitution_matrix()[:, encode(b)]
        scores = scan.vectors @ vectors.T + similarity[encode(a)]
        return scores, gaps, float(scan.z_scores[index] + _Z_PER_NAT * weight * nats)

    def match(self, scan: Scan, index: int) -> Match:
        scores, gaps, z_score = self.candidate(scan, index)
        return Match(align(scores, *gaps), z_score)
