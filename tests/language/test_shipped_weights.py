"""The shipped weights, on real chains."""

import numpy as np
import pytest

from skaspf import DistogramRegressor
from skaspf.geometry import predict_models, tm_score
from skaspf.metrics import distance_lddt, top_contact_precision
from skaspf.secondary import LanguageModelClassifier
from skaspf.templates import Threader

pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def chains(sample):
    by_id = {protein.id: protein for protein in sample}
    return [by_id[name] for name in ("1a7g_E", "2ofg_X", "4cup_A", "1crj_A")]


@pytest.fixture(scope="module")
def model():
    return DistogramRegressor.pretrained()


def test_maps_are_accurate_and_know_it(model, chains):
    lddt = distance_lddt(chains, model.predict(chains))
    assert lddt > 0.45 and top_contact_precision(chains, model.predict_contacts(chains)) > 0.45
    assert model.predict_confidence(chains).mean() == pytest.approx(lddt, abs=0.1)


def test_the_outputs_agree_with_each_other(model, chains):
    distances, contacts, distogram = (
        method(chains[0])[0] for method in (model.predict, model.predict_contacts, model.predict_distogram)
    )
    np.testing.assert_array_equal(distances < 8, contacts > model.contact_threshold)
    np.testing.assert_allclose(distogram.contacts(), contacts, atol=1e-5)
    np.testing.assert_allclose(distogram.contacts(12), model.predict_contacts(chains[0], 12)[0], atol=1e-5)


def test_a_shuffled_sequence_gets_less_confidence(model, chains):
    shuffled = "".join(np.random.default_rng(0).permutation(list(chains[2].sequence)))
    real, random = model.predict_confidence([chains[2], shuffled])
    assert random < real - 0.1


@pytest.mark.parametrize("sequence", ["M", "MK", "XXXXXXXXXX"])
def test_the_least_sequences_get_a_finite_map(model, sequence):
    assert np.isfinite(model.predict([sequence])[0]).all() and 0 <= model.predict_confidence([sequence])[0] <= 1


def test_a_relative_in_the_library_helps_and_strangers_do_no_harm(model, chains, sample):
    query, relative = chains[3], next(protein for protein in sample if protein.id == "1lfm_A")
    helped = DistogramRegressor.pretrained().fit([*chains[:3], relative])
    alone = distance_lddt([query], model.predict(query))
    assert helped.predict_templates(query)[0][0].template == relative
    assert distance_lddt([query], helped.predict(query)) > alone + 0.05
    assert distance_lddt([query], helped.predict(query, exclude=[relative.id])) > alone - 0.03


def test_a_prediction_folds(model, chains):
    assert tm_score(predict_models(model, chains[2:3])[0], chains[2]) > 0.5


def test_states_are_accurate(chains):
    assert LanguageModelClassifier.pretrained().score(chains) > 0.75


def test_another_reduction_needs_no_new_fit(chains):
    changed = LanguageModelClassifier.pretrained().set_params(reduction=None)
    assert changed.predict(chains[0])[0] == LanguageModelClassifier.pretrained(reduction=None).predict(chains[0])[0]


def test_an_unwritable_cache_loses_no_result(chains, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="not kept"):
        threader = Threader("embedding", cache=tmp_path / "file").fit(chains[:1])
    assert threader.search(chains[0])[0].identity == 1


def test_a_library_is_embedded_once_and_a_damaged_entry_again(chains, tmp_path, monkeypatch):
    def scores():
        return [hit.score for hit in Threader("embedding", cache=tmp_path).fit(chains[:2]).search(chains[0])]

    first, entries = scores(), sorted(tmp_path.glob("*/*"))
    assert len(entries) == 2
    entries[0].write_bytes(b"cut short")
    assert scores() == first
    monkeypatch.setattr("skaspf.language.store.EmbeddingStore.compute", None)
    assert scores() == first


def test_a_map_does_not_depend_on_the_size_of_the_bands(chains, sample, monkeypatch):
    def predict():
        return DistogramRegressor.pretrained().fit(sample[:2]).predict(chains[0])[0]

    whole = predict()
    monkeypatch.setattr("skaspf.distogram._network._PAIRS_IN_A_BAND", 900)
    assert np.abs(predict() - whole).mean() < 0.05
