"""Factors, their contrasts, and the jumps in them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.contrasts import contrasts
from dagsdr_plugin.regression.curves import Curves
from dagsdr_plugin.regression.design import Design
from dagsdr_plugin.regression.factors import BINS, column_factor
from dagsdr_plugin.regression.jumps import MOST_STEPS, STEP_PRICE, choose_steps
from dagsdr_plugin.regression.scans import Residuals
from tests.regression.sets import set_of

seeds = st.integers(0, 1000)


@given(seeds, st.integers(20, 400), st.sampled_from([0, 1, 6]))
def test_a_factor_starts_orthonormal_and_with_exact_polynomials(seed, n, decimals):
    values = np.random.default_rng(seed).exponential(size=n).round(decimals) * 3
    leading = column_factor(Column(values)).leading
    np.testing.assert_allclose(leading @ leading.T, np.eye(len(leading)), atol=1e-6)
    target = (values - 1) ** 2 - np.mean((values - 1) ** 2)
    np.testing.assert_allclose(leading[:2] @ target @ leading[:2], target, atol=1e-7)


@pytest.mark.parametrize("transform", [lambda z: z, np.exp], ids=["normal", "skewed"])
def test_the_table_by_bin_stands_for_the_functions_on_the_rows(rng, transform):
    factor = column_factor(Column(transform(rng.normal(size=3000))))
    exact = np.linalg.qr(np.c_[np.ones(3000), factor.functions(0, 12).T])[0].T[1:]
    assert np.abs(np.sum(exact * factor.table[:12, factor.bins], axis=1)).min() > 0.9


@pytest.mark.parametrize("spread", [0.3, 1, 2])
def test_the_contrast_of_two_log_normal_columns_is_their_ratio(rng, spread):
    for _ in range(30):
        z = np.exp(spread * (rng.normal(size=200) + 0.01 * rng.normal(size=(2, 200))))
        given = set_of(z)
        (found,) = contrasts(given.columns, given.factors[:2])
        assert abs(np.corrcoef(found.values, np.log(z[0] / z[1]))[0, 1]) > 0.85


def test_unrelated_columns_have_no_contrast(rng):
    assert not set_of(np.exp(rng.normal(size=(6, 200)))).parents


@given(seeds)
def test_the_gain_of_steps_is_their_sum_of_squares_less_their_price(seed):
    rng = np.random.default_rng(seed)
    bins = np.repeat(np.arange(BINS), 40)
    line = (np.arange(BINS) - BINS // 2) / np.linalg.norm(bins - BINS // 2)
    residual = 0.5 * (bins >= 30) - 0.4 * (bins >= 90) + 0.1 * rng.normal(size=len(bins))
    known = np.c_[np.ones(len(bins)), line[bins]]
    residual -= known @ np.linalg.lstsq(known, residual)[0]
    sums = np.array([np.bincount(bins, residual**power) for power in (1, 2, 0)]).T.copy()
    steps = np.zeros((MOST_STEPS, 2), np.int64)
    gain = choose_steps(sums, line[None].astype(np.float32), 1.0, steps)[0]
    assert sorted(steps[steps > 0]) == [30, 30, 90, 90]
    left = np.linalg.lstsq(np.c_[known, bins[:, None] >= [30, 90]], residual)[1][0]
    assert gain == pytest.approx(residual @ residual - left - 2 * STEP_PRICE, rel=0.01)


def best_terms(z, x):
    design = Design(given := set_of(z[None]), Column(x))
    residual = design.fit(x[None].copy()).residuals
    (proposal,) = Curves(given).proposals(Residuals(residual / residual.std(), 1.0, 10.0))
    return proposal.take(20)


@pytest.mark.parametrize("n", [300, 5000])
def test_a_jump_is_placed_at_its_row_and_a_steep_curve_is_no_jump(rng, n):
    z, noise = rng.normal(size=n), 0.1 * rng.normal(size=n)
    assert (best_terms(z, 2.5 * (z > 0.3771) + noise)[0] != (z > 0.3771)).sum() <= 1
    assert len(np.unique(best_terms(z, np.sin(3 * z) + noise)[0])) > n / 2


def test_the_contrast_of_columns_on_different_scales_is_their_difference_on_one(rng):
    z = rng.normal(size=2000) + 0.03 * rng.normal(size=(2, 2000))
    given = set_of([np.exp(z[0]), z[1]])
    (found,) = contrasts(given.columns, given.factors[:2])
    assert abs(np.corrcoef(found.values, z[0] - z[1])[0, 1]) > 0.95
