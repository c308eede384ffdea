"""The paper's Algorithm 1, order-independent: each depth's tests go out as one batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, count

from ..independence.table import Columns
from .graphs import Graph, Pair, pair
from .knowledge import Knowledge

# A pair, and the conditioning sets to try in turn.
Job = tuple[int, int, Sequence[Columns]]
# ask(jobs, their number, stop, label) yields, for each job, the p-values of its sets up to the
# first one above `stop`. A test that lacks the rows is NaN.
Ask = Callable[[Iterable[Job], int, float, str], Iterable[tuple[Job, Sequence[float]]]]


@dataclass
class Skeleton:
    """The undirected graph, and for every tested pair its largest p-value and that test's set."""

    graph: Graph
    largest: dict[Pair, tuple[float, Columns]] = field(default_factory=dict)
    marginal: dict[Pair, float] = field(default_factory=dict)


def find_skeleton(
    size: int, ask: Ask, alpha: float, max_depth: int | None, knowledge: Knowledge
) -> Skeleton:
    """Remove each edge whose ends some set of their neighbours separates at level ``alpha``."""
    apart, kept = knowledge.apart(), {pair(*arrow) for arrow in knowledge.required}
    edges = [edge for edge in combinations(range(size), 2) if edge not in apart]
    skeleton = Skeleton(Graph(size))
    for depth in count() if max_depth is None else range(max_depth + 1):
        graph = skeleton.graph
        live = [e for e in edges if not depth or max(len(graph.open[end]) for end in e) > depth]
        if not live:
            break
        jobs = ((a, b, _sets(skeleton, a, b, depth) if depth else [()]) for a, b in live)
        for (a, b, sets), pvalues in ask(jobs, len(live), alpha, f"Depth {depth}"):
            if not depth:
                skeleton.marginal[a, b] = pvalues[0]
                skeleton.largest[a, b] = pvalues[0], ()
            for given, pvalue in zip(sets, pvalues, strict=False):
                if pvalue > skeleton.largest[a, b][0]:
                    skeleton.largest[a, b] = pvalue, given
        edges = [edge for edge in edges if skeleton.largest[edge][0] <= alpha or edge in kept]
        skeleton.graph = Graph(size, edges)
    return skeleton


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
