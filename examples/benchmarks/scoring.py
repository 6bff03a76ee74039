"""The time to score the 34 capsids' maps, beside scikit-learn's metrics on the same pairs."""

from timeit import repeat

import numpy as np
from reference_data import capsids
from sklearn import metrics as reference

from skaspf import Protein, metrics


def with_scikit_learn(proteins: list[Protein], maps: list[np.ndarray]) -> dict[str, float]:
    labels = []
    for protein, predicted in zip(proteins, maps, strict=True):
        pairs = np.triu_indices(len(protein), 7)
        true = protein.distance_map()[pairs]
        labels.append(np.stack([true, predicted[pairs]])[:, ~np.isnan(true)] < 8)
    both = np.hstack(labels)
    return {
        "precision": reference.precision_score(*both),
        "recall": reference.recall_score(*both),
        "accuracy": reference.accuracy_score(*both),
        "specificity": reference.recall_score(*both, pos_label=False),
        "mcc": reference.matthews_corrcoef(*both),
    }


def main() -> None:
    proteins, generator = capsids(), np.random.default_rng(0)
    maps = [np.nan_to_num(p.distance_map(), nan=30) * generator.uniform(0.7, 1.3, (len(p),) * 2) for p in proteins]
    theirs = with_scikit_learn(proteins, maps)
    assert all(np.isclose(value, theirs[name]) for name, value in metrics.contact_scores(proteins, maps).items())
    for name, score in {
        "five measures, scikit-learn": with_scikit_learn,
        "five measures, contact_scores": metrics.contact_scores,
        "nine measures, map_scores": metrics.map_scores,
    }.items():
        seconds = min(repeat(lambda score=score: score(proteins, maps), number=1, repeat=3))
        print(f"{name:32}{seconds * 1000:7.0f} ms")


if __name__ == "__main__":
    main()
