"""The odds that a node is a collider between two others that have no edge.

A collider is in no set that separates the two, and any other node between them is in every one.
So one such set is tested with the node and without it. Those tests are often weak, so the odds
also weigh what the first search's DAG says, and how strong the two edges are: a collider between
strong edges would have shown.
"""

import sys
from math import inf, isnan, log, log1p, log10, nan

import numpy as np

from ...data.limits import MIN_ROWS
from ...data.table import Columns
from ...graph.fci import Collides
from ...graph.graphs import Graph, Pair
from ...graph.separation import separating_set
from ..evidence import weigh
from ..problem import Problem, Tested
from .edges import strength

Triple = tuple[int, int, int]

# The logistic regressions of "is a collider" on `Colliders._features`, in their order, as fitted by
# `python -m comparisons.hidden_fit`.
WEIGHTS = {"apart": (-5.29, 1.83, 7.24, 1.09, -0.79), "removed": (-0.35, 0.71, 0.23, -0.25)}
# Ends whose p-values are both under this are not separated at all, and say nothing of the node.
UNSEPARATED_P = 1e-4
# A strength under this is within the noise of its estimate.
LEAST_STRENGTH = 0.07


class Colliders:
    """The log odds of each triple (a, middle, b) with a < b, from tests made when first needed."""

    def __init__(self, problem: Problem, dag: Graph, tests: dict[Pair, Tested], pag: Graph) -> None:
        self.problem, self.dag, self.tests = problem, dag, tests
        self.log_odds: dict[Triple, float] = {}
        self.features: dict[Triple, tuple[str, list[float]]] = {}
        self.removed = len(dag.pairs()) - len(pag.pairs())
        shared = sum(len(dag.neighbours(a) & dag.neighbours(b)) for a, b in dag.pairs())
        self.triangles = shared // 3
        self._weigh(list(pag.unshielded()))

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
        """Test with the middle, and where the DAG's word is not enough, without it too."""
        self.log_odds |= dict.fromkeys(triples, 0.0)
        sets = {triple: s for triple in triples if (s := self._separator(*triple)) is not None}
        unvouched = {triple for triple in sets if not self._vouched(*triple)}
        with_it = self._pvalues(
            {t: {*s, t[1]} for t, s in sets.items() if t in unvouched or self._into(*t) < 2}
        )
        doubtful = [t for t, p in with_it.items() if t in unvouched or p < UNSEPARATED_P]
        without = self._pvalues({triple: {*sets[triple]} - {triple[1]} for triple in doubtful})
        for triple in sets:
            inside, outside = with_it.get(triple, 1.0), without.get(triple, 1.0)
            if isnan(inside + outside) or max(inside, outside) < UNSEPARATED_P:
                continue
            if {inside, outside} == {0, 1}:  # Only an exact test is so sure.
                self.log_odds[triple] = inf if outside else -inf
            else:
                kind, features = self.features[triple] = self._features(*triple, inside)
                self.log_odds[triple] = float(np.dot(WEIGHTS[kind], features))

    def _pvalues(self, sets: dict[Triple, set[int]]) -> dict[Triple, float]:
        """Return the p-value of each triple's ends given its set; NaN if that is too large."""
        depth = inf if self.problem.max_depth is None else self.problem.max_depth
        tests = {(a, m, b): ((a, b), tuple(sorted(given))) for (a, m, b), given in sets.items()}
        jobs = [(ends, [s]) for ends, s in dict.fromkeys(tests.values()) if len(s) <= depth]
        answers = weigh(self.problem, jobs, "Colliders", every=True)
        pvalues = {(ends, given): verdict.pvalue for ends, given, verdict in answers}
        return {triple: pvalues.get(test, nan) for triple, test in tests.items()}

    def _separator(self, a: int, middle: int, b: int) -> Columns | None:
        """Return a set that separates the ends; None if none does, or the middle comes too late."""
        knowledge, tested = self.problem.knowledge, self.tests.get((a, b))
        if knowledge.later(middle, a) and knowledge.later(middle, b):
            return None
        if tested and tested.verdict.pvalue > self.problem.alpha:
            return tested.given
        return separating_set(self.dag, a, b, knowledge.exogenous)

    def _vouched(self, a: int, middle: int, b: int) -> bool:
        """Tell whether the first search measured both edges, and was free to join the ends."""
        table, knowledge = self.problem.table, self.problem.knowledge
        free = knowledge.allows(a, b) or knowledge.allows(b, a)
        gappy = tuple(end for end in (a, b) if table.incomplete[end])
        return free and table.count(gappy) >= MIN_ROWS and not isnan(self._link(a, middle, b))

    def _into(self, a: int, middle: int, b: int) -> int:
        """Return how many of the two edges point at the middle in the DAG; 0 if it joins a to b."""
        return 0 if self.dag.adjacent(a, b) else len(self.dag.parents[middle] & {a, b})

    def _link(self, a: int, middle: int, b: int) -> float:
        return strength(self.tests, a, middle) * strength(self.tests, b, middle)

    def _features(self, a: int, middle: int, b: int, pvalue: float) -> tuple[str, list[float]]:
        """Return a triple's kind and what is known of it, from its p-value given the middle."""
        surprise = log1p(-log10(max(pvalue, sys.float_info.min)))
        if self.dag.adjacent(a, b):
            # Paths that cancel remove an edge too, the more often the more triangles there are.
            gone = log(self.tests[a, b].verdict.pvalue)
            return "removed", [1.0, surprise, gone, log(self.triangles / self.removed)]
        into, link = self._into(a, middle, b), np.fmax(self._link(a, middle, b), LEAST_STRENGTH**2)
        return "apart", [1.0, surprise, into == 2, into == 1, log(link)]
