import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.numerics.nearest import CELL, nearest_points
from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.neighbours import Neighbourhoods


def found_and_all(points):
    """Return the distances to the points found, and to all points, sorted."""
    order, nearest = nearest_points(points)
    apart = distances(points[:, order])
    return np.take_along_axis(apart, nearest, axis=1), np.sort(apart)


def distances(points):
    return np.linalg.norm(points.T[:, None] - points.T, axis=2)


@given(st.integers(0, 1000), st.integers(1, 8), st.integers(7, CELL))
def test_one_cell_is_searched_exactly(seed, dimensions, n):
    found, every = found_and_all(np.random.default_rng(seed).normal(size=(dimensions, n)))
    np.testing.assert_allclose(found, every[:, :7], rtol=1e-4, atol=1e-6)


def test_many_cells_find_most_true_neighbours(rng):
    found, every = found_and_all(rng.normal(size=(3, 1500)))
    assert (found[:, 0] == 0).all()
    assert (found <= every[:, 6:7]).mean() > 0.8


@given(st.integers(0, 1000), st.integers(2, 3))
def test_rows_are_centred_on_their_six_nearest_and_isolated_ones_weigh_less(seed, dimensions):
    rng = np.random.default_rng(seed)
    columns = [(Column(rng.normal(size=40)), 1 / k) for k in range(1, dimensions + 1)]
    apart = distances(
        np.array([w * (c.scores() + 0.01 * c.values() / (1 + abs(c.values()))) for c, w in columns])
    )
    features, sixth = rng.normal(size=(2, 40)), np.sort(apart)[:, 6]
    expected = features - features[:, apart.argsort()[:, 1:7]].mean(axis=2)
    expected *= np.minimum(sixth.mean() / sixth, 1)
    # Distances are compared to four digits, so a near tie may change one row and the mean weight.
    assert np.isclose(Neighbourhoods(columns).centred(features), expected, 1e-4)[0].sum() >= 39


@pytest.mark.parametrize("dimensions", [1, 3, 5])
def test_leverage_gives_the_variance_of_a_sum_of_products(dimensions, rng):
    neighbourhoods = Neighbourhoods([(Column(v), 1.0) for v in rng.normal(size=(dimensions, 500))])
    operator = neighbourhoods.centred(np.eye(500))
    covariance = operator.T @ operator
    exact = np.square(covariance).sum() / np.square(covariance.diagonal()).sum()
    assert 1 / (1 - neighbourhoods.leverage.mean()) == pytest.approx(exact, abs=0.04)


def test_replicated_rows_are_centred_on_each_other():
    a, b = np.arange(24.0) % 3, np.arange(24.0) % 2
    neighbourhoods = Neighbourhoods([(Column(a, categorical=True), 1.0), (Column(b), 1.0)])
    np.testing.assert_allclose(neighbourhoods.centred((10 * a + b)[None]), 0, atol=1e-12)
