"""Save a tiny model of each estimator in the current format, with what it predicts.

Run this once for each new format number, and never for one that has been released: the files stand for users' models.
"""

import sys
from pathlib import Path

import joblib
import numpy as np

import skaspf
from skaspf import Protein, secondary, templates
from skaspf.core.saving import FORMAT
from skaspf.datasets import load_sample
from skaspf.preprocessing import ProteinLoader, WindowEncoder

QUERY = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"
SMALL = {"backbone": "facebook/esm2_t6_8M_UR50D", "max_epochs": 1}


def answer(model):
    """Return what a model makes of the query, as numbers."""
    if isinstance(model, templates.Threader):
        return np.array([hit.alignment.score for hit in model.search(QUERY, 2)])
    if isinstance(model, templates.KnowledgePotential):
        return np.array([model.energy(QUERY, pieces()[0])])
    if isinstance(model, skaspf.DistanceMapRefiner):  # a fold is chaotic in the last bits of arithmetic
        return answer(model.estimator_)
    if hasattr(model, "predict_proba"):
        return model.predict_proba([QUERY])[0]
    if isinstance(model, secondary.ProfileSearch):  # it names a database, and holds nothing else
        return np.array([model.evalue])
    result = (model.predict if hasattr(model, "predict") else model.transform)([QUERY])[0]
    if isinstance(result, Protein):
        return np.array(list(result.sequence.encode()))
    if isinstance(result, str):
        return np.array(list(result.encode()))
    return np.triu(result, 7) if result.shape == (len(QUERY),) * 2 else result  # nearer pairs have tied neighbours


def pieces():
    return [Protein(p.id, p.sequence[10:43], p.coordinates[10:43]) for p in load_sample() if len(p) > 45][:3]


def with_repeating_weights(model):
    """Swap a network's weights for a pattern, which compresses to almost nothing."""
    pattern = np.random.default_rng(0).normal(0, 0.07, 211).astype(np.float16)
    model.weights_ = {name: np.resize(pattern, array.shape) for name, array in model.weights_.items()}
    return model


def models():
    X = pieces()
    yield from (
        estimator.fit(X)
        for estimator in (
            skaspf.DistanceMapRegressor(),
            skaspf.TemplateRegressor(),
            skaspf.DistanceMapRefiner(skaspf.DistanceMapRegressor(n_neighbors=2)),
            templates.Threader("contacts"),
            templates.KnowledgePotential("contact"),
            secondary.ChouFasmanClassifier(),
            secondary.GORClassifier(width=3),
            secondary.NeighborsClassifier(),
            secondary.WindowNetworkClassifier(width=3, hidden_layer_sizes=(4,)),
            secondary.PHDClassifier(width=3, second_width=3, n_networks=1, hidden_layer_sizes=(4,)),
            ProteinLoader(),
            WindowEncoder(width=3),
        )
    )
    yield secondary.ProfileSearch("homologues.fasta", evalue=0.01)
    yield with_repeating_weights(skaspf.DistogramRegressor(**SMALL).fit(X))
    yield with_repeating_weights(secondary.LanguageModelClassifier(**SMALL).fit(X))


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format_{FORMAT}")
    if folder.exists():
        sys.exit(f"{folder} exists")
    folder.mkdir()
    for model in models():
        joblib.dump((model, answer(model)), folder / f"{type(model).__name__}.joblib", compress=("xz", 9))
