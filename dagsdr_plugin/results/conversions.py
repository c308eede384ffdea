"""A result as the graph of another library."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..graph.drawn import ENDS, MARK_OF, Drawn
from ..graph.graphs import Mark
from . import tables
from .record import Record

if TYPE_CHECKING:
    import networkx as nx

# causal-learn's number for no edge, and then for each Mark.
_ENDPOINTS = np.array([0, 2, 1, -1])


def networkx(record: Record) -> "nx.DiGraph[Any]":
    """See ``Discovery.to_networkx``."""
    import networkx as nx

    graph: nx.DiGraph[Any] = nx.MultiDiGraph() if record.exogenous else nx.DiGraph()
    graph.add_nodes_from(record.names)
    for edge in tables.edge_table(record).to_dict("records"):
        source, target = edge.pop("source"), edge.pop("target")
        graph.add_edges_from([(source, target, edge)])
        if not edge["directed"] and not edge.get("lag"):
            back = edge | {"mark": MARK_OF[ENDS[edge["mark"]][::-1]]}
            graph.add_edges_from([(target, source, back)])
    return graph


def digraph(dag: Drawn) -> "nx.DiGraph[Any]":
    """Return a DAG for DoWhy, whose word for a latent node is ``observed="no"``."""
    import networkx as nx

    graph: nx.DiGraph[Any] = nx.DiGraph()
    graph.add_nodes_from((n, {"observed": "no"} if n in dag.latent else {}) for n in dag.nodes)
    graph.add_edges_from((a, b) for a, _, b in dag.edges)
    return graph


def causal_learn(record: Record) -> Any:
    """See ``Discovery.to_causal_learn``."""
    from causallearn.graph.GraphClass import CausalGraph

    marks = tables.marks(record)
    graph = CausalGraph(len(marks), [str(name) for name in record.names])
    graph.G.graph, graph.G.dpath = _ENDPOINTS[marks.T], np.eye(len(marks), dtype=int)
    for i, j in np.argwhere((marks == Mark.HEAD) & (marks.T == Mark.TAIL)):
        graph.G.adjust_dpath(i, j)
    return graph
