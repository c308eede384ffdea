"""Testing the independences that a graph implies, as dagitty's ``localTests`` does."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from ..data.table import Columns
from ..graph.drawn import written
from ..graph.graphs import Graph, Pair
from ..graph.knowledge import Knowledge
from ..graph.members import Independences
from ..graph.separation import separated
from ..independence.result import Status, Verdict
from ..independence.tester import Tester
from ..search.evidence import weigh
from ..search.problem import Problem
from .record import Record

DEFAULT_ALPHA = 0.05
# Past this many, a graph needs a new search and not a list of repairs.
MOST_MISSING = 20


class Local(NamedTuple):
    """One test of two nodes given a set."""

    a: int
    b: int
    given: Columns
    verdict: Verdict
    adjusted: float = nan


@dataclass(frozen=True)
class Findings:
    """A graph on named nodes, and what the data say of it.

    Attributes
    ----------
    graph : as it was drawn. ``one`` is a DAG or ancestral graph of its class.
    hidden : the nodes that are not columns. The others are the table's columns, by position.
    tied : the nodes that may depend on each other in any way.
    implied : the test of each implied independence, worst first.
    drawn : the test of each edge that has one, by pair.
    missing : the tests of the pairs that seem to lack an edge.
    ignored : the columns that are not in the graph.
    """

    names: Sequence[Any]
    graph: Graph
    one: Graph
    hidden: Collection[int] = ()
    tied: Collection[int] = ()
    alpha: float = DEFAULT_ALPHA
    ignored: Sequence[Any] = ()
    implied: Sequence[Local] = ()
    drawn: Sequence[Local] = ()
    missing: Sequence[Local] = ()

    @property
    def pvalue(self) -> float:
        """The smallest adjusted p-value; NaN if no independence could be tested."""
        return self.implied[0].adjusted if self.implied else nan

    @property
    def unsupported(self) -> list[Local]:
        return [test for test in self.drawn if test.verdict.pvalue > self.alpha]

    def line(self, a: int, b: int) -> str:
        a, mark, b = written(self.graph, a, b)
        return f"{self.names[a]} {mark} {self.names[b]}"


def examine(
    claim: Findings,
    tester: Tester,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool = True,
    held: Callable[[Pair, Columns], Columns] = lambda _, given: given,
) -> Findings:
    """Test a graph's implied independences and its edges. ``held`` gives a set's columns."""
    from ..execution.runner import running

    model = Independences(claim.one, claim.hidden, claim.tied)
    implied = {(a, b): tuple(given) for a, b, given in model}
    edges = [ends for ends in claim.graph.pairs() if set(ends) <= model.observed]
    drawn = {ends: given for ends in edges if (given := model.separator(*ends)) is not None}

    def in_order(a: int, b: int) -> Pair:
        """Put a cause first, and other pairs in the order of their names."""
        a, b = sorted((a, b), key=lambda end: str(claim.names[end]))
        return (b, a) if b in model.ancestors[a] else (a, b)

    with running(tester, n_jobs, client, progress) as ask:
        problem = Problem(tester.table, ask, claim.alpha, None, Knowledge())

        def jobs(sets: dict[Pair, Columns]) -> list[tuple[Pair, list[Columns]]]:
            return [(ends, [held(ends, given)]) for ends, given in sets.items()]

        tests = [
            Local(*in_order(a, b), implied[a, b], _voided(verdict))
            for (a, b), _, verdict in ask(jobs(implied), np.inf, "Implied independences")
        ]
        # Here a large p-value is the finding, so it must not come from lost rows.
        weighed = {ends: verdict for ends, _, verdict in weigh(problem, jobs(drawn), "Edges")}
    tests = _holm(tests)
    of_edges = [Local(*ends, given, weighed[ends]) for ends, given in drawn.items()]
    failed = [test for test in tests if test.adjusted <= claim.alpha]
    return replace(claim, implied=tests, drawn=of_edges, missing=_repairs(claim, failed))


def examine_record(record: Record, alpha: float = DEFAULT_ALPHA, progress: bool = True) -> Findings:
    """Check a search's graph on the rows that it was learned from."""
    if record.table is None:
        raise ValueError("this result has no rows; give it and the data to check_graph")
    searched = [k for k, node in enumerate(record.nodes) if node.column not in record.left_out]
    graph, one = (_among(whole, len(searched)) for whole in (record.graph, record.best))
    claim = Findings(list(map(record.label, searched)), graph, one, (), record.exogenous, alpha)
    tester = Tester(record.table, **record.options)
    return examine(claim, tester, progress=progress, held=record.held)


def _voided(verdict: Verdict) -> Verdict:
    return verdict if verdict.status is Status.TESTED else verdict._replace(pvalue=nan)


def _among(graph: Graph, size: int) -> Graph:
    return Graph.from_marks(graph.marks()[:size, :size])


def _holm(tests: Iterable[Local]) -> list[Local]:
    """Sort tests, worst first, and adjust them by Holm's method, which allows any dependence."""
    valid, void = list[Local](), list[Local]()
    for test in sorted(tests, key=lambda test: (test.a, test.b)):
        (void if isnan(test.verdict.pvalue) else valid).append(test)
    valid.sort(key=lambda test: (test.verdict.pvalue, -test.verdict.strength))
    scaled = np.array([test.verdict.pvalue for test in valid]) * np.arange(len(valid), 0, -1)
    adjusted = np.maximum.accumulate(scaled).clip(max=1).tolist()
    return [test._replace(adjusted=p) for test, p in zip(valid, adjusted, strict=True)] + void


def _repairs(claim: Findings, failed: list[Local]) -> list[Local]:
    """Name the pairs whose edges would explain the failed tests.

    One missing edge makes many tests fail. So the worst pair gets an edge, in the direction that
    leaves fewer of them implied, and so on with those that are left.
    """
    graph, missing = claim.one.copy(), list[Local]()
    while failed and len(missing) < MOST_MISSING:
        worst, *rest = failed
        options = []
        for a, b in ((worst.a, worst.b), (worst.b, worst.a)):
            if b not in claim.tied and graph.direct(a, b):
                left = [test for test in rest if separated(graph, *test[:3], claim.tied)]
                options.append((len(left), a, b, left))
                graph.remove(a, b)
        _, a, b, failed = min(options)
        graph.direct(a, b)
        missing.append(worst)
    return missing
