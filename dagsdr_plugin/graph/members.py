"""One graph of the class that a CPDAG or PAG stands for, and the independences that it implies."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from operator import itemgetter

from .drawn import ARROW, BOTH, ENDS, written
from .graphs import Graph, Mark, nearest_dag, pair


def member(graph: Graph) -> Graph:
    """Return a DAG of a CPDAG's class, or an ancestral graph of a PAG's.

    ``o->`` becomes ``-->``, and ``o-o`` is directed like ``---``, without a new collider (Zhang,
    Artificial Intelligence 172, 2008, theorem 2). ``<->`` stays, and stands in for an ``o->`` that
    would close a cycle.
    """
    partly, confounded = Graph(graph.size), []
    # Sorted by their marks, the arrows come before the edges that have circles.
    for a, mark, b in sorted((written(graph, *ends) for ends in graph.pairs()), key=itemgetter(1)):
        if mark == ARROW:
            partly.join(a, b, *ENDS[ARROW])
        elif Mark.HEAD not in ENDS[mark]:
            partly.link(a, b)
        elif mark == BOTH or not partly.direct(a, b):
            confounded.append((a, b))
    one = nearest_dag(partly)
    for a, b in confounded:
        one.join(a, b, Mark.HEAD, Mark.HEAD)
    return one


class Independences:
    """Separating sets of observed nodes, in a graph whose edges are ``-->`` and ``<->``.

    ``tied`` nodes may depend on each other in any way, as in ``separation``.
    """

    def __init__(self, graph: Graph, hidden: Collection[int] = (), tied: Collection[int] = ()):
        self.graph, self.observed = graph, set(range(graph.size)) - set(hidden)
        self.ancestors = [graph.ancestors([node]) for node in range(graph.size)]
        # The hidden cause of a <-> edge, or of the tied nodes, is a further, negative node.
        self.parents = [set(parents) for parents in graph.parents]
        confounded = [
            (a, b) for a, b in graph.pairs() if graph.ends[a][b] is graph.ends[b][a] is Mark.HEAD
        ]
        self.children: dict[int, Collection[int]] = dict(enumerate(graph.children))
        self.causes = {ends: -cause for cause, ends in enumerate(confounded, 1)}
        for cause, effects in enumerate([*confounded, tuple(tied)], 1):
            self.children[-cause] = effects
            for effect in effects:
                self.parents[effect].add(-cause)

    def __iter__(self) -> Iterator[tuple[int, int, Sequence[int]]]:
        """Yield (a, b, set) once for each pair of observed nodes that some set separates."""
        for a, b in combinations(sorted(self.observed), 2):
            if not self.graph.adjacent(a, b) and (given := self.separator(a, b)) is not None:
                yield a, b, given

    def separator(self, a: int, b: int) -> tuple[int, ...] | None:
        """Return a set that separates a from b but for an edge between them, or None.

        Without hidden nodes it is the parents of the later end, as in the ordered Markov property.
        If either end could be the later it is the parents of both (Shipley, 2000). A missing edge
        then shows most strongly in the test of its own ends, whichever way it points.
        """
        ways = [(u, v) for u, v in ((a, b), (b, a)) if u not in self.ancestors[v]]
        sets = [given for way in ways if (given := self._blanket(*way)) is not None]
        return tuple(sorted(set().union(*sets))) if sets else None

    def _blanket(self, node: int, other: int) -> set[int] | None:
        """Return the observed nodes that border on ``node`` in the moral graph of both's ancestors.

        If any set separates the two, this one does (Tian, Paz and Pearl, 1998).
        """
        first, second = self.ancestors[node], self.ancestors[other]
        direct = {other, self.causes.get(pair(node, other), other)}
        seen, stack = {node}, [node]
        while stack:
            at = stack.pop()
            near = set(self.parents[at]) if at >= 0 else set()
            near -= direct if at == node else set()
            for child in self.children[at]:
                if child in first or child in second:
                    near |= {child} | self.parents[child] - (direct if child == node else set())
            stack += near - seen - self.observed
            seen |= near
        return None if other in seen else seen & self.observed - {node}
