"""The chance that an arrow points the right way.

A likelihood ratio alone would be far too sure on real tables, where no model holds exactly. So
the chance is a logistic function of it and of the signs that it misleads. The coefficients come
from ``comparisons/confidence.py``, which fits them on simulated and real tables.
"""

from functools import cache
from math import exp, log1p
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...graph.graphs import Graph, Mark, Pair, apply_meek_rules, equivalence_class
from ...graph.knowledge import Knowledge
from ...numerics.algebra import whiten
from ...numerics.kernels import features_of
from ...regression.columns import Column
from .additive import Additive
from .ordering import Fit, Ordering, Parents
from .rivals import margins
from .scores import Scores
from .starts import from_start
from .terms import BANDWIDTH

# Misfit is sought in so many functions of a node's noise, and of each parent.
MISFIT_FUNCTIONS = 4
# It is counted a row, as if there were this many more rows: on few rows most of it is chance.
MISFIT_ROWS = 500
# A margin under the first figure is a tie, and one over the second says no more.
TIE, LARGEST_MARGIN = 1.0, 1000.0


class Signs(NamedTuple):
    """What speaks for an arrow, and against it.

    Attributes
    ----------
    margin : log(1 + m), where the best DAG that reverses the arrow costs m more.
    compelled : 1 if the DAG's colliders or the knowledge imply the arrow, whatever the noise.
    linear : 1 if a linear Gaussian search draws the arrow too, -1 if it draws the reverse, or 0.
    misfit : log(1 + 100 d), where d is the dependence of noise on parents that the DAG's
        continuous nodes leave, as a mean chi-square a row.
    mixed : the share of the DAG's edges that join a discrete column to a continuous one, whose
        likelihoods are of different kinds.
    """

    margin: float
    compelled: float
    linear: float
    misfit: float
    mixed: float


INTERCEPT, COEFFICIENTS = (
    -0.5,
    Signs(margin=0.85, compelled=0.6, linear=0.8, misfit=-1.1, mixed=-3.1),
)


class Weighed(NamedTuple):
    """An arrow's margin over its best rival, its signs, and its chance of being right."""

    margin: float
    signs: Signs
    confidence: float


def weigh_arrows(scores: Scores, ordering: Ordering) -> dict[Pair, Weighed]:
    """Weigh each arrow of a DAG."""
    children, found = scores.terms.children, margins(ordering, scores.additive.parent_price)
    if not found:
        return {}
    misfits = [
        _misfit(scores, node, parents)
        for node, parents in enumerate(ordering.parents)
        if parents and children[node].continuous
    ]
    misfit = log1p(100 * max(fmean(misfits or [0]), 0) / (scores.terms.n + MISFIT_ROWS))
    free = [arrow for arrow in found if scores.contexts.isdisjoint(arrow)]
    mixed = fmean([children[a].continuous != children[b].continuous for a, b in free] or [0])
    implied, linear = _class_of(ordering), _class_of(_linear_search(scores, ordering.knowledge))
    weighed = {}
    for (a, b), margin in found.items():
        compelled, vote = (
            b in implied.children[a],
            (b in linear.children[a]) - (a in linear.children[b]),
        )
        signs = Signs(log1p(min(max(margin, 0), LARGEST_MARGIN)), compelled, vote, misfit, mixed)
        chance = 1 / (1 + exp(-INTERCEPT - np.dot(COEFFICIENTS, signs)))
        # Between discrete columns the noise has no shape that could tell cause from effect.
        if margin < TIE or not (compelled or children[a].continuous or children[b].continuous):
            chance = min(chance, 0.5)
        weighed[a, b] = Weighed(margin, signs, chance)
    return weighed


def _class_of(ordering: Ordering) -> Graph:
    """Return a DAG's edges, with the arrows that its colliders and the knowledge imply."""
    graph = equivalence_class(len(ordering.order), ordering.arrows())
    for a, b in ordering.arrows():
        if not ordering.knowledge.allows(b, a):
            graph.join(a, b, Mark.TAIL, Mark.HEAD)
    apply_meek_rules(graph, graph.undirected())
    return graph


def _misfit(scores: Scores, node: int, parents: Parents) -> float:
    """Return the chi-square of a node's noise against its parents, less its degrees of freedom."""
    terms, rows = scores.terms, scores.terms.children[node].rows
    noise = Column(scores.continuous(node, parents).noise[rows])
    if noise.n_levels < 2:
        return 0.0
    inputs = [terms.of(u)[:MISFIT_FUNCTIONS].take(rows, axis=1) for u in sorted(parents)]
    first = _white(features_of(noise.scores(), BANDWIDTH, MISFIT_FUNCTIONS))
    second = _white(np.concatenate(inputs))
    return float(len(rows) * np.square(first @ second.T).sum() - len(first) * len(second))


def _white(features: Floats) -> Floats:
    return whiten(features - features.mean(axis=1, keepdims=True))


def _linear_search(scores: Scores, knowledge: Knowledge) -> Ordering:
    """Return the end of an order search in which each column is one linear term."""
    additive, size = Additive(scores.terms.linear()), len(scores.allowed)

    @cache
    def score(node: int, parents: Parents) -> Fit:
        fit = additive(node, parents)
        columns = np.flatnonzero(fit.changes > 0)
        columns = columns[np.argsort(-fit.changes[columns].round(6), kind="stable")]
        return scores.restricted(node, parents, fit.cost, columns.tolist())

    return from_start(score, size, knowledge, 0, additive.parent_price)
