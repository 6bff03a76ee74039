"""Align related SCOP domains by TM-align, within the ``train`` and within the ``validation`` split.

The recipes that learn to align take these as the truth. About ten CPU-minutes.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed, dump, load

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import WORK, Domain, scop_domains

PARTNERS = {"family": 1, "superfamily": 3, "fold": 2}
"""How many partners each domain draws at each level."""
LONGEST = 450


@dataclass(frozen=True)
class StructuralAlignment:
    a: Domain
    b: Domain
    tm_score: float
    """Normalised by the shorter domain."""
    pairs: np.ndarray
    """The positions in `a` and `b`, n × 2, of residues that superpose within 5 Å."""


def closest_level(a: Domain, b: Domain) -> str:
    return "family" if a.sccs == b.sccs else "superfamily" if a.superfamily == b.superfamily else "fold"


def draw_pairs(domains: list[Domain]) -> list[tuple[int, int]]:
    rng = np.random.default_rng(0)
    folds = defaultdict(list)
    for k, domain in enumerate(domains):
        if len(domain.protein) <= LONGEST:
            folds[domain.fold].append(k)
    pairs = set()
    for members in folds.values():
        for k in members:
            for level, count in PARTNERS.items():
                others = [m for m in members if m != k and closest_level(domains[k], domains[m]) == level]
                pairs.update((min(k, m), max(k, m)) for m in rng.permutation(others)[:count].tolist())
    return sorted(pairs)


def tm_align_pair(a: np.ndarray, b: np.ndarray) -> tuple[float, np.ndarray]:
    from tmtools import tm_align

    result = tm_align(a.astype(float), b.astype(float), "A" * len(a), "A" * len(b))
    rows = np.array([list(result.seqxA), list(result.seqyA)]) != "-"
    positions = (rows.cumsum(axis=1) - 1).T[np.array(list(result.seqM))[: rows.shape[1]] == ":"]
    return max(result.tm_norm_chain1, result.tm_norm_chain2), positions.astype(np.int16)


def structural_alignments(split: str) -> list[StructuralAlignment]:
    """Return the alignments of a split, computing them the first time."""
    domains, path = scop_domains(split), WORK / f"structural_alignments_{split}.joblib"
    pairs = draw_pairs(domains)
    if not path.exists():
        traces = [domain.protein.coordinates[:, 1] for domain in domains]
        results = Parallel(-1)(delayed(tm_align_pair)(traces[a], traces[b]) for a, b in pairs)
        WORK.mkdir(parents=True, exist_ok=True)
        dump(results, path)
    return [StructuralAlignment(domains[a], domains[b], *r) for (a, b), r in zip(pairs, load(path), strict=True)]


if __name__ == "__main__":
    for name in ("validation", "train"):
        alignments = structural_alignments(name)
        print(name, len(alignments), "pairs, mean TM-score", np.mean([a.tm_score for a in alignments]).round(3))
