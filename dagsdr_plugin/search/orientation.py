"""From a skeleton to a CPDAG: knowledge, then colliders by the max-p rule, then Meek's rules."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from ..data.table import Columns
from ..execution.schedule import Ask
from ..graph.graphs import Graph, Pair, apply_meek_rules, pair
from ..graph.knowledge import Knowledge
from .problem import KNOWLEDGE, TESTS, Support
from .skeleton import Skeleton, neighbour_sets

# The max-p rule first tries the empty set, the middle node, and the set that separated the pair
# with and without it. A collider whose p-values with the middle pass this must face further sets.
CLEAR_P = 1e-4


def orient(
    skeleton: Skeleton, ask: Ask, max_depth: int | None, knowledge: Knowledge
) -> tuple[Graph, dict[Pair, Support]]:
    """Return the oriented graph, and the support of each of its arrows."""
    edges = sorted(
        skeleton.graph.undirected(), key=lambda edge: skeleton.largest[edge].verdict.pvalue
    )
    graph = Graph(skeleton.graph.size, edges)
    support = _apply_knowledge(graph, edges, knowledge)
    gaps = _gaps(skeleton, ask, max_depth)
    for (ends, middle), gap in sorted(gaps.items(), key=lambda triple: -triple[1]):
        free = all(middle in graph.open[end] | graph.children[end] for end in ends)
        if gap > 0 and free and not any(graph.would_cycle(end, middle) for end in ends):
            for end in ends:
                graph.direct(end, middle)
                support.setdefault((end, middle), Support(TESTS, gap))
    for (a, b), premises in apply_meek_rules(graph, edges, knowledge.apart()).items():
        evidence = [support[premise].evidence for premise in premises]
        # The first rule also rests on the finding that a is not a collider.
        evidence.append(-gaps.get((pair(premises[0][0], b), a), -1.0))
        support[a, b] = Support(TESTS, max(min(evidence), 0.0))
    return graph, support


def _apply_knowledge(graph: Graph, edges: list[Pair], knowledge: Knowledge) -> dict[Pair, Support]:
    """Direct the edges that knowledge decides, strongest first.

    Forbidden arrows can force a cycle among the rest. Its weakest edge cannot exist, and goes.
    """
    forced = sorted(knowledge.required)
    forced += [(a, b) for e in edges for a, b in (e, e[::-1]) if not knowledge.allows(b, a)]
    support = {}
    for a, b in forced:
        if graph.direct(a, b):
            support[a, b] = Support(KNOWLEDGE, inf)
        else:
            graph.remove(a, b)
    return support


def _gaps(skeleton: Skeleton, ask: Ask, max_depth: int | None) -> dict[tuple[Pair, int], float]:
    """Return each triple's ends' largest p-value without its middle, less their largest with it."""
    middles = defaultdict(list)
    for a, middle, b in skeleton.graph.unshielded():
        if pair(a, b) in skeleton.largest:
            middles[a, b].append(middle)
    # For each triple, the largest p-values without its middle and with it.
    best = {(ends, middle): [0.0, 0.0] for ends in sorted(middles) for middle in middles[ends]}

    def first(ends: Pair) -> Iterator[Columns]:
        found = skeleton.largest[ends].given
        yield from (found, ())
        for middle in middles[ends]:
            yield from (tuple(sorted({*found} ^ {middle})), (middle,))

    def further(ends: Pair) -> Iterator[Columns]:
        """Larger sets would cost exponentially more, and add only noise."""
        if any(best[ends, m][0] > best[ends, m][1] > CLEAR_P for m in middles[ends]):
            yield from neighbour_sets(skeleton.graph, *ends, 1)
            if max_depth is None or max_depth > 1:
                pairs = neighbour_sets(skeleton.graph, *ends, 2)
                yield from (given for given in pairs if any(m in given for m in middles[ends]))

    for sets in (first, further):
        jobs = [(ends, dict.fromkeys(sets(ends))) for ends in sorted(middles)]
        for ends, given, (pvalue, *_) in ask(jobs, inf, "Colliders"):
            for middle in middles[ends]:
                if pvalue > best[ends, middle][middle in given]:
                    best[ends, middle][middle in given] = pvalue
    return {triple: without - with_it for triple, (without, with_it) in best.items()}
