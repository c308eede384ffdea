"""Graphs with a tail, head or circle at each end of an edge, and Meek's rules on them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from enum import IntEnum
from itertools import combinations

import numpy as np

from ..arrays import Ints

Pair = tuple[int, int]


def pair(a: int, b: int) -> Pair:
    """Return the key of an unordered pair."""
    return (a, b) if a < b else (b, a)


class Mark(IntEnum):
    """One end of an edge, in the coding of pcalg's ``fci``, where 0 is no edge."""

    CIRCLE = 1
    HEAD = 2
    TAIL = 3


class Graph:
    """A DAG, CPDAG or PAG on nodes 0 to size - 1. Only its methods may change its edges.

    Attributes
    ----------
    ends : ``ends[a][b]`` is the mark at b on the edge between a and b.
    parents, children, open : each node's neighbours by ``<--``, by ``-->`` and by ``---``.
    """

    def __init__(self, size: int, undirected: Iterable[Pair] = ()) -> None:
        self.size = size
        self.ends: list[dict[int, Mark]] = [{} for _ in range(size)]
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.children: list[set[int]] = [set() for _ in range(size)]
        self.open: list[set[int]] = [set() for _ in range(size)]
        for a, b in undirected:
            self.link(a, b)

    def copy(self) -> "Graph":
        graph = Graph(self.size)
        for a, b in self.pairs():
            graph.join(a, b, self.ends[b][a], self.ends[a][b])
        return graph

    def neighbours(self, a: int) -> set[int]:
        return set(self.ends[a])

    def adjacent(self, a: int, b: int) -> bool:
        return b in self.ends[a]

    def arrows(self) -> list[Pair]:
        return [(a, b) for a in range(self.size) for b in sorted(self.children[a])]

    def undirected(self) -> list[Pair]:
        return [(a, b) for a in range(self.size) for b in sorted(self.open[a]) if a < b]

    def pairs(self) -> list[Pair]:
        return [(a, b) for a in range(self.size) for b in sorted(self.ends[a]) if a < b]

    def unshielded(self) -> Iterator[tuple[int, int, int]]:
        """Yield each (a, middle, b) whose ends are not adjacent, with a < b."""
        for middle in range(self.size):
            for a, b in combinations(sorted(self.neighbours(middle)), 2):
                if not self.adjacent(a, b):
                    yield a, middle, b

    def join(self, a: int, b: int, at_a: Mark, at_b: Mark) -> None:
        """Give a and b an edge with these marks, in place of any that they have."""
        self.remove(a, b)
        self.ends[b][a], self.ends[a][b] = at_a, at_b
        for start, end in ((a, b), (b, a)):
            if self.ends[end][start] is Mark.TAIL and self.ends[start][end] is Mark.TAIL:
                self.open[start].add(end)
            elif self.ends[end][start] is Mark.TAIL and self.ends[start][end] is Mark.HEAD:
                self.children[start].add(end)
                self.parents[end].add(start)

    def link(self, a: int, b: int) -> None:
        """Make the edge undirected."""
        self.join(a, b, Mark.TAIL, Mark.TAIL)

    def remove(self, a: int, b: int) -> None:
        self.ends[a].pop(b, None)
        self.ends[b].pop(a, None)
        for sets in (self.parents, self.children, self.open):
            sets[a].discard(b)
            sets[b].discard(a)

    def ancestors(self, nodes: Iterable[int]) -> set[int]:
        """Return these nodes, and all from which a path of arrows leads to one of them."""
        return _closure(nodes, self.parents)

    def descendants(self, nodes: Iterable[int]) -> set[int]:
        """Return these nodes, and all to which a path of arrows leads from one of them."""
        return _closure(nodes, self.children)

    def leads(self, a: int, b: int) -> bool:
        """Tell whether a path of arrows leads from a to b."""
        return b in self.children[a] or self.would_cycle(b, a)

    def would_cycle(self, a: int, b: int) -> bool:
        """Tell whether arrows lead from b to a, other than an arrow between the two."""
        stack = list(self.children[b] - {a})
        seen = set(stack)
        while stack:
            new = self.children[stack.pop()] - seen
            if a in new:
                return True
            seen |= new
            stack += new
        return False

    def direct(self, a: int, b: int) -> bool:
        """Make the edge a -> b unless that closes a cycle, and tell whether it was made."""
        if self.would_cycle(a, b):
            return False
        self.join(a, b, Mark.TAIL, Mark.HEAD)
        return True

    def marks(self) -> Ints:
        """Return the matrix whose [a, b] is the mark at b, or 0 without an edge."""
        matrix = np.zeros((self.size, self.size), int)
        for a, ends in enumerate(self.ends):
            matrix[a, list(ends)] = list(ends.values())
        return matrix

    @classmethod
    def from_marks(cls, marks: Ints) -> "Graph":
        graph = cls(len(marks))
        for a, b in np.argwhere(np.triu(marks)).tolist():
            graph.join(a, b, Mark(marks[b, a]), Mark(marks[a, b]))
        return graph

    def adjacency(self) -> Ints:
        matrix = np.zeros((self.size, self.size), int)
        for a in range(self.size):
            matrix[a, list(self.children[a] | self.open[a])] = 1
        return matrix


def _closure(nodes: Iterable[int], steps: list[set[int]]) -> set[int]:
    found = set(nodes)
    stack = list(found)
    while stack:
        new = steps[stack.pop()] - found
        found |= new
        stack += new
    return found


def premises(graph: Graph, a: int, b: int, untested: Collection[Pair] = ()) -> Iterator[list[Pair]]:
    """Yield each list of arrows that implies a -> b, by the four rules of Meek (UAI 1995)."""

    def apart(c: int, d: int) -> bool:
        return c != d and not graph.adjacent(c, d) and pair(c, d) not in untested

    into = graph.parents[b]
    yield from ([(c, a)] for c in sorted(graph.parents[a]) if apart(c, b))
    yield from ([(a, c), (c, b)] for c in sorted(graph.children[a] & into))
    for c, d in combinations(sorted(graph.open[a] & into), 2):
        if apart(c, d):
            yield [(c, b), (d, b)]
    for c in sorted(graph.neighbours(a) & into):
        yield from (
            [(d, c), (c, b)] for d in sorted(graph.open[a] & graph.parents[c]) if apart(d, b)
        )


def apply_meek_rules(
    graph: Graph, order: Iterable[Pair], untested: Collection[Pair] = ()
) -> dict[Pair, list[Pair]]:
    """Direct the undirected edges that the arrows imply, taking them in ``order``.

    Return each new arrow with the arrows that imply it. An edge implied both ways stays
    undirected. A triple whose ends are ``untested`` may be a collider, so it implies nothing.
    """
    implied: dict[Pair, list[Pair]] = {}
    edges, count = list(order), -1
    while len(implied) > count:
        count = len(implied)
        edges = [(a, b) for a, b in edges if b in graph.open[a]]
        for edge in edges:
            ways = [
                (arrow, why)
                for arrow in (edge, edge[::-1])
                if (why := next(premises(graph, *arrow, untested), None))
            ]
            if len(ways) == 1 and graph.direct(*ways[0][0]):
                implied.update(ways)
    return implied


def equivalence_class(size: int, arrows: Iterable[Pair]) -> Graph:
    """Return the CPDAG of a DAG."""
    arrows = set(arrows)
    graph = Graph(size, arrows)
    for a, middle, b in list(graph.unshielded()):
        if (a, middle) in arrows and (b, middle) in arrows:
            graph.direct(a, middle)
            graph.direct(b, middle)
    apply_meek_rules(graph, graph.undirected())
    return graph


def extension(graph: Graph) -> Graph | None:
    """Return a DAG with the graph's edges, arrows and unshielded colliders; None if none exists."""
    dag = nearest_dag(graph)
    added = (pairs for node in range(graph.size) for pairs in _new_colliders(graph, dag, node))
    return None if any(added) or any(dag.would_cycle(*arrow) for arrow in graph.arrows()) else dag


def nearest_dag(graph: Graph, cost: Callable[[int, int, int], float] = lambda *_: 1.0) -> Graph:
    """Direct every undirected edge without a cycle and, if that can be done, a new collider.

    A node without children can come last if that makes it no new collider (Dor and Tarsi, 1992).
    When no node can, the one goes last whose new colliders (a, node, b) cost least. The
    graph's own arrows must hold no cycle.
    """
    dag, rest = graph.copy(), graph.copy()
    waiting, stuck = list(range(graph.size)), dict[int, float]()
    while waiting or stuck:
        if waiting:
            node = waiting.pop()
            if rest.children[node] or not rest.ends[node]:
                continue
            if colliders := _new_colliders(rest, rest, node):
                stuck[node] = sum(cost(a, node, b) for a, b in colliders)
                continue
        else:
            node = min(stuck, key=stuck.__getitem__)
        stuck.pop(node, None)
        for other in sorted(rest.ends[node]):
            dag.join(other, node, Mark.TAIL, Mark.HEAD)
            rest.remove(other, node)
            waiting.append(other)
    return dag


def _new_colliders(graph: Graph, directed: Graph, node: int) -> list[Pair]:
    """Return the pairs that collide at a node once it has its possible parents in ``directed``."""
    parents = sorted(directed.parents[node] | directed.open[node])
    return [
        (a, b)
        for a, b in combinations(parents, 2)
        if not graph.adjacent(a, b) and not {a, b} <= graph.parents[node]
    ]
