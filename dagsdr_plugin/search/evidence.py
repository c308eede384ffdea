"""Which verdicts show a pair to be independent. Every search asks its tests through here.

A large p-value is no evidence if the set determines one of the pair, if one of them is constant,
or if the set's missing values took the dependence away with the rows. Such a verdict gets the
p-value NaN, so ``pvalue > alpha`` always means separated, and ``pvalue <= alpha`` dependent.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import inf, isnan, nan

from ..execution.schedule import Answer, Job
from ..graph.graphs import Pair
from ..independence.lost_rows import controls, on_all_rows, still_shows
from ..independence.result import Status, Verdict
from .exact import identifies
from .problem import Problem, Tested


def decide(
    problem: Problem, jobs: Iterable[Job], label: str, tests: dict[Pair, Tested] | None = None
) -> dict[Pair, Tested]:
    """Try each pair's sets until one separates it, and return each pair's largest p-value.

    That is NaN only if no set gave evidence. Earlier ``tests`` are updated in place.
    """
    tests = {} if tests is None else tests
    for edge, given, verdict in weigh(problem, jobs, label):
        best = tests.get(edge)
        if best is None or _rank(verdict) > _rank(best.verdict):
            tests[edge] = Tested(verdict, given)
    return tests


def _rank(verdict: Verdict) -> float:
    return -inf if isnan(verdict.pvalue) else verdict.pvalue


def weigh(
    problem: Problem, jobs: Iterable[Job], label: str, every: bool = False
) -> Iterator[Answer]:
    """Yield the verdicts on each pair's sets: on ``every`` one, or until one separates it.

    Where a column only cost rows, the set without it is tried too, and yielded if it separates.
    Unless ``every`` set is wanted, a verdict may come twice.
    """
    table, alpha, jobs = problem.table, problem.alpha, [(e, list(sets)) for e, sets in jobs]
    while jobs:
        void: list[Answer] = []
        doubtful: list[Answer] = []
        for answer in _ask(problem, jobs, label, every):
            edge, given, verdict = answer
            if not given or not verdict.pvalue > alpha:
                yield answer
            elif any(identifies(table, given, end) for end in edge):
                void.append((edge, given, verdict._replace(pvalue=nan, status=Status.DETERMINED)))
            elif any(table.incomplete[c] for c in given):
                doubtful.append(answer)
            else:
                yield answer
        # These pairs got no further tests, and need them unless their verdicts hold after all.
        stopped = {edge: given for edge, given, _ in void + doubtful}
        for edge, given, verdict in chain(void, _controlled(problem, doubtful, label)):
            if verdict.pvalue > alpha:
                stopped.pop(edge, None)
            yield edge, given, verdict
        jobs = [
            (edge, [given for given in sets if given != stopped[edge]])
            for edge, sets in ([] if every else jobs)
            if edge in stopped
        ]


def _ask(problem: Problem, jobs: Iterable[Job], label: str, every: bool) -> Iterator[Answer]:
    for edge, given, verdict in problem.ask(jobs, inf if every else problem.alpha, label):
        void = verdict.status is not Status.TESTED
        yield edge, given, verdict._replace(pvalue=nan) if void else verdict


def _controlled(problem: Problem, answers: list[Answer], label: str) -> Iterator[Answer]:
    """Yield these large p-values, as NaN where the dependence was already gone with the rows."""
    while answers:
        checks = {
            (edge, given): [c[2] for c in controls(problem.table, ((edge[0],), (edge[1],), given))]
            for edge, given, _ in answers
        }
        wanted = dict.fromkeys(
            (edge, given)
            for (edge, _), sets in checks.items()
            for control in sets
            for given in (control, on_all_rows(control))
        )
        jobs = [(edge, [given]) for edge, given in wanted]
        known = {(e, given): verdict for e, given, verdict in _ask(problem, jobs, label, True)}
        smaller = {}
        for edge, given, verdict in answers:
            for control in checks[edge, given]:
                whole = known[edge, on_all_rows(control)]
                if not still_shows(known[edge, control].pvalue, whole.pvalue, problem.alpha):
                    verdict = Verdict(nan, Status.TOO_FEW_ROWS, n=verdict.n)
                    if whole.pvalue > problem.alpha:
                        smaller[edge, on_all_rows(control)] = whole
                        break
            yield edge, given, verdict
        answers = [(edge, given, verdict) for (edge, given), verdict in smaller.items()]
