"""From a DAG to a PAG, after Ogarrio, Spirtes and Ramsey (PGM 2016): remove edges, then orient."""

from math import inf, isnan, log
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...graph.fci import apply_fci_rules, circles, put_arrow, put_head
from ...graph.graphs import Graph, Mark, Pair, nearest_dag
from ..problem import KNOWLEDGE, TESTS, Found, Problem, Support, Tested
from .colliders import LEAST_STRENGTH, Colliders
from .edges import remove_edges, strength

# The rules run on the colliders with these log odds in turn, so that a surer mark is never
# blocked by a less sure one. A mark's level is that of its weakest premise.
LEVELS = (10, 7, 6, 5, 4, 3.5, 3, 2.5, 2, 1.5, 1, 0.5)
# The logistic regressions of "is right" on `Draft.features`, in their order, as fitted by
# `python -m comparisons.hidden fit`.
WEIGHTS = {Mark.HEAD: (0.75, 0.25, 2.3, 0.0), Mark.TAIL: (-1.1, 0.87, 2.9, 1.7)}
# A mark is drawn from this confidence. Below it the circle stays.
SURE = 0.8


class Draft(NamedTuple):
    """A PAG with every mark that the tests suggest, and the level of each; inf for knowledge."""

    start: Found
    graph: Graph
    tests: dict[Pair, Tested]
    colliders: Colliders
    levels: dict[Pair, float]

    def features(self, a: int, b: int) -> list[float]:
        """For the mark at b: 1, its level, the first search's belief in it, the edge's strength."""
        arrow = (a, b) if self.graph.ends[a][b] is Mark.HEAD else (b, a)
        belief = 0.5
        for way, sign in ((arrow, 1), (arrow[::-1], -1)):
            if way in self.start.support and not isnan(self.start.support[way].confidence):
                belief += sign * (self.start.support[way].confidence - 0.5)
        return [1.0, self.levels[a, b], belief, log(np.fmax(strength(self.tests, a, b), LEAST_STRENGTH))]

    def support(self, a: int, b: int) -> Support:
        if (level := self.levels[a, b]) == inf:
            return Support(KNOWLEDGE, inf, 1.0)
        log_odds = np.dot(WEIGHTS[self.graph.ends[a][b]], self.features(a, b))
        return Support(TESTS, level, float(expit(log_odds)))


def hidden_search(problem: Problem, start: Found) -> Found:
    """Return the PAG, from a search that assumed no hidden causes.

    ``support[a, b]`` is about the mark at b, head or tail. ``dag`` stays the first search's: its
    separations hold, but it has more edges than the PAG.
    """
    drafted = draft(problem, start)
    graph, support = drafted.graph, {end: drafted.support(*end) for end in drafted.levels}
    sure = {end for end in support if support[end].confidence >= SURE}
    # A tail is drawn only with the head at its other end.
    sure = {(a, b) for a, b in sure if graph.ends[a][b] is Mark.HEAD or (b, a) in sure}
    for a, b in support.keys() - sure:
        graph.join(a, b, graph.ends[b][a], Mark.CIRCLE)
    return Found(graph, drafted.tests, {end: support[end] for end in sorted(sure)}, start.dag)


def draft(problem: Problem, start: Found) -> Draft:
    """Remove the DAG's needless edges, and mark the rest by knowledge and FCI's rules."""
    dag = start.dag or nearest_dag(start.graph)
    removed = remove_edges(problem, dag, start.tests)
    tests = start.tests | removed
    graph = circles(dag.size, [edge for edge in dag.pairs() if edge not in removed])
    _apply_knowledge(problem, graph)
    levels = dict.fromkeys(_marked(graph), inf)
    colliders = Colliders(problem, dag, tests, graph)
    for level in LEVELS:
        apply_fci_rules(graph, colliders.beyond(level))
        levels = dict.fromkeys(_marked(graph), float(level)) | levels
    return Draft(start, graph, tests, colliders, levels)


def _marked(graph: Graph) -> list[Pair]:
    return [(a, b) for a, ends in enumerate(graph.ends) for b in ends if ends[b] is not Mark.CIRCLE]


def _apply_knowledge(problem: Problem, graph: Graph) -> None:
    """Put a head where a column cannot be the cause, and a tail where it must be.

    A context shares no hidden cause with what it moves (Mooij, Magliacane and Claassen, JMLR
    2020). Other exogenous columns, such as past values, may.
    """
    moved = [(c, b) for c in sorted(problem.contexts) for b in sorted(graph.ends[c])]
    for a, b in sorted(problem.knowledge.required) + moved:
        put_arrow(graph, a, b)
    for edge in graph.pairs():
        for a, b in (edge, edge[::-1]):
            if not problem.knowledge.allows(b, a):
                put_head(graph, a, b)
