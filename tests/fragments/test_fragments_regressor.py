import multiprocessing
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

from skaspf import DistanceMapRegressor, Protein
from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.fragments import TreeNeighborsRegressor, _limits, list_properties
from skaspf.fragments._properties import _aaindex, scale_table


def rod(sequence, step=4.0):
    """A straight chain, in which a distance is `step` times the separation."""
    atoms = np.zeros((len(sequence), 5, 3))
    atoms[:, :, 0] = step * np.arange(len(sequence))[:, None]
    return Protein("rod", sequence, atoms)


def coil(length, letters="AGK", seed=0):
    rng = np.random.default_rng(seed)
    return Protein(f"coil{seed}", "".join(rng.choice(list(letters), length)), rng.normal(scale=9, size=(length, 5, 3)))


@pytest.fixture(scope="module")
def model(sample):
    return DistanceMapRegressor().fit(sample[:6])


def test_one_nearest_neighbour_regressor_for_each_ordered_pair():
    estimators = DistanceMapRegressor().fit([rod("AAG")]).estimators_
    assert {pair: e.n_samples_fit_ for pair, e in estimators.items()} == {("A", "A"): 1, ("A", "G"): 2}
    assert all(isinstance(e, KNeighborsRegressor) and e.n_neighbors == 1 for e in estimators.values())
    assert TreeNeighborsRegressor.predict is KNeighborsRegressor.predict


@pytest.mark.parametrize("weights", ["uniform", "distance", np.exp])
def test_the_tree_agrees_with_scikit_learn(weights):
    rng = np.random.default_rng(0)
    X, y, queries = rng.random((500, 4)), rng.random(500), rng.random((50, 4))
    ours, stock = (kind(3, weights=weights).fit(X, y) for kind in (TreeNeighborsRegressor, KNeighborsRegressor))
    ours = pickle.loads(pickle.dumps(ours))
    for asked in (queries, None):
        np.testing.assert_allclose(ours.predict(asked), stock.predict(asked), rtol=1e-4)
    with pytest.raises(ValueError, match="only 500"):
        ours.kneighbors(queries, 501)


def test_a_training_chain_is_recalled(model, sample):
    long_range = np.triu_indices(len(sample[0]), 7)
    assert np.mean(model.predict(sample[:1])[0][long_range] == sample[0].distance_map()[long_range]) > 0.97


def test_results_depend_on_neither_batch_nor_threads_nor_reloading(model, sample):
    batch = model.predict(sample[6:9])
    threaded = DistanceMapRegressor(n_jobs=2).fit(sample[:6])
    for other in (model, threaded, pickle.loads(pickle.dumps(model))):
        assert np.array_equal(other.predict([sample[8].sequence])[0], batch[2])


def test_targets_give_the_same_as_structures():
    atoms = coil(30).coordinates.copy()
    atoms[[0, 11]] = np.nan
    proteins = [Protein("gaps", coil(30).sequence, atoms), coil(20, seed=1)]
    expected = DistanceMapRegressor().fit(proteins).predict(proteins)[0]
    for y in (proteins, [p.distance_map() for p in proteins]):
        fitted = DistanceMapRegressor().fit([p.sequence for p in proteins], y)
        assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(proteins)[0], expected)


def test_targets_override_structures_and_are_saved_only_then():
    protein = coil(200)
    plain, same, doubled = (
        DistanceMapRegressor().fit([protein], y) for y in (None, [protein.distance_map()], [2 * protein.distance_map()])
    )
    assert np.array_equal(doubled.predict([protein])[0], 2 * plain.predict([protein])[0])
    assert len(pickle.dumps(plain)) == len(pickle.dumps(same)) < len(pickle.dumps(doubled)) / 3


def test_a_saved_model_holds_no_trees_and_keeps_the_search_it_was_fitted_with():
    fitted = DistanceMapRegressor(n_neighbors=3).fit([coil(40)])
    expected, saved = fitted.predict(["AGKKAG"])[0], pickle.dumps(fitted.set_params(n_neighbors=1))
    assert b"sklearn" not in saved and b"skaspf.fragments" not in saved
    assert np.array_equal(pickle.loads(saved).predict(["AGKKAG"])[0], expected)


def test_refitting_forgets_the_first_library():
    fitted = DistanceMapRegressor().fit([rod("AAAA")]).fit([rod("GGGG", 3.0)])
    assert list(fitted.estimators_) == [("G", "G")] and fitted.predict(["AA"])[0][0, 1] == 3


def test_unseen_and_unknown_ends_get_the_usual_distance_at_their_separation():
    fitted = DistanceMapRegressor().fit([rod("AAAA", 3.0), rod("AAAA", 5.0)])
    for query in ("WWWWWW", "XXXXXX", "BZJXBZ"):
        assert fitted.predict([query])[0][0].tolist() == [0, 4, 8, 12, 12, 12]
        assert fitted.explain(query, 0, 2) == []


def test_the_ends_of_a_ring_do_not_make_every_long_fragment_a_contact():
    ring = [[0, 4, 9, 4], [4, 0, 4, 9], [9, 4, 0, 4], [4, 9, 4, 0]]
    assert DistanceMapRegressor().fit(["AAAA"], [ring]).predict(["WWWWW"])[0][0].tolist() == [0, 4, 9, 9, 9]


def test_an_unknown_interior_residue_counts_as_the_mean():
    scale = dict.fromkeys(AMINO_ACIDS, 0.5) | {"K": 0.0, "W": 1.0}
    fitted = DistanceMapRegressor(properties=scale).fit([rod("AKG", 1.0), rod("ASG", 2.0), rod("AWG", 3.0)])
    assert fitted.predict(["AXG"])[0][0, 2] == 4


def test_a_query_longer_than_any_training_chain_finds_the_longest_fragments():
    assert DistanceMapRegressor().fit([rod("A" * 10)]).predict(["A" * 50])[0][0, 9:].tolist() == [36] * 41


def test_one_residue(model):
    assert model.predict(["M"])[0].tolist() == [[0]]


def test_a_pipeline_with_nested_parameters_is_cloned_for_each_pair_and_explained():
    inner = make_pipeline(StandardScaler(), KNeighborsRegressor())
    fitted = DistanceMapRegressor(inner).set_params(estimator__kneighborsregressor__n_neighbors=3)
    fitted = pickle.loads(pickle.dumps(fitted.fit([coil(40), rod("WY")])))
    assert [fitted.estimators_[pair][-1].n_neighbors for pair in (("A", "G"), ("W", "Y"))] == [3, 1]
    distances = [neighbor.distance for neighbor in fitted.explain("AKKAKG", 0, 5)]
    assert len(distances) == 3 and fitted.predict(["AKKAKG"])[0][0, 5] == pytest.approx(np.mean(distances))


def test_other_regressors():
    linear = DistanceMapRegressor(LinearRegression()).fit([rod("AG" * 10)])
    assert linear.predict(["AG" * 20])[0][0, 39] == pytest.approx(4 * 39)
    with pytest.raises(TypeError, match="no kneighbors"):
        linear.explain("AG", 0, 1)
    negative = DistanceMapRegressor(DummyRegressor(strategy="constant", constant=-1)).fit([rod("AG")])
    assert negative.predict(["AG"])[0][0, 1] == 0
    first, second = (
        DistanceMapRegressor(ExtraTreeRegressor()).fit([coil(40)]).predict([coil(30, seed=1)]) for _ in "ab"
    )
    assert np.array_equal(first[0], second[0])


def test_pairs_too_rare_for_the_estimator_count_as_unseen():
    inner = make_pipeline(PCA(2), LinearRegression())
    with pytest.warns(UserWarning, match="1 end pairs are too rare"):
        fitted = DistanceMapRegressor(inner).fit([coil(60), rod("WY")])
    assert ("W", "Y") not in fitted.estimators_ and np.isfinite(fitted.predict(["WY"])[0]).all()
    with pytest.raises(ValueError, match="n_components"):
        DistanceMapRegressor(inner).fit([rod("WY")])


def test_search_settings_beside_an_estimator_are_not_dropped_silently():
    with pytest.warns(UserWarning, match="ignored"):
        DistanceMapRegressor(LinearRegression(), n_neighbors=3).fit([rod("AG")])


def test_every_aaindex_scale_works_or_names_its_gaps():
    complete = list(list_properties())
    gapped = set(_aaindex()) - set(complete)
    assert (len(complete), len(gapped)) == (553, 13)
    for accession in gapped:
        with pytest.raises(ValueError, match=f"{accession} has gaps"):
            scale_table(accession)
    protein = coil(20)
    everything = DistanceMapRegressor(properties=complete).fit([protein])
    assert everything.predict([protein])[0][0, 19] == protein.distance_map()[0, 19]


def test_a_scale_may_come_in_any_usual_form():
    by_letter = {letter: _aaindex()["KYTJ820101"]["values"][letter] for letter in reversed(AMINO_ACIDS)}
    values = [by_letter[letter] for letter in AMINO_ACIDS]
    forms = ["kytj820101", by_letter, [by_letter], {"mine": by_letter}, values, [values], np.array([values])]
    for form in (*forms, pd.Series(by_letter), pd.DataFrame({"mine": by_letter}), np.array(["KYTJ820101"])):
        np.testing.assert_array_equal(scale_table(form)[:, 0], (np.array(values) + 4.5) / 9)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"properties": ["CHOC760120"]}, "Did you mean .*CHOC760102"),
        ({"properties": "hydropathy"}, "Did you mean .*KYTJ820101"),
        ({"properties": "??"}, "list_properties"),
        ({"properties": [[1] * 20]}, "no spread"),
        ({"properties": {"A": 1, "C": 2}}, "missing for D, E"),
        ({"properties": [1, 2, 3]}, "20 values"),
        ({"properties": [["a"] * 20]}, "one number for each"),
        ({"properties": []}, "empty"),
        ({"properties": 3}, "AAindex accessions"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"weights": "nearest"}, "weights"),
        ({"estimator": "knn"}, "regressor"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        DistanceMapRegressor(**parameters).fit([rod("AG")])


def test_bad_input(model):
    with pytest.raises(ValueError, match="no structure"):
        DistanceMapRegressor().fit(["MKTAY"])
    with pytest.raises(ValueError, match="no distance to learn from"):
        DistanceMapRegressor().fit([rod("XX"), rod("A")])
    with pytest.raises(NotFittedError):
        DistanceMapRegressor().predict(["MKTAY"])
    for i, j in ((1, 1), (0, 5), (-1, 2)):
        with pytest.raises(ValueError, match="two different indices"):
            model.explain("MKTAY", i, j)


def test_a_library_that_is_too_large_is_refused(monkeypatch):
    chain = rod("AG" * 2500)
    with pytest.raises(ValueError, match="limit is 4,000,000,000"):
        DistanceMapRegressor().fit([chain] * 400)
    monkeypatch.setattr(_limits, "physical_memory", lambda: 8e9)
    with pytest.raises(ValueError, match=r"need 35 GB.* 8 GB"):
        DistanceMapRegressor().fit([chain] * 100)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_can_search_after_its_parent_has():
    """It would hang if the parent had started OpenMP threads."""
    program = """
import os, signal, numpy as np
from skaspf.fragments import TreeNeighborsRegressor
X = np.random.default_rng(0).random((2000, 3))
search = TreeNeighborsRegressor().fit(X, X[:, 0])
search.predict(X)
if not os.fork():
    signal.alarm(20)
    search.predict(X)
    os._exit(0)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)
