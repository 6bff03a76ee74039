from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from skaspf.metrics import q3_score, q_observed, q_predicted, sov_score, state_confusion_matrix, state_scorer

pairs = st.lists(st.tuples(st.sampled_from("HEL?"), st.sampled_from("HEL"), st.integers(1, 6)), min_size=1, max_size=25)
chains = pairs.map(lambda rows: tuple("L" + "".join(row[side] * row[2] for row in rows) for side in (0, 1)))


def segments(states):
    runs = groupby(range(len(states)), states.__getitem__)
    return [(state, set(run)) for state, run in runs if state != "?"]


def literal_sov(true, predicted):
    predicted = "".join("?" if a == "?" else b for a, b in zip(true, predicted, strict=True))
    total = norm = 0
    for state, s1 in segments(true):
        partners = [s2 for other, s2 in segments(predicted) if other == state and s1 & s2]
        norm += len(s1) * max(len(partners), 1)
        for s2 in partners:
            minov, maxov = len(s1 & s2), len(s1 | s2)
            total += (minov + min(maxov - minov, minov, len(s1) // 2, len(s2) // 2)) / maxov * len(s1)
    return total / norm


@pytest.mark.parametrize(
    ("predicted", "published"),
    [
        ("LHLHLHLHLHLL", 12.5),
        ("LLLHHHHHLLLL", 63.2),
        ("LHHHLHHHLHHL", 40.6),
        ("LHHLLHHHHHLL", 52.3),
        ("LLLHHHHHHLLL", 80.6),
    ],
)
def test_sov_gives_the_published_values(predicted, published):
    assert 100 * sov_score("LHHHHHHHHHHL", predicted) == pytest.approx(published, abs=0.05)


@given(chains)
def test_sov_follows_its_definition(chain):
    assert sov_score(*chain) == pytest.approx(literal_sov(*chain))


@given(st.lists(chains, min_size=1, max_size=3))
def test_residue_measures_match_scikit_learn(chains):
    y_true, y_pred = zip(*chains, strict=True)
    seen = [pair for pair in zip("".join(y_true), "".join(y_pred), strict=True) if pair[0] != "?"]
    true, predicted = zip(*seen, strict=True)
    options = {"labels": list("HEL"), "average": None, "zero_division": 0}
    assert q3_score(y_true, y_pred) == pytest.approx(metrics.accuracy_score(true, predicted))
    assert q_observed(y_true, y_pred) == pytest.approx(metrics.recall_score(true, predicted, **options))
    assert q_predicted(y_true, y_pred) == pytest.approx(metrics.precision_score(true, predicted, **options))
    assert (
        state_confusion_matrix(y_true, y_pred) == metrics.confusion_matrix(true, predicted, labels=list("HEL"))
    ).all()


def test_averages_weights_and_reductions():
    y_true, y_pred = ["HHHG", "EL"], ["HHHH", "LE"]
    assert q3_score(y_true, y_pred) == pytest.approx(4 / 6)
    assert q3_score(y_true, y_pred, average="macro") == 0.5
    assert q3_score(y_true, y_pred, sample_weight=[1, 2]) == 0.5
    assert q3_score(y_true, y_pred, reduction="jpred", average=None).tolist() == [0.75, 0]
    assert sov_score(y_true, y_pred, state="H") == 1
    assert np.isnan(sov_score(y_true, y_pred, state="H", average=None)[1])


@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [(["HH"], ["H"], "2 states"), (["HH"], ["HH", "E"], "1 chains"), ("HH", "H?", "predict every residue")],
)
def test_mismatches_are_refused(y_true, y_pred, message):
    with pytest.raises(ValueError, match=message):
        q3_score(y_true, y_pred)


def test_an_unknown_measure_is_refused():
    with pytest.raises(ValueError, match="q_obs_H"):
        state_scorer("q4")
