"""TemplateRegressor on psicov150 and the capsids, with the "under 30%" and "no relatives" libraries.

The paper's method takes a minute to fit, so it gets one library for all the capsids: without any domain that the
30% rule drops for any of them. TemplateRegressor is scored on that library too. About six CPU-minutes and 7 GB.
"""

import numpy as np
from fold_protocol import remember_scan
from fold_recognition import print_row
from libraries import RULES, excluded
from reference_data import capsids, psicov150, scop_domains
from scipy.stats import spearmanr

from skaspf import DistanceMapRegressor, TemplateRegressor
from skaspf.metrics import distance_lddt, map_scores

MEASURES = ("precision", "recall", "mcc", "top_l_long", "lddt", "mae")


def report(name, proteins, maps, contacts=None):
    scores = map_scores(proteins, maps, MEASURES, contacts=contacts)
    print_row(name, *(f"{scores[measure]:.3f}" for measure in MEASURES))


def calibration_error(proteins, contacts):
    """Return the expected calibration error, in nine bins, among the pairs given more than 0.1."""
    said, true = [], []
    for protein, probabilities in zip(proteins, contacts, strict=True):
        distances = protein.distance_map()
        counted = np.triu((probabilities > 0.1) & ~np.isnan(distances), 7)
        said, true = np.append(said, probabilities[counted]), np.append(true, distances[counted] < 8)
    return abs(np.bincount((10 * said).astype(int).clip(max=9), said - true)).sum() / len(said)


def main():
    library, sets = [domain.protein for domain in scop_domains()], {"psicov150": psicov150(), "capsids": capsids()}
    common = set().union(*(excluded(protein.sequence, RULES[0]) for protein in sets["capsids"]))
    regressor = TemplateRegressor().fit(library)
    remember_scan(regressor.threader_)
    print_row("", *MEASURES)
    everything = []
    for name, proteins in sets.items():
        results = {rule: [] for rule in (*RULES, *["one library"] * (name == "capsids"))}
        for protein in proteins:
            for rule, rows in results.items():
                ids = excluded(protein.sequence, rule) if rule in RULES else common
                methods = regressor.predict, regressor.predict_contacts, regressor.predict_confidence
                rows.append((protein, *(method(protein.sequence, exclude=ids)[0] for method in methods)))
        for rule, rows in results.items():
            report(f"{name}, {rule}", *list(zip(*rows, strict=True))[:3])
            everything += rows if rule in RULES else []
    del regressor

    paper = DistanceMapRegressor().fit([protein for protein in library if protein.id not in common])
    report("capsids, one library, paper's method", sets["capsids"], paper.predict(sets["capsids"]))
    proteins, maps, contacts, confidence = zip(*everything, strict=True)
    lddt = [distance_lddt([protein], [distances]) for protein, distances in zip(proteins, maps, strict=True)]
    print(f"\nThe one library lacks {len(common)} domains.")
    print(f"Calibration error of contact probabilities above 0.1: {calibration_error(proteins, contacts):.3f}")
    print(f"Rank correlation of confidence with lDDT: {spearmanr(confidence, lddt).statistic:.2f}")


if __name__ == "__main__":
    main()
