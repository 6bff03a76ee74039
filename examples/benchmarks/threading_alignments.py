"""Alignment accuracy against TM-align, and how often and how fast "tree" proves its optimum.

``python threading_alignments.py [SPLIT]``. About a CPU-minute.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from fold_protocol import LEVELS, UNRELATED, kinship, levels, queries
from fold_recognition import VARIANTS, print_row
from reference_data import scop_domains

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "training"))
from structural_alignments import tm_align_pair

from skaspf.templates import Threader
from skaspf.templates._search import Scan

N_QUERIES, LONGEST_FOR_PROOF = 150, 200


def draw_pairs(split):
    """Return (level, query, template) for a query's random relative at each level, and a domain of another fold."""
    rng, domains, pairs = np.random.default_rng(0), scop_domains(), []
    short = np.array([len(domain.protein) <= LONGEST_FOR_PROOF for domain in domains])
    for query in rng.choice(queries(split), N_QUERIES, replace=False):
        groups = [(level, answers) for level, _, answers in levels(query)]
        for level, members in [*groups, ("unrelated", short & (kinship(query) == UNRELATED))]:
            pairs.append((level, query.protein, domains[rng.choice(np.flatnonzero(members))].protein))
    return pairs


def main(split="test"):
    pairs = draw_pairs(split)
    templates = list(dict.fromkeys(template for *_, template in pairs))
    truths = [
        set() if level == "unrelated" else set(map(tuple, tm_align_pair(a.coordinates[:, 1], b.coordinates[:, 1])[1]))
        for level, a, b in pairs
    ]
    print_row("TM-align's pairs found, %", *LEVELS)
    print_row("pairs of domains", *(sum(pair[0] == level for pair in pairs) for level in LEVELS))
    proofs = defaultdict(list)
    for name in ("sequence", *VARIANTS, "profile", "contacts", "tree"):
        search, shares = Threader(**VARIANTS.get(name, {"method": name})).fit(templates)._search, defaultdict(list)
        for (level, query, template), truth in zip(pairs, truths, strict=True):
            # No ranking is wanted here, so the scan of the library is left out.
            scan = Scan(query, search.query_vectors(query), np.zeros(len(templates)), 1.0)
            start = time.process_time()
            match = search.match(scan, templates.index(template))
            if name == "tree" and len(template) <= LONGEST_FOR_PROOF:
                proofs["unrelated" if level == "unrelated" else "related"].append(
                    (match.optimal, time.process_time() - start)
                )
            if truth:
                shares[level].append(len(truth & set(map(tuple, match.alignment))) / len(truth))
        print_row(name, *(f"{100 * np.mean(shares[level]):.1f}" for level in LEVELS))

    print_row(f"\ntree, templates up to {LONGEST_FOR_PROOF} residues", "pairs", "proven, %", "median, s", "slowest, s")
    for kind, rows in proofs.items():
        proven, seconds = np.array(rows).T
        print_row(kind, len(rows), f"{100 * proven.mean():.1f}", f"{np.median(seconds):.3f}", f"{seconds.max():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
