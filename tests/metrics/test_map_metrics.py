import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.exceptions import UndefinedMetricWarning

from skaspf import Protein, metrics

pytestmark = pytest.mark.filterwarnings("ignore:A single label", "ignore:y_pred has no distance")

REFERENCES = {
    "precision": lambda *labels, **weights: reference.precision_score(*labels, zero_division=0, **weights),
    "recall": lambda *labels, **weights: reference.recall_score(*labels, zero_division=0, **weights),
    "accuracy": reference.accuracy_score,
    "specificity": lambda *labels, **weights: reference.recall_score(*labels, pos_label=0, zero_division=0, **weights),
    "mcc": reference.matthews_corrcoef,
}


def random_map(generator, length):
    """Whole numbers of Å, so that ties and values right at a cut-off are common."""
    upper = np.triu(generator.integers(3, 18, (length, length)), 1).astype(np.float32)
    return upper + upper.T


@st.composite
def maps(draw, max_proteins=3, lengths=(10, 30)):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    y_true, y_pred = [], []
    for length in draw(st.lists(st.integers(*lengths), min_size=1, max_size=max_proteins)):
        true = random_map(generator, length)
        unseen = draw(st.lists(st.integers(1, length - 2), max_size=3))
        true[unseen] = true[:, unseen] = np.nan
        y_true.append(true)
        y_pred.append(random_map(generator, length))
    return y_true, y_pred


def listed_pairs(true, predicted, low=7, high=10**6):
    pairs = itertools.combinations(range(len(true)), 2)
    rows = [(true[i, j], predicted[i, j]) for i, j in pairs if low <= j - i <= high and not np.isnan(true[i, j])]
    return np.array(rows, float).reshape(-1, 2).T


@given(maps(), st.sampled_from([3.0, 8.0, 12.5, 30.0]), st.integers(1, 9), st.booleans())
def test_pooled_measures_equal_scikit_learns(data, cutoff, separation, weighted):
    weights = np.arange(1.0, len(data[0]) + 1) if weighted else None
    labels = [listed_pairs(*both, separation) < cutoff for both in zip(*data, strict=True)]
    pair_weights = np.repeat(weights, [part.shape[1] for part in labels]) if weighted else None
    for name, expected in REFERENCES.items():
        measure = getattr(metrics, f"contact_{name}")
        assert measure(*data, cutoff=cutoff, min_separation=separation, sample_weight=weights) == pytest.approx(
            expected(*np.hstack(labels), sample_weight=pair_weights), abs=1e-9
        )


@given(maps(max_proteins=2))
def test_measures_per_protein_equal_scikit_learns(data):
    each, mean = metrics.contact_scores(*data, average=None), metrics.contact_scores(*data, average="macro")
    for name, measure in REFERENCES.items():
        expected = [measure(*listed_pairs(*both) < 8) for both in zip(*data, strict=True)]
        assert each[name] == pytest.approx(expected)
        assert mean[name] == pytest.approx(np.mean(expected))


@given(maps())
def test_mae_and_lddt_follow_their_definitions(data):
    pairs = [listed_pairs(*both) for both in zip(*data, strict=True)]
    weights = np.arange(1, len(pairs) + 1)
    errors = [reference.mean_absolute_error(*both) for both in pairs]
    assert metrics.distance_mae(*data, sample_weight=weights) == pytest.approx(np.average(errors, weights=weights))
    kept = [[abs(t - p) < limit for t, p in both.T if t < 15 for limit in (0.5, 1, 2, 4)] for both in pairs]
    expected = [np.mean(hits) if hits else np.nan for hits in kept]
    assert metrics.distance_lddt(*data, average=None) == pytest.approx(expected, nan_ok=True)


@given(maps(max_proteins=1, lengths=(10, 10)), st.sampled_from([1, 2, 3, 5]))
def test_ties_count_as_the_mean_over_every_order(data, k):
    (true,), (predicted,) = data
    predicted = predicted // 6 + 4
    pairs = listed_pairs(true, predicted).T.tolist()
    orders = (sorted(order, key=lambda pair: pair[1])[: 10 // k] for order in itertools.permutations(pairs))
    expected = np.mean([sum(distance < 8 for distance, _ in top) / len(top) for top in orders])
    assert metrics.top_contact_precision(true, predicted, k=k) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "low", "high"), [("short", 6, 11), ("medium", 12, 23), ("long", 24, 99)])
def test_ranges_and_kinds_of_prediction(name, low, high):
    generator = np.random.default_rng(0)
    true, probabilities = random_map(generator, 59), generator.random((59, 59))
    distances, ranked = listed_pairs(true, probabilities, low, high)
    expected = np.mean(distances[np.argsort(-ranked)[:11]] < 8)
    for predicted, kind in [(probabilities, "auto"), (30 - 25 * probabilities, "auto"), (50 * probabilities, "score")]:
        assert metrics.top_contact_precision(true, predicted, k=5, contact_range=name, kind=kind) == expected


def test_a_constant_prediction_ranks_like_guessing():
    true = random_map(np.random.default_rng(0), 40)
    for value in (0.0, 20.0, np.nan):
        score = metrics.top_contact_precision(true, np.full((40, 40), value))
        assert score == pytest.approx(metrics.guessing_precision(true))


def test_every_container_gives_the_same_scores():
    generator = np.random.default_rng(0)
    proteins = [Protein("p", "A" * 40, generator.normal(0, 6, (40, 5, 3))) for _ in range(2)]
    true, predicted = [protein.distance_map() for protein in proteins], [random_map(generator, 40) for _ in range(2)]
    expected = metrics.map_scores(true, predicted)
    assert metrics.map_scores(proteins, np.stack(predicted)) == expected
    assert metrics.map_scores(proteins[0], predicted[0]) == metrics.map_scores(true[:1], [predicted[0].tolist()])
    assert metrics.contact_mcc(true, [distances < 8 for distances in predicted]) == expected["mcc"]


def test_a_chain_too_short_to_score_is_left_out():
    short, true = np.zeros((5, 5)), np.full((30, 30), 5.0)
    scores = metrics.map_scores([short, true], [short, true + 1.5], ["recall", "top_l", "mae", "lddt"], average="macro")
    assert scores == {"recall": 1, "top_l": 1, "mae": 1.5, "lddt": 0.5}
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.distance_mae(short, short))


def test_counts_of_a_large_set_do_not_overflow():
    assert metrics.scores_from_counts([[10**9, 0, 0, 10**7]], average="macro")["mcc"] == pytest.approx(1)


def test_probabilities_do_not_pass_for_distances_in_silence():
    with pytest.warns(UserWarning, match="probabilities"):
        metrics.contact_precision(np.full((20, 20), 9.0), np.random.default_rng(0).random((20, 20)))


def test_measures_pickle_under_their_public_path():
    assert b"_contacts" not in pickle.dumps(metrics.contact_mcc)
    assert pickle.loads(pickle.dumps(metrics.contact_mcc)) is metrics.contact_mcc


MAP = np.full((9, 9), 5.0)


@pytest.mark.parametrize(
    ("y_true", "y_pred", "options", "message"),
    [
        ([MAP], [MAP, MAP], {}, "1 maps but y_pred has 2"),
        ([MAP], [MAP[1:, 1:]], {}, "9 residues but"),
        ([MAP], [MAP[1:]], {}, "L × L"),
        ([], [], {}, "nothing to score"),
        ([MAP], [MAP * np.nan], {}, "NaN"),
        ([Protein("bare", "A" * 9)], [MAP], {}, "bare has no structure"),
        ([MAP], [MAP], {"sample_weight": [1, 2]}, "one weight for each"),
        ([MAP], [MAP], {"sample_weight": [-1]}, "not negative"),
        ([MAP], [MAP], {"average": "mean"}, "average must be"),
        ([MAP], [MAP], {"min_separation": 0}, "at least 1"),
        ([MAP], [MAP], {"cutoff": -8}, "positive"),
        ([MAP], [MAP], {"measures": ["top_l0"]}, "not a measure"),
    ],
)
def test_bad_input_is_refused(y_true, y_pred, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.map_scores(y_true, y_pred, **options)
