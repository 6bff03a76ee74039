"""`DistanceMapRegressor` inside scikit-learn's tools, with and without ``y``, in two processes."""

import joblib
import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    cross_val_predict,
    cross_validate,
    learning_curve,
)
from sklearn.pipeline import Pipeline, make_pipeline

from skaspf import DistanceMapRegressor
from skaspf.datasets import sample_paths
from skaspf.fragments import PAPER_PROPERTIES
from skaspf.metrics import contact_mcc, contact_scorer, contact_scores
from skaspf.preprocessing import ProteinLoader

GROUPS = np.array([0, 1, 2, 0, 1, 2])
pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # scikit-learn turns a failed fold into a warning


@pytest.fixture(scope="module")
def chosen(sample):
    """Three short chains and three cytochromes c, which predict each other well enough for scores to differ."""
    names = ["1a8o", "1lcd", "2sdf", "1crj", "1yeb", "1kyo"]
    return [next(k for k, protein in enumerate(sample) if protein.id.startswith(name)) for name in names]


@pytest.fixture(scope="module")
def proteins(sample, chosen):
    return [sample[k] for k in chosen]


@pytest.fixture(params=["without y", "with y"])
def data(request, proteins):
    if request.param == "without y":
        return proteins, None
    return [protein.sequence for protein in proteins], [protein.distance_map() for protein in proteins]


def by_hand(proteins, cv, weights=None, **parameters):
    """Return the held-out maps and each fold's scores, without scikit-learn's help."""
    maps, scores = {}, []
    for train, test in cv.split(proteins, groups=None if isinstance(cv, KFold) else GROUPS):
        truth = [proteins[k] for k in test]
        predicted = DistanceMapRegressor(**parameters).fit([proteins[k] for k in train]).predict(truth)
        maps.update(zip(test, predicted, strict=True))
        scores.append(contact_scores(truth, predicted, sample_weight=None if weights is None else weights[test]))
    return maps, {name: [fold[name] for fold in scores] for name in scores[0]}


@pytest.mark.parametrize("cv", [LeaveOneGroupOut(), GroupKFold(2), 2], ids=str)
def test_cross_validate_and_cross_val_predict(data, proteins, cv):
    maps, scores = by_hand(proteins, KFold(cv) if cv == 2 else cv)
    options = {"cv": cv, "groups": None if cv == 2 else GROUPS, "n_jobs": 2}
    results = cross_validate(DistanceMapRegressor(), *data, scoring=contact_scorer(), **options)
    assert {name: results[f"test_{name}"].tolist() for name in scores} == scores
    predicted = cross_val_predict(DistanceMapRegressor(), *data, **options)
    assert predicted.shape == (6,) and all(np.array_equal(predicted[k], maps[k]) for k in maps)


@pytest.mark.parametrize("several", [False, True], ids=["one metric", "several"])
def test_grid_search_over_property_subsets(data, proteins, several):
    subsets = [PAPER_PROPERTIES[:1], PAPER_PROPERTIES]
    options = {"scoring": contact_scorer(), "refit": "mcc"} if several else {"scoring": contact_scorer("mcc")}
    search = GridSearchCV(DistanceMapRegressor(), {"properties": subsets}, cv=GroupKFold(2), n_jobs=2, **options)
    search.fit(*data, groups=GROUPS)
    expected = [np.mean(by_hand(proteins, GroupKFold(2), properties=subset)[1]["mcc"]) for subset in subsets]
    assert search.cv_results_["mean_test_mcc" if several else "mean_test_score"] == pytest.approx(expected)
    assert search.best_params_["properties"] == subsets[np.argmax(expected)]
    assert search.predict(["MKTAYIAKQR"])[0].shape == (10, 10)


def test_learning_curve(data, proteins):
    X, y = data
    options = {"groups": GROUPS, "cv": LeaveOneGroupOut(), "train_sizes": [1, 4], "n_jobs": 2}
    _, train, test = learning_curve(DistanceMapRegressor(), X, y, **options)
    assert train.min() > 0.9 and test[1].tolist() == by_hand(proteins, LeaveOneGroupOut())[1]["mcc"]


@pytest.mark.parametrize("as_maps", [False, True], ids=["proteins as y", "maps as y"])
def test_make_scorer(proteins, as_maps):
    y = [protein.distance_map() for protein in proteins] if as_maps else proteins
    options = {"groups": GROUPS, "cv": GroupKFold(2), "scoring": make_scorer(contact_mcc), "n_jobs": 2}
    results = cross_validate(DistanceMapRegressor(), proteins, y, **options)
    assert results["test_score"].tolist() == by_hand(proteins, GroupKFold(2))[1]["mcc"]


@pytest.mark.parametrize("own_scorer", [False, True], ids=["score", "contact_scorer"])
def test_metadata_routing(data, proteins, own_scorer):
    weights = np.arange(1.0, 7.0)
    with config_context(enable_metadata_routing=True):
        model = DistanceMapRegressor().set_score_request(sample_weight=True)
        scoring = contact_scorer("mcc").set_score_request(sample_weight=True) if own_scorer else None
        routed = {"groups": GROUPS, "sample_weight": weights}
        results = cross_validate(model, *data, cv=GroupKFold(2), scoring=scoring, params=routed, n_jobs=2)
    assert results["test_score"] == pytest.approx(by_hand(proteins, GroupKFold(2), weights)[1]["mcc"])


@pytest.mark.parametrize("start", ["paths", "proteins"])
def test_pipeline(data, proteins, chosen, start):
    X, y = data
    if start == "paths":
        X = [sample_paths()[k] for k in chosen]
    pipeline = Pipeline([("load", ProteinLoader()), ("map", DistanceMapRegressor())]).set_params(map__n_neighbors=2)
    results = cross_validate(pipeline, X, y, groups=GROUPS, cv=GroupKFold(2), scoring=contact_scorer("mcc"), n_jobs=2)
    assert results["test_score"].tolist() == by_hand(proteins, GroupKFold(2), n_neighbors=2)[1]["mcc"]


def test_clone(data):
    model = DistanceMapRegressor(properties=[list(range(20)), "KYTJ820101"], n_neighbors=2, n_jobs=2).fit(*data)
    copy = clone(model)
    assert copy.get_params() == model.get_params() and not hasattr(copy, "estimators_")
    assert np.array_equal(copy.fit(*data).predict(["MKTAYIAKQR"])[0], model.predict(["MKTAYIAKQR"])[0])


@pytest.mark.parametrize("mmap_mode", [None, "r"])
def test_dump_and_load(data, sample, tmp_path, mmap_mode):
    model = make_pipeline(ProteinLoader(), DistanceMapRegressor(n_jobs=2)).fit(*data)
    joblib.dump(model, tmp_path / "model.joblib")
    loaded = joblib.load(tmp_path / "model.joblib", mmap_mode)
    assert np.array_equal(loaded.predict(sample[1:2])[0], model.predict(sample[1:2])[0])
