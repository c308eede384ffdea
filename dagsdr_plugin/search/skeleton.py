"""The paper's Algorithm 1, order-independent: each depth's tests go out together."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations, count, repeat
from math import comb

from ..data.table import Columns
from ..graph.graphs import Graph, Pair, pair
from .evidence import decide
from .exact import explained_away
from .problem import Problem, Tested

# Pairs are first tested in bands of so many columns, whose features stay in the caches.
BAND = 16
# More tests than this take hours, and their p-values take gigabytes.
MAX_TESTS = 10_000_000
# A hopeful forecast of the tests to come: each depth removes edges at this multiple of the last
# one's rate.
QUICKENING = 3


@dataclass
class Skeleton:
    """The undirected graph, and for every tested pair its largest p-value and that test's set."""

    problem: Problem
    graph: Graph
    largest: dict[Pair, Tested]
    marginal: dict[Pair, float]

    def separated(self, edge: Pair) -> bool:
        return edge in self.largest and self.largest[edge].verdict.pvalue > self.problem.alpha

    def causes(self, end: int, other: int) -> list[int]:
        """Return the neighbours of ``end`` that may be its parents: no others are needed."""
        allows = self.problem.knowledge.allows
        return [c for c in sorted(self.graph.ends[end]) if c != other and allows(c, end)]

    def sets(self, a: int, b: int, size: int) -> Iterator[Columns]:
        """Yield the sets of ``size`` possible parents of a, then of b; shared ones come twice."""
        return chain(combinations(self.causes(a, b), size), combinations(self.causes(b, a), size))

    def weakness(self, c: int, edge: Pair) -> float:
        """Columns tied to both ends, the likeliest separators, have the smallest values."""
        return max(self.marginal.get(pair(c, end), 1.0) for end in edge)

    def likeliest(self, edge: Pair, size: int) -> Columns:
        sides = (self.causes(*ends) for ends in (edge, edge[::-1]))
        best = (sorted((self.weakness(c, edge), c) for c in side)[:size] for side in sides)
        return tuple(sorted(c for _, c in min(side for side in best if len(side) == size)))

    def ordered_sets(self, edge: Pair, size: int) -> list[Columns]:
        weakness = {c: self.weakness(c, edge) for end in edge for c in self.graph.ends[end]}
        sets = dict.fromkeys(self.sets(*edge, size))
        return sorted(sets, key=lambda given: sorted(weakness[c] for c in given))


def find_skeleton(problem: Problem) -> Skeleton:
    """Remove each edge whose ends some set of their neighbours separates.

    A pair that cannot be tested at all gets no edge, and keeps the verdict that says why.
    """
    size, knowledge = problem.table.n_columns, problem.knowledge
    apart, kept = knowledge.apart(), {pair(*arrow) for arrow in knowledge.required}
    pairs = (edge for edge in _pairs(size) if edge not in apart)
    largest = decide(problem, zip(pairs, repeat([()])), "Depth 0")
    marginal = {edge: p for edge, tested in largest.items() if (p := tested.verdict.pvalue) >= 0}
    live = sorted(edge for edge in marginal if marginal[edge] <= problem.alpha)
    skeleton = Skeleton(problem, Graph(size, sorted({*live, *kept})), largest, marginal)
    _separate(skeleton, live, kept)
    # Knowledge says that these pairs have no edge, but only a test says where they collide.
    unknown = sorted(
        {(a, b) for a, _, b in skeleton.graph.unshielded() if (a, b) in apart}
        - set(combinations(sorted(knowledge.exogenous), 2))
    )
    decide(problem, zip(unknown, repeat([()])), "Depth 0", largest)
    _separate(skeleton, [e for e in unknown if largest[e].verdict.pvalue <= problem.alpha], kept)
    return skeleton


def _pairs(size: int) -> Iterator[Pair]:
    for low in range(0, size, BAND):
        for b in range(low, size):
            yield from ((a, b) for a in range(low, min(low + BAND, b)))


def _separate(skeleton: Skeleton, live: list[Pair], kept: set[Pair]) -> None:
    """Try ever larger sets on the ``live`` pairs. Edges go between depths, unless ``kept``."""
    problem, largest = skeleton.problem, skeleton.largest
    for depth in count(1):
        live = [e for e in live if any(len(skeleton.causes(*s)) >= depth for s in (e, e[::-1]))]
        if not live or (problem.max_depth is not None and depth > problem.max_depth):
            return
        label, before = f"Depth {depth}", {edge: largest[edge] for edge in live}
        # Most edges that will go at all go with their likeliest set.
        decide(problem, ((e, [skeleton.likeliest(e, depth)]) for e in live), label, largest)
        left = [edge for edge in live if not skeleton.separated(edge)]
        _check_cost(skeleton, left, depth, len(left) / len(live))
        decide(problem, ((e, skeleton.ordered_sets(e, depth)) for e in left), label, largest)
        for edge, standins in explained_away(problem, largest, before):
            sets = [s for s in skeleton.ordered_sets(edge, depth) if standins.isdisjoint(s)]
            largest[edge] = before[edge]
            decide(problem, [(edge, sets)], label, largest)
        for edge in filter(skeleton.separated, set(live) - kept):
            skeleton.graph.remove(*edge)
        live = [edge for edge in live if not skeleton.separated(edge)]


def _check_cost(skeleton: Skeleton, edges: list[Pair], depth: int, survival: float) -> None:
    """Refuse a search whose tests, at this depth and by a hopeful forecast beyond, are too many."""
    sides = [len(skeleton.causes(*ends)) for edge in edges for ends in (edge, edge[::-1])]
    total, share, limit = 0.0, 1.0, skeleton.problem.max_depth
    for size in range(depth, (max(sides, default=0) if limit is None else limit) + 1):
        total += share * sum(comb(round(share * side), size) for side in sides)
        if total > MAX_TESTS:
            table, graph = skeleton.problem.table, skeleton.graph
            hub = max(range(graph.size), key=lambda node: len(graph.ends[node]))
            raise ValueError(
                f"method='pc' would need over {MAX_TESTS:,} tests: at depth {depth}, "
                f"{table.label([hub])} still has {len(graph.ends[hub])} neighbours. Set "
                f"max_depth={min(size - 1, 2)}, or use the default method='order'"
            )
        share *= survival ** (QUICKENING ** min(size - depth + 1, 10))
