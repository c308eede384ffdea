"""The tails and the combination, against theory."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dagsdr_plugin.independence.null import (
    SCALE,
    SHARE,
    SKEW,
    TAIL_ROWS,
    TERM,
    block_tail,
    cell_tail,
    chi2_tail,
    combine,
)
from tests.independence import plain_null as plain


def tail(t, scales, shares, skewness):
    cells = np.zeros((TAIL_ROWS, len(scales)))
    cells[[SCALE, SHARE, SKEW]], cells[TERM, 0] = (scales, shares, skewness), t
    return block_tail(cells, 0, len(scales))


@given(st.floats(0.05, 3000), st.floats(-3, 30))
def test_chi_square_tail_matches_scipy(freedom, deviations):
    quantile = freedom + deviations * np.sqrt(2 * freedom)
    assert chi2_tail(freedom, quantile) == pytest.approx(stats.chi2.sf(quantile, freedom), rel=1e-6)


@given(st.floats(-8, 8))
def test_a_symmetric_cell_has_the_normal_tail(z):
    assert cell_tail(z, 0.0, True) == pytest.approx(2 * stats.norm.sf(abs(z)))


@pytest.mark.parametrize(("mean", "count"), [(0.01, 1), (0.01, 3), (0.46, 6), (2, 8), (5, 25)])
def test_a_rare_cell_has_about_the_poisson_tail(mean, count):
    found = cell_tail((count - mean) / mean**0.5, mean**-0.5, True)
    assert 0.5 < found / stats.poisson.sf(count - 1, mean) < 1.5


@pytest.mark.parametrize(("mean", "count"), [(4, 0), (6, 0), (12, 0), (12, 2), (30, 12)])
def test_too_few_coincidences_have_about_twice_the_poisson_tail(mean, count):
    found = cell_tail((count - mean) / mean**0.5, mean**-0.5, True)
    assert 1.3 < found / stats.poisson.cdf(count, mean) < 2.3


@given(st.integers(2, 200), st.floats(0, 12))
def test_normal_cells_give_a_chi_square(width, deviations):
    t = deviations * np.sqrt(2 * width)
    found = tail(3 * t, [3] * width, [1] * width, [0] * width)
    assert found == pytest.approx(stats.chi2.sf(width + t, width), rel=1e-6)


@pytest.mark.parametrize(("mean", "width"), [(0.5, 3), (0.1, 30), (2, 9)])
def test_sparse_blocks_keep_their_level_far_out(rng, mean, width):
    z = (rng.poisson(mean, (200_000, width)) - mean) / mean**0.5
    t = np.sort((z**2 - z / mean**0.5 - 1).sum(axis=1))
    description = [1] * width, [1] * width, [mean**-0.5] * width
    for rate in (0.01, 0.001, 0.0001):
        quantile = t[-int(rate * len(t))]
        assert tail(quantile, *description) > 0.5 * (t >= quantile - 1e-9).mean()


@given(st.lists(st.floats(1e-200, 1), min_size=3, max_size=3))
def test_combination_skips_blocks_that_do_not_apply(pvalues):
    found = combine(np.array([np.nan, *pvalues]), np.array([5.0, 1, 2, 3]))[1]
    assert found == pytest.approx(plain.cauchy(pvalues, [1, 2, 3]), rel=1e-6, abs=0)
