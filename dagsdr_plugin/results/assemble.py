"""From a search's graph on nodes to a result in the user's columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import Any

from ..data.variables import Node, Variables
from ..graph.drawn import ARROW, LINE, written
from ..graph.graphs import Graph, Pair
from ..graph.knowledge import Knowledge
from ..search.problem import KNOWLEDGE, Found, Support
from .curves import copy_sign
from .discovery import Discovery
from .record import Edge, Record


def build_result(
    variables: Variables,
    found: Found,
    knowledge: Knowledge,
    resamples: Sequence[Graph] | None,
    alpha: float,
    n_tests: int,
    *,
    hidden: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Discovery:
    """Give each edge its evidence, and join each copy to its original.

    ``knowledge`` is about the user's columns, ``resamples`` are graphs on the nodes, and
    ``options`` are those of the test.
    """
    searched = set(variables.columns)
    nodes = variables.nodes + tuple(
        Node(j) for j in range(len(variables.names)) if j not in searched
    )

    def place(node: int) -> tuple[int, int, str]:
        return nodes[node].column, nodes[node].lag, str(nodes[node].condition)

    edges = [
        _edge(found, sorted(ends, key=place), resamples, hidden) for ends in found.graph.pairs()
    ]
    copies = list(_copies(variables, nodes, knowledge, hidden))
    if resamples:
        copies = [edge._replace(stability=1.0, direction_stability=1.0) for edge in copies]
    at = {node.column: k for k, node in enumerate(nodes) if not node.exogenous}
    record = Record(
        names=tuple(variables.names),
        nodes=nodes,
        edges=tuple(sorted(edges + copies, key=lambda edge: (place(edge.a), place(edge.b)))),
        hidden=hidden,
        alpha=alpha,
        n_tests=n_tests,
        tests=found.tests,
        dag=None if found.dag is None else tuple(found.dag.arrows()),
        barred=frozenset(
            (min(at[a], at[b]), max(at[a], at[b]))
            for a, b in knowledge.apart()
            if a in at and b in at
        ),
        shares=_shares(nodes, resamples, copies) if resamples else None,
        left_out=dict(variables.left_out),
        originals=dict(variables.originals),
        baselines=dict(variables.baselines),
        lags=variables.lags,
        controls=variables.controls,
        tiers=tuple(tuple(sorted(tier)) for tier in knowledge.tiers),
        options=dict(options or {}),
        table=variables.searched,
    )
    return Discovery(record)


def _edge(
    found: Found, ends: Sequence[int], resamples: Sequence[Graph] | None, hidden: bool
) -> Edge:
    graph = found.graph
    a, mark, b = written(graph, *ends)
    edge = Edge(a, mark, b)
    if tested := found.tests.get((min(a, b), max(a, b))):
        pvalue, _, strength, n = tested.verdict[:4]
        edge = edge._replace(pvalue=pvalue, given=tested.given, n=n, strength=strength)
    # In a PAG both ends may have support, and the edge is as sure as the less sure of them.
    marked = [(a, b), (b, a)] if hidden else [(a, b)]
    supports = [found.support[end] for end in marked if end in found.support]
    if supports and mark != LINE:
        edge = edge._replace(**min(supports, key=lambda support: support.confidence)._asdict())
    if resamples:
        joined = [other for other in resamples if other.adjacent(a, b)]
        alike = sum(written(other, a, b) == (a, mark, b) for other in joined)
        edge = edge._replace(
            stability=len(joined) / len(resamples), direction_stability=alike / len(resamples)
        )
    return edge


def _copies(
    variables: Variables, nodes: Sequence[Node], knowledge: Knowledge, hidden: bool
) -> Iterator[Edge]:
    """Yield an edge from each original to its copy, directed only if knowledge directs it."""
    for copy, original in variables.originals.items():
        if variables.find(original) is None:
            continue
        ways = [ends for ends in ((original, copy), (copy, original)) if knowledge.allows(*ends)]
        if ways:
            a, b = (nodes.index(Node(column)) for column in ways[0])
            n, sign = copy_sign(variables.table, original, copy)
            edge = Edge(a, "o-o" if hidden else LINE, b, n=n, strength=1.0, sign=sign)
            known = Support(KNOWLEDGE, inf, 1.0)._asdict()
            yield edge if len(ways) == 2 else edge._replace(mark=ARROW, **known)


def _shares(
    nodes: Sequence[Node], resamples: Sequence[Graph], copies: Sequence[Edge]
) -> dict[Pair, float]:
    """By pair of columns, the share of resamples whose same-time edge is not ``<--``."""
    counts: Counter[Pair] = Counter()
    for graph in resamples:
        counts.update(
            {
                (nodes[a].column, nodes[b].column)
                for a, ends in enumerate(graph.ends)
                for b in ends.keys() - graph.parents[a]
                if not nodes[a].lag and not nodes[b].exogenous
            }
        )
    for a, mark, b, *_ in copies:
        counts[nodes[a].column, nodes[b].column] = len(resamples)
        counts[nodes[b].column, nodes[a].column] = len(resamples) * (mark != ARROW)
    return {ends: count / len(resamples) for ends, count in counts.items()}
