"""The chance that an arrow points the right way.

A likelihood ratio alone would be far too sure on real tables, where no model holds exactly. So
the chance is a logistic function of it and of the signs that it misleads. The coefficients come
from ``comparisons/confidence.py``, which fits them on simulated and real tables.
"""

from functools import cache
from math import exp, log, log1p, tanh
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from ...graph.graphs import Graph, Mark, Pair, apply_meek_rules, equivalence_class
from ...graph.knowledge import Knowledge
from ...regression.columns import Column
from .additive import Additive
from .ordering import Fit, Ordering, Parents
from .rivals import margins
from .scores import Scores
from .starts import from_start
from .terms import DISCRETE_LEVELS, Terms, bounded_functions, orthonormal

# An arrow is drawn from this confidence. One that the data do not favour gets at most the second.
SURE, UNSURE = 0.7, 0.69
# Misfit is sought in so many functions of a node's noise, and of each parent.
MISFIT_FUNCTIONS = 4
# It is counted a row, as if there were this many more rows: on few rows most of it is chance.
MISFIT_ROWS = 500
# A margin under the first figure is a tie, and one over the second says no more.
TIE, LARGEST_MARGIN = 1.0, 1000.0
# If most arrows that only the noise can direct have margins under this, as in linear Gaussian
# data, such a margin is chance and counts as a tie too.
CHANCE_MARGIN = 10.0
# A quantity is coarse if it has fewer distinct values than the first figure, and than half of its
# rows. A table is wholly coarse when the second figure's share of its quantities are.
COARSE_LEVELS, COARSE_SHARE = 300, 0.3
# A fit's gain a row counts within these bounds.
GAIN_BOUNDS = (0.05, 2.7)
LARGEST_BLANKET = 12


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
    lumpier : the share of the effect's rows on its commonest value, less the cause's.
    explained : the log of the gain a row that the effect has from its parents.
    central : the same from its whole Markov blanket, less the cause's. Effects tend to be more
        predictable than causes (Reisach and others, NeurIPS 2023).
    """

    constant: float
    margin: float
    linear: float
    misfit: float
    root: float
    finer: float
    lumpier: float
    explained: float
    central: float


# The coefficients fitted on simulations, and those fitted on real tables. The second serve coarse
# tables, of counts, scales and rounded readings, where a likelihood ratio has proved to say little.
FINE = Signs(-0.49, 0.85, 1.12, -0.96, 0.44, 0, 0, 0, 0)
COARSE = Signs(-0.13, 0.15, 0.71, 0, 0.98, 0.91, 0.96, 0.38, 0.22)


class Weighed(NamedTuple):
    """An arrow's margin over its best rival, and its signs.

    Attributes
    ----------
    compelled : whether the DAG's colliders or the knowledge imply it, whatever the noise.
    tied : whether nothing in the data can tell it from its reverse.
    coarse : how coarse the table is, from 0 to 1.
    """

    margin: float
    signs: Signs
    compelled: bool
    tied: bool
    coarse: float

    @property
    def confidence(self) -> float:
        fine, coarse = np.dot([FINE, COARSE], self.signs)
        log_odds = (1 - self.coarse) * (0 if self.tied else fine) + self.coarse * coarse
        return 1 / (1 + exp(-log_odds))


def chances(confidence: float, tied: bool) -> tuple[float, float]:
    """Return the confidence to give an arrow of the best DAG, and its reverse."""
    return min(confidence, UNSURE) if tied else confidence, min(1 - confidence, UNSURE)


def weigh_arrows(scores: Scores, ordering: Ordering) -> dict[Pair, Weighed]:
    """Weigh each arrow of a DAG."""
    implied = implied_graph(ordering.arrows(), len(ordering.order), ordering.knowledge)
    terms, found = scores.terms, margins(ordering, implied, scores.additive.parent_price)
    if not found:
        return {}
    continuous, fits = [child.continuous for child in terms.children], ordering.fits
    misfits = [
        _misfit(scores, j, fit.parents)
        for j, fit in enumerate(fits)
        if continuous[j] and fit.parents
    ]
    misfit = log1p(100 * max(fmean(misfits or [0]), 0) / (terms.n + MISFIT_ROWS))
    coarse = _coarseness(terms, ordering.knowledge)
    line = _linear_search(scores, ordering.knowledge)
    linear = implied_graph(line.arrows(), len(fits), ordering.knowledge)
    central = [_log_gain(cost, terms.n) for cost in _blanket_costs(scores, ordering)]
    by_noise = [margin for (a, b), margin in found.items() if b not in implied.children[a]]
    noise_tie = CHANCE_MARGIN if median(by_noise or [0]) < CHANCE_MARGIN else TIE
    weighed = {}
    for (a, b), margin in found.items():
        compelled = b in implied.children[a]
        # Between discrete columns the noise has no shape that could tell cause from effect.
        tied = (
            margin < TIE
            if compelled
            else margin < noise_tie or not (continuous[a] or continuous[b])
        )
        signs = Signs(
            constant=1.0,
            margin=0.0 if tied else log1p(min(margin, LARGEST_MARGIN)),
            linear=(b in linear.children[a]) - (a in linear.children[b]),
            misfit=misfit,
            root=not fits[a].parents,
            finer=tanh(log(terms.distinct[b] / terms.distinct[a])),
            lumpier=terms.largest_share[b] - terms.largest_share[a],
            explained=_log_gain(fits[b].cost, terms.n),
            central=central[b] - central[a],
        )
        weighed[a, b] = Weighed(margin, signs, compelled, tied, coarse)
    return weighed


def _coarseness(terms: Terms, knowledge: Knowledge) -> float:
    """Return how coarsely a table records its quantities: its ordered columns of many values."""
    coarse = [
        not child.continuous or terms.distinct[j] < min(COARSE_LEVELS, len(child.rows) / 2)
        for j, child in enumerate(terms.children)
        if terms.distinct[j] > DISCRETE_LEVELS and j not in knowledge.exogenous
    ]
    return min(fmean(coarse or [0]) / COARSE_SHARE, 1.0)


def _blanket_costs(scores: Scores, ordering: Ordering) -> list[float]:
    """Return each node's quick cost given its parents, its children and their other parents."""
    blankets = ordering.parents
    for child, parents in enumerate(ordering.parents):
        for parent in parents:
            blankets[parent] |= parents - {parent} | {child}
    # A hub's blanket is cut short, since time grows with the cube of its size.
    cut = (frozenset(sorted(blanket)[:LARGEST_BLANKET]) for blanket in blankets)
    return [scores.additive(node, blanket).cost for node, blanket in enumerate(cut)]


def _log_gain(cost: float, n: int) -> float:
    return log(min(max(-cost / n, 0) + GAIN_BOUNDS[0], GAIN_BOUNDS[1]))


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
    if scores.exact(node, parents):
        return 0.0
    terms, rows = scores.terms, scores.terms.children[node].rows
    noise = Column(scores.continuous(node, parents).noise[rows])
    if noise.n_levels < 2:
        return 0.0
    inputs = [terms.of(u)[:MISFIT_FUNCTIONS].take(rows, axis=1) for u in sorted(parents)]
    first = bounded_functions(noise, MISFIT_FUNCTIONS)
    second = orthonormal(np.concatenate(inputs))
    return float(len(rows) * np.square(first @ second.T).sum() - len(first) * len(second))


def _linear_search(scores: Scores, knowledge: Knowledge) -> Ordering:
    """Return the end of an order search in which each column is one linear term."""
    additive, size = Additive(scores.terms.linear()), len(scores.allowed)

    @cache
    def score(node: int, parents: Parents) -> Fit:
        fit = additive(node, parents)
        return scores.restricted(node, parents, fit.cost, fit.ranked(0).tolist())

    return from_start(score, size, knowledge, 0)
