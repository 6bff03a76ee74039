"""Measure how often templates of other folds reach each score, for the threading methods named as arguments.

Queries are the ``validation`` domains and some longer ones from ``train``, and the library is both splits.
A few CPU-minutes. Run it again after any change to a method's scores.
"""

import json
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from fold_protocol import fit_sharing_scans, tuning_domains

from skaspf.templates._significance import LOG_PVALUES, TAILS


def other_fold_scores(threader, query, others):
    """Return the score of every template of another fold, rescored if a search would rescore it."""
    search = threader._search
    scan = search.scan(query.protein)
    ranking = others[np.argsort(-scan.z_scores[others])]
    scores = scan.z_scores[ranking]
    scores[: search.n_candidates] = [search.match(scan, index).score for index in ranking[: search.n_candidates]]
    return scores


def main(methods):
    library, queries = tuning_domains()
    threaders = fit_sharing_scans(
        {method: {"method": method} for method in methods}, [domain.protein for domain in library]
    )
    folds, scores = np.array([domain.fold for domain in library]), {method: [] for method in methods}
    for query in queries:
        for method, threader in threaders.items():
            scores[method].append(other_fold_scores(threader, query, np.flatnonzero(folds != query.fold)))
    tails = json.loads(TAILS.read_text())
    for method in methods:
        tails[method] = np.quantile(np.concatenate(scores[method]), 1 - 10.0**LOG_PVALUES).round(2).tolist()
        print(method, tails[method])
    TAILS.write_text("{\n" + ",\n".join(f'  "{method}": {row}' for method, row in tails.items()) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ["sequence", "profile", "contacts", "tree"])
