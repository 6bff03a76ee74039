"""The least energy of a labelled graph, by tree decomposition (Xu, Jiao and Berger 2005)."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

FORBIDDEN = 1e6
"""The energy of labels that cannot stand together. It is finite, so that it can be subtracted."""

_TOLERANCE = 1e-6
_ROUNDS, _SWEEPS = 12, 12
_SMALL = 20_000  # entries in a table that is quicker to fill than to prune further

Factor = tuple[tuple[int, ...], np.ndarray]
"""Vertices in increasing order, and energies with an axis for each."""


class Labelling(NamedTuple):
    """A label for each vertex, their energy, and whether it is proven the least."""

    labels: np.ndarray
    energy: float
    optimal: bool


class _Problem:
    """The labels still in play, with energies that are moved between terms but keep every labelling's total."""

    def __init__(self, vertices: Sequence[np.ndarray], edges: Mapping[tuple[int, int], np.ndarray]) -> None:
        self.labels = [np.arange(len(energies)) for energies in vertices]
        self.vertices = [np.array(energies, float) for energies in vertices]
        self.edges = {edge: np.array(edges[edge], float, order="C") for edge in sorted(edges)}

    def tighten(self) -> float:
        """Pass messages, and return a lower bound on the energy."""
        from skaspf.templates._bounds import balance

        for _ in range(_SWEEPS // 2):
            for (u, v), table in (*self.edges.items(), *reversed(self.edges.items())):
                balance(table, self.vertices[u], self.vertices[v])
        return sum(energies.min() for energies in self.vertices)

    def regrets(self) -> list[np.ndarray]:
        """Return, for each label, how far above the lower bound every labelling with it must lie."""
        excess = [energies - energies.min() for energies in self.vertices]
        regrets = [energies.copy() for energies in excess]
        for (u, v), table in self.edges.items():
            regrets[u] += (table + excess[v]).min(axis=1)
            regrets[v] += (table + excess[u][:, None]).min(axis=0)
        return regrets

    def only(self, kept: Sequence[np.ndarray]) -> "_Problem":
        """Return the problem with just these indices of each vertex's labels."""
        part = _Problem(
            [energies[k] for energies, k in zip(self.vertices, kept, strict=True)],
            {(u, v): table[kept[u]][:, kept[v]] for (u, v), table in self.edges.items()},
        )
        part.labels = [labels[k] for labels, k in zip(self.labels, kept, strict=True)]
        return part


def decompose(n_vertices: int, edges: Sequence[tuple[int, int]]) -> list[tuple[tuple[int, ...], int]]:
    """Return the bags of a minimum-degree tree decomposition, root first, each with the index of its parent."""
    import networkx as nx
    from networkx.algorithms.approximation import treewidth_min_degree

    graph = nx.empty_graph(n_vertices)
    graph.add_edges_from(edges)
    _, tree = treewidth_min_degree(graph)
    root = next(iter(tree))
    parents = {root: root} | {child: parent for parent, child in nx.bfs_edges(tree, root)}
    index = {bag: k for k, bag in enumerate(parents)}
    return [(tuple(sorted(bag)), index[parent]) for bag, parent in parents.items()]


def _two_passes(problem: _Problem, bags: Sequence[tuple[tuple[int, ...], int]]) -> tuple[np.ndarray, float]:
    """Find the optimum: from the leaves up for each labelling of a separator, then from the root down."""
    sizes = [len(labels) for labels in problem.labels]
    waiting: list[Factor] = [((v,), energies) for v, energies in enumerate(problem.vertices)]
    waiting += problem.edges.items()
    choices = []
    for k, (bag, parent) in reversed(list(enumerate(bags))):
        separator = tuple(v for v in bag if k and v in bags[parent][0])
        own = tuple(v for v in bag if v not in separator)
        axes = [v for v in separator + own if sizes[v] > 1]  # a settled vertex needs no axis
        table, left = np.zeros([sizes[v] for v in axes]), []
        for scope, energies in waiting:
            if k and set(scope).isdisjoint(own):
                left.append((scope, energies))
            else:
                order = np.argsort([(separator + own).index(v) for v in scope])
                table += energies.transpose(order).reshape([sizes[v] if v in scope else 1 for v in axes])
        table = table.reshape(-1, prod(sizes[v] for v in own))
        scope = tuple(v for v in separator if sizes[v] > 1)
        shape = [sizes[v] for v in scope]
        choices.append((scope, own, table.argmin(axis=1).reshape(shape)))
        waiting = [*left, (scope, table.min(axis=1).reshape(shape))]

    chosen = np.zeros(len(sizes), int)
    for scope, own, best in reversed(choices):
        rest = int(best[tuple(chosen[list(scope)])])
        for v in reversed(own):
            rest, chosen[v] = divmod(rest, sizes[v])
    return np.array([labels[k] for labels, k in zip(problem.labels, chosen, strict=True)]), float(waiting[0][1])


def _entries(sizes: Sequence[int], bags: Sequence[tuple[tuple[int, ...], int]]) -> int:
    return sum(prod(sizes[v] for v in bag) for bag, _ in bags)


def _most_promising(
    regrets: Sequence[np.ndarray], bags: Sequence[tuple[tuple[int, ...], int]], budget: int
) -> list[np.ndarray]:
    """Return the labels of least regret that fit in the budget: at least one for each vertex."""
    orders = [np.argsort(regret, kind="stable") for regret in regrets]
    owners = np.repeat(np.arange(len(orders)), [len(order) - 1 for order in orders])
    owners = owners[np.argsort(np.concatenate([np.sort(regret)[1:] for regret in regrets]), kind="stable")]

    def sizes(count: int) -> list[int]:
        return (1 + np.bincount(owners[:count], minlength=len(orders))).tolist()

    count = bisect(range(1, len(owners) + 1), budget, key=lambda count: _entries(sizes(count), bags))
    return [order[:size] for order, size in zip(orders, sizes(count), strict=True)]


def minimize_energy(
    vertices: Sequence[np.ndarray],
    edges: Mapping[tuple[int, int], np.ndarray],
    *,
    budget: int,
    start: Sequence[int] | np.ndarray | None = None,
) -> Labelling:
    """Give each vertex a label so that the sum of the vertex and edge energies is least.

    Message passing bounds the energy from below, and the two passes over a few promising labels bound it from above.
    Labels that cannot beat the upper bound are dropped, until the two passes can take all that are left.

    Parameters
    ----------
    vertices : sequence of ndarray of shape (n_labels,)
        The energy of each label of each vertex.
    edges : mapping from (u, v) with u < v to ndarray of shape (n_labels of u, n_labels of v)
        The energy of each pair of labels.
    budget : int
        The most entries that the bags' tables may have in all. If more are needed, the result is not proven optimal.
    start : array-like of shape (n_vertices,), optional
        A labelling that the result must be no worse than; by default the first label of each vertex.
    """
    problem, bags = _Problem(vertices, edges), decompose(len(vertices), list(edges))
    first = np.zeros(len(vertices), int) if start is None else np.asarray(start)
    labels, energy = _two_passes(problem.only(list(first[:, None])), bags)
    for last in [False] * (_ROUNDS - 1) + [True]:
        bound, regrets = problem.tighten(), problem.regrets()
        allowed = budget if last else min(budget, _SMALL)
        kept = _most_promising(regrets, bags, allowed)
        found = _two_passes(problem.only(kept), bags)
        if found[1] < energy:
            labels, energy = found
        alive = [np.flatnonzero(regret < energy - bound - _TOLERANCE) for regret in regrets]
        if not all(map(len, alive)) or all(len(a) <= len(k) for a, k in zip(alive, kept, strict=True)):
            return Labelling(labels, energy, True)  # whatever could have been better has been tried
        problem = problem.only(alive)
    return Labelling(labels, energy, False)
