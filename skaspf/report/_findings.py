"""All that an estimator says about one protein, and how that compares with the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skaspf import secondary
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins
from skaspf.distogram import DistogramRegressor
from skaspf.geometry import DistanceMapRefiner, ca_rmsd, predict_models, superpose, tm_score
from skaspf.io import Prediction
from skaspf.language import DEFAULT_BACKBONE
from skaspf.metrics import distance_lddt, map_scores, q3_score, unwrap

_MAP_MEASURES = {
    "precision": ("Contact precision", "the share of predicted contacts that are true"),
    "recall": ("Contact recall", "the share of true contacts that were predicted"),
    "mcc": ("Contact MCC", "0 for guessing, 1 for a perfect map"),
    "top_l_long": ("Top-L precision", "among the L likeliest contacts, 24 or more residues apart"),
    "lddt": ("lDDT of the map", "how well distances under 15 Å are kept, from 0 to 1"),
    "mae": ("Mean absolute error, Å", "over pairs 7 or more residues apart"),
}


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What a report shows. What the estimator does not give is None."""

    method: str
    model: Protein
    distances: np.ndarray
    contacts: np.ndarray | None
    errors: np.ndarray | None
    confidence: float | None
    hits: list[Any] | None
    states: str
    states_method: str
    truth: Protein | None  # laid along the model's sequence and over its atoms

    def scores(self) -> list[tuple[str, str, float]]:
        """Return the name, meaning and value of each measure against the truth."""
        if self.truth is None:
            return []
        contacts = None if self.contacts is None else [self.contacts]
        of_map = map_scores([self.truth], [self.distances], _MAP_MEASURES, contacts=contacts)
        model_lddt = distance_lddt([self.truth], [self.model.distance_map()])
        return [
            ("TM-score", "above 0.5 the fold is right; unrelated chains give 0.2", tm_score(self.model, self.truth)),
            ("Cα RMSD, Å", "over all observed residues", ca_rmsd(self.model, self.truth)),
            ("lDDT of the model", "what the confidence estimates", model_lddt),
            *((*_MAP_MEASURES[name], value) for name, value in of_map.items()),
            ("Q3", "the share of predicted states that are right", q3_score([self.true_states], [self.states])),
        ]

    @property
    def true_states(self) -> str | None:
        return None if self.truth is None else secondary.assign_states(self.truth)


def _state_classifier(estimator: Any) -> Any:
    """Return the best shipped predictor of secondary structure that needs no more than the estimator has loaded."""
    if isinstance(estimator, DistogramRegressor) and (estimator.init or estimator.backbone == DEFAULT_BACKBONE):
        return secondary.LanguageModelClassifier.pretrained(backbone=estimator.backbone, device=estimator.device)
    return secondary.PHDClassifier.pretrained()


def gather(sample: Any, estimator: Any, truth: Protein | None) -> Findings:
    """Ask a fitted estimator for everything that it knows about one protein."""
    outer, X = unwrap(estimator, [sample])
    is_refiner = isinstance(outer, DistanceMapRefiner)
    inner, X = outer._inner(X) if is_refiner else (outer, X)
    proteins = as_proteins(X)

    def ask(method: str) -> Any:
        return getattr(inner, method)(proteins)[0] if hasattr(inner, method) else None

    model = predict_models(estimator, [sample])[0]
    distances = model.distance_map() if is_refiner else ask("predict")
    if truth is not None:
        truth = superpose(Prediction(id=model.id, sequence=model.sequence, distances=distances).match(truth), model)
    classifier = _state_classifier(inner)
    return Findings(
        method=type(inner).__name__ + (", refined" if is_refiner else ""),
        model=model,
        distances=distances,
        contacts=ask("predict_contacts"),
        errors=None if is_refiner else ask("predict_error"),
        confidence=ask("predict_confidence"),
        hits=ask("predict_templates"),
        states=classifier.predict(proteins)[0],
        states_method=type(classifier).__name__,
        truth=truth,
    )
