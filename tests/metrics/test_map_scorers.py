import pickle
from collections import Counter

import numpy as np
import pytest
from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skaspf import Distogram, Protein, metrics
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.samples import object_array

GENERATOR = np.random.default_rng(0)
PROTEINS = [Protein(f"p{n}", "A" * n, GENERATOR.normal(0, 6, (n, 5, 3))) for n in (40, 44, 48, 52)]
NAMES = [protein.id for protein in PROTEINS]
WEIGHTS = np.array([1.0, 9.0, 5.0, 0.5])


class Noisy(MapRegressor):
    """Reads the answer off the structure, and blurs it."""

    def __init__(self, noise=4.0):
        self.noise = noise

    def fit(self, X, y=None, sample_weight=None):
        self.calls_ = Counter()
        return self

    def predict(self, X):
        self.calls_["predict"] += 1
        noise = (np.random.default_rng(len(protein)).normal(0, self.noise, (len(protein),) * 2) for protein in X)
        return object_array(abs(protein.distance_map() + blur) for protein, blur in zip(X, noise, strict=True))


class Sure(Noisy):
    """Its probabilities are perfect, unlike its map."""

    def predict_contacts(self, X):
        self.calls_["predict_contacts"] += 1
        return object_array(1.0 * (protein.distance_map() < 8) for protein in X)

    def predict_distogram(self, X):
        bins = (np.eye(20)[protein.distance_map().astype(int).clip(max=19)] for protein in X)
        return object_array(Distogram(probabilities, np.arange(21.0)) for probabilities in bins)


def look_up(names):
    return [PROTEINS[NAMES.index(name)] for name in names]


def test_the_five_measures_come_from_one_prediction():
    model = Noisy().fit(PROTEINS)
    scores = metrics.contact_scorer()(model, PROTEINS)
    assert model.calls_ == {"predict": 1}
    assert list(scores) == ["precision", "recall", "accuracy", "specificity", "mcc"]
    assert scores == metrics.contact_scores(PROTEINS, model.predict(PROTEINS))
    assert scores["mcc"] == metrics.contact_scorer("mcc")(model, PROTEINS) == model.score(PROTEINS)


def test_options_weights_and_y_reach_the_measures():
    model, y = Noisy().fit(PROTEINS), [protein.distance_map() * 0.8 for protein in PROTEINS]
    options = {"cutoff": 10, "min_separation": 3, "average": "macro"}
    expected = metrics.map_scores(y, model.predict(PROTEINS), sample_weight=WEIGHTS, **options)
    expected["neg_mae"] = -expected.pop("mae")
    assert metrics.map_scorer(**options)(model, PROTEINS, y, sample_weight=WEIGHTS) == expected
    assert model.score(PROTEINS, y, WEIGHTS) == metrics.contact_mcc(y, model.predict(PROTEINS), sample_weight=WEIGHTS)


def test_ranking_uses_probabilities_at_the_cutoff_asked_for():
    sure = Sure().fit(PROTEINS)
    assert metrics.map_scorer("top_l2")(sure, PROTEINS) == 1
    assert sure.calls_ == {"predict_contacts": 1}
    assert metrics.map_scorer("top_l5", cutoff=6)(sure, PROTEINS) == 1
    assert metrics.map_scorer("top_l2")(Noisy().fit(PROTEINS), PROTEINS) < 0.9


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(FunctionTransformer(look_up), "passthrough", model),
        lambda model: GridSearchCV(make_pipeline(FunctionTransformer(look_up), model), {}, cv=2),
        lambda model: make_pipeline(FunctionTransformer(look_up), GridSearchCV(make_pipeline(model), {}, cv=2)),
        lambda model: FrozenEstimator(make_pipeline(FunctionTransformer(look_up), model).fit(NAMES)),
    ],
)
def test_scorers_see_through_wrappers_without_y(wrap):
    scorer = metrics.map_scorer()
    assert scorer(wrap(Sure()).fit(NAMES, None), NAMES) == scorer(Sure().fit(PROTEINS), PROTEINS)


@pytest.mark.parametrize(
    "scoring", [metrics.contact_scorer(), {"mcc": metrics.contact_scorer("mcc"), "e": metrics.map_scorer("neg_mae")}]
)
def test_a_search_with_several_measures_takes_weights_and_pickles(scoring):
    search = GridSearchCV(Noisy(), {"noise": [4.0, 1.0]}, scoring=scoring, refit="mcc", cv=2)
    saved = pickle.dumps(search.fit(PROTEINS, sample_weight=WEIGHTS))
    assert b"skaspf.metrics._" not in saved
    assert search.best_params_ == {"noise": 1.0}
    assert pickle.loads(saved).score(PROTEINS) == search.best_estimator_.score(PROTEINS)


def test_make_scorer_agrees_when_y_is_given():
    y = object_array(protein.distance_map() for protein in PROTEINS)
    theirs = cross_val_score(Noisy(), PROTEINS, y, cv=2, scoring=make_scorer(metrics.contact_recall, cutoff=9))
    ours = cross_val_score(Noisy(), PROTEINS, cv=2, scoring=metrics.contact_scorer("recall", cutoff=9))
    assert theirs.tolist() == ours.tolist()


@config_context(enable_metadata_routing=True)
def test_weights_are_routed_only_on_request():
    model = Noisy().set_fit_request(sample_weight=False)
    with pytest.raises(UnsetMetadataPassedError):
        cross_validate(model, PROTEINS, cv=2, scoring=metrics.contact_scorer(), params={"sample_weight": WEIGHTS})
    scorer = pickle.loads(pickle.dumps(metrics.contact_scorer("mcc").set_score_request(sample_weight="worth")))
    routed = cross_validate(model, PROTEINS, cv=2, scoring={"mcc": scorer}, params={"worth": WEIGHTS})["test_mcc"]
    assert routed[0] == model.fit(PROTEINS).score(PROTEINS[:2], sample_weight=WEIGHTS[:2]) != model.score(PROTEINS[:2])


def test_a_wrong_name_fails_before_any_fitting():
    with pytest.raises(ValueError, match="neg_mae"):
        metrics.map_scorer("mae")
