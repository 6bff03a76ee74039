"""Choose the offsets, gap costs and weights of ``Threader("embedding")`` on the ``validation`` domains.

It prints the best, which stand at the top of ``skaspf/templates/_embedding.py``.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from fold_protocol import LEVELS, levels
from reference_data import scop_domains
from structural_alignments import structural_alignments

from skaspf.alignment import align
from skaspf.templates import Threader, _embedding
from skaspf.templates._search import Search
from skaspf.templates._sequence import sequence_evidence


def best_alignment_settings(search):
    """Return the weight, offset and gap costs that find most of TM-align's pairs, less a third of the wrong."""
    truths = [truth for truth in structural_alignments("validation") if truth.tm_score >= 0.45]
    terms = [[term(t.a.protein, t.b.protein) for term in (search.cosines, search.fits)] for t in truths]
    results = {}
    for weight, offset, gaps in product((0, 0.03, 0.06, 0.09), (0.36, 0.44, 0.52), [(0.25, 0.1), (0.4, 0.1), (1, 0.1)]):
        gains = []
        for truth, (cosines, fits) in zip(truths, terms, strict=True):
            found = align(cosines + weight * fits - offset, *gaps).pairs
            right = np.isin(found @ [10_000, 1], truth.pairs @ [10_000, 1]).sum()
            gains.append((right - (len(found) - right) / 3) / len(truth.pairs))
        results[weight, offset, gaps] = np.mean(gains)
    return max(results, key=results.get), max(results.values())


def scan_accuracy(offset, gaps):
    """Yield pairs of weights with their top-1 at each level, against a library without ``test`` domains."""
    _embedding.SCAN_OFFSET, _embedding.SCAN_GAPS = offset, gaps
    known = np.array([domain.split != "test" for domain in scop_domains()])
    search = Threader("embedding").fit([d.protein for d in scop_domains() if d.split != "test"])._search
    candidates = {level: [] for level in LEVELS}
    for query in scop_domains("validation")[::2]:
        sequence, z_scores = query.protein.sequence, Search.scan(search, query.protein).z_scores
        likeness = search.chains @ search.embeddings[sequence].chain / _embedding.UNIT
        for level, ranked, answers in levels(query):
            if (answers := answers[known]).any():
                best = np.argsort(-np.where(ranked[known], z_scores + 4 * likeness, -np.inf))[: search.n_candidates]
                evidence = [sequence_evidence(sequence, search.library[k].sequence) for k in best]
                candidates[level].append((np.column_stack([z_scores[best], likeness[best], evidence]), answers[best]))
    for weights in product((2, 4, 8, 16), (0, 0.1, 0.2, 0.4, 0.8)):
        yield weights, [np.mean([right[(x @ (1, *weights)).argmax()] for x, right in c]) for c in candidates.values()]


if __name__ == "__main__":
    threader = Threader("embedding").fit([domain.protein for domain in scop_domains("validation")])
    print("alignment:", *best_alignment_settings(threader._search))
    for settings in (0.3, (1.0, 0.2)), (0.4, (1.0, 0.2)), (0.5, (0.25, 0.1)):
        print("scan:", *settings, *max(scan_accuracy(*settings), key=lambda result: sum(result[1])))
