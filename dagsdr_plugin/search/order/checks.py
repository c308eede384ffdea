"""The test's last word: it drops idle parents, and adds those that the score cannot see."""

from collections.abc import Iterable
from math import inf

from ...data.table import Columns
from ...graph.graphs import Pair, pair
from ..evidence import decide
from ..problem import Problem, Tested
from .additive import Additive
from .ordering import Ordering, Parents
from .scores import Scores
from .screen import scan

# Rounds of adding. Each tests so many columns a node, if the scan's rough p-value is within this
# factor of the level.
ROUNDS, TRIED, LENIENCY = 3, 2, 20.0


def adding_level(problem: Problem) -> float:
    """Return the level at which an edge is added: alpha over a node's number of candidates."""
    return problem.alpha / max(problem.table.n_columns - 1, 1)


class Checks:
    """A DAG's parents, corrected by tests of each node against a column given its other parents.

    Attributes
    ----------
    tests : the last test of each pair.
    added, dropped : the pairs on which the test overruled the score.
    """

    def __init__(self, problem: Problem, additive: Additive) -> None:
        self.problem, self.additive = problem, additive
        self.parents: list[Parents] = []
        self.place: list[int] = []
        self.tests: dict[Pair, Tested] = {}
        self.added: set[Pair] = set()
        self.dropped: set[Pair] = set()

    def corrected(self, ordering: Ordering, scores: Scores) -> Ordering:
        """Check each node whose parents are new, and bind the score to the test's decisions."""
        knowledge, known = self.problem.knowledge, self.parents
        self.parents, self.place = ordering.parents, ordering.place
        nodes = [j for j in ordering.order if not known or known[j] != self.parents[j]]
        nodes = [j for j in nodes if j not in knowledge.exogenous]
        self._drop(nodes)
        for _ in range(ROUNDS):
            nodes = self._add(nodes)
            self._drop(nodes)
        scores.decide(self.added, self.dropped)
        return Ordering(scores.full, ordering.order, self.parents, knowledge)

    def _drop(self, nodes: list[int]) -> None:
        """Drop one parent a node at a time, since two that stand for each other both look idle."""
        required = self.problem.knowledge.required
        while nodes:
            pvalues = self._test([(u, node) for node in nodes for u in sorted(self.parents[node])])
            idle = {
                node: u
                for (u, node), pvalue in sorted(pvalues.items(), key=lambda test: test[1])
                if pvalue > self.problem.alpha and (u, node) not in required
            }
            for node, u in idle.items():
                self.parents[node] -= {u}
                self.added.discard(pair(u, node))
                self.dropped.add(pair(u, node))
            nodes = sorted(idle)

    def _add(self, nodes: list[int]) -> list[int]:
        """Give each node the best further parent that passes, and return the nodes that got one."""
        level, allows = adding_level(self.problem), self.problem.knowledge.allows
        candidates: dict[int, list[Pair]] = {}
        rough = scan(self.additive, self.parents, nodes, LENIENCY * level)
        for u, node in sorted(rough, key=rough.__getitem__):
            if (
                self.place[u] < self.place[node]
                and allows(u, node)
                and pair(u, node) not in self.dropped
            ):
                candidates.setdefault(node, []).append((u, node))
        pvalues = self._test([arrow for own in candidates.values() for arrow in own[:TRIED]])
        best = {
            node: u
            for (u, node), pvalue in sorted(pvalues.items(), key=lambda test: -test[1])
            if pvalue <= level
        }
        for node, u in best.items():
            self.parents[node] |= {u}
            self.added.add(pair(u, node))
        return sorted(best)

    def _test(self, arrows: Iterable[Pair]) -> dict[Pair, float]:
        """Return the p-value of each arrow for which the rows hold any evidence."""
        jobs = {(u, node): [self._given(node, self.parents[node] - {u})] for u, node in arrows}
        tests = decide(
            self.problem, [(pair(*arrow), sets) for arrow, sets in jobs.items()], "Edges"
        )
        self.tests |= tests
        pvalues = {arrow: tests[pair(*arrow)].verdict.pvalue for arrow in jobs}
        return {arrow: pvalue for arrow, pvalue in pvalues.items() if pvalue < inf}

    def _given(self, node: int, others: Parents) -> Columns:
        """Return the other parents, or as many of the strongest as ``max_depth`` allows."""
        depth, listed = self.problem.max_depth, sorted(others)
        if depth is not None and len(listed) > depth:
            listed.sort(key=self.additive(node, others).changes.__getitem__)
        return tuple(sorted(listed[:depth]))
