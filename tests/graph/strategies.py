"""Random graphs for the tests, and what follows from them by brute force."""

from itertools import combinations, permutations

import networkx as nx
from hypothesis import strategies as st

from dagsdr_plugin.graph.graphs import Graph


@st.composite
def dags(draw, largest=8):
    order = draw(st.permutations(range(draw(st.integers(2, largest)))))
    dag = nx.empty_graph(len(order), nx.DiGraph)
    dag.add_edges_from(edge for edge in combinations(order, 2) if draw(st.booleans()))
    return dag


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
