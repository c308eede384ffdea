"""The chance that an arrow points the right way.

A likelihood ratio alone would be far too sure on real tables, where no model holds exactly. So
the chance is a logistic function of it and of the signs that it misleads. The coefficients come
from ``comparisons/confidence.py``, which fits them on simulated and real tables.
"""

from functools import cache
from math import exp, log, log1p, tanh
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
# A column is coarse if it has fewer distinct values than this, and than half of its rows.
COARSE_LEVELS = 300
# A fit's gain a row counts within these bounds.
LEAST_GAIN, MOST_GAIN = 0.02, 2.7


class Signs(NamedTuple):
    """What speaks for an arrow, and against it.

    Attributes
    ----------
    constant : 1.
    margin : log(1 + m), where the best DAG that reverses the arrow costs m more.
    linear : 1 if a linear Gaussian search draws the arrow too, -1 if it draws the reverse, or 0.
    misfit : log(1 + 100 d), where d is the dependence of noise on parents that the DAG's
        continuous nodes leave, as a mean chi-square a row.
    root : 1 if the cause has no parents.
    finer : tanh log of the effect's number of distinct values over the cause's.
    explained : the log of the gain a row that the effect has from all of its parents.
    """

    constant: float
    margin: float
    linear: float
    misfit: float
    root: float
    finer: float
    explained: float


# The coefficients for a table with no coarse column, and for one with no other kind. Where values
# are counts, scales and rounded readings, a likelihood ratio has proved to say much less.
FINE = Signs(-0.6, 0.9, 1.0, -1.3, 0.6, 0.0, 0.0)
COARSE = Signs(-1.4, 0.3, 0.55, 0.0, 1.6, 0.5, 0.4)


class Weighed(NamedTuple):
    """An arrow's margin over its best rival, and its signs.

    Attributes
    ----------
    compelled : whether the DAG's colliders or the knowledge imply it, whatever the noise.
    tied : whether nothing in the data can tell it from its reverse.
    coarse : the share of the table's columns that are coarse.
    """

    margin: float
    signs: Signs
    compelled: bool
    tied: bool
    coarse: float

    @property
    def confidence(self) -> float:
        fine, coarse = np.dot([FINE, COARSE], self.signs)
        return 0.5 if self.tied else 1 / (1 + exp(-fine - self.coarse * (coarse - fine)))


def weigh_arrows(scores: Scores, ordering: Ordering) -> dict[Pair, Weighed]:
    """Weigh each arrow of a DAG."""
    terms, found = scores.terms, margins(ordering, scores.additive.parent_price)
    if not found:
        return {}
    continuous, fits = [child.continuous for child in terms.children], ordering.fits
    misfits = [
        _misfit(scores, j, fit.parents)
        for j, fit in enumerate(fits)
        if continuous[j] and fit.parents
    ]
    misfit = log1p(100 * max(fmean(misfits or [0]), 0) / (terms.n + MISFIT_ROWS))
    coarse = _coarse_share(scores, ordering.knowledge)
    implied = implied_graph(ordering.arrows(), len(fits), ordering.knowledge)
    line = _linear_search(scores, ordering.knowledge)
    linear = implied_graph(line.arrows(), len(fits), ordering.knowledge)
    weighed = {}
    for (a, b), margin in found.items():
        signs = Signs(
            constant=1.0,
            margin=log1p(min(max(margin, 0), LARGEST_MARGIN)),
            linear=(b in linear.children[a]) - (a in linear.children[b]),
            misfit=misfit,
            root=not fits[a].parents,
            finer=tanh(log(terms.distinct[b] / terms.distinct[a])),
            explained=log(min(max(-fits[b].cost / terms.n, 0) + LEAST_GAIN, MOST_GAIN)),
        )
        compelled = b in implied.children[a]
        # Between discrete columns the noise has no shape that could tell cause from effect.
        tied = margin < TIE or not (compelled or continuous[a] or continuous[b])
        weighed[a, b] = Weighed(margin, signs, compelled, tied, coarse)
    return weighed


def _coarse_share(scores: Scores, knowledge: Knowledge) -> float:
    """Return the share of coarse columns; 0 if all are discrete, for then tables fit exactly."""
    terms = scores.terms
    nodes = [j for j in range(len(terms.children)) if j not in knowledge.exogenous]
    if not any(terms.children[j].continuous for j in nodes):
        return 0.0
    limits = (min(COARSE_LEVELS, len(terms.children[j].rows) / 2) for j in nodes)
    return fmean(terms.distinct[j] < limit for j, limit in zip(nodes, limits, strict=True))


def implied_graph(arrows: list[Pair], size: int, knowledge: Knowledge) -> Graph:
    """Return a DAG's edges, with the arrows that its colliders and the knowledge imply."""
    graph = equivalence_class(size, arrows)
    for a, b in arrows:
        if not knowledge.allows(b, a):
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
