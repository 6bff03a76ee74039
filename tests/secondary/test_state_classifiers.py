import pickle
from itertools import combinations, groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

from skaspf import Protein
from skaspf.alignment import substitution_matrix
from skaspf.core.alphabet import AMINO_ACIDS, encode
from skaspf.core.shipped import FOLDER
from skaspf.datasets import sample_paths
from skaspf.io import MultipleAlignment
from skaspf.io._profiles import BACKGROUND
from skaspf.metrics import q3_score, state_scorer
from skaspf.preprocessing import ProteinLoader
from skaspf.secondary import (
    ChouFasmanClassifier,
    GORClassifier,
    NeighborsClassifier,
    PHDClassifier,
    WindowNetworkClassifier,
    assign_states,
)

QUICK = [
    ChouFasmanClassifier(init=None),
    GORClassifier(),
    NeighborsClassifier(n_neighbors=10),
    WindowNetworkClassifier(hidden_layer_sizes=(16,), alpha=1, max_epochs=2),
    PHDClassifier(hidden_layer_sizes=(16,), alpha=1, n_networks=2, max_epochs=2),
]
SHIPPED = {ChouFasmanClassifier: 0.45, GORClassifier: 0.6, WindowNetworkClassifier: 0.62, PHDClassifier: 0.6}
each_model = pytest.mark.parametrize("model", QUICK, ids=lambda model: type(model).__name__)


@pytest.fixture(scope="module")
def chains(sample):
    return sample[:7]


@each_model
def test_learns_from_structures_or_labels_alike(model, chains):
    with pytest.raises(NotFittedError):
        model.predict(chains)
    fitted = clone(model).fit(chains)
    labelled = clone(model).fit([p.sequence for p in chains], [assign_states(p, None) for p in chains])
    reloaded = pickle.loads(pickle.dumps(fitted))
    assert list(fitted.predict(chains)) == list(labelled.predict(chains)) == list(reloaded.predict(chains))
    assert fitted.score(chains) > 0.45
    assert b"sklearn" not in pickle.dumps(fitted)

    odd = ["M", "XXXXX", "MKXBZUW", chains[0].sequence]
    predicted = fitted.predict(odd)
    assert [len(states) for states in predicted] == [len(sequence) for sequence in odd]
    assert predicted[-1] == fitted.predict(odd[-1])[0]
    assert set("".join(predicted)) <= set("HEL")
    assert hasattr(model, "predict_proba") != isinstance(model, ChouFasmanClassifier)
    if hasattr(model, "predict_proba"):
        assert np.concatenate(fitted.predict_proba(odd)).sum(axis=1) == pytest.approx(1, abs=1e-5)


@each_model
def test_cross_validates_with_an_integer(model, chains):
    y = [assign_states(protein, None) for protein in chains]
    predicted = cross_val_predict(model, chains, y, cv=2)
    scores = cross_val_score(model, chains, cv=2, error_score="raise")
    assert scores == pytest.approx([q3_score(y[:4], predicted[:4]), q3_score(y[4:], predicted[4:])])


@each_model
def test_learns_from_one_state(model):
    assert len(clone(model).fit(["MKTAY"], ["LLL?L"]).predict("MKW")[0]) == 3


def test_searches_windows_from_paths():
    pipeline = make_pipeline(ProteinLoader(), GORClassifier())
    grid = {"gorclassifier__width": [3, 9], "gorclassifier__position": [0, 2]}
    search = GridSearchCV(pipeline, grid, scoring=state_scorer(), refit="sov", cv=2, error_score="raise")
    results = search.fit(sample_paths()[:6]).cv_results_
    assert len(set(results["mean_test_sov"])) == 4
    assert state_scorer("q3")(search, sample_paths()[:2]) == search.best_estimator_.score(sample_paths()[:2])


def test_scorers_use_the_reduction_and_routed_weights(chains):
    y, model = [assign_states(protein, None) for protein in chains], GORClassifier(reduction="jpred")
    scoring = {"ours": state_scorer("q3"), "plain": make_scorer(q3_score, reduction="jpred")}
    results = cross_validate(model, chains, y, cv=2, scoring=scoring, error_score="raise")
    assert results["test_ours"] == pytest.approx(results["test_plain"])
    with config_context(enable_metadata_routing=True):
        weighted = clone(model).set_score_request(sample_weight=True)
        scores = cross_val_score(weighted, chains, cv=2, params={"sample_weight": [1, 0, 0, 0, 1, 0, 0]})
    assert scores[0] == model.fit(chains[4:]).score(chains[:1])


@pytest.mark.parametrize(
    ("y", "message"),
    [(["HH"], "3 residues but 2 states"), (["HHH", "E"], "2 targets"), (["MKT"], "'M'"), (None, "as y")],
)
def test_bad_labels_are_explained(y, message):
    with pytest.raises(ValueError, match=message):
        GORClassifier().fit(["MKT"], y)


@pytest.mark.parametrize("kind", SHIPPED)
def test_shipped_parameters_work_and_survive_a_clone(kind, sample):
    model = kind.pretrained()
    assert model.score(sample) > SHIPPED[kind]
    refitted = clone(model).fit(["MKTAY"], ["EEEEE"])
    assert list(refitted.predict(sample[:3])) == list(model.predict(sample[:3]))


def test_shipped_files_are_small():
    assert max(path.stat().st_size for path in (FOLDER / "secondary").iterdir()) < 1_000_000


@pytest.mark.parametrize("kind", [GORClassifier, WindowNetworkClassifier, PHDClassifier])
@pytest.mark.parametrize("change", [{"width": 9}, {"reduction": "jpred"}])
def test_shipped_parameters_refuse_another_shape(kind, change):
    with pytest.raises(ValueError, match="shipped parameters have"):
        kind.pretrained().set_params(**change).fit(["MKTAY"], ["EEEEE"])


def test_fine_tuning_starts_from_the_shipped_weights(chains):
    before = WindowNetworkClassifier.pretrained().layers_[0].copy()
    tuned = WindowNetworkClassifier(init="pretrained", max_epochs=1).fit(chains[:2]).layers_[0]
    assert 0 < abs(tuned - before).max() < 0.05
    assert (WindowNetworkClassifier.pretrained().layers_[0] == before).all()


def literal_chou_fasman(sequence, propensities, frequencies):
    codes, n = encode(sequence), len(sequence)
    helix, strand, turn = propensities[:, codes]

    def regions(values, width, needed, breaks):
        for start in range(n - width + 1):
            if (values[start : start + width] > 100).sum() >= needed:
                stop = start + width
                while stop < n and not breaks(values[stop - 3 : stop + 1]):
                    stop += 1
                while start > 0 and not breaks(values[start - 1 : start + 3]):
                    start -= 1
                yield slice(start, stop)

    found = np.zeros(n, int)
    for part in regions(helix, 6, 4, lambda four: (four < 100).all()):
        found[part] |= helix[part].sum() > strand[part].sum()
    for part in regions(strand, 5, 3, lambda four: four.mean() < 100):
        found[part] |= 2 * (strand[part].mean() > max(100, helix[part].mean()))
    states = []
    for kind, run in groupby(range(n), found.__getitem__):
        run = list(run)
        states += ("LHE"[kind] if kind < 3 else "H" if helix[run].sum() > strand[run].sum() else "E") * len(run)
    for i in range(n - 3):
        four = slice(i, i + 4)
        likely = frequencies[range(4), codes[four]].prod() > 0.000075
        if likely and turn[four].sum() > max(400, helix[four].sum(), strand[four].sum()):
            states[four] = "LLLL"
    return "".join(states)


@given(st.lists(st.text(AMINO_ACIDS, min_size=1, max_size=60), min_size=1, max_size=4))
def test_chou_fasman_follows_the_rules(sample, sequences):
    model, sequences = ChouFasmanClassifier.pretrained(), [*sequences, sample[len(sequences[0]) % 7].sequence]
    expected = [literal_chou_fasman(sequence, model.propensities_, model.turn_frequencies_) for sequence in sequences]
    assert list(model.predict(sequences)) == expected


def test_counted_tables_resemble_the_published(sample):
    counted, published = ChouFasmanClassifier(init=None).fit(sample), ChouFasmanClassifier.pretrained()
    for ours, theirs in zip(counted.propensities_, published.propensities_, strict=True):
        assert 0.5 < np.corrcoef(ours, theirs)[0, 1] < 0.999
    assert AMINO_ACIDS[counted.turn_frequencies_[1].argmax()] == "P"


def test_gor_sums_single_and_pair_information(chains):
    model, window = GORClassifier(width=5).fit(chains), encode("MKTAY")
    total = model.prior_ + sum(model.information_[m, window[m]] for m in range(5))
    for table, (m, n) in zip(model.pair_information_, combinations(range(5), 2), strict=True):
        total = total + model.pair_weight * table[window[m], window[n]]
    assert model.predict_proba("MKTAY")[0][2] == pytest.approx(np.exp(total) / np.exp(total).sum(), abs=1e-5)


def test_gor_averages_information_over_an_alignment():
    rows = ("MKTAYIAKQR", "MKTAPIAKQR")
    alone, *others, both = GORClassifier.pretrained().predict_proba(
        [MultipleAlignment(("a",), rows[:1]), *rows, MultipleAlignment(("a", "b"), rows)]
    )
    assert alone == pytest.approx(others[0], abs=1e-5)
    mean = np.sqrt(others[0] * others[1])
    assert abs(others[0] - others[1]).max() > 0.3
    assert both == pytest.approx(mean / mean.sum(axis=1, keepdims=True), abs=0.03)


def test_neighbours_are_the_best_scoring_windows(chains):
    model = NeighborsClassifier(width=5, n_neighbors=1).fit(chains[:2])
    train, query = (model._windows([p.sequence for p in part])[:] for part in (chains[:2], chains[2:3]))
    query = query[2:-2]
    centre = np.eye(20) - BACKGROUND
    scores = np.pad(centre @ substitution_matrix()[:20, :20] @ centre.T, (0, 2))[query[:, None], train].sum(axis=2)
    scores[:, ~np.concatenate([chain.observed for chain in chains[:2]])] = -np.inf
    starts = model._windows([chain.sequence for chain in chains[:2]]).starts
    for count in 1, 3, 40:
        found = np.searchsorted(starts, [model._search[0].most_similar(window, count) for window in query])
        assert np.take_along_axis(scores, found, 1) == pytest.approx(-np.sort(-scores)[:, :count], abs=0.5)


def test_each_domain_is_copied_from_its_homologue(chains):
    first, second = sorted(chains, key=len)[-2:]
    query = list(first.sequence + second.sequence)
    query[3:-3:4] = "A" * len(query[3:-3:4])
    expected, query = assign_states(first) + assign_states(second), "".join(query)
    assert NeighborsClassifier().fit(chains).score(query, expected) > 0.95
    assert NeighborsClassifier(homologues=False).fit(chains).score(query, expected) < 0.9


def test_an_unrelated_chain_is_not_copied(chains):
    with_copying, without = (NeighborsClassifier(homologues=flag).fit(chains[2:]) for flag in (True, False))
    assert list(with_copying.predict(chains[:2])) == list(without.predict(chains[:2]))


def test_run_length_rule_and_threshold():
    outputs = {"H": [0.45, 0.05, 0.5], "E": [0.1, 0.6, 0.3], "L": [0.1, 0.1, 0.8]}
    probabilities = np.array([outputs[state] for state in "HHHLHHHHELEE"])
    assert WindowNetworkClassifier.pretrained()._states(probabilities) == "LLLLHHHHLLEE"
    assert WindowNetworkClassifier.pretrained().set_params(threshold=0.5)._states(probabilities) == "LLLLLLLLLLEE"


def test_phd_reads_the_profile_and_knows_when_it_is_right(sample):
    model, protein = PHDClassifier.pretrained(), sample[0]
    disguised = Protein("x", "G" * len(protein), profile=np.eye(20)[encode(protein.sequence)])
    assert model.predict(disguised)[0] == model.predict(protein)[0]
    right = np.array(list("".join(model.predict(sample)))) == np.array(list("".join(model.observed_states(sample))))
    reliability = np.concatenate(model.predict_reliability(sample))
    assert set(reliability) == set(range(10))
    assert right[reliability >= 7].mean() > right[reliability <= 2].mean() + 0.2


def test_phd_is_the_same_for_any_n_jobs(chains):
    serial, threaded = (clone(QUICK[-1]).set_params(n_jobs=n).fit(chains[:3]).predict_proba(chains[3]) for n in (1, 2))
    assert serial[0] == pytest.approx(threaded[0], abs=1e-5)
