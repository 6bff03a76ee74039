import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from skaspf import DistanceMapRegressor
from skaspf.datasets import sample_paths
from skaspf.metrics import contact_mcc, distance_mae
from skaspf.model_selection import leave_one_out_predict, rank_properties
from skaspf.preprocessing import ProteinLoader


def agreement(found, expected):
    """The lowest share of equal distances in a chain, at the separations where ties are rare."""
    pairs = zip(found, expected, strict=True)
    return min(np.isclose(a, b, rtol=1e-4)[np.triu_indices(len(a), 7)].mean() for a, b in pairs)


@pytest.mark.parametrize("parameters", [{}, {"n_neighbors": 3, "weights": "distance", "n_jobs": 2}])
def test_it_gives_what_cross_val_predict_gives_without_refitting(sample, parameters, monkeypatch):
    proteins, groups, model = sample[:6], list("abcabc"), DistanceMapRegressor(**parameters)
    expected = cross_val_predict(model, proteins, groups=groups, cv=LeaveOneGroupOut())
    monkeypatch.delattr(DistanceMapRegressor, "fit")
    assert agreement(leave_one_out_predict(model, proteins, groups), expected) > 0.995


def test_copies_leak_only_when_asked_to(sample):
    proteins = [sample[0], *sample[:3]]
    grouped, one_by_one = (leave_one_out_predict(DistanceMapRegressor(), proteins, g) for g in (None, range(4)))
    assert contact_mcc(proteins[:1], grouped[:1]) < 0.2 and contact_mcc(proteins[:1], one_by_one[:1]) > 0.9


def test_other_estimators_are_refitted(sample):
    pipeline = make_pipeline(ProteinLoader(), DistanceMapRegressor(DummyRegressor()))
    expected = DistanceMapRegressor(DummyRegressor()).fit(sample[1:2]).predict(sample[:1])
    assert np.array_equal(leave_one_out_predict(pipeline, sample_paths()[:2])[0], expected[0])


def test_bad_groups(sample):
    with pytest.raises(ValueError, match="one label for each of the 3"):
        leave_one_out_predict(DistanceMapRegressor(), sample[:3], [0, 1])
    with pytest.raises(ValueError, match="one group"):
        leave_one_out_predict(DistanceMapRegressor(), [sample[0], sample[0]])


def test_ranking_scores_each_scale_and_puts_the_best_first(sample):
    proteins, names = sample[:3], ["KYTJ820101", "CHOC760102"]

    def maps(*properties):
        return leave_one_out_predict(DistanceMapRegressor(properties=properties), proteins)

    expected = sorted((contact_mcc(proteins, maps(name)), name) for name in names)[::-1]
    ranking = rank_properties(proteins, names, n_jobs=2)
    assert [(row.score, row.name) for row in ranking] == expected and all(row.description for row in ranking)

    scales = {"order": range(20), "hydropathy": "KYTJ820101"}
    expected = sorted((distance_mae(proteins, maps("WEBA780101", scale)), name) for name, scale in scales.items())
    ranking = rank_properties(proteins, scales, together_with="WEBA780101", measure="mae")
    assert [(row.score, row.name) for row in ranking] == expected
