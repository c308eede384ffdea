"""The paper's Algorithm 1, order-independent: each depth's tests go out together."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations, count, repeat

from ..data.table import Columns
from ..execution.schedule import Ask
from ..graph.graphs import Graph, Pair, pair
from ..graph.knowledge import Knowledge
from .problem import Tested

# Pairs are first tested in bands of so many columns, whose features stay in the caches.
BAND = 16


@dataclass
class Skeleton:
    """The undirected graph, and for every tested pair its largest p-value and that test's set."""

    graph: Graph
    largest: dict[Pair, Tested]
    marginal: dict[Pair, float]


def find_skeleton(
    size: int, ask: Ask, alpha: float, max_depth: int | None, knowledge: Knowledge
) -> Skeleton:
    """Remove each edge whose ends some set of their neighbours separates at level ``alpha``."""
    apart, kept = knowledge.apart(), {pair(*arrow) for arrow in knowledge.required}
    edges = [edge for edge in _pairs(size) if edge not in apart]
    answers = ask(zip(edges, repeat([()])), alpha, "Depth 0")
    largest = {edge: Tested(verdict, ()) for edge, _, verdict in answers}
    marginal = {edge: tested.verdict.pvalue for edge, tested in largest.items()}
    for depth in count(1):
        edges = sorted(
            edge for edge in edges if largest[edge].verdict.pvalue <= alpha or edge in kept
        )
        skeleton = Skeleton(Graph(size, edges), largest, marginal)
        live = [edge for edge in edges if max(len(skeleton.graph.open[e]) for e in edge) > depth]
        if not live or (max_depth is not None and depth > max_depth):
            break
        # Most edges that will go at all go with their likeliest set.
        for chosen in (slice(1), slice(1, None)):
            jobs = ((edge, _sets(skeleton, *edge, depth)[chosen]) for edge in live)
            for edge, given, verdict in ask(jobs, alpha, f"Depth {depth}"):
                if verdict.pvalue > largest[edge].verdict.pvalue:
                    largest[edge] = Tested(verdict, given)
            live = [edge for edge in live if largest[edge].verdict.pvalue <= alpha]
    return skeleton


def _pairs(size: int) -> Iterator[Pair]:
    for low in range(0, size, BAND):
        for b in range(low, size):
            yield from ((a, b) for a in range(low, min(low + BAND, b)))


def neighbour_sets(graph: Graph, a: int, b: int, size: int) -> Iterator[Columns]:
    """Yield the sets of ``size`` neighbours of a, then of b; shared ones come twice."""
    return chain.from_iterable(
        combinations(sorted(graph.neighbours(end) - {a, b}), size) for end in (a, b)
    )


def _sets(skeleton: Skeleton, a: int, b: int, depth: int) -> list[Columns]:
    """Order the sets so that columns tied to both ends, the likeliest separators, come first."""
    weakness = {
        c: max(skeleton.marginal.get(pair(c, end), 1.0) for end in (a, b))
        for c in skeleton.graph.open[a] | skeleton.graph.open[b]
    }
    sets = dict.fromkeys(neighbour_sets(skeleton.graph, a, b, depth))
    return sorted(sets, key=lambda given: sorted(weakness[c] for c in given))
