"""The order search from end to end."""

from dataclasses import replace
from math import inf
from statistics import fmean

from ...graph.graphs import Graph, Mark, Pair, nearest_dag
from ...progress import progress_bar
from ..problem import KNOWLEDGE, NOISE_MODEL, TESTS, Found, Problem, Support, Tested
from .additive import Additive
from .checks import Checks, adding_level
from .confidence import SURE, chances, implied_graph, weigh_arrows
from .drawing import CERTAIN, best_drawing
from .ordering import Ordering
from .rivals import improve
from .scores import Scores
from .screen import scan
from .starts import causal_order, from_start, merged
from .terms import Terms

# The score uses at most so many rows, and the scan for further edges so many values of the table.
SCORE_ROWS, SCAN_VALUES = 5_000, 4_000_000
# The search starts from so many orders, and up to so many more for discrete columns, whose score
# has more local optima. It makes no further start once it has made so many fits.
STARTS, DISCRETE_STARTS, START_FITS = 2, 4, 8_000


def order_search(problem: Problem) -> Found:
    """Find the best DAG by its score, let the test correct its edges, and draw its sure arrows."""
    return _drawn(problem, *tested_dag(problem))


def tested_dag(problem: Problem) -> tuple[Scores, Ordering, dict[Pair, Tested]]:
    """Return the scores, the best DAG as the test has corrected it, and the tests."""
    table, scores = problem.table, _scores(problem)
    ordering = _best_order(problem, scores)
    rows = SCAN_VALUES // max(table.n_columns, 1)
    longer = min(table.n_rows, rows) > SCORE_ROWS
    additive = Additive(Terms(table, rows)) if longer else scores.additive
    checks = Checks(problem, additive)
    ordering = checks.corrected(ordering, scores)
    if checks.added or checks.dropped:  # With other edges, another order may be best.
        ordering = checks.corrected(improve(ordering, scores.additive.parent_price), scores)
    return scores, ordering, checks.tests


def refine(problem: Problem, found: Found) -> Found:
    """Keep the edges that another search has found, and direct them by the score."""
    scores, size, start = _scores(problem), problem.table.n_columns, nearest_dag(found.graph)
    scores.allowed &= found.graph.marks() > 0
    scores.decide(start.pairs(), ())
    parents = [frozenset(own) for own in start.parents]
    order = causal_order(range(size), parents) or []
    ordering = Ordering(scores.full, order, parents, problem.knowledge)
    ordering = improve(ordering, scores.additive.parent_price)
    return replace(_drawn(problem, scores, ordering, found.tests), dag=None)


def _scores(problem: Problem) -> Scores:
    allowed = problem.knowledge.allowed(problem.table.n_columns)
    scores = Scores(Additive(Terms(problem.table, SCORE_ROWS)), allowed, problem.contexts)
    scores.decide(problem.knowledge.required, ())
    return scores


def _best_order(problem: Problem, scores: Scores) -> Ordering:
    size, knowledge = problem.table.n_columns, problem.knowledge
    price = scores.additive.parent_price
    discrete = fmean([not child.continuous for child in scores.terms.children] or [0])
    ends: list[Ordering] = []
    count = STARTS + round(DISCRETE_STARTS * discrete)
    for seed in progress_bar(range(count), count, "Orders", problem.progress):
        if scores.quick.cache_info().currsize < START_FITS:
            ends.append(improve(from_start(scores.quick, size, knowledge, seed), price))
    best = min(ends, key=lambda end: round(end.cost, 2))
    for end in ends:
        best = merged(best, end.parents)
    free = [node for node in range(size) if node not in knowledge.exogenous]
    missed = scan(scores.additive, best.parents, free, 3 * adding_level(problem))
    scores.suspect((a, b) for a, b in missed if best.place[a] < best.place[b])
    best = Ordering(scores.full, best.order, best.parents, knowledge)
    best.mend_all()
    return improve(best, price)


def _drawn(
    problem: Problem, scores: Scores, ordering: Ordering, tests: dict[Pair, Tested]
) -> Found:
    """Weigh a DAG's arrows, and draw those that are sure enough."""
    size, knowledge = len(ordering.order), problem.knowledge
    weighed = weigh_arrows(scores, ordering)
    scores.release()
    dag, support, worth = Graph(size), {}, {}
    for (a, b), arrow in weighed.items():
        dag.join(a, b, Mark.TAIL, Mark.HEAD)
        if knowledge.allows(b, a):
            chance, reverse = chances(
                arrow.confidence, arrow.tied or not (problem.refine or arrow.compelled)
            )
            support[a, b] = Support(TESTS if arrow.compelled else NOISE_MODEL, arrow.margin, chance)
            support[b, a] = Support(NOISE_MODEL, -arrow.margin, reverse)
            worth[a, b], worth[b, a] = chance - SURE, reverse - SURE
        else:
            support[a, b] = Support(KNOWLEDGE, inf, 1.0)
            worth[a, b], worth[b, a] = CERTAIN, -CERTAIN
    graph, extended = best_drawing(ordering.order, worth)
    implied = implied_graph(extended.arrows(), size, knowledge)
    drawn = {arrow: support[arrow] for arrow in graph.arrows()}
    for (a, b), reason in drawn.items():
        if reason.basis == NOISE_MODEL and (b in implied.children[a] or not problem.refine):
            drawn[a, b] = reason._replace(basis=TESTS)
    return Found(graph, tests, drawn, dag)
