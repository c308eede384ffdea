"""Columns, kernel features and spline bases, against SciPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.interpolate import BSpline

from dagsdr_plugin.numerics.kernels import features_of
from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.splines import Basis

seeds = st.integers(0, 1000)


@given(seeds, st.sampled_from([0, 1, 9]))
def test_scores_are_normal_quantiles_of_mid_ranks(seed, decimals):
    values = np.random.default_rng(seed).normal(size=90).round(decimals)
    expected = stats.norm.ppf((stats.rankdata(values) - 0.5) / 90)
    np.testing.assert_allclose(Column(values).scores(), expected, atol=1e-12)


@given(seeds, st.sampled_from([7, 513, 1100]))
def test_kernel_features_are_chebyshev_polynomials(seed, n):
    values = np.random.default_rng(seed).standard_cauchy(n)
    expected = np.polynomial.chebyshev.chebvander(values / np.hypot(2, values), 8).T[1:]
    np.testing.assert_allclose(features_of(values, 2.0, 8), expected, atol=1e-12)


@given(seeds, st.sampled_from([60, 150, 600]))
def test_basis_is_polynomials_then_cosines_of_b_splines(seed, n):
    values = np.random.default_rng(seed).gamma(4, size=n)
    count, positions = min(64, n // 3), np.arange(n)
    scores = stats.norm.ppf((positions + 0.5) / n)
    blend = positions / (n - 1) + (scores - scores[0]) / np.ptp(scores)
    knots = np.interp(np.linspace(0, 2, count - 2), blend, positions)
    knots = np.pad(np.interp(knots, positions, np.sort(values)), 3, mode="edge")
    splines = BSpline.design_matrix(values, knots, 3, extrapolate=True).toarray()
    cosines = np.cos(np.pi * np.outer(np.arange(count) + 0.5, np.arange(1, 9)) / count)
    q, r = np.linalg.qr(np.c_[np.ones(n), values, values**2, splines @ cosines])
    expected = (q * np.sign(np.diag(r))).T[1:]
    np.testing.assert_allclose(Basis(Column(values)).functions(0, 10), expected, atol=1e-6)


@given(seeds, st.integers(20, 400), st.sampled_from([0, 1, 6]))
def test_basis_of_tied_values_starts_orthonormal_and_with_exact_polynomials(seed, n, decimals):
    values = np.random.default_rng(seed).exponential(size=n).round(decimals) * 3
    basis = Basis(Column(values))
    functions = basis.functions(0, basis.count(4))
    np.testing.assert_allclose(functions @ functions.T, np.eye(len(functions)), atol=1e-6)
    target = (values - 1) ** 2 - np.mean((values - 1) ** 2)
    np.testing.assert_allclose(functions[:2] @ target @ functions[:2], target, atol=1e-7)
