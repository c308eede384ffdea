import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from comparisons.scenarios import ALTERNATIVES, NULLS
from dagsdr_plugin import ci_test
from dagsdr_plugin.independence.null import chi2_tail
from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.neighbours import Neighbourhoods
from dagsdr_plugin.regression.splines import Basis

ALL_NULLS = NULLS["reference"] | NULLS["hard"]


def pvalues(model, n, repeats):
    rng = np.random.default_rng(11)
    return np.array([ci_test(*model(rng, n)).pvalue for _ in range(repeats)])


@pytest.mark.parametrize("name", ALL_NULLS)
def test_holds_its_level(name):
    # A rate of 0.07 passes this bound but once in a thousand.
    assert (pvalues(ALL_NULLS[name], 300, 200) < 0.05).mean() <= 0.13


@pytest.mark.parametrize("name", ALTERNATIVES["reference"])
def test_has_power(name):
    assert (pvalues(ALTERNATIVES["reference"][name], 200, 100) < 0.05).mean() >= 0.65


@pytest.mark.parametrize("driven_by_s", [0, 5])
def test_holds_its_level_on_categories_of_many_levels(driven_by_s):
    def model(rng, n):
        z = rng.normal(size=n)
        x, y = (np.round(driven_by_s * z + 10 * rng.normal(size=n)) for _ in range(2))
        return np.char.add("x", x.astype(str)), np.char.add("y", y.astype(str)), z

    assert (pvalues(model, 1000, 40) < 0.05).mean() <= 0.15


def test_null_pvalues_are_close_to_uniform():
    assert stats.kstest(pvalues(ALL_NULLS["cosine fork"], 300, 1000), "uniform").statistic < 0.06


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_gsir_recovers_the_sufficient_predictor(rng, procedure):
    z = rng.normal(size=(500, 3))
    truth = np.sin(z[:, 0]) + z[:, 1] / 2
    x, y = truth + 0.5 * rng.normal(size=(2, 500))
    found = ci_test(x, y, z, procedure=procedure).sufficient_predictors[0][:, 0]
    assert abs(stats.spearmanr(found, truth)[0]) > 0.9


def test_dimension_is_one_for_additive_noise_and_two_with_spread(rng):
    dims = []
    for _ in range(20):
        z, (u, v) = rng.normal(size=(600, 3)), rng.normal(size=(2, 600))
        result = ci_test(np.cos(z[:, 0]) + u, z[:, 0] + np.exp(0.5 * z[:, 1]) * v, z)
        dims.append(result.dims)
    assert dims.count((1, 2)) >= 17
    assert abs(stats.spearmanr(result.sufficient_predictors[1][:, 1], z[:, 1])[0]) > 0.7


def test_several_columns_are_tested_jointly(rng):
    x, (z, noise) = rng.normal(size=(400, 2)), rng.normal(size=(2, 400))
    parity = np.sign(x[:, 0]) * np.sign(x[:, 1])
    assert ci_test(x, parity + noise / 2, z).pvalue < 1e-6
    null = pvalues(
        lambda r, n: (lambda z: (z + r.normal(size=(n, 3)), z**2 + r.normal(size=(n, 2)), z))(
            r.normal(size=(n, 1))
        ),
        200,
        200,
    )
    assert 0.01 <= (null < 0.05).mean() <= 0.11


@given(st.floats(1, 3000), st.floats(-3, 30))
def test_chi_square_tail_matches_scipy(freedom, deviations):
    quantile = freedom + deviations * np.sqrt(2 * freedom)
    assert chi2_tail(freedom, quantile) == pytest.approx(stats.chi2.sf(quantile, freedom), rel=1e-8)


@given(st.integers(0, 1000), st.integers(20, 400), st.sampled_from([0, 1, 6]))
def test_basis_starts_orthonormal_and_with_exact_polynomials(seed, n, decimals):
    values = np.random.default_rng(seed).exponential(size=n).round(decimals) * 3
    column = Column(values)
    basis = Basis(column)
    functions = basis.functions(0, basis.count(4))
    np.testing.assert_allclose(functions @ functions.T, np.eye(len(functions)), atol=1e-6)
    target = (values - 1) ** 2 - np.mean((values - 1) ** 2)
    np.testing.assert_allclose(functions[:2] @ target @ functions[:2], target, atol=1e-7)


@given(st.integers(0, 1000), st.integers(1, 3))
def test_rows_are_centred_on_their_six_nearest(seed, dimensions):
    rng = np.random.default_rng(seed)
    columns = [Column(values) for values in rng.normal(size=(dimensions, 40))]
    points = np.array([c.scores() + 1e-6 * np.tanh(c.values()) for c in columns]).T
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1:7]
    features = rng.normal(size=(2, 40))
    expected = features - features[:, nearest].mean(axis=2)
    Neighbourhoods(columns).centre(features)
    np.testing.assert_allclose(features, expected)


@pytest.mark.parametrize("dimensions", [1, 3, 5])
def test_neighbours_leverage_gives_the_variance_of_a_sum_of_products(dimensions, rng):
    neighbourhoods = Neighbourhoods([Column(v) for v in rng.normal(size=(dimensions, 500))])
    neighbourhoods.centre(operator := np.eye(500))
    covariance = operator.T @ operator
    exact = np.square(covariance).sum() / np.square(covariance.diagonal()).sum()
    assert 1 / (1 - neighbourhoods.leverage.mean()) == pytest.approx(exact, abs=0.03)


def test_replicated_rows_are_centred_on_each_other():
    a, b = np.arange(24.0) % 3, np.arange(24.0) % 2
    features = (10 * a + b)[None]
    Neighbourhoods([Column(a, categorical=True), Column(b)]).centre(features)
    np.testing.assert_allclose(features, 0, atol=1e-12)
