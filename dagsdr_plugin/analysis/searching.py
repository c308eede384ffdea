"""One search of a prepared table, by the method that the user chose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf, isnan, nan

import numpy as np

from ..data.limits import MIN_ROWS
from ..data.table import Columns
from ..data.variables import Variables
from ..execution.schedule import Answer, Ask, Job
from ..graph.graphs import Graph, Pair, pair
from ..independence.result import Status, Verdict
from ..search.evidence import decide
from ..search.hidden import hidden_search
from ..search.order import order_search, refine
from ..search.pc import pc_search
from ..search.problem import Found, Problem, Tested
from .design import Design


@dataclass(frozen=True)
class Search:
    """The options of ``discover`` that choose a graph."""

    method: str
    hidden: bool
    refine: bool
    alpha: float
    max_depth: int | None

    def __call__(self, design: Design, ask: Ask, progress: bool = False) -> Found:
        """Return the graph on the design's nodes."""
        variables = design.variables
        if variables.controls:
            ask = _Controlled(ask, design)
        problem = Problem(
            variables.searched, ask, self.alpha, self.max_depth, design.knowledge, self.refine,
            progress, design.contexts,
        )  # fmt: skip
        untestable = _never_together(problem)
        if self.method == "order":
            # The score could join such a pair through what each shares with other columns.
            known = problem.knowledge
            barred = {*untestable, *(ends[::-1] for ends in untestable)} - known.required
            problem = replace(problem, knowledge=replace(known, forbidden=known.forbidden | barred))
        found = self._run(problem)
        if arrows := _best_choices(problem, found, design.choices):
            problem = _requiring(problem, arrows)
            found = self._run(problem)
        if arrows := _complements(problem, found, variables):
            again = self._run(_requiring(problem, arrows))
            found = min(found, again, key=lambda found: len(found.graph.pairs()))
        found = hidden_search(problem, found) if self.hidden and variables.nodes else found
        found = replace(found, tests=untestable | found.tests)
        return _among_first(found, len(variables.nodes)) if variables.controls else found

    def _run(self, problem: Problem) -> Found:
        size = problem.table.n_columns
        if size < 2:
            return Found(Graph(size), {}, {})
        if self.method == "order":
            return order_search(problem)
        found = pc_search(problem)
        return refine(problem, found) if self.refine else found


@dataclass(frozen=True)
class _Controlled:
    """An ``Ask`` that holds the time, the seasons and the contexts fixed in every test.

    Nothing causes them, so conditioning on them can only close paths. A context's own edges are
    tested on the search's sets alone, and the edges of the controls are not in question.
    """

    ask: Ask
    design: Design

    def __call__(self, jobs: Iterable[Job], stop: float, label: str) -> Iterator[Answer]:
        variables = self.design.variables
        controls = set(variables.controls)
        contexts = {k for k, node in enumerate(variables.nodes) if node.context}
        asked: dict[Pair, dict[Columns, list[Columns]]] = defaultdict(lambda: defaultdict(list))
        for edge, sets in jobs:
            for given in sets:
                if controls.intersection(edge):
                    yield edge, given, Verdict(0.0)
                elif contexts.intersection(edge):
                    asked[edge][given].append(given)
                else:
                    # A context's control says all that its nodes do.
                    asked[edge][tuple(sorted(set(given) - contexts | controls))].append(given)
        for edge, whole, verdict in self.ask(list(asked.items()), stop, label):
            yield from ((edge, given, verdict) for given in asked[edge][whole])


def _requiring(problem: Problem, arrows: set[Pair]) -> Problem:
    knowledge = problem.knowledge
    return replace(problem, knowledge=replace(knowledge, required=knowledge.required | arrows))


def _complements(problem: Problem, found: Found, variables: Variables) -> set[Pair]:
    """Return arrows from the other conditions to each column that most conditions seem to move.

    Without a baseline, "all but one differ from that one" and "that one differs" fit alike, and a
    search that changes one parent at a time cannot get from the first to the second.
    """
    arrows = set()
    for column in set(variables.contexts) - variables.baselines.keys():
        conditions = {k for k, node in enumerate(variables.nodes) if node.column == column}
        for child, parents in enumerate(found.graph.parents):
            if len(conditions & parents) > len(conditions) / 2:
                arrows |= {(k, child) for k in conditions - parents}
    return {arrow for arrow in arrows if problem.knowledge.allows(*arrow)}


def _best_choices(problem: Problem, found: Found, choices: Iterable[list[Pair]]) -> set[Pair]:
    """From each list that has no arrow in the graph, return the one with the smallest p-value."""
    graph, chosen = found.graph, set()
    for arrows in choices:
        if any(a in graph.parents[b] for a, b in arrows):
            continue
        arrows = [(a, b) for a, b in arrows if not graph.would_cycle(a, b)] or arrows
        jobs = [
            (pair(a, b), [tuple(sorted(graph.parents[b] - {a}))[: problem.max_depth]])
            for a, b in arrows
        ]
        tests = decide(problem, jobs, "Required")
        pvalues = [tests[pair(*arrow)].verdict.pvalue for arrow in arrows]
        chosen.add(min(zip((inf if isnan(p) else p for p in pvalues), arrows, strict=True))[1])
    return chosen


def _never_together(problem: Problem) -> dict[Pair, Tested]:
    """Return the pairs that share too few rows for a test, whether or not the search tried one."""
    table, allows = problem.table, problem.knowledge.allows
    gappy = np.flatnonzero(table.incomplete)
    present = np.isfinite(table.values[gappy]).astype(np.float32)
    counts = present @ present.T
    return {
        (a, b): Tested(Verdict(nan, Status.TOO_FEW_ROWS, n=table.count((a, b))), ())
        for a, b in gappy[np.argwhere(np.triu(counts < MIN_ROWS, 1))].tolist()
        if allows(a, b) or allows(b, a)
    }


def _among_first(found: Found, size: int) -> Found:
    """Drop the controls, which follow the first ``size`` columns, from what a search found."""

    def cut(graph: Graph) -> Graph:
        return Graph.from_marks(graph.marks()[:size, :size])

    tests = {
        ends: tested._replace(given=tuple(c for c in tested.given if c < size))
        for ends, tested in found.tests.items()
        if max(ends) < size
    }
    support = {ends: why for ends, why in found.support.items() if max(ends) < size}
    dag = found.dag and cut(found.dag)
    return replace(found, graph=cut(found.graph), tests=tests, support=support, dag=dag)
