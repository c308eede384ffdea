from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.regression.factors import places_of
from dagsdr_plugin.regression.neighbours import COARSE, centre_on_neighbours
from dagsdr_plugin.regression.trees import CELL, EAGER, WARY, grow_tree

seeds = st.integers(0, 1000)


def placed(z):
    return np.array([places_of(row)[0] for row in z])


def cells_of(points, residual, caution=WARY):
    order, edges = grow_tree(points.copy(), np.ones(len(points)), residual, *caution)
    return [order[low:high] for low, high in pairwise(edges)]


def centred(features, points, weights=None):
    """Return the centred features and the leverages, with a tree that has no residual to follow."""
    features = np.r_[np.zeros((1, points.shape[1])), features]
    weights = np.ones(len(points)) if weights is None else weights
    leverages = centre_on_neighbours(features, points.copy(), weights, False)
    return features[1:], leverages


@given(seeds, st.integers(1, 4), st.integers(3, 700), st.sampled_from([0, 1, 6]), st.booleans())
def test_cells_are_small_or_one_point_and_ignore_order_and_sign(seed, k, n, decimals, eager):
    rng, caution = np.random.default_rng(seed), EAGER if eager else WARY
    points, residual = placed(rng.normal(size=(k, n)).round(decimals) ** 3), rng.normal(size=n)
    cells = cells_of(points, residual, caution)
    assert sorted(np.concatenate(cells)) == list(range(n))
    assert all(len(cell) <= CELL or not np.ptp(points[:, cell], axis=1).any() for cell in cells)
    rows = rng.permutation(n)
    again = cells_of(-points[:, rows], -residual[rows], caution)
    assert {frozenset(rows[cell]) for cell in again} == set(map(frozenset, cells))


def test_few_rows_have_a_cell_across_a_jump(rng):
    z, noise = rng.normal(size=(2, 2000)), rng.normal(size=2000)
    side = z[1] > 0.37

    def strays(residual):
        cells = cells_of(placed(z), residual)
        return sum(min(side[cell].sum(), (~side[cell]).sum()) for cell in cells)

    assert 3 * strays(2 * side + noise) < strays(noise)


@given(seeds, st.integers(1, 3), st.integers(8, CELL))
def test_rows_are_centred_on_their_six_nearest_and_isolated_ones_weigh_less(seed, k, n):
    rng, weights = np.random.default_rng(seed), 1 / np.arange(1, k + 1)
    points, features = placed(rng.normal(size=(k, n))), rng.normal(size=(4, n))
    scaled = np.rint(points * (weights[:, None] / COARSE)).T
    apart = np.linalg.norm(scaled[:, None] - scaled, axis=2) + np.diag(np.full(n, np.inf))
    radii = np.sort(apart)[:, 5] * (np.sort(apart)[:, 1] > 0)
    near = apart <= radii[:, None]
    expected = features - features @ near.T / near.sum(axis=1)
    expected *= radii.mean() / np.maximum(radii, radii.mean())
    np.testing.assert_allclose(centred(features, points, weights)[0], expected, atol=1e-5)


@pytest.mark.parametrize("dimensions", [1, 3, 5])
def test_leverage_gives_the_variance_of_a_sum_of_products(dimensions, rng):
    operator, leverages = centred(np.eye(500), placed(rng.normal(size=(dimensions, 500))))
    covariance = operator.T @ operator
    exact = np.square(covariance).sum() / np.square(covariance.diagonal()).sum()
    assert 1 / (1 - leverages.mean()) == pytest.approx(exact, abs=0.05)


@pytest.mark.parametrize("n", [24, 600])
def test_replicated_rows_are_centred_on_each_other(n):
    z = np.arange(n) % np.array([[3.0], [2.0]])
    np.testing.assert_allclose(centred((10 * z[0] + z[1])[None], placed(z))[0], 0, atol=1e-12)
