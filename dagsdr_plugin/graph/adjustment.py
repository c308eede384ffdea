"""A set to adjust for that is valid in every graph of a class.

This is the generalised adjustment criterion of Perkovic, Textor, Kalisch and Maathuis (JMLR 18,
2018), for CPDAGs and PAGs. It holds too when knowledge has added arrows (Perkovic, Kalisch and
Maathuis, UAI 2017).
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .drawn import written
from .graphs import Graph, Mark, Pair
from .separation import separated


class NoAdjustmentError(ValueError):
    """No set of columns is valid in every graph of the class. The message says why."""


def adjustment_set(
    graph: Graph,
    members: Sequence[Graph],
    x: int,
    y: int,
    names: Sequence[Any],
    hidden: bool = False,
    tied: Collection[int] = (),
) -> set[int]:
    """Return a valid set for the total effect of x on y, with no node to spare.

    ``members`` are graphs of the class: a set that blocks the back doors of one does so in all
    that have the same colliders. With ``hidden``, the graph is a PAG.
    """

    def refuse(why: str) -> NoAdjustmentError:
        return NoAdjustmentError(
            f"no adjustment set gives the effect of {names[x]!r} on {names[y]!r}: {why}"
        )

    def edge(a: int, b: int) -> str:
        a, mark, b = written(graph, a, b)
        return f"{names[a]} {mark} {names[b]}"

    def directions(edges: Iterable[Pair]) -> str:
        listed = ", ".join(sorted(edge(*sorted(e, key=lambda k: str(names[k]))) for e in edges))
        return f"it depends on the direction of {listed}. Give what you know as required= or tiers="

    # A path of causes from x cannot pass a node that has an arrowhead at x.
    earlier = {x} | {node for node in graph.ends[x] if graph.ends[node][x] is Mark.HEAD}
    later = {
        node: _possible_effects(graph, node, earlier) for node in graph.ends[x].keys() - earlier
    }
    first_steps = sorted(node for node, reached in later.items() if y in reached)
    unsure = [node for node in first_steps if node not in graph.children[x]]
    if open_edges := [node for node in unsure if graph.ends[x][node] is not Mark.HEAD]:
        raise refuse(directions((x, node) for node in open_edges))
    for node in first_steps:
        if node in unsure:
            raise refuse(f"{edge(x, node)} may stand for a hidden cause")
        if hidden and x not in tied and not _visible(graph, x, node):
            raise refuse(f"a hidden cause may lie beside {edge(x, node)}")
    if y in graph.parents[x]:
        raise refuse(f"the graph has {edge(x, y)}, so there is no such effect")

    back_doors = [one.copy() for one in members]
    chosen, near_y = set[int](), set(members[0].parents[y])
    for one in back_doors:
        chosen |= one.ancestors([x, y])
        for node in first_steps:
            one.remove(x, node)
    for node in first_steps:
        chosen -= later[node]
        for mediator in later[node] & members[0].ancestors([y]):
            near_y |= members[0].parents[mediator]
    chosen -= {x, y}

    def valid(given: set[int]) -> bool:
        return all(separated(one, x, y, given, tied) for one in back_doors)

    if not valid(chosen):
        if disputed := set(members[0].arrows()) - set(members[-1].arrows()):
            raise refuse(directions(disputed))
        culprit = f"the edge {edge(x, y)}" if y in earlier else "a path that no column blocks"
        raise refuse(f"they may be confounded through {culprit}")
    # Causes of y and of the mediators go last, as they make an estimate more precise (Henckel,
    # Perkovic and Maathuis, JRSS B 84, 2022).
    if valid(chosen & near_y):
        chosen &= near_y
    size = len(chosen) + 1
    while len(chosen) < size:
        size = len(chosen)
        for node in sorted(chosen, key=lambda node: (node in near_y, node)):
            if valid(chosen - {node}):
                chosen.remove(node)
    return chosen


def _possible_effects(graph: Graph, start: int, avoided: set[int]) -> set[int]:
    """Return the nodes that ``start`` may cause, and itself, by paths that keep off ``avoided``.

    A shortest such path has no two nodes adjacent but its neighbours, so no other is followed.
    """
    stack = [(start, start)]
    seen = set(stack)
    while stack:
        last, node = stack.pop()
        steps = {
            (node, other)
            for other in graph.ends[node].keys() - avoided - {last}
            if graph.ends[other][node] is not Mark.HEAD
            and (last == node or not graph.adjacent(last, other))
        }
        stack += steps - seen
        seen |= steps
    return {node for _, node in seen}


def _visible(graph: Graph, a: int, b: int) -> bool:
    """Tell whether a PAG rules out a hidden cause beside a --> b (Zhang, JMLR 9, 2008).

    It does if some node that is not adjacent to b has a path into a whose inner nodes are all
    colliders and parents of b.
    """
    seen, stack = {a, b}, [a]
    while stack:
        node = stack.pop()
        for other in graph.ends[node].keys() - seen:
            if graph.ends[other][node] is Mark.HEAD:
                if not graph.adjacent(other, b):
                    return True
                if other in graph.parents[b] and graph.ends[node][other] is Mark.HEAD:
                    seen.add(other)
                    stack.append(other)
    return False
