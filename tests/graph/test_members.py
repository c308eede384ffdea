from itertools import combinations

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.graph.graphs import Graph, Mark
from dagsdr_plugin.graph.members import Independences


@given(st.integers(0, 10**6))
def test_every_pair_that_observed_nodes_can_separate_gets_a_set_that_does(seed):
    rng, graph, dag = np.random.default_rng(seed), Graph(8), nx.empty_graph(8, nx.DiGraph)
    for a, b in combinations(range(8), 2):
        if (draw := rng.random()) < 0.3:
            graph.direct(a, b)
            dag.add_edge(a, b)
        elif draw < 0.37:
            graph.join(a, b, Mark.HEAD, Mark.HEAD)
            dag.add_edges_from([((a, b), a), ((a, b), b)])
    dag.add_edges_from([("tie", 0), ("tie", 2)])
    model = Independences(graph, rng.choice(8, 2).tolist(), tied=[0, 2])
    implied = {(a, b): set(chosen) for a, b, chosen in model}
    for a, b in combinations(sorted(model.observed), 2):
        some = nx.find_minimal_d_separator(dag, a, b, restricted=model.observed)
        assert ((a, b) in implied) == (some is not None)
        if some is not None:
            assert implied[a, b] <= model.observed
            assert nx.is_d_separator(dag, a, b, implied[a, b])
        elif graph.adjacent(a, b) and (chosen := model.separator(a, b)) is not None:
            without = nx.restricted_view(dag, [(a, b)], [(a, b)])
            assert nx.is_d_separator(without, a, b, set(chosen))
