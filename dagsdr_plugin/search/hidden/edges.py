"""Removes the edges that a DAG needs only because it cannot show a hidden cause.

For a --> m <-> b a DAG must also join a and b, since they depend on each other given m. Such an
edge lies in a triangle. If the DAG's order is a causal one, some of b's other parents separate
the pair. In any order, some of b's Markov blanket do, or some of a's.
"""

from collections.abc import Generator, Iterable
from contextlib import suppress
from itertools import chain, combinations, islice
from math import isnan, nan

from ...data.table import Columns
from ...graph.graphs import Graph, Pair, pair
from ...independence.result import Verdict
from ..evidence import weigh
from ..exact import nearly_fixed
from ..problem import Problem, Tested

# An edge counts as no stronger than another up to this factor, as their sets differ.
LEEWAY = 1.2
# A further parent is left out only if the last one cut the strength to this share.
PROGRESS = 0.8
# Each set tried is another chance to lose a true edge, so the p-value that removes one is alpha
# times their number, up to this.
HIGHEST_LEVEL = 0.25
# A test without a strength gives nothing to steer by, and gets up to so many sets for an edge.
BLIND_SETS = 5000

# Yields lists of sets to try, and is sent back the verdicts that hold any evidence.
Plan = Generator[list[Columns], dict[Columns, Verdict], None]


def remove_edges(problem: Problem, dag: Graph, tests: dict[Pair, Tested]) -> dict[Pair, Tested]:
    """Return the DAG's edges that some set separates, each with that test."""
    plans = {
        pair(a, b): _plan(problem, dag, a, b, suspects)
        for a, b in dag.arrows()
        if (a, b) not in problem.knowledge.required
        and (suspects := _suspects(problem, dag, tests, a, b))
    }
    jobs = {edge: next(plan) for edge, plan in plans.items()}
    tried, removed = dict.fromkeys(plans, 0), {}
    while jobs:
        verdicts: dict[Pair, dict[Columns, Verdict]] = {edge: {} for edge in jobs}
        for edge, given, verdict in weigh(problem, jobs.items(), "Hidden causes", every=True):
            if not isnan(verdict.pvalue):
                verdicts[edge][given] = verdict
        jobs = {}
        for edge, own in verdicts.items():
            tried[edge] += len(own)
            level = max(min(problem.alpha * tried[edge], HIGHEST_LEVEL), problem.alpha)
            passed = [
                Tested(verdict, given)
                for given, verdict in sorted(own.items())
                if verdict.pvalue > level
                and not any(nearly_fixed(problem.table, end, given) for end in edge)
            ]
            if passed:
                removed[edge] = max(passed, key=lambda tested: tested.verdict.pvalue)
            else:
                with suppress(StopIteration):
                    jobs[edge] = plans[edge].send(own)
    return removed


def strength(tests: dict[Pair, Tested], a: int, b: int) -> float:
    """Return the strength of an edge in its test, or NaN."""
    tested = tests.get(pair(a, b))
    return tested.verdict.strength if tested else nan


def _suspects(problem: Problem, dag: Graph, tests: dict[Pair, Tested], a: int, b: int) -> set[int]:
    """Return the common neighbours that may be colliders, and so have made the edge.

    The dependence that a collider induces is weaker than either of its own edges.
    """
    least = strength(tests, a, b) / LEEWAY
    return {
        m
        for m in dag.neighbours(a) & dag.neighbours(b) - problem.knowledge.exogenous
        if not any(strength(tests, m, end) < least for end in (a, b))
    }


def _plan(problem: Problem, dag: Graph, a: int, b: int, suspects: set[int]) -> Plan:
    """Leave b's parents out one at a time, for as long as that weakens its dependence on a."""
    later, depth = problem.knowledge.later, problem.max_depth

    def usable(sets: Iterable[Iterable[int]]) -> list[Columns]:
        ordered = dict.fromkeys(tuple(sorted(given)) for given in sets)
        return [given for given in ordered if depth is None or len(given) <= depth]

    given = dag.parents[b] - {a}
    known = yield usable([given, given - suspects, *(given - {c} for c in sorted(suspects))])
    if any(isnan(verdict.strength) for verdict in known.values()):
        for end in (b, a):
            blanket = dag.neighbours(end).union(*(dag.parents[c] for c in dag.children[end]))
            pool = sorted(c for c in blanket - {a, b} if not (later(c, a) and later(c, b)))
            sets = chain.from_iterable(combinations(pool, size) for size in range(len(pool) + 1))
            yield usable(islice(sets, BLIND_SETS))
        return
    while known:
        best = min(sorted(known), key=lambda smaller: known[smaller].strength)
        last = known.get(tuple(sorted(given)))
        if last is not None and known[best].strength >= PROGRESS * last.strength:
            return
        given = set(best)
        known = yield usable([given, *(given - {c} for c in given)])
