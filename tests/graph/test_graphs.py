from itertools import combinations, permutations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin.graph.graphs import Graph, Mark, extension, nearest_dag
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.graph.separation import separated, separating_set
from tests.graph.strategies import as_graph, colliders, dags, orderings


@settings(max_examples=150)
@given(dags(6), st.data())
def test_extension_finds_a_dag_exactly_when_one_exists(dag, data):
    graph = Graph(len(dag), dag.edges)
    for a, b in dag.edges:
        if way := data.draw(st.sampled_from([None, None, (a, b), (b, a)])):
            graph.join(*way, Mark.TAIL, Mark.HEAD)
    arrows = set(graph.arrows())
    extensions = {
        whole
        for whole in orderings(len(dag), dag.edges)
        if arrows <= whole and colliders(whole, dag.edges) == colliders(arrows, dag.edges)
    }
    found = extension(graph)
    assert frozenset(found.arrows()) in extensions if extensions else found is None


def test_a_square_gets_its_cheapest_collider():
    square = Graph(4, [(0, 1), (1, 2), (2, 3), (0, 3)])
    dag = nearest_dag(square, lambda a, middle, b: abs(middle - 2))
    assert colliders(dag.arrows(), square.pairs()) == {(1, 3, 2)}


@settings(max_examples=100)
@given(dags(), st.data())
def test_separation_agrees_with_networkx(dag, data):
    graph, nodes = as_graph(dag), set(dag)
    roots = {node for node in dag if not dag.in_degree(node)}
    tied = data.draw(st.sets(st.sampled_from(sorted(roots))))
    dag.add_edges_from(("cause", node) for node in tied)
    for a, b in combinations(nodes, 2):
        found = separating_set(graph, a, b, tied)
        if graph.adjacent(a, b) or {a, b} <= tied:
            assert found is None
        else:
            assert nx.is_minimal_d_separator(dag, a, b, set(found))
    for a, b in combinations(nodes, 2):
        if not graph.adjacent(a, b) and not {a, b} & tied and data.draw(st.booleans()):
            graph.join(a, b, Mark.HEAD, Mark.HEAD)
            dag.add_edges_from([((a, b), a), ((a, b), b)])
    chosen = data.draw(st.sets(st.sampled_from(sorted(nodes))))
    for a, b in permutations(nodes - chosen, 2):
        assert separated(graph, a, b, chosen, tied) == nx.is_d_separator(dag, a, b, chosen)


def test_knowledge_is_the_same_by_pair_by_matrix_and_renumbered():
    names = list("abcdefg")
    knowledge = Knowledge.parse(names, [("a", "b")], [("e", "c")], ["a", ["b", "c"]], [5, 6])
    assert knowledge.apart() == {(0, 1), (5, 6)}
    assert [knowledge.later(*ends) for ends in [(1, 0), (1, 2), (3, 0), (3, 5), (5, 6)]] == [
        True, False, False, True, False,
    ]  # fmt: skip
    columns = [6, 4, 2, 1, 0]
    matrix = knowledge.among(columns).allowed(5)
    for i, j in permutations(range(5), 2):
        assert matrix[i, j] == knowledge.allows(columns[i], columns[j])
    with pytest.raises(ValueError, match="'a' -> 'g' is required"):
        Knowledge.parse(names, None, [("a", "g")], None, [6])
    with pytest.raises(ValueError, match="earliest first"):
        Knowledge.parse(names, None, None, {"a", "b"})
