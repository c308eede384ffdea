"""From a result to the next step of an analysis: one DAG, an adjustment set, scores."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..graph.adjustment import adjustment_set as valid_set
from ..graph.drawn import ARROW, BOTH, ENDS, Drawn, hidden_cause, lagged, written
from ..graph.graphs import Graph
from ..graph.members import member
from . import tables
from .record import Record


class Unrolled(NamedTuple):
    """Graphs on variables that a user has: whole context columns, and lags like ``a[t-1]``.

    ``tied`` are those whose causes are not shown, and which may depend on each other.
    """

    names: list[Any]
    graphs: list[Graph]
    tied: set[int]


def unrolled(record: Record, graphs: Sequence[Graph], steps: int = 0) -> Unrolled:
    """Repeat each graph of a time series for ``steps`` earlier steps."""
    nodes = record.nodes

    changing = {node.column for node in nodes if node.lag}

    def key(node: int, step: int) -> tuple[int, int]:
        column, lag = nodes[node][:2]
        return column, (lag + step) * (column in changing)

    searched = [k for k, node in enumerate(nodes) if node.column not in record.left_out]
    keys = dict.fromkeys(key(k, step) for step in range(steps + 1) for k in searched)
    at = {variable: k for k, variable in enumerate(keys)}
    repeated = [Graph(len(at)) for _ in graphs]
    for graph, new in zip(graphs, repeated, strict=True):
        for step in range(steps + 1):
            for a, b in graph.pairs():
                new.join(at[key(a, step)], at[key(b, step)], graph.ends[b][a], graph.ends[a][b])
    contexts = {node.column for node in nodes if node.context}
    tied = {k for (column, lag), k in at.items() if lag > steps or column in contexts}
    return Unrolled([lagged(record.names[column], lag) for column, lag in at], repeated, tied)


def one_of_class(record: Record) -> Graph:
    """Return the search's best DAG, unless it has a collider that the graph does not show."""
    graph, best = record.graph, record.best
    for node, parents in enumerate(best.parents):
        for a, b in combinations(parents, 2):
            if not graph.adjacent(a, b) and {a, b} & graph.open[node]:
                return member(graph)
    return best


def dag(record: Record) -> Drawn:
    """Return one DAG of the class, with a latent node in place of each ``<->``."""
    names, (one,), _ = unrolled(record, [one_of_class(record)])
    edges, latent = [], []
    for a, mark, b in (written(one, *ends) for ends in one.pairs()):
        if mark == BOTH:
            latent.append(hidden_cause(*sorted((names[a], names[b]), key=str)))
            edges += [(latent[-1], ARROW, names[end]) for end in (a, b)]
        else:
            edges.append((names[a], ARROW, names[b]))
    copies = filter(record.joins_copy, record.edges)
    edges += [(record.name(edge.a), ARROW, record.name(edge.b)) for edge in copies]
    return Drawn.of(edges, record.names, latent)


def drawn(record: Record) -> Drawn:
    """Return the graph as it is, on the same variables as ``dag``."""
    edges = ((record.variable(e.a), e.mark, record.variable(e.b)) for e in record.edges)
    return Drawn.of(edges, record.names)


def adjustment_set(record: Record, x: Any, y: Any, lag: int) -> set[Any]:
    """See ``Discovery.adjustment_set``."""
    if lag not in range(record.lags + 1):
        raise ValueError(f"lag must be from 0 to the {record.lags} lags searched; got {lag!r}")
    ends = []
    for name, step in ((x, lag), (y, 0)):
        column = record.nodes[record.find(name, "adjustment_set", step)[0]].column
        column = record.originals.get(column, column)
        if why := record.left_out.get(column):
            raise ValueError(f"adjustment_set: {name!r} is {why}, so it is not in the graph")
        ends.append(lagged(record.names[column], step))
    if ends[0] == ends[1]:
        raise ValueError(f"adjustment_set: {x!r} and {y!r} are the same variable")
    graphs = [record.graph, *dict.fromkeys([one_of_class(record), record.best])]
    names, (graph, *members), tied = unrolled(record, graphs, lag)
    cause, effect = map(names.index, ends)
    found = valid_set(graph, members, cause, effect, names, record.hidden, tied)
    return {names[node] for node in found}


def score(record: Record, reference: Drawn) -> dict[str, float]:
    """See ``Discovery.score``."""
    from ..graph import scores

    ours = drawn(record)
    known = {*ours.nodes, *map(record.variable, range(len(record.nodes)))}
    for node in reference.nodes:
        if node not in known:
            raise ValueError(f"score: the reference's node {node!r} is not among the columns")
    reference.graph()  # This refuses a cycle.
    at = {name: k for k, name in enumerate(dict.fromkeys(ours.nodes + reference.nodes))}
    matrices = np.zeros((2, len(at), len(at)), int)
    for marks, graph in zip(matrices, (ours, reference), strict=True):
        for a, mark, b in graph.edges:
            marks[at[b], at[a]], marks[at[a], at[b]] = ENDS[mark]
    found = scores.score(tables.adjacency(matrices[0]), tables.adjacency(matrices[1]))
    return {name: np.asarray(value).item() for name, value in found.items()}
