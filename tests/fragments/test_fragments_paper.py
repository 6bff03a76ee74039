"""The estimator against a literal, slow transcription of the paper."""

import math

import numpy as np
import pytest
from aaindex import aaindex1
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from skaspf import DistanceMapRegressor, Protein
from skaspf.model_selection import leave_one_out_predict

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
PAPER = ("CHOC760102", "RACS820106", "WEBA780101")


def scaled(accession):
    values = {a: aaindex1[accession]["values"][a] for a in LETTERS}
    low, high = min(values.values()), max(values.values())
    return {a: (value - low) / (high - low) for a, value in values.items()}


SCALES = [scaled(accession) for accession in PAPER]


def vector(fragment, longest):
    return [len(fragment) / longest, *(sum(scale[a] for a in fragment[1:-1]) / len(fragment) for scale in SCALES)]


def fragments(protein):
    for i in range(len(protein)):
        for j in range(i + 1, len(protein)):
            yield i, j, protein.sequence[i : j + 1]


def check_against_paper(training, query, predicted):
    """Each prediction must be the distance of a nearest training vector with the same ends."""
    longest, known = max(map(len, training)), {}
    for protein in training:
        points = [atoms[1 if a == "G" else 4] for a, atoms in zip(protein.sequence, protein.coordinates, strict=True)]
        for i, j, fragment in fragments(protein):
            if not math.isnan(distance := math.dist(points[i], points[j])):
                known.setdefault((fragment[0], fragment[-1]), []).append((vector(fragment, longest), distance))
    for i, j, fragment in fragments(query):
        own = vector(fragment, longest)
        if rivals := [(math.dist(own, other), d) for other, d in known.get((fragment[0], fragment[-1]), [])]:
            nearest = min(rivals)[0]
            assert any(abs(predicted[i, j] - d) < 1e-4 for gap, d in rivals if gap < nearest + 1e-6)
    assert np.isfinite(predicted).all() and np.array_equal(predicted, predicted.T) and not predicted.diagonal().any()


@st.composite
def chains(draw, letters="AGKW", longest=16):
    """Few letters, so that end pairs recur and vectors tie. The first two residues are always observed."""
    sequence = draw(st.text(letters, min_size=2, max_size=longest))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    atoms = rng.normal(scale=8, size=(len(sequence), 5, 3))
    atoms[2:][rng.random(len(sequence) - 2) < 0.1] = np.nan
    return Protein("chain", sequence, atoms)


libraries = st.lists(chains(), min_size=2, max_size=5)


@pytest.mark.parametrize("estimator", [None, KNeighborsRegressor(1)], ids=["default", "stock"])
@given(libraries, chains("AGKWP", 24))
def test_each_prediction_is_the_distance_of_a_nearest_vector(estimator, training, query):
    check_against_paper(training, query, DistanceMapRegressor(estimator).fit(training).predict([query])[0])


def test_real_chains_follow_the_paper(sample):
    *training, query = sorted(sample, key=len)[:5]
    check_against_paper(training, query, DistanceMapRegressor().fit(training).predict([query])[0])


@given(libraries, st.randoms())
def test_held_out_predictions_follow_the_paper(proteins, random):
    groups = [0, 1] + [random.randrange(3) for _ in proteins[2:]]
    random.shuffle(groups)
    maps = leave_one_out_predict(DistanceMapRegressor(), proteins, groups)
    for query, group, predicted in zip(proteins, groups, maps, strict=True):
        check_against_paper([p for p, g in zip(proteins, groups, strict=True) if g != group], query, predicted)


@given(st.lists(chains("AGKWPX", 9).filter(lambda p: "X" not in p.sequence[:2]), min_size=2, max_size=4))
def test_held_out_fallbacks_and_rare_pairs_equal_cross_val_predict(proteins):
    """With more neighbours than fragments there are no ties to break."""
    model, groups = DistanceMapRegressor(n_neighbors=500, weights="distance"), range(len(proteins))
    expected = cross_val_predict(model, proteins, groups=groups, cv=LeaveOneGroupOut())
    for found, wanted in zip(leave_one_out_predict(model, proteins, groups), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4)


@given(libraries, chains("AGKWPX"), st.integers(0, 2**32))
def test_moving_the_structures_changes_nothing(training, query, seed):
    rng = np.random.default_rng(seed)
    moved = [
        Protein(p.id, p.sequence, p.coordinates @ Rotation.random(None, rng).as_matrix() + rng.normal(size=3) * 50)
        for p in training
    ]
    before, after = (DistanceMapRegressor().fit(proteins).predict([query])[0] for proteins in (training, moved))
    np.testing.assert_allclose(after, before, atol=1e-3)


@given(libraries, chains(), st.data())
def test_the_explanation_gives_the_prediction(training, query, data):
    i, j = data.draw(st.lists(st.integers(0, len(query) - 1), min_size=2, max_size=2, unique=True))
    model = DistanceMapRegressor(n_neighbors=2).fit(training)
    neighbors, fragment = model.explain(query, i, j), query.sequence[min(i, j) : max(i, j) + 1]
    assert bool(neighbors) == ((fragment[0], fragment[-1]) in model.estimators_)
    for neighbor in neighbors:
        assert (neighbor.fragment[0], neighbor.fragment[-1]) == (fragment[0], fragment[-1])
        assert neighbor.distance == neighbor.protein.distance_map()[neighbor.i, neighbor.j]
        gap = math.dist(vector(fragment, model.max_length_), vector(neighbor.fragment, model.max_length_))
        assert neighbor.dissimilarity == pytest.approx(gap, abs=1e-6)
    if neighbors:
        assert model.predict([query])[0][i, j] == pytest.approx(np.mean([n.distance for n in neighbors]))
