import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skaspf.templates import _decomposition
from skaspf.templates._decomposition import FORBIDDEN, decompose, minimize_energy
from skaspf.templates._potential import Terms, place
from skaspf.templates._tree import CoreGraph, cores_that_fit, find_cores

seeds = st.integers(0, 100_000)


def random_graph(seed, n_vertices, most_labels, density):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(max(most_labels - 3, 1), most_labels + 1, n_vertices)
    edges = {
        (u, v): np.where(rng.random((sizes[u], sizes[v])) < 0.05, FORBIDDEN, rng.normal(size=(sizes[u], sizes[v])))
        for u, v in combinations(range(n_vertices), 2)
        if rng.random() < density
    }
    return [0.3 * rng.normal(size=size) for size in sizes], edges


def energy_of(labels, vertices, edges):
    alone = sum(energies[label] for energies, label in zip(vertices, labels, strict=True))
    return alone + sum(table[labels[u], labels[v]] for (u, v), table in edges.items())


def exhaustive(vertices, edges):
    return energy_of(np.indices([len(energies) for energies in vertices]), vertices, edges).min()


@settings(max_examples=60)
@given(seeds, st.integers(1, 7), st.integers(1, 5), st.floats(0, 1), st.sampled_from([1, 40, 20_000]))
def test_the_optimum_is_that_of_exhaustive_search(seed, n_vertices, most_labels, density, small):
    vertices, edges = random_graph(seed, n_vertices, most_labels, density)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_decomposition, "_SMALL", small)  # when low, it is the pruning that is tested
        found = minimize_energy(vertices, edges, budget=10**6)
    assert found.optimal
    assert found.energy == pytest.approx(exhaustive(vertices, edges), abs=1e-5)
    assert found.energy == pytest.approx(energy_of(found.labels, vertices, edges), abs=1e-5)


@given(seeds, st.integers(1, 3000))
def test_a_small_budget_never_claims_a_false_optimum(seed, budget):
    vertices, edges = random_graph(seed, 6, 6, 0.9)
    found = minimize_energy(vertices, edges, budget=budget)
    assert found.energy == pytest.approx(energy_of(found.labels, vertices, edges), abs=1e-5)
    assert not found.optimal or found.energy == pytest.approx(exhaustive(vertices, edges), abs=1e-5)


def test_a_graph_that_is_too_wide_says_so_in_bounded_memory():
    vertices, edges = random_graph(0, 12, 20, 1.0)  # 20 ** 12 labellings in one bag
    minimize_energy(*random_graph(0, 2, 2, 1.0), budget=10)  # loads the libraries
    tracemalloc.start()
    found = minimize_energy(vertices, edges, budget=100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not found.optimal
    assert peak < 50 * 100_000


@given(seeds, st.integers(1, 12), st.floats(0, 1))
def test_the_bags_are_a_tree_decomposition(seed, n_vertices, density):
    edges = list(random_graph(seed, n_vertices, 1, density)[1])
    bags = decompose(n_vertices, edges)
    assert all(any({u, v} <= set(bag) for bag, _ in bags) for u, v in edges)
    for v in range(n_vertices):  # its bags are connected, so just one of them is topmost
        assert sum(v in bag and (k == 0 or v not in bags[parent][0]) for k, (bag, parent) in enumerate(bags)) == 1


@given(seeds, st.integers(1, 4), st.integers(0, 6))
def test_cores_are_placed_as_by_trying_every_placement(seed, n_cores, slack):
    rng = np.random.default_rng(seed)
    bounds = np.cumsum(np.column_stack([rng.integers(0, 4, n_cores), rng.integers(1, 4, n_cores)])).reshape(-1, 2)
    cores, m = [range(*pair) for pair in bounds], bounds[-1, 1] + 1
    n = sum(map(len, cores)) + slack
    scores, codes, gaps = rng.normal(size=(n, m)), rng.integers(20, size=n), np.array([[1.5], [0.25]]).repeat(m, 1)
    first, second = np.nonzero(np.triu(rng.random((m, m)) < 0.5, 1))
    sites, pairs = np.pad(rng.normal(size=(m, 20)), [(0, 0), (0, 1)]), np.zeros((1, 21, 21))
    pairs[0, :20, :20] = rng.normal(size=(20, 20))
    terms = Terms(sites, pairs, first, second, np.zeros(len(first), int))
    graph = CoreGraph(cores, scores, gaps, terms, codes)

    def score(starts):
        aligned = graph.pairs(np.array(starts))
        in_cores = aligned[np.isin(aligned[:, 1], np.concatenate(cores))]
        gap_lengths = abs(np.diff(aligned[:, 0] - aligned[:, 1]))
        cost = (1.25 + 0.25 * gap_lengths[gap_lengths > 0]).sum()
        return scores[*aligned.T].sum() - cost - terms.energy(place(codes, in_cores, m))

    placements = [
        starts
        for starts in product(*(range(n - len(core) + 1) for core in cores))
        if all(a + len(core) <= b for a, b, core in zip(starts, starts[1:], cores, strict=False))
    ]
    alignment, optimal = graph.solve(np.array([[0, 0]]), budget=10**6)
    assert optimal
    assert alignment.score == pytest.approx(max(map(score, placements)), abs=1e-5)
    assert (np.diff(alignment.pairs, axis=0) > 0).all()


def test_cores_are_helices_and_strands_and_the_least_aligned_give_way():
    cores = find_cores(np.array([2, 0, 0, 0, 0, 0, 2, 1, 1, 2, 1, 1, 1, 2, 0, 0, 0]))
    assert cores == [range(1, 6), range(10, 13)]
    assert cores_that_fit(cores, np.arange(8, 14), length=6) == [range(10, 13)]
