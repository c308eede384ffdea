"""The odds that a node is a collider between two others that have no edge.

A collider is in no set that separates the two, and any other node between them is in every one.
So one such set is tested with the node and without it. Those tests are often weak, so the odds
also weigh what the first search's DAG says, and how strong the two edges are: a collider between
strong edges would have shown.
"""

from math import inf, isnan, log, log1p, log10, nan

import numpy as np

from ...data.table import Columns
from ...graph.fci import Collides
from ...graph.graphs import Graph, Pair, pair
from ...graph.separation import separating_set
from ..evidence import weigh
from ..problem import Problem, Tested

Triple = tuple[int, int, int]

# The logistic regression of "is a collider" on `Colliders.features`, in their order, as fitted by
# `python -m comparisons.hidden fit`.
WEIGHTS = (-5.3, -0.17, 1.2, 3.9, 0.74, -1.57)
# Ends whose p-values are both under this are not separated at all, and say nothing of the node.
UNSEPARATED_P = 1e-4
# A strength under this is within the noise of its estimate.
LEAST_STRENGTH = 0.07


class Colliders:
    """The log odds of each triple (a, middle, b) with a < b, from tests made when first needed."""

    def __init__(self, problem: Problem, dag: Graph, tests: dict[Pair, Tested], pag: Graph) -> None:
        self.problem, self.dag, self.tests = problem, dag, tests
        self.log_odds: dict[Triple, float] = {}
        self.features: dict[Triple, list[float]] = {}
        later = problem.knowledge.later
        self._weigh([(a, m, b) for a, m, b in pag.unshielded() if not later(m, a) or not later(m, b)])

    def __call__(self, a: int, middle: int, b: int) -> float:
        triple = min(a, b), middle, max(a, b)
        if triple not in self.log_odds:
            self._weigh([triple])
        return self.log_odds[triple]

    def beyond(self, level: float) -> Collides:
        """Return the verdicts whose log odds, for a collider or against, reach ``level``."""

        def collides(a: int, middle: int, b: int) -> bool | None:
            log_odds = self(a, middle, b)
            return log_odds > 0 if abs(log_odds) >= level else None

        return collides

    def _weigh(self, triples: list[Triple]) -> None:
        separators = {ends: self._separator(*ends) for ends in {(a, b) for a, _, b in triples}}
        sets = {(a, m, b): self._sets((a, b), m, separators[a, b]) for a, m, b in triples}
        wanted = dict.fromkeys(
            ((a, b), given) for (a, _, b), own in sets.items() for given in own if given is not None
        )
        jobs = [(ends, [given]) for ends, given in wanted]
        answers = weigh(self.problem, jobs, "Colliders", every=True)
        pvalues: dict[tuple[Pair, Columns | None], float]
        pvalues = {(ends, given): verdict.pvalue for ends, given, verdict in answers}
        for (a, m, b), own in sets.items():
            without, with_it = (pvalues.get(((a, b), given), nan) for given in own)
            self.log_odds[a, m, b] = 0.0
            if without > UNSEPARATED_P or with_it > UNSEPARATED_P:
                self.features[a, m, b] = self._features((a, m, b), without, with_it)
                self.log_odds[a, m, b] = float(np.dot(WEIGHTS, self.features[a, m, b]))

    def _separator(self, a: int, b: int) -> Columns | None:
        tested = self.tests.get((a, b))
        if tested and tested.verdict.pvalue > self.problem.alpha:
            return tested.given
        return separating_set(self.dag, a, b, self.problem.knowledge.exogenous)

    def _sets(self, ends: Pair, middle: int, given: Columns | None) -> list[Columns | None]:
        """Return the set without the middle and with it; None for one that may not be tested."""
        depth, later = self.problem.max_depth, self.problem.knowledge.later
        if given is None or all(later(middle, end) for end in ends):
            return [None, None]
        both = {*given} - {middle}, {*given, middle}
        return [tuple(sorted(s)) if depth is None or len(s) <= depth else None for s in both]

    def _features(self, triple: Triple, without: float, with_it: float) -> list[float]:
        a, middle, b = triple
        into = 0 if self.dag.adjacent(a, b) else len(self.dag.parents[middle] & {a, b})
        link = sum(log(strength(self.tests, end, middle)) for end in (a, b))
        return [1.0, _surprise(without), _surprise(with_it), into == 2, into == 1, link]


def strength(tests: dict[Pair, Tested], a: int, b: int) -> float:
    """Return the strength of an edge in its test, or the least that counts."""
    tested = tests.get(pair(a, b))
    return float(np.fmax(tested.verdict.strength if tested else nan, LEAST_STRENGTH))


def _surprise(pvalue: float) -> float:
    """Return the evidence of dependence, on a scale on which very small p-values differ little."""
    if isnan(pvalue):
        return 0.0
    return log1p(-log10(pvalue)) if pvalue else inf
