"""One set of checks over every public estimator.

scikit-learn's checks that need no data run as they are. The others feed numeric tables, so those that make sense for
proteins are restated here under the same names.
"""

import contextlib
import copy
import io
import pickle
import pkgutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import joblib
import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags
from sklearn.utils.validation import check_is_fitted

import skaspf
from skaspf import Protein
from skaspf.core import saving
from skaspf.core.estimator import ProteinEstimator
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.samples import object_array
from skaspf.datasets import load_sample
from skaspf.io import write_fasta
from skaspf.preprocessing import ProteinLoader

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PACKAGES = [skaspf] + [
    import_module(f"skaspf.{name}") for _, name, is_package in pkgutil.iter_modules(skaspf.__path__) if is_package
]
CLASSES = {
    name: member
    for package in PACKAGES
    for name in getattr(package, "__all__", ())
    if isinstance(member := getattr(package, name, None), type) and issubclass(member, ProteinEstimator)
}
SMALL_BACKBONE = "facebook/esm2_t6_8M_UR50D"
# Settings that make an estimator quick. One that is not listed is checked with its defaults.
QUICK = {
    "DistanceMapRefiner": lambda cls: cls(skaspf.DistanceMapRegressor(), n_starts=1),
    "DistogramRegressor": lambda cls: cls(backbone=SMALL_BACKBONE, max_epochs=1),
    "LanguageModelClassifier": lambda cls: cls(backbone=SMALL_BACKBONE, max_epochs=1),
    "PHDClassifier": lambda cls: cls(n_networks=2, hidden_layer_sizes=(8,), max_epochs=2),
    "ProfileSearch": lambda cls: cls("database.fasta"),
    "WindowNetworkClassifier": lambda cls: cls(hidden_layer_sizes=(8,), max_epochs=2),
}
NEED_TORCH = {"DistogramRegressor", "LanguageModelClassifier"}
BATCH_METHODS = ("predict", "predict_proba", "predict_contacts", "predict_error", "predict_confidence", "transform")
ONE_AT_A_TIME = {
    "Threader": lambda threader, query: [(len(hit.template), hit.score) for hit in threader.search(query, n_hits=3)],
    "KnowledgePotential": lambda potential, query: potential.energy(query, QUERIES[0]),
}


def new(name):
    if name in NEED_TORCH and not find_spec("transformers"):
        pytest.skip("needs the esm extra")
    estimator = QUICK.get(name, lambda cls: cls())(CLASSES[name])
    return estimator.set_params(**{key: 0 for key in estimator.get_params() if key.endswith("random_state")})


def piece(protein, length):
    start = int(protein.observed.argmax())
    return Protein(protein.id, protein.sequence[start:][:length], protein.coordinates[start:][:length])


PIECES = [piece(protein, 30 + k) for k, protein in enumerate(load_sample()[::3])]
TRAIN, OTHER = PIECES[:5], PIECES[5:8]
QUERIES = [piece(protein, 28) for protein in (PIECES[0], PIECES[-1])]  # of equal length, which tempts NumPy to stack


@pytest.fixture(scope="module", autouse=True)
def in_a_folder_with_a_database(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("common")):
        write_fasta(PIECES, "database.fasta")
        yield


@cache
def fitted(name):
    return new(name).fit(TRAIN)


def outputs(estimator, X=QUERIES):
    """Return what each method gives for each sample, as plain values."""
    results = {method: getattr(estimator, method)(X) for method in BATCH_METHODS if hasattr(estimator, method)}
    if call := ONE_AT_A_TIME.get(type(estimator).__name__):
        results["one at a time"] = [call(estimator, query) for query in X]
    assert results
    return {method: [getattr(row, "sequence", row) for row in rows] for method, rows in results.items()}


@cache
def expected(name):
    return outputs(fitted(name))


def assert_same(actual, desired):
    assert actual.keys() == desired.keys()
    for method in desired:
        for ours, theirs in zip(actual[method], desired[method], strict=True):
            if isinstance(theirs, str):
                assert ours == theirs, method
            else:
                np.testing.assert_allclose(ours, theirs, atol=1e-3, err_msg=method)


def targets(estimator, proteins):
    if isinstance(estimator, MapRegressor):
        return object_array(protein.distance_map() for protein in proteins)
    return estimator.observed_states(proteins)


def those_with(attribute):
    return pytest.mark.parametrize("name", [name for name, cls in CLASSES.items() if hasattr(cls, attribute)])


every_estimator, every_predictor = those_with("fit"), those_with("predict")
every_map_estimator = pytest.mark.parametrize(
    "name", [n for n, cls in CLASSES.items() if issubclass(cls, MapRegressor)]
)


def test_every_public_estimator_is_checked():
    members = {name: getattr(package, name) for package in PACKAGES for name in getattr(package, "__all__", ())}
    estimators = {name for name, member in members.items() if isinstance(member, type) and hasattr(member, "fit")}
    assert estimators - set(CLASSES) == {"TreeNeighborsRegressor"}  # its samples are rows of numbers


@every_estimator
def test_scikit_learns_checks_that_need_no_data(name):
    for check in (
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_get_params_invariance",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
        "check_valid_tag_types",
    ):
        getattr(estimator_checks, check)(name, new(name))


@every_estimator
def test_fit_returns_self_and_does_not_overwrite_parameters(name):
    estimator, X = new(name), list(TRAIN)
    before = {key: joblib.hash(value) for key, value in estimator.get_params().items()}
    assert estimator.fit(X, y=None) is estimator
    assert {key: joblib.hash(value) for key, value in estimator.get_params().items()} == before
    assert all(key in before or key.startswith("_") or key.endswith("_") for key in vars(estimator))
    assert X == TRAIN
    check_is_fitted(estimator)


@every_estimator
def test_estimators_unfitted(name):
    estimator = new(name)
    if not get_tags(estimator).requires_fit:
        assert_same(outputs(estimator), expected(name))
        return
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)
    with pytest.raises(NotFittedError):
        outputs(estimator)
    for method in (*BATCH_METHODS, "score"):
        if hasattr(estimator, method):
            with pytest.raises(NotFittedError):
                getattr(estimator, method)(QUERIES)


@every_estimator
def test_fit_idempotent_and_forgets_earlier_data(name):
    estimator = new(name).fit(OTHER)
    outputs(estimator)  # fills whatever it caches
    assert_same(outputs(estimator.fit(TRAIN)), expected(name))


@every_estimator
def test_dict_unchanged_by_predicting(name):
    estimator = pickle.loads(pickle.dumps(fitted(name)))
    before = joblib.hash(estimator)
    outputs(estimator)
    assert joblib.hash(estimator) == before


@every_predictor
def test_methods_subset_and_sample_order_invariance(name):
    assert_same(outputs(fitted(name), QUERIES[::-1]), {key: rows[::-1] for key, rows in expected(name).items()})
    assert_same(outputs(fitted(name), QUERIES[1:]), {key: rows[1:] for key, rows in expected(name).items()})


@every_predictor
def test_results_belong_to_the_caller(name):
    desired = copy.deepcopy(expected(name))
    for rows in outputs(fitted(name)).values():
        for row in rows:
            if isinstance(row, np.ndarray):
                row[...] = -1
    assert_same(outputs(fitted(name)), desired)


@every_estimator
def test_every_container_of_samples_and_no_peeking_at_structures(name):
    sequences = [query.sequence for query in QUERIES]
    for X in (
        object_array(QUERIES),
        tuple(sequences),
        np.array(sequences),
        pd.Series([sequence.lower() for sequence in sequences], index=[7, 3]),
        [SeqRecord(Seq(sequence), id="record") for sequence in sequences],
    ):
        assert_same(outputs(fitted(name), X), expected(name))


@every_predictor
def test_a_bare_string_is_one_sample(name):
    assert_same(outputs(fitted(name), QUERIES[0].sequence), {key: rows[:1] for key, rows in expected(name).items()})


@every_predictor
def test_y_stands_in_for_the_structures(name):
    X, y = pd.Series(object_array(TRAIN), index=[9, 7, 5, 3, 1]), targets(fitted(name), TRAIN)
    desired = expected(name)
    if name == "DistogramRegressor":  # from structures it also learns orientations, which maps lack
        desired = outputs(new(name).fit([chain.sequence for chain in TRAIN], list(y)))
    assert_same(outputs(new(name).fit(X, pd.Series(y, index=X.index))), desired)
    bare = [query.sequence for query in QUERIES]
    assert fitted(name).score(bare, targets(fitted(name), QUERIES)) == pytest.approx(fitted(name).score(QUERIES))
    with pytest.raises(ValueError, match="give one for each"):
        new(name).fit(TRAIN, y[1:])


@pytest.mark.parametrize("name", [name for name in CLASSES if name != "ProteinLoader"])  # which takes paths too
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "empty"),
        (np.ones((3, 4)), "X must be"),
        ([1.5, np.nan], "float"),
        (["MKT1AY"], "not an amino acid"),
        (["ACGTTGCAACGTAGCT"], "DNA"),
        (["MKTAY" * 30_000], "limit"),
    ],
    ids=["empty", "table", "numbers", "digit", "dna", "huge"],
)
def test_bad_samples_are_refused(name, X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        outputs(new(name).fit(X), X)  # one that learns nothing may wait until it is used
    if hasattr(CLASSES[name], "predict"):
        with pytest.raises((ValueError, TypeError), match=message):
            fitted(name).predict(X)


ODD = ["M", "GP", "XXXXXXXXX", "MKBZJUOXAYW", QUERIES[0].sequence * 3]


@every_map_estimator
def test_maps_are_symmetric_finite_float32(name):
    estimator = fitted(name)
    for X in (ODD, QUERIES):
        for method, highest in [("predict", np.inf), ("predict_error", np.inf), ("predict_contacts", 1)]:
            if not hasattr(estimator, method):
                continue
            maps = getattr(estimator, method)(X)
            assert (type(maps), maps.dtype, maps.shape) == (np.ndarray, object, (len(X),))
            for sample, values in zip(X, maps, strict=True):
                assert (values.dtype, values.shape) == (np.float32, (len(sample), len(sample)))
                assert np.isfinite(values).all()
                assert 0 <= values.min() <= values.max() <= highest
                np.testing.assert_array_equal(values, values.T)
                assert method != "predict" or not values.diagonal().any()
        if hasattr(estimator, "predict_confidence"):
            confidence = estimator.predict_confidence(X)
            assert confidence.shape == (len(X),)
            assert ((confidence >= 0) & (confidence <= 1)).all()


@those_with("observed_states")
def test_states_are_strings_over_three_letters(name):
    estimator = fitted(name)
    for X in (ODD, QUERIES):
        states = estimator.predict(X)
        assert (type(states), states.dtype, states.shape) == (np.ndarray, object, (len(X),))
        assert [len(string) for string in states] == [len(sample) for sample in X]
        assert set("".join(states)) <= set("HEL")
        if hasattr(estimator, "predict_proba"):
            for sample, probabilities in zip(X, estimator.predict_proba(X), strict=True):
                assert probabilities.shape == (len(sample), len(estimator.classes_))
                np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)


@every_predictor
def test_sample_weights_in_score(name):
    estimator = fitted(name)
    repeated = estimator.score([QUERIES[0], QUERIES[1], QUERIES[1]])
    assert estimator.score(QUERIES, sample_weight=pd.Series([1, 2], index=[1, 0])) == pytest.approx(repeated)
    assert estimator.score(QUERIES, sample_weight=[1, 0]) == pytest.approx(estimator.score(QUERIES[:1]))
    with pytest.raises(ValueError, match="sample_weight"):
        estimator.score(QUERIES, sample_weight=[1, 2, 3])


@every_predictor
def test_an_integer_cv(name):
    y = targets(fitted(name), TRAIN)
    assert np.isfinite(cross_val_score(new(name), TRAIN, y, cv=5, error_score="raise")).all()
    assert [len(result) for result in cross_val_predict(new(name), TRAIN, cv=2)] == [len(chain) for chain in TRAIN]


@every_predictor
@config_context(enable_metadata_routing=True)
def test_pipeline_consistency_in_a_search_with_routing(name):
    estimator = pickle.loads(pickle.dumps(new(name).set_score_request(sample_weight=True)))
    search = GridSearchCV(make_pipeline(ProteinLoader(), estimator), {}, cv=[([0, 1, 2], [3, 4])], error_score="raise")
    search.fit(TRAIN)
    assert_same({"predict": search.predict(QUERIES)}, {"predict": expected(name)["predict"]})
    weighted = search.best_estimator_.score(QUERIES, sample_weight=[0, 1])
    assert weighted == pytest.approx(fitted(name).score(QUERIES[1:]))


class PlainUnpickler(pickle.Unpickler):
    """Opens only arrays, built-in values and our classes under their public paths."""

    def find_class(self, module, name):
        is_ours = module.split(".")[0] == "skaspf" and name in getattr(import_module(module), "__all__", ())
        assert is_ours or module.split(".")[0] in ("numpy", "builtins"), f"{module}.{name} is in the saved state"
        assert "._" not in module or not is_ours
        return super().find_class(module, name)


@every_estimator
def test_estimators_pickle_as_plain_data(name):
    desired = expected(name)
    assert_same(outputs(PlainUnpickler(io.BytesIO(pickle.dumps(fitted(name)))).load()), desired)


@every_estimator
def test_readonly_memmap_state(name, tmp_path):
    joblib.dump(fitted(name), tmp_path / "model.joblib")
    assert_same(outputs(joblib.load(tmp_path / "model.joblib", mmap_mode="r")), expected(name))


@every_estimator
def test_a_newer_format_is_refused(name, monkeypatch):
    saved = pickle.dumps(new(name))
    monkeypatch.setattr(saving, "FORMAT", saving.FORMAT - 1)
    with pytest.raises(ValueError, match="newer skaspf"):
        pickle.loads(saved)


@those_with("pretrained")
def test_a_clone_of_pretrained_keeps_the_shipped_parameters(name):
    new(name)  # skips without the extra
    shipped = CLASSES[name].pretrained()
    check_is_fitted(shipped)
    if "cache" in shipped.get_params():
        shipped.set_params(cache=False)
    desired = outputs(shipped)
    assert_same(outputs(pickle.loads(pickle.dumps(shipped))), desired)
    assert_same(outputs(clone(shipped).fit(OTHER)), outputs(shipped.fit(OTHER)))
    if not isinstance(shipped, MapRegressor):  # for a map estimator, fit adds a library of templates
        assert_same(outputs(shipped), desired)


@those_with("pretrained")
def test_pretrained_takes_the_other_parameters(name):
    new(name)  # skips without the extra
    parameters = CLASSES[name].pretrained().get_params()
    others = {key: value for key, value in parameters.items() if key not in ("init", "max_epochs")}
    assert parameters["init"] == "pretrained"
    assert CLASSES[name].pretrained(**others).get_params() == parameters
