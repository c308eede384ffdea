"""The order search's scores against plain formulas, and the invariants of its moves."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from comparisons.families import draw
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.graph.graphs import equivalence_class, extension, premises
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.search.order import density
from dagsdr_plugin.search.order.additive import Additive
from dagsdr_plugin.search.order.discrete import logit_gain, table_gain
from dagsdr_plugin.search.order.drawing import CERTAIN, best_drawing
from dagsdr_plugin.search.order.ordering import Ordering
from dagsdr_plugin.search.order.rivals import margins, rivals
from dagsdr_plugin.search.order.scores import Scores
from dagsdr_plugin.search.order.starts import from_start, merged
from dagsdr_plugin.search.order.terms import Terms

seeds = st.integers(0, 10_000)
FREE = Knowledge()


def scores_of(data):
    table = Table.from_data(data)
    return Scores(Additive(Terms(table, 5000)), FREE.allowed(table.n_columns), frozenset())


@given(seeds)
def test_the_quick_score_is_penalised_least_squares(seed):
    additive = scores_of(draw("smooth sum", 300, 5, 3, False, seed)[0]).additive
    fit, child = additive(0, frozenset({1, 2, 3})), additive.terms.children[0]
    design, response = additive.terms.functions[fit.terms].T, child.responses[fit.scale]
    left = np.linalg.lstsq(design, response)[1][0]
    prices = 3 * additive.parent_price + len(fit.terms) * additive.term_price
    assert fit.cost == pytest.approx(300 * np.log(left) + child.handicaps[fit.scale] + prices)


def test_predicted_changes_are_those_of_a_refit(rng):
    a, b, c, u = rng.normal(size=(4, 2000))
    additive = Additive(scores_of(np.c_[a + b + u, a, a + b, c]).terms.linear())
    small, large = additive(0, frozenset({1})), additive(0, frozenset({1, 2}))
    assert small.changes[2] == pytest.approx(small.cost - large.cost)
    assert large.changes[2] == pytest.approx(large.cost - small.cost)
    assert small.changes[3] < 0


@pytest.mark.parametrize("law", [stats.uniform(), stats.expon(), stats.t(4), stats.norm()])
def test_shape_gain_is_twice_the_negentropy(rng, law):
    negentropy = stats.norm(scale=law.std()).entropy() - law.entropy()
    gain = density.shape_gain(law.rvs(20_000, random_state=rng))
    assert gain / 20_000 == pytest.approx(2 * negentropy, abs=0.035)


def test_logit_gain_is_near_the_maximum_likelihood(rng):
    x = rng.normal(size=3000)
    y = rng.random(3000) < special.expit(2.5 * x - 2)

    def deviance(beta):
        return -2 * special.log_expit(np.where(y, 1, -1) * (beta[0] + beta[1] * x)).sum()

    best = deviance([special.logit(y.mean()), 0]) - optimize.minimize(deviance, [0, 0]).fun
    assert logit_gain(y.astype(np.uint8), 2, x[None], False) == pytest.approx(best, rel=0.02)


@given(seeds)
def test_table_gain_is_alike_for_equivalent_dags(seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(3, size=200)
    levels = np.array([a, (a + rng.integers(3, size=200)) % 4], np.uint8)
    forward, backward = (table_gain(levels, np.array([3, 4]), j, np.array([1 - j])) for j in (0, 1))
    assert forward == pytest.approx(backward)
    assert forward > 0


def test_a_uniform_cause_gains_nothing_by_becoming_an_effect(rng):
    x = rng.uniform(-2, 2, 2000)
    scores = scores_of(pd.DataFrame({"x": x, "y": x + rng.normal(size=2000)}))
    assert scores.likelihood(1, frozenset({0})) < scores.likelihood(0, frozenset({1})) - 20


@given(seeds)
def test_moves_keep_parents_earlier_and_report_their_cost(seed):
    scores = scores_of(draw("network", 200, 7, 3, True, seed)[0])
    ordering, other = (from_start(scores.quick, 7, FREE, start) for start in (0, 1))
    assert merged(ordering, other.parents).cost <= ordering.cost
    for arrow in ordering.arrows():
        for k, (cost, rival, _) in enumerate(rivals(ordering, arrow, 15.0)):
            assert k or rival.place[arrow[1]] < rival.place[arrow[0]]
            assert all(rival.place[a] < rival.place[b] for a, b in rival.arrows())
            assert rival.cost - ordering.cost == pytest.approx(cost, abs=1e-6)


def test_a_linear_chain_has_no_margin_however_far_it_must_turn(rng):
    scores = scores_of(rng.normal(size=(2000, 14)).cumsum(axis=1))
    chain = [frozenset(range(j)[-1:]) for j in range(14)]
    ordering = Ordering(scores.quick, range(14), chain, FREE)
    found = margins(ordering, equivalence_class(14, ordering.arrows()), 15.0)
    assert max(found.values()) < scores.additive.parent_price / 3


@given(seeds)
def test_a_drawing_is_valid_whatever_the_confidence(seed):
    rng = np.random.default_rng(seed)
    worth = {}
    for a, b in (pair for pair in combinations(range(8), 2) if rng.random() < 0.4):
        known, chance = rng.random() < 0.15, rng.random()
        worth[a, b], worth[b, a] = (CERTAIN, -CERTAIN) if known else (chance - 0.7, 0.3 - chance)
    graph, dag = best_drawing(list(range(8)), worth)
    assert extension(graph) is not None
    assert graph.pairs() == sorted((a, b) for a, b in worth if a < b)
    assert {e for e in worth if worth[e] == CERTAIN} <= set(graph.arrows()) <= set(dag.arrows())
    assert not any(
        next(premises(graph, *ends), None) for e in graph.undirected() for ends in (e, e[::-1])
    )


def test_a_ring_shows_only_its_likeliest_collider():
    ring = [(0, 1), (1, 2), (2, 3), (0, 3)]
    worth = {ends: -0.2 for edge in ring for ends in (edge, edge[::-1])}
    worth[0, 1] = worth[2, 1] = -0.05
    assert best_drawing([0, 1, 2, 3], worth)[0].arrows() == [(0, 1), (2, 1)]


@given(seeds)
def test_a_balanced_binary_parent_gains_no_more_than_its_two_means_and_spreads(seed):
    dose = np.arange(400) % 2
    y = 3 * dose + np.random.default_rng(seed).normal(size=400)
    gain = -scores_of(np.c_[y, dose]).continuous(0, frozenset({1})).cost
    most = sum(200 * np.log(y.var() / y[dose == k].var()) for k in (0, 1))
    assert gain < most + 20  # Noise of a free shape can gain a little by chance.
