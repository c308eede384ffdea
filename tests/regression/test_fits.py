"""Least squares, and the selection of terms: each kind of function must leave only its noise."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.design import MAX_TERMS, Design
from dagsdr_plugin.regression.means import RAW, fit_mean
from dagsdr_plugin.regression.selection import Selection
from tests.regression.sets import set_of


def select(x, z):
    """Return a selection for x, and its residual over x's standard deviation."""
    selection = Selection(Design(set_of(z), column := Column(x)))
    return selection, fit_mean(column, selection).residuals[RAW] / column.values().std()


@given(st.integers(0, 1000), st.integers(1, 9))
def test_a_growing_design_is_least_squares_and_leaves_the_shared_core(seed, count):
    rng = np.random.default_rng(seed)
    z, responses, more = (rng.normal(size=(k, 100)) for k in (2, 3, count))
    design, original = Design(shared := set_of(z), Column(responses[0])), responses.copy()
    early, core = design.fit(responses), shared.core.copy()
    design.add(more, z[:1])
    terms = np.r_[[np.ones(100)], z, z**2, more]
    hat = np.linalg.pinv(terms) @ terms
    np.testing.assert_allclose(design.refit(early).residuals, original - original @ hat, atol=1e-9)
    np.testing.assert_allclose(design.freedom, 1 - np.diag(hat), atol=1e-9)
    np.testing.assert_array_equal(shared.core, core)


# The number of columns, the function, and whether the terms found must hint at more, if
# that is clear.
SHAPES = {
    "jump": (3, lambda z: 2.0 * (z[1] > 0.3), False),
    "oscillation": (3, lambda z: np.sin(6 * z[2]), True),
    "product": (4, lambda z: z[0] * z[3], False),
    "three-way product": (4, lambda z: z[0] * z[1] * z[2], False),
    "slope that jumps": (3, lambda z: 2 * (z[0] > 0) * z[1], None),
    "ridge": (4, lambda z: 2 * np.sin(z.sum(0) / 1.5), True),
    "many small curves": (16, lambda z: np.cos(z).sum(0), None),
}


@pytest.mark.parametrize("name", SHAPES)
def test_selected_terms_leave_only_the_noise(rng, name):
    k, function, rough = SHAPES[name]
    excess, hints = [], []
    for _ in range(5):
        z, noise = rng.normal(size=(k, 1500)), 0.5 * rng.normal(size=1500)
        selection, residual = select(x := function(z) + noise, z)
        excess.append((residual * x.std()).var() / noise.var() - 1)
        hints.append(selection.rough)
    assert np.median(excess) < 0.02
    assert rough in (None, np.median(hints))


@pytest.mark.parametrize("transform", [lambda z: z, np.exp], ids=["difference", "ratio"])
@pytest.mark.parametrize("k", [2, 8])
def test_a_small_contrast_of_correlated_columns_is_found(rng, transform, k):
    own, (common, noise) = rng.normal(size=(k, 1500)), rng.normal(size=(2, 1500))
    x = (own[-1] - own[-2]) ** 2 / 2 + noise
    residual = select(x, transform(common + 0.01 * own))[1]
    assert (residual * x.std()).var() < 1.1


def test_noise_buys_few_terms(rng):
    sizes = []
    for _ in range(40):
        selection = select(rng.normal(size=500), rng.normal(size=(4, 500)))[0]
        sizes.append(selection.design.size - len(selection.design.given.core))
    assert np.mean(sizes) < 1.5


def test_rare_events_buy_few_terms(rng):
    selection = select(1.0 * (rng.random(2000) < 0.03), rng.normal(size=(3, 2000)))[0]
    assert selection.design.size - len(selection.design.given.core) <= 3


def test_terms_are_bounded_on_a_long_rough_table(rng):
    z = rng.normal(size=(3, 30_000))
    selection = select(z.max(axis=0) * np.sin(5 * z[0]) + 0.1 * rng.normal(size=30_000), z)[0]
    assert selection.rough
    assert selection.design.size <= len(selection.design.given.core) + MAX_TERMS
