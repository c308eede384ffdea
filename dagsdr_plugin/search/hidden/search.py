"""From a DAG to a PAG, after Ogarrio, Spirtes and Ramsey (PGM 2016): remove edges, then orient."""

from math import inf, isnan, log
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ...graph.fci import apply_fci_rules, circles, put_arrow, put_head
from ...graph.graphs import Graph, Mark, Pair, equivalence_class, nearest_dag
from ..problem import KNOWLEDGE, TESTS, Found, Problem, Support, Tested
from .colliders import LEAST_STRENGTH, Colliders
from .edges import remove_edges, strength

# The rules run on the colliders with these log odds in turn, so that a surer mark is never
# blocked by a less sure one. A mark's level is that of its weakest premise.
LEVELS = (inf, 5, 4, 3.5, 3, 2.5, 2, 1.5, 1, 0.5)
# The logistic regressions of "is right" on `Draft.features`, in their order, as fitted by
# `python -m comparisons.hidden_fit`.
WEIGHTS = {
    "head": (-0.78, 0.16, 0.98, 0.54, 0.14),
    "rival head": (0.34, 0.6),
    "tail": (-0.01, 0.46, 0.67, -0.02, 0.9),
}
# A mark is drawn from this confidence. Below it the circle stays.
SURE = 0.7
# The confidence of an arrow from a first search that gives none, as PC does.
UNRATED = 0.8
# A confidence of the first search counts for no more than this.
SUREST = 0.99
# The quantile of its confidences that stands for its surer arrows.
SURER = 0.75


class Draft(NamedTuple):
    """A PAG with every mark that the tests suggest.

    Attributes
    ----------
    levels : the level of each mark that knowledge did not give.
    beliefs : the first search's confidence in each arrow of its DAG; a half if it drew none.
    trust : their mean over the DAG's colliders and what follows from them. It is low on tables
        that no model fits well, where tests mislead too.
    """

    graph: Graph
    tests: dict[Pair, Tested]
    colliders: Colliders
    levels: dict[Pair, float]
    beliefs: dict[Pair, float]
    trust: float

    def features(self, a: int, b: int) -> list[tuple[str, list[float]]]:
        """Return each kind that the mark at b is of, its own first, with what is known of it.

        A rival head points against the DAG, or settles what the DAG left open beside an edge that
        it should not have had. It rests on tests, but is no surer than the DAG's surer arrows.
        """
        tail, level = self.graph.ends[a][b] is Mark.TAIL, self.levels[a, b]
        belief, trust = self.beliefs.get((b, a) if tail else (a, b), 0.0), self.trust
        before, after = (
            g.neighbours(a) & g.neighbours(b) for g in (self.colliders.dag, self.graph)
        )
        beside = before != after and belief < SURE
        if overruled := not tail and ((a, b) not in self.beliefs or beside):
            surer = float(np.quantile(list(self.beliefs.values()), SURER, method="higher"))
            belief, trust = max(belief, surer), max(trust, surer)
        size = log(np.fmax(strength(self.tests, a, b), LEAST_STRENGTH))
        known = [1.0, level, _log_odds(belief), _log_odds(trust), size]
        rival = [("rival head", [1.0, level])] if overruled else []
        return [*rival, ("tail" if tail else "head", known)]

    def support(self, a: int, b: int) -> Support:
        if (a, b) not in self.levels:
            return Support(KNOWLEDGE, inf, 1.0)
        if (level := self.levels[a, b]) == inf:
            return Support(TESTS, inf, 1.0)
        log_odds = min(np.dot(WEIGHTS[kind], known) for kind, known in self.features(a, b))
        return Support(TESTS, level, float(expit(log_odds)))


def _log_odds(chance: float) -> float:
    return float(logit(np.clip(chance, 1 - SUREST, SUREST)))


def hidden_search(problem: Problem, start: Found) -> Found:
    """Return the PAG, from a search that assumed no hidden causes.

    ``support[a, b]`` is about the mark at b, head or tail. ``dag`` stays the first search's: its
    separations hold, but it has more edges than the PAG.
    """
    drafted = draft(problem, start)
    graph, support = drafted.graph, {end: drafted.support(*end) for end in _marked(drafted.graph)}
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
    known, levels = set(_marked(graph)), dict[Pair, float]()
    colliders = Colliders(problem, dag, tests, graph)
    for level in LEVELS:
        apply_fci_rules(graph, colliders.beyond(level))
        levels = {end: float(level) for end in _marked(graph) if end not in known} | levels
    beliefs = dict.fromkeys(dag.arrows(), 0.5)
    for arrow in beliefs.keys() & start.support.keys():
        beliefs[arrow] = UNRATED if isnan(own := start.support[arrow].confidence) else own
    compelled = equivalence_class(dag.size, dag.arrows()).arrows()
    rated = [beliefs[a, b] for a, b in compelled if problem.knowledge.allows(b, a)]
    return Draft(graph, tests, colliders, levels, beliefs, fmean(rated or [UNRATED]))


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
