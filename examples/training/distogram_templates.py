"""Find the templates with which the distogram network learns: good ones, poor ones, and none.

Queries and library are the ``train`` split. Run ``language_embedding.py`` first. A few CPU-minutes.
"""

import pickle
import sys
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from language_features import LONGEST
from libraries import too_similar
from reference_data import WORK, scop_domains

from skaspf.distogram._templates import Templates
from skaspf.templates import Hit, Threader
from skaspf.templates._search import Scan

FOLDER = WORK / "distogram_templates"
CANDIDATES, KEPT = 24, 6
SHARES = {"none": 13, "other superfamilies": 6, "other families": 5, "under 30%": 12, "all others": 2, "itself": 1}
"""How often a training chain comes with each kind of library."""


def training_domains():
    return [domain for domain in scop_domains("train") if len(domain.protein) <= LONGEST]


def template_sets(threader, library, domain):
    """Return a domain's templates from each kind of library.

    A full search for each domain would take an hour, so only the chains with the nearest vectors are aligned.
    """
    search, query, hits = threader._search, domain.protein, {}
    nearest = np.argsort(-search.chains @ search.embed_query(query.sequence).chain)[:400].tolist()
    scan = Scan(query, None, np.zeros(len(library)), 1.0)

    def best(allowed):
        candidates = [k for k in nearest if allowed(library[k])][:CANDIDATES]
        for k in set(candidates) - set(hits):
            hits[k] = Hit(query, library[k].protein, 0.0, search.match(scan, k).alignment, 1.0, 1.0, True)
        ranked = sorted((hits[k] for k in candidates), key=lambda hit: -hit.alignment.score / len(hit.template) ** 0.25)
        return [hit for hit in ranked if len(hit.alignment)]

    others = best(lambda other: other is not domain)
    kinds = {
        "other superfamilies": best(lambda other: other.superfamily != domain.superfamily),
        "other families": best(lambda other: other.sccs != domain.sccs),
        "under 30%": [hit for hit in others[:12] if not too_similar(query.sequence, hit.template.sequence)],
        "all others": others,
        "itself": best(lambda other: True),
    }
    return {"none": None} | {kind: Templates.aligned(threader, found[:KEPT]) for kind, found in kinds.items()}


def stored_sets(domain):
    """Return each kind of a domain's templates as often as it should be drawn."""
    sets = pickle.loads((FOLDER / domain.protein.id).read_bytes())
    return [sets[kind] for kind, share in SHARES.items() for _ in range(share)]


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    library = training_domains()
    threader = Threader("embedding").fit([domain.protein for domain in library])
    threader._search.template_profile = cache(threader._search.template_profile)
    for domain in library:
        (FOLDER / domain.protein.id).write_bytes(pickle.dumps(template_sets(threader, library, domain)))
