"""Which independences a graph implies: d-separation in a DAG, m-separation in a mixed graph.

Each function takes ``tied`` nodes, which may depend on each other in any way though no edge shows
it, as exogenous columns do. They are treated as the children of one hidden cause.
"""

from collections.abc import Collection

from .graphs import Graph, Mark


def connected(
    graph: Graph, a: int, given: Collection[int] = (), tied: Collection[int] = ()
) -> set[int]:
    """Return the nodes that ``given`` does not separate from a, in time linear in the edges.

    The graph's edges are ``-->`` or ``<->``. A walk is open if its colliders, and no other nodes
    on it, are in ``given`` (Shachter's Bayes ball, UAI 1998).
    """
    given, untouched = set(given), set(tied)
    # A step is a node, and whether the walk came to it by an arrowhead.
    stack = [(a, False)]
    seen = set(stack)
    while stack:
        node, by_head = stack.pop()
        steps = [
            (other, mark is Mark.HEAD)
            for other, mark in graph.ends[node].items()
            if (by_head and graph.ends[other][node] is Mark.HEAD) == (node in given)
        ]
        if node in untouched and by_head == (node in given):
            steps += [(other, True) for other in untouched - {node}]
            untouched = {node}
        stack += [step for step in steps if step not in seen]
        seen.update(steps)
    return {node for node, _ in seen} - given - {a}


def separated(
    graph: Graph, a: int, b: int, given: Collection[int] = (), tied: Collection[int] = ()
) -> bool:
    """Tell whether ``given`` d-separates, or with ``<->`` edges m-separates, a from b."""
    return b not in connected(graph, a, given, tied)


def separating_set(
    dag: Graph, a: int, b: int, tied: Collection[int] = ()
) -> tuple[int, ...] | None:
    """Return a set that d-separates a from b and has no node to spare; None if no set does.

    The parents of one end always separate it from a node that is not its descendant. Among
    ancestors of the ends, one pass that drops each idle node leaves a minimal set (Tian, Paz and
    Pearl, 1998).
    """
    ends = [end for end, other in ((a, b), (b, a)) if end not in tied and not dag.leads(end, other)]
    if dag.adjacent(a, b) or not ends:
        return None
    if separated(dag, a, b, (), tied):
        return ()
    given = min((dag.parents[end] for end in ends), key=len).copy()
    for node in sorted(given):
        if separated(dag, a, b, given - {node}, tied):
            given.remove(node)
    return tuple(sorted(given))
