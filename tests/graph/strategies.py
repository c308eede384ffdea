"""Random graphs for the tests, and what follows from them by brute force."""

from itertools import combinations, permutations

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from dagsdr_plugin.data.table import Table
from dagsdr_plugin.graph.graphs import Graph
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.graph.separation import separated
from dagsdr_plugin.independence.result import Verdict
from dagsdr_plugin.search.problem import Problem


@st.composite
def dags(draw, largest=8):
    order = draw(st.permutations(range(draw(st.integers(2, largest)))))
    dag = nx.empty_graph(len(order), nx.DiGraph)
    dag.add_edges_from(edge for edge in combinations(order, 2) if draw(st.booleans()))
    return dag


@st.composite
def true_knowledge(draw, dag):
    def some(items):
        return frozenset(item for item in items if draw(st.integers(0, 3)) == 3)

    order = [node for node in nx.topological_sort(dag) if draw(st.booleans())]
    cut = draw(st.integers(0, len(order)))
    return Knowledge(
        some(arrow for arrow in permutations(dag, 2) if arrow not in dag.edges),
        some(dag.edges),
        some(node for node in dag if not dag.in_degree(node) and node not in order),
        (frozenset(order[:cut]), frozenset(order[cut:])),
    )


def oracle(dag):
    graph = as_graph(dag)
    return lambda a, b, given: float(separated(graph, a, b, given))


def posed(size, test, knowledge=None, max_depth=None):
    """A problem whose p-values come from ``test``, at the level 0.5."""

    def ask(jobs, stop, label):
        for edge, sets in list(jobs):
            for given in sets:
                yield edge, given, (verdict := Verdict(test(*edge, given)))
                if verdict.pvalue > stop:
                    break

    table = Table.from_data(np.random.default_rng(0).normal(size=(60, size)))
    return Problem(table, ask, 0.5, max_depth, knowledge or Knowledge())


def as_graph(dag):
    graph = Graph(len(dag))
    for a, b in dag.edges:
        graph.direct(a, b)
    return graph


def colliders(arrows, edges):
    """The unshielded colliders of some arrows, in a graph with these edges."""
    joined = set(map(frozenset, edges))
    return {
        (a, b, c)
        for (a, c), (b, d) in permutations(arrows, 2)
        if c == d and a < b and {a, b} not in joined
    }


def orderings(size, edges):
    """Every way to direct the edges without a cycle."""
    return {
        frozenset(tuple(sorted(edge, key=order.index)) for edge in edges)
        for order in permutations(range(size))
    }
