"""From a DAG to the graph that is shown: unsure arrows become undirected edges."""

from collections.abc import Mapping
from math import inf

from ...graph.graphs import Graph, Mark, Pair, extension, premises


def withdraw(dag: Graph, worth: Mapping[Pair, float]) -> Graph:
    """Return the DAG without arrows of negative worth, as far as the graph can stay valid.

    Valid means that some DAG extends it, and that its arrows imply no further one. So an arrow
    goes together with the arrows that imply it, if they are worth less than nothing in all.
    """
    graph, count = dag.copy(), -1
    while count != (count := len(graph.arrows())):
        for a, b in sorted((e for e in graph.arrows() if worth[e] < 0), key=worth.__getitem__):
            if b in graph.children[a]:
                _try(graph, (a, b), worth)
    return graph


def _try(graph: Graph, arrow: Pair, worth: Mapping[Pair, float]) -> None:
    """Withdraw an arrow and those that must go with it, or leave the graph as it was."""
    group, total, collided = [], 0.0, False
    following: Pair | None = arrow
    while following is not None and total < inf:
        a, b = following
        collided |= any(not graph.adjacent(a, c) for c in graph.parents[b] - {a})
        graph.link(a, b)
        group.append(following)
        total += worth[following]
        following = _weakest_premise(graph, group, worth)
    if total >= 0 or (collided and extension(graph) is None):
        for a, b in group:
            graph.join(a, b, Mark.TAIL, Mark.HEAD)


def _weakest_premise(graph: Graph, group: list[Pair], worth: Mapping[Pair, float]) -> Pair | None:
    """Return an arrow that still helps to imply a direction for an edge near the withdrawn."""
    for node in sorted({end for arrow in group for end in arrow}):
        for other in sorted(graph.open[node]):
            for a, b in ((node, other), (other, node)):
                if why := next(premises(graph, a, b), None):
                    return min(why, key=worth.__getitem__)
    return None
