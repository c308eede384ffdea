"""The kernel fit on wide sets: its formula, when it is made, and what it must not depend on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from dagsdr_plugin import ci_test
from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.design import Design
from dagsdr_plugin.regression.kernel_fit import remove_kernel_fit
from tests.regression.sets import set_of

seeds = st.integers(0, 1000)


def bumps(rng, z):
    """Return a sum of many Gaussian bumps in all the columns, of unit variance."""
    centres = rng.normal(size=(60, len(z)))
    values = np.exp(-cdist(z.T, centres, "sqeuclidean") / (1.2 * len(z))) @ rng.normal(size=60)
    return values / values.std()


def test_it_is_ridge_regression_on_gaussian_kernels_of_the_ranks(rng):
    z = rng.normal(size=(5, 300))
    x = 4 * bumps(rng, z) + rng.normal(size=(2, 300))
    design = Design(given := set_of(z), Column(x[0]))
    design.add(z[:1] * z[1:3])
    before = design.fit(x.copy()).residuals
    share = remove_kernel_fit(after := before.copy(), design)

    ranks = stats.rankdata(z, axis=1).T
    squared = cdist(ranks, ranks, "sqeuclidean")
    kernels = given.landmarks.first(given.kernel_sizes[1]).values
    assert len(kernels) == (300 - len(given.core)) // 3
    np.testing.assert_allclose(kernels, np.exp(-2 * squared / squared.mean())[kernels.argmax(1)])
    rest = kernels - kernels @ design.terms.T @ design.terms
    hat = rest.T @ np.linalg.solve(rest @ rest.T + 3e-5 * np.eye(len(rest)), rest)
    np.testing.assert_allclose(after, before - before @ hat, atol=1e-6)
    assert share == pytest.approx(np.trace(hat) / (300 - design.size))


def test_pure_noise_seldom_gets_a_fit(rng):
    given = set_of(rng.normal(size=(6, 300)))
    shares = []
    for noise in rng.normal(size=(300, 1, 300)):
        design = Design(given, Column(noise[0]))
        shares.append(remove_kernel_fit(design.fit(noise).residuals, design))
    assert 0.03 < np.mean(np.greater(shares, 0)) < 0.13


@pytest.mark.parametrize(("k", "n"), [(4, 500), (5, 40), (6, 20_000)])
def test_narrow_short_and_long_sets_have_none(rng, k, n):
    assert not set_of(rng.normal(size=(k, n))).kernel_sizes


def test_many_weak_shared_interactions_are_no_dependence(rng):
    """Without the kernel fit about 0.3 of these are rejected."""
    pvalues = []
    for _ in range(100):
        z = rng.normal(size=(6, 300))
        pvalues.append(ci_test(*(3 * bumps(rng, z) + rng.normal(size=(2, 300))), z.T).pvalue)
    assert np.mean(np.less(pvalues, 0.05)) <= 0.1


@given(seeds, st.sampled_from([0, 6]))
def test_the_pvalue_ignores_order_units_and_signs(seed, decimals):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(5, 250)).round(decimals)
    data = np.r_[3 * bumps(rng, z) + rng.normal(size=(2, 250)), z].T
    changed = (rng.permutation(data) + 3.3) * rng.choice([-2.54, 1e-3], 7)
    expected = ci_test(data[:, 0], data[:, 1], data[:, 2:]).pvalue
    found = ci_test(changed[:, 1], changed[:, 0], changed[:, :1:-1]).pvalue
    assert np.log(found) == pytest.approx(np.log(expected), rel=1e-4, abs=1e-4)
