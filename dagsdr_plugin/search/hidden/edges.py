"""Removes the edges that a DAG needs only because it cannot show a hidden cause.

For a --> m <-> b a DAG must also join a and b, since they depend on each other given m. Such an
edge lies in a triangle, and goes when the right columns are left out of its conditioning set.
"""

from collections import deque
from collections.abc import Iterator
from math import isnan

from ...data.table import Columns
from ...graph.graphs import Graph, Pair, pair
from ...independence.result import Verdict
from ..evidence import weigh
from ..exact import nearly_fixed
from ..problem import Problem, Tested

MAX_SETS = 2000
WIDE_P = 1e-10
REMOVE_P = 0.01


def remove_edges(
    problem: Problem, dag: Graph, tests: dict[Pair, Tested]
) -> tuple[list[Pair], dict[Pair, Tested]]:
    """Return the DAG's edges that no set separates, and the tests with theirs added."""
    walks = {
        pair(a, b): _Walk(problem, dag, a, b)
        for a, b in dag.arrows()
        if dag.neighbours(a) & dag.neighbours(b) and (a, b) not in problem.knowledge.required
    }
    tests, removed = dict(tests), set()
    while jobs := [(edge, sets) for edge, walk in walks.items() if (sets := walk.step())]:
        for edge, given, verdict in weigh(problem, jobs, "Hidden causes", every=True):
            walks[edge].learn(given, verdict)
        for edge, walk in list(walks.items()):
            if walk.best and walk.best.verdict.pvalue > REMOVE_P:
                tests[edge] = walks.pop(edge).best
                removed.add(edge)
    return [edge for edge in dag.pairs() if edge not in removed], tests


def _key(verdict):
    return verdict.pvalue, 0.0 if isnan(verdict.strength) else -verdict.strength


def _blanket(dag, node):
    return dag.neighbours(node).union(*(dag.parents[child] for child in dag.children[node]))


class _Walk:
    def __init__(self, problem, dag, a, b):
        self.problem, self.ends = problem, (a, b)
        later = problem.knowledge.later
        def usable(nodes):
            return {c for c in nodes - {a, b} if not (later(c, a) and later(c, b))}
        self.shared = usable(dag.neighbours(a) & dag.neighbours(b))
        self.near = usable(dag.parents[b] | self.shared)
        self.wide = usable(_blanket(dag, b))
        self.seen = set()
        self.best = None
        self.queue = deque()
        first = frozenset(dag.parents[b] - {a})
        self.first = [first, first - self.shared]

    def step(self):
        if len(self.seen) > MAX_SETS:
            return []
        sets, self.first = self._new(self.first), []
        while not sets and self.queue:
            given, moves = self.queue.popleft()
            sets = self._new(given ^ {c} for c in sorted(moves))
            if moves is self.shared and self.best.verdict.pvalue > WIDE_P:
                self.queue.append((given, self.near))
        return sets

    def _new(self, sets):
        depth = self.problem.max_depth
        new = [s for s in dict.fromkeys(sets) if s not in self.seen and (depth is None or len(s) <= depth)]
        self.seen.update(new)
        return [tuple(sorted(s)) for s in new]

    def learn(self, given, verdict):
        if isnan(verdict.pvalue):
            return
        if verdict.pvalue > self.problem.alpha and any(nearly_fixed(self.problem.table, end, given) for end in self.ends):
            return
        if self.best is None or _key(verdict) > _key(self.best.verdict):
            self.best, self.queue = Tested(verdict, given), deque([(frozenset(given), self.shared)])
        elif _key(verdict) == _key(self.best.verdict):
            self.queue.append((frozenset(given), self.wide))
