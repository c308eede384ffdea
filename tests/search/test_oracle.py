"""PC against a d-separation oracle, and against tests that answer at random."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin.graph.graphs import equivalence_class, extension
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.search.pc import pc_search
from tests.graph.strategies import colliders, dags, oracle, orderings, posed, true_knowledge


def search(size, test, knowledge=None, max_depth=None):
    return pc_search(posed(size, test, knowledge, max_depth)).graph


def equivalent_dags(dag):
    """By brute force: every ordering of the skeleton that has the same unshielded colliders."""
    edges = list(dag.edges)
    return [a for a in orderings(len(dag), edges) if colliders(a, edges) == colliders(edges, edges)]


def arcs(graph):
    return set(map(tuple, np.argwhere(graph.adjacency()).tolist()))


@given(dags(6))
def test_equivalence_class_is_the_union_of_equivalent_dags(dag):
    assert arcs(equivalence_class(len(dag), dag.edges)) == set().union(*equivalent_dags(dag))


@settings(max_examples=150)
@given(dags())
def test_oracle_gives_the_exact_cpdag(dag):
    assert arcs(search(len(dag), oracle(dag))) == arcs(equivalence_class(len(dag), dag.edges))


@settings(max_examples=150)
@given(dags(6), st.data())
def test_oracle_with_true_knowledge_gives_all_that_follows(dag, data):
    knowledge = data.draw(true_knowledge(dag))

    def test(a, b, given):
        assert not any(knowledge.later(c, a) and knowledge.later(c, b) for c in given)
        assert not {a, b} <= knowledge.exogenous
        return oracle(dag)(a, b, given)

    possible = [d for d in equivalent_dags(dag) if all(knowledge.allows(*arrow) for arrow in d)]
    assert arcs(search(len(dag), test, knowledge)) == set().union(*possible)


@settings(max_examples=200)
@given(dags(), st.integers(0, 1000))
def test_random_answers_give_a_valid_graph_and_break_no_knowledge(dag, seed):
    rng = np.random.default_rng(seed)
    required = {edge for edge in dag.edges if rng.random() < 0.2}
    forbidden = {edge for edge in permutations(dag, 2) if rng.random() < 0.2} - required
    knowledge = Knowledge(frozenset(forbidden), frozenset(required))
    graph = search(len(dag), lambda *_: rng.random() ** 12, knowledge)
    assert extension(graph) is not None
    assert required <= set(graph.arrows())
    assert not forbidden & arcs(graph)


def test_a_doubtful_collider_faces_further_sets():
    """2 causes 0 and 1, which a weak test finds independent given 3 alone."""
    dag = nx.DiGraph([(2, 0), (2, 1), (3, 0), (4, 1)])
    weak = {(): 1e-3, (3,): 0.6, (2, 3): 0.55, (2, 4): 0.9}

    def test(a, b, given):
        return weak.get(given, 0.01) if (a, b) == (0, 1) else oracle(dag)(a, b, given)

    assert search(5, test).arrows() == sorted(dag.edges)


def test_a_hopeless_search_stops_at_once_and_its_advice_works():
    asked = []

    def one_cause(a, b, given):
        asked.append(given)
        return float(0 in given)

    with pytest.raises(ValueError, match=r"30 neighbours.*max_depth=2.*method='order'"):
        search(31, one_cause)
    assert len(asked) < 3000
    assert len(search(31, one_cause, max_depth=2).pairs()) == 30
