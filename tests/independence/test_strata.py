"""The test of discrete columns within strata."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from comparisons import discrete
from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.independence.strata import stratify
from dagsdr_plugin.regression.columns import Column
from tests.independence import plain_null as plain


@given(st.integers(0, 1000), st.integers(2, 5), st.integers(2, 4), st.booleans(), st.booleans())
def test_matches_the_plain_formulas(seed, x_levels, y_levels, x_ordered, y_ordered):
    rng = np.random.default_rng(seed)
    x, y, z = discrete.network(200, x_levels, y_levels, (3, 4), 1.5)(rng, seed % 2)
    unordered = [name for name, ordered in (("x", x_ordered), ("y", y_ordered)) if not ordered]
    expected = plain.table_pvalue(x, y, z @ [4, 1], (x_ordered, y_ordered))
    found = ci_test(x, y, z, categorical=unordered).pvalue
    assert found == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "exposed", "cases"), [(12, 3, 5), (40, 2, 30), (9, 1, 4)])
def test_the_reference_has_the_hypergeometric_moments(n, exposed, cases):
    x, y = (1.0 * (np.arange(n) < count)[None] for count in (exposed, cases))
    _, _, _, share, skewness = plain._table_cells(x, y, [np.ones(n, bool)])[:, 0]
    _, _, exact_skewness, kurtosis = stats.hypergeom(n, cases, exposed).stats("mvsk")
    assert skewness == pytest.approx(exact_skewness)
    assert 2 * share == pytest.approx(kurtosis + 2 - exact_skewness**2, abs=1e-9)


def test_level_holds_far_out_on_sparse_networks(rng):
    pvalues = []
    for _ in range(8):
        z = np.array([rng.choice(k, 1500, p=rng.dirichlet([1] * k)) for k in (2, 3, 4)])
        columns = [
            discrete.choose(rng, 2.5 * rng.normal(size=(2, 3, 4, 2 + k % 3))[*z]) for k in range(45)
        ]
        tester = SDRCCCO(np.c_[z.T, np.transpose(columns)], categorical=range(48))
        pvalues += [tester(i, j, (0, 1, 2)) for i in range(3, 48) for j in range(3, i)]
    rates = (np.array(pvalues)[:, None] < [0.05, 0.01, 0.001]).mean(axis=0)
    assert rates[0] > 0.025
    assert (rates < [0.06, 0.014, 0.0025]).all()


def test_sees_an_effect_that_cancels_over_strata(rng):
    x, a, b, c = rng.integers(2, size=(4, 400))
    y = x ^ a ^ b ^ c ^ (rng.random(400) < 0.25)
    assert ci_test(x, y, np.c_[a, b, c]).pvalue < 1e-8


@pytest.mark.parametrize("name", ["rare outcome, 24 strata", "3 by 3 given 3 by 3"])
def test_is_about_as_powerful_as_the_classical_test(name):
    ours, theirs = discrete.pvalues(name, discrete.MODELS[name][1], 100, 0, 100)
    assert (ours < 0.01).mean() > (theirs < 0.01).mean() - 0.15


def test_a_function_of_the_set_is_determined(rng):
    a, b, y = rng.integers(3, size=(3, 300))
    result = ci_test((a + b) % 3, y, np.c_[a, b])
    assert (result.status, result.pvalue, result.strength) == ("determined", 1, 0)


def test_the_predictor_of_an_event_is_its_risk(rng):
    z, y = rng.integers(6, size=3000), rng.integers(2, size=3000)
    risk = np.array([0.1, 0.7, 0.3, 0.9, 0.5, 0.1])[z]
    found = ci_test(rng.random(3000) < risk, y, z).sufficient_predictors[0]
    assert found.shape == (3000, 1)
    assert found.std() == pytest.approx(1)
    assert abs(np.corrcoef(found[:, 0], risk)[0, 1]) > 0.99


@given(st.integers(0, 1000), st.lists(st.integers(1, 40), min_size=1, max_size=4))
def test_strata_are_the_combinations_that_occur(seed, levels):
    codes = np.random.default_rng(seed).integers(levels, size=(300, len(levels)))
    codes[:, 1:] = np.minimum(codes[:, 1:], codes[:, :1]) if seed % 2 else codes[:, :1]
    strata = stratify([Column(1.0 * column) for column in codes.T])
    count = len(np.unique(codes, axis=0))
    assert strata.number == (count if count <= 60 else 0)
    if strata.number:
        assert len(np.unique(np.c_[codes, strata.of_row], axis=0)) == count
