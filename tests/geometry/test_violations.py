from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from skaspf.geometry import map_violations


@pytest.mark.parametrize("k", [0, 1, 6, 9, 12])
def test_real_chains_have_none(sample, k):
    assert max(map_violations(sample[k].distance_map())) < 0.01


@given(st.integers(0, 10_000))
def test_triangles_are_counted_as_defined(seed):
    rng = np.random.default_rng(seed)
    distances = squareform(np.where(rng.random(28) < 0.1, np.nan, rng.uniform(3, 20, 28)))
    sides = np.array([[distances[pair] for pair in combinations(triple, 2)] for triple in combinations(range(8), 3)])
    sides = sides[~np.isnan(sides).any(axis=1)]
    assert map_violations(distances).triangles == pytest.approx(np.mean(2 * sides.max(1) > sides.sum(1) + 0.1))


def test_stretched_neighbours_and_clashes_are_told_apart():
    points = np.array([[0, 0, 0], [5, 0, 0], [5, 9, 0], [2, 5, 0], [0, 1, 0.0]])
    assert map_violations(squareform(pdist(points))) == pytest.approx((0, 1 / 4, 2 / 5, 0), abs=0.01)


def test_a_map_can_keep_every_triangle_and_still_not_fit_in_three_dimensions():
    violations = map_violations(np.full((12, 12), 6.0))
    assert violations[:3] == (0, 0, 0)
    assert violations.embedding > 1


def test_the_embedding_error_is_the_noise(sample):
    distances = sample[0].distance_map()
    noise = squareform(np.random.default_rng(0).normal(0, 1, len(distances) * (len(distances) - 1) // 2))
    assert map_violations(distances + noise).embedding == pytest.approx(1, abs=0.1)


def test_a_map_with_nothing_known_has_none():
    assert map_violations(np.full((3, 3), np.nan)) == (0, 0, 0, 0)
