"""Fold recognition by the Lindahl protocol, beside phmmer, and a check of the E-values.

``python fold_recognition.py [METHOD...] [--split validation]``. Ten to fifteen CPU-minutes for all methods.
"""

import argparse
from collections import defaultdict

import numpy as np
from fold_protocol import LEVELS, UNRELATED, fit_sharing_scans, kinship, levels, phmmer_evalues, queries, top1
from reference_data import scop_domains

THRESHOLDS = (0.001, 0.01, 0.1, 1)
TEXTBOOK = {"sequence_weight": 0, "secondary_weight": 0, "network_weight": 0}
VARIANTS = {"textbook": TEXTBOOK, "no-network": {"network_weight": 0}}


def print_row(name, *cells):
    print(f"{name:<38}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def main(methods, split):
    library, domains = [domain.protein for domain in scop_domains()], queries(split)
    ids = np.array([protein.id for protein in library])
    threaders = fit_sharing_scans({name: VARIANTS.get(name, {"method": name}) for name in methods}, library)
    right, evalues, rng = defaultdict(list), defaultdict(list), np.random.default_rng(0)
    for query in domains:
        sequence = query.protein.sequence
        for name, threader in threaders.items():
            for level, ranked, answers in levels(query):
                hits = threader.search(sequence, 1, exclude=ids[~ranked])
                right[name, level].append(any(hit.template.id in ids[answers] for hit in hits))
            hits = threader.search(sequence, 1, exclude=ids[kinship(query) < UNRELATED])
            evalues[name, "other folds"].append(hits[0].evalue)

    print_row(f"Top-1 of {len(domains)} queries, %", *LEVELS)
    found = top1(lambda query: -phmmer_evalues(query.protein.sequence), domains)
    print_row("phmmer", *(f"{found[level]:.1f}" for level in LEVELS))
    for name in threaders:
        print_row(name, *(f"{100 * np.mean(right[name, level]):.1f}" for level in LEVELS))

    for query in domains[::2]:
        shuffled = "".join(rng.permutation(list(query.protein.sequence)))
        for name in (name for name in threaders if name not in VARIANTS):
            evalues[name, "shuffled"].append(threaders[name].search(shuffled, 1)[0].evalue)

    print_row("\nSearches with a wrong hit, %", *(f"E <= {threshold}" for threshold in THRESHOLDS))
    print_row("as the E-values promise", *(f"{100 * (1 - np.exp(-threshold)):.1f}" for threshold in THRESHOLDS))
    for (name, null), best in sorted(evalues.items()):
        print_row(f"{name}, {null}", *(f"{100 * np.mean(np.array(best) <= limit):.1f}" for limit in THRESHOLDS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["sequence", *VARIANTS, "profile", "contacts", "tree"])
    parser.add_argument("--split", default="test")
    main(**vars(parser.parse_args()))
