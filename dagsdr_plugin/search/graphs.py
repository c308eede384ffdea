"""Partly directed graphs that never hold a directed cycle, and Meek's rules on them."""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations

import numpy as np

from ..arrays import Ints

Pair = tuple[int, int]


def pair(a: int, b: int) -> Pair:
    """Return the key of an unordered pair."""
    return (a, b) if a < b else (b, a)


class Graph:
    """Nodes 0 to size - 1, each with its parents, its children and its undirected neighbours."""

    def __init__(self, size: int, undirected: Iterable[Pair] = ()) -> None:
        self.size = size
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.children: list[set[int]] = [set() for _ in range(size)]
        self.open: list[set[int]] = [set() for _ in range(size)]
        for a, b in undirected:
            self.link(a, b)

    def neighbours(self, a: int) -> set[int]:
        return self.parents[a] | self.children[a] | self.open[a]

    def adjacent(self, a: int, b: int) -> bool:
        return b in self.open[a] or b in self.parents[a] or b in self.children[a]

    def arrows(self) -> list[Pair]:
        return [(a, b) for a in range(self.size) for b in sorted(self.children[a])]

    def undirected(self) -> list[Pair]:
        return [(a, b) for a in range(self.size) for b in sorted(self.open[a]) if a < b]

    def pairs(self) -> list[Pair]:
        return sorted([pair(*arrow) for arrow in self.arrows()] + self.undirected())

    def unshielded(self) -> Iterator[tuple[int, int, int]]:
        """Yield each (a, middle, b) whose ends are not adjacent, with a < b."""
        for middle in range(self.size):
            for a, b in combinations(sorted(self.neighbours(middle)), 2):
                if not self.adjacent(a, b):
                    yield a, middle, b

    def link(self, a: int, b: int) -> None:
        """Make the edge undirected."""
        self.remove(a, b)
        self.open[a].add(b)
        self.open[b].add(a)

    def remove(self, a: int, b: int) -> None:
        for sets in (self.parents, self.children, self.open):
            sets[a].discard(b)
            sets[b].discard(a)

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
        self.remove(a, b)
        self.children[a].add(b)
        self.parents[b].add(a)
        return True

    def adjacency(self) -> Ints:
        matrix = np.zeros((self.size, self.size), int)
        for a in range(self.size):
            matrix[a, list(self.children[a] | self.open[a])] = 1
        return matrix


def apply_meek_rules(
    graph: Graph, order: Iterable[Pair], untested: Collection[Pair] = ()
) -> dict[Pair, list[Pair]]:
    """Direct the undirected edges that the arrows imply, taking them in ``order``.

    Return each new arrow with the arrows that imply it. An edge implied both ways stays
    undirected. A triple whose ends are ``untested`` may be a collider, so it implies nothing.
    """

    def apart(a: int, b: int) -> bool:
        return not graph.adjacent(a, b) and pair(a, b) not in untested

    def premises(a: int, b: int) -> Iterator[list[Pair]]:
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

    implied: dict[Pair, list[Pair]] = {}
    edges, count = list(order), -1
    while len(implied) > count:
        count = len(implied)
        edges = [(a, b) for a, b in edges if b in graph.open[a]]
        for edge in edges:
            ways = [
                (arrow, why)
                for arrow in (edge, edge[::-1])
                if (why := next(premises(*arrow), None))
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
