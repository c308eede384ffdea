"""From a DAG to the graph that is shown: the valid graph whose arrows are worth most.

An arrow's worth is its confidence less the threshold for drawing it. A graph is valid if some DAG
extends it and its arrows imply no further one. That can force an unsure arrow: a ring of four edges
without a chord must have a collider somewhere.
"""

from collections.abc import Mapping
from math import inf

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...graph.graphs import Graph, Mark, Pair, extension, nearest_dag, premises
from ...numerics.jit import compiled
from .starts import causal_order

# A ban, or a demand, of the knowledge outweighs any number of other arrows.
CERTAIN = 1e6
# At most so many arrows are withdrawn together.
LARGEST_GROUP = 12


def best_drawing(order: list[int], worth: Mapping[Pair, float]) -> tuple[Graph, Graph]:
    """Return the graph to show and a DAG that extends it, given each edge's worth both ways.

    Starting from the search's own order or one with few colliders, a node moves if the arrows
    that the order then obliges the graph to show are worth more.
    """
    size, pairs = len(order), sorted(worth)
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
    starts, values = (
        first.searchsorted(np.arange(size + 1)),
        np.array([worth[e[::-1]] for e in pairs]),
    )
    adjacent = np.zeros((size, size), bool)
    adjacent[first, second] = True

    def shown(order: list[int]) -> tuple[float, Floats]:
        return _shown(np.array(order), starts, second, values, adjacent)

    order = max(order, _fewest_colliders(order, worth), key=lambda order: round(shown(order)[0], 6))
    (best, drawn), start = shown(order), -inf
    while best > start:
        start, unsure = best, drawn * values < 0
        ends = np.r_[first[unsure], second[unsure]]
        for node in np.flatnonzero(adjacent[ends].any(axis=0)).tolist():
            rest = [other for other in order if other != node]
            for place in (0, *(np.flatnonzero(adjacent[node, rest]) + 1).tolist()):
                moved = [*rest[:place], node, *rest[place:]]
                if (trial := shown(moved))[0] > best + 1e-6:
                    order, (best, drawn) = moved, trial
    dag, places = Graph(size), np.argsort(order)
    for a, b in pairs:
        if places[a] < places[b]:
            dag.join(a, b, Mark.TAIL, Mark.HEAD)
    return _withdraw(dag, worth), dag


def _fewest_colliders(order: list[int], worth: Mapping[Pair, float]) -> list[int]:
    """Return an order that keeps the sure arrows, and adds the colliders that lose least."""
    graph, places = Graph(len(order), worth), np.argsort(order)
    for (a, b), value in worth.items():
        if value > 0 and places[a] < places[b]:
            graph.join(a, b, Mark.TAIL, Mark.HEAD)
    dag = nearest_dag(
        graph, lambda a, middle, b: -min(worth[a, middle], 0) - min(worth[b, middle], 0)
    )
    return causal_order(order, [frozenset(own) for own in dag.parents]) or order


@compiled
def _shown(
    order: Ints, starts: Ints, neighbours: Ints, worth: Floats, adjacent: Bools
) -> tuple[float, Floats]:
    """Return the worth of an order's sure arrows, its colliders, and what Meek's first rule adds.

    Entries ``starts[b]`` to ``starts[b + 1]`` stand for the arrows into b from its neighbours. The
    second value has 1 for each arrow that is shown.
    """
    earlier, drawn, total = np.zeros(len(order)), np.zeros(len(worth)), 0.0
    for b in order:
        for k in range(starts[b], starts[b + 1]):
            a = neighbours[k]
            if earlier[a]:
                shown = worth[k] > 0 or worth[k] <= -CERTAIN
                for j in range(starts[b], starts[b + 1]):
                    if j != k and earlier[neighbours[j]] and not adjacent[a, neighbours[j]]:
                        shown = True
                for j in range(starts[a], starts[a + 1]):
                    if drawn[j] and not adjacent[b, neighbours[j]]:
                        shown = True
                if shown:
                    drawn[k], total = 1.0, total + worth[k]
        earlier[b] = 1.0
    return total, drawn


def _withdraw(dag: Graph, worth: Mapping[Pair, float]) -> Graph:
    """Return the DAG without arrows of negative worth, as far as the graph can stay valid.

    An arrow goes together with those that imply it, if they are worth less than nothing in all.
    """
    graph, count = dag.copy(), -1
    while count != (count := len(graph.arrows())):
        for a, b in sorted((e for e in graph.arrows() if worth[e] < 0), key=worth.__getitem__):
            if b in graph.children[a]:
                _try(graph, (a, b), worth)
    return graph


def _try(graph: Graph, arrow: Pair, worth: Mapping[Pair, float]) -> None:
    """Withdraw an arrow and those that must go with it, or leave the graph as it was."""
    group, total, collided = list[Pair](), 0.0, False
    following: Pair | None = arrow
    while following is not None and total < CERTAIN / 2 and len(group) < LARGEST_GROUP:
        a, b = following
        collided |= any(not graph.adjacent(a, c) for c in graph.parents[b] - {a})
        graph.link(a, b)
        group.append(following)
        total += worth[following]
        following = _weakest_premise(graph, group, worth)
    if following or total >= 0 or (collided and extension(graph) is None):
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
