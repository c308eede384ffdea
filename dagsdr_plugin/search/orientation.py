"""From a skeleton to a CPDAG: knowledge, then colliders by the max-p rule, then Meek's rules."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf, isnan

from ..data.table import Columns
from ..graph.graphs import Graph, Pair, apply_meek_rules, nearest_dag, pair
from ..graph.knowledge import Knowledge
from .evidence import weigh
from .problem import KNOWLEDGE, TESTS, Support
from .skeleton import Skeleton

# The max-p rule first tries the empty set, the middle node, and the set that separated the pair
# with and without it. A collider whose p-values with the middle pass this must face further sets.
CLEAR_P = 1e-4


def orient(skeleton: Skeleton) -> tuple[Graph, dict[Pair, Support]]:
    """Return the oriented graph, which some DAG extends, and the support of each of its arrows."""
    pvalues = {edge: skeleton.largest[edge].verdict.pvalue for edge in skeleton.graph.pairs()}
    edges = sorted(pvalues, key=lambda edge: 1 if isnan(pvalues[edge]) else pvalues[edge])
    graph = Graph(skeleton.graph.size, edges)
    support = _apply_knowledge(graph, edges, skeleton.problem.knowledge)
    gaps = _gaps(skeleton)

    def collide(ends: Pair, middle: int, evidence: float) -> None:
        for end in ends:
            graph.direct(end, middle)
            support.setdefault((end, middle), Support(TESTS, evidence))

    for (ends, middle), gap in sorted(gaps.items(), key=lambda triple: -triple[1]):
        free = all(middle in graph.open[end] | graph.children[end] for end in ends)
        if gap > 0 and free and not any(graph.would_cycle(end, middle) for end in ends):
            collide(ends, middle, gap)
    # Tests that err can leave a graph that no DAG extends, such as a square without a collider.
    # It gets the colliders that the tests speak least against.
    dag = nearest_dag(graph, lambda a, middle, b: 1 - gaps.get(((a, b), middle), 0))
    triples = list(graph.unshielded())
    for a, middle, b in triples:
        if {a, b} <= dag.parents[middle]:
            collide((a, b), middle, 0.0)
    untested = {(a, b) for a, _, b in triples if not skeleton.separated((a, b))}
    for (a, b), premises in apply_meek_rules(graph, edges, untested).items():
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
            support[a, b] = Support(KNOWLEDGE, inf, 1.0)
        else:
            graph.remove(a, b)
    return support


def _gaps(skeleton: Skeleton) -> dict[tuple[Pair, int], float]:
    """Return each triple's ends' largest p-value without its middle, less their largest with it."""
    problem, middles = skeleton.problem, defaultdict(list)
    for a, middle, b in skeleton.graph.unshielded():
        too_late = all(problem.knowledge.later(middle, end) for end in (a, b))
        if skeleton.separated((a, b)) and not too_late:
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
            yield from skeleton.sets(*ends, 1)
            if problem.max_depth is None or problem.max_depth > 1:
                pairs = skeleton.sets(*ends, 2)
                yield from (given for given in pairs if any(m in given for m in middles[ends]))

    for sets in (first, further):
        jobs = [(ends, dict.fromkeys(sets(ends))) for ends in sorted(middles)]
        for ends, given, (pvalue, *_) in weigh(problem, jobs, "Colliders", every=True):
            for middle in middles[ends]:
                if pvalue > best[ends, middle][middle in given]:
                    best[ends, middle][middle in given] = pvalue
    return {triple: without - with_it for triple, (without, with_it) in best.items()}
