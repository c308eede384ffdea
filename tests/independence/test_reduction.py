import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dagsdr_plugin import ci_test
from dagsdr_plugin.independence.reduction import (
    gsir,
    reduce_column,
    sufficient_predictors,
    whitened_fit,
)
from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.design import Design
from tests.independence import plain_reduction as plain
from tests.regression.sets import set_of

seeds = st.integers(0, 1000)


@given(seeds, st.integers(1, 5))
def test_gsir_solves_the_generalised_eigenproblem(seed, count):
    rng = np.random.default_rng(seed)
    z, u = rng.normal(size=(3, 120)), rng.normal(size=120)
    x = z[0] + np.exp(z[1] / 2) * u
    features, design = plain.kernel_features(x, 2, count), Design(set_of(z), Column(x))
    values, coordinates = gsir(whitened_fit(design.fit(features.copy())))
    expected, predictors = plain.gsir(features, design.terms)
    np.testing.assert_allclose(values, expected, atol=1e-9)
    np.testing.assert_allclose(np.abs(design.fitted(coordinates)), np.abs(predictors), atol=1e-7)


def test_predictors_are_kept_above_the_edge_of_the_noise(rng):
    z = rng.normal(size=(3, 400))
    design = Design(set_of(z), Column(z[0]))

    def kept(signal):
        fits = (design.fit(signal + rng.normal(size=(3, 400))) for _ in range(100))
        return [sufficient_predictors(design, fit) for fit in fits]

    assert 0.01 <= np.mean([len(found) for found in kept(0.0)]) <= 0.2
    assert np.mean([len(found) >= 1 for found in kept(0.2 * z[0])]) > 0.9
    np.testing.assert_allclose(kept(z[0])[0].std(axis=1), 1)


@pytest.mark.parametrize("seed", [0, 2, 4, 5])  # Those on which the residual looks homogeneous.
def test_features_match_the_plain_formulas(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(2, 150))
    x = z[0] - z[1] ** 2 + rng.uniform(-1, 1, 150)
    reduction = reduce_column(Column(x), set_of(z), grouped=True)
    assert reduction.homogeneous
    np.testing.assert_allclose(reduction.features, plain.features(x, reduction.design), atol=1e-7)
    leverage = np.diag(plain.hat_matrix(reduction.design))
    np.testing.assert_allclose(reduction.freedom, 1 - leverage, atol=1e-9)
    assert sum(reduction.terms) == len(reduction.design)
    np.testing.assert_allclose(reduction.skewness, (reduction.features**3).sum(axis=1))
    left = np.var(x - plain.hat_matrix(reduction.design) @ x) / np.var(x)
    assert reduction.unexplained == pytest.approx(left)


@given(seeds, st.permutations(range(5)))
def test_the_numbering_of_levels_only_reorders_a_categorys_features(seed, numbering):
    rng = np.random.default_rng(seed)
    z, site = rng.normal(size=300), rng.integers(5, size=300)
    x = np.clip(np.round(z * (site - 2) + rng.normal(size=300)), -2, 2).astype(int) + 2
    numbering = np.array(numbering)
    first, second = (
        reduce_column(
            Column(1.0 * codes[x], True),
            set_of([z, codes[site]], categorical=[1]),
            grouped=True,
        )
        for codes in (np.arange(5), numbering)
    )
    np.testing.assert_allclose(second.features[numbering], first.features, atol=1e-6)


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
    assert dims.count((1, 2)) >= 16
    assert abs(stats.spearmanr(result.sufficient_predictors[1][:, 1], z[:, 1])[0]) > 0.7


def test_multiplicative_noise_is_fitted_on_normal_scores(rng):
    z, u, v = rng.normal(size=(3, 2000))
    predictor = ci_test(np.exp(2 * z + u), v, z).sufficient_predictors[0][:, 0]
    assert np.corrcoef(predictor, z)[0, 1] > 0.99
