import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from skaspf import Protein, TemplateRegressor
from skaspf.metrics import contact_scorer, distance_lddt, distance_mae, map_scorer
from skaspf.templates import Threader


@pytest.fixture(scope="module")
def regressor(sample):
    return TemplateRegressor().fit(sample)


def test_a_chain_in_the_library_gets_its_own_map(regressor, sample):
    assert distance_mae(sample[:4], regressor.predict(sample[:4])) < 0.3
    assert (regressor.predict_confidence(sample[:4]) > 0.8).all()


def test_relatives_give_good_maps_and_confidence_tells_which(regressor, sample):
    scores, confidence, related = [], [], []
    for protein in sample:
        scores.append(distance_lddt([protein], regressor.predict([protein], exclude=[protein.id])))
        confidence.append(regressor.predict_confidence([protein], exclude=[protein.id])[0])
        related.append(regressor.predict_templates([protein], exclude=[protein.id])[0][0].significant)
    assert np.array(scores)[related].mean() > 0.65
    assert np.corrcoef(scores, confidence)[0, 1] > 0.9
    assert abs(np.mean(scores) - np.mean(confidence)) < 0.1


def test_each_domain_of_a_query_finds_its_own_template(sample):
    a, b = sorted(sample[:7], key=len)[-2:]
    copies = [Protein(f"copy{k}", a.sequence, a.coordinates) for k in range(3)]
    regressor = TemplateRegressor(n_templates=2).fit([*copies, b])
    query = a.sequence + "GGSGGSGGSG" + b.sequence
    distances, errors = regressor.predict(query)[0], regressor.predict_error(query)[0]
    assert distance_mae([a, b], [distances[: len(a), : len(a)], distances[-len(b) :, -len(b) :]]) < 1
    assert errors[: len(a), -len(b) :].mean() > 3 * errors[: len(a), : len(a)].mean()


def test_what_no_hit_covers_is_filled_like_a_chain(regressor, sample):
    distances = regressor.predict(sample[0], exclude=sample)[0]
    assert 4.5 < distances.diagonal(1).mean() < 6.5 < distances.diagonal(6).mean() < distances.diagonal(20).mean() < 30
    assert np.triu(regressor.predict_contacts(sample[0], exclude=sample)[0], 12).max() < 0.5


def test_the_outputs_agree_with_the_distogram(regressor, sample):
    query = sample[0].sequence[::-1]
    distogram = regressor.predict_distogram(query)[0]
    np.testing.assert_allclose(distogram.probabilities.sum(axis=-1), 1, atol=1e-5)
    np.testing.assert_allclose(distogram.contacts(10), regressor.predict_contacts(query, 10)[0], atol=1e-5)
    assert abs(distogram.median() - regressor.predict(query)[0]).mean() < 0.3


def test_sequences_and_maps_make_a_library(sample):
    proteins = sample[:4]
    regressor = TemplateRegressor().fit([p.sequence for p in proteins], [p.distance_map() for p in proteins])
    assert distance_mae(proteins, regressor.predict(proteins)) < 0.5
    with pytest.raises(ValueError, match="has no structure"):
        TemplateRegressor("sequence").fit([protein.sequence for protein in proteins])


def test_threader_settings_can_be_searched_in_parallel(sample):
    grid = {"threader__method": ["sequence", "contacts"]}
    everything = [(np.arange(4), np.arange(4))]
    estimator = TemplateRegressor(Threader(), n_jobs=2)
    search = GridSearchCV(estimator, grid, scoring=contact_scorer("mcc"), cv=everything).fit(sample[:4])
    assert (search.cv_results_["mean_test_score"] > 0.9).all()


@pytest.mark.parametrize("cutoff", [8, 10])
def test_a_scorer_predicts_each_chain_once_however_little_is_remembered(sample, monkeypatch, cutoff):
    model, seen, summarize = TemplateRegressor().fit(sample[:3]), [], TemplateRegressor._summarize
    monkeypatch.setattr("skaspf.core.samples._BATCH_CELLS", 1)
    monkeypatch.setattr("skaspf.templates._base._REMEMBERED_CELLS", 1)
    monkeypatch.setattr(TemplateRegressor, "_summarize", lambda *given: seen.append(given[2]) or summarize(*given))
    assert map_scorer(["mcc", "top_l5"], cutoff=cutoff)(model, sample[:3])["top_l5"] > 0.9
    assert seen == [cutoff] * 3
    assert len(model._memory.findings) == 1


def test_remembered_contacts_are_of_the_cutoff_asked_for(regressor, sample):
    near, far, again = (regressor.predict_contacts(sample[0], cutoff)[0] for cutoff in (8, 12, 8))
    assert far.sum() > 1.5 * near.sum()
    np.testing.assert_array_equal(near, again)


def test_a_parameter_that_is_assigned_takes_effect(sample):
    model = TemplateRegressor().fit(sample[:6])
    before = len(model.predict_templates(sample[0])[0])
    model.n_templates = 1
    assert len(model.predict_templates(sample[0])[0]) < before
