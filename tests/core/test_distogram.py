import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaspf import Distogram

EDGES = np.array([3.0, 5, 6, 8, 11, 14, 20, 40])


def random_distogram(seed, length=4):
    return Distogram(np.random.default_rng(seed).dirichlet(np.full(7, 0.7), (length, length)), EDGES)


@given(st.integers(0, 1000))
def test_half_the_probability_lies_under_the_median(seed):
    distogram = random_distogram(seed)
    assert distogram.contacts(distogram.median()[0, 1])[0, 1] == pytest.approx(0.5, abs=1e-4)


@given(st.integers(0, 1000), st.sampled_from([0.5, 1]))
def test_nearness_gives_the_least_weighted_error(seed, nearness):
    edges = np.linspace(3, 40, 371)
    distogram = Distogram(np.random.default_rng(seed).dirichlet(np.full(370, 0.1), (2, 2)), edges)
    errors = np.abs(edges[:, None] - distogram.centres) / distogram.centres**nearness @ distogram.probabilities[0, 1]
    assert distogram.median(nearness)[0, 1] == pytest.approx(edges[errors.argmin()], abs=0.11)


@given(st.integers(0, 1000))
def test_rebinning_keeps_the_probability_under_every_new_edge(seed):
    distogram = random_distogram(seed)
    coarse = distogram.rebin([4, 7, 12, 16])
    np.testing.assert_allclose(coarse.probabilities.sum(-1), 1, atol=1e-5)
    for edge in 7, 12:
        np.testing.assert_allclose(coarse.contacts(edge), distogram.contacts(edge), atol=1e-5)


def test_expectations_agree_with_sampling():
    distogram, rng = random_distogram(0, length=40), np.random.default_rng(1)
    median = distogram.median()
    bins = rng.choice(7, 200_000, p=distogram.probabilities[35, 1])
    true = rng.uniform(EDGES[bins], EDGES[bins + 1])
    errors = np.abs(true - median[35, 1])
    preserved = np.mean([(errors < tolerance) & (true < 15) for tolerance in (0.5, 1, 2, 4)])
    assert distogram.expected_preserved(median)[35, 1] == pytest.approx(preserved, abs=0.01)
    assert distogram.expected_error(median)[35, 1] == pytest.approx(errors.mean(), rel=0.1)
