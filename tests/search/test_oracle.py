"""The search against a d-separation oracle, and against tests that answer at random."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin.graph.graphs import equivalence_class
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.independence.result import Verdict
from dagsdr_plugin.search.orientation import orient
from dagsdr_plugin.search.skeleton import find_skeleton


@st.composite
def dags(draw, largest=8):
    order = draw(st.permutations(range(draw(st.integers(2, largest)))))
    dag = nx.empty_graph(len(order), nx.DiGraph)
    dag.add_edges_from(edge for edge in combinations(order, 2) if draw(st.booleans()))
    return dag


def search(size, test, knowledge):
    def ask(jobs, stop, label):
        return [(edge, given, Verdict(test(*edge, given))) for edge, sets in jobs for given in sets]

    return orient(find_skeleton(size, ask, 0.5, None, knowledge), ask, None, knowledge)[0]


def oracle(dag):
    return lambda a, b, given: float(nx.is_d_separator(dag, a, b, set(given)))


def equivalent_dags(dag):
    """By brute force: every ordering of the skeleton that has the same unshielded colliders."""

    def colliders(arrows):
        pairs = set(map(frozenset, arrows))
        return {
            (a, b, c)
            for (a, c), (b, d) in product(arrows, arrows)
            if c == d and a < b and {a, b} not in pairs
        }

    orderings = {
        frozenset(tuple(sorted(edge, key=order.index)) for edge in dag.edges)
        for order in permutations(dag)
    }
    return [arrows for arrows in orderings if colliders(arrows) == colliders(list(dag.edges))]


def arcs(graph):
    return set(map(tuple, np.argwhere(graph.adjacency()).tolist()))


@given(dags(6))
def test_equivalence_class_is_the_union_of_equivalent_dags(dag):
    assert arcs(equivalence_class(len(dag), dag.edges)) == set().union(*equivalent_dags(dag))


@settings(max_examples=150)
@given(dags())
def test_oracle_gives_the_exact_cpdag(dag):
    assert arcs(search(len(dag), oracle(dag), Knowledge())) == arcs(
        equivalence_class(len(dag), dag.edges)
    )


@settings(max_examples=100)
@given(dags(6), st.data())
def test_oracle_with_true_knowledge_gives_all_that_follows(dag, data):
    required = frozenset(edge for edge in dag.edges if data.draw(st.integers(0, 3)) == 0)
    expected = set().union(*(arrows for arrows in equivalent_dags(dag) if required <= arrows))
    assert arcs(search(len(dag), oracle(dag), Knowledge(required=required))) == expected


@settings(max_examples=150)
@given(dags(), st.integers(0, 1000))
def test_random_answers_give_no_cycle_and_break_no_knowledge(dag, seed):
    rng = np.random.default_rng(seed)
    required = {edge for edge in dag.edges if rng.random() < 0.2}
    forbidden = {edge for edge in permutations(dag, 2) if rng.random() < 0.3} - required

    def test(a, b, given):
        assert not {(a, b), (b, a)} <= forbidden
        return rng.random() ** 12

    graph = search(len(dag), test, Knowledge(frozenset(forbidden), frozenset(required)))
    assert nx.is_directed_acyclic_graph(nx.DiGraph(graph.arrows()))
    assert required <= set(graph.arrows())
    assert not forbidden & arcs(graph)
