"""The compiled products against NumPy's, across the edges of their tiles and chunks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.numerics.algebra import accumulate, inner, rough_gram, solve, whiten

seeds, counts = st.integers(0, 1000), st.integers(1, 13)
lengths = st.sampled_from([30, 511, 512, 513, 1024, 1100])


@given(seeds, counts, counts, lengths, st.booleans())
def test_products_match_numpy(seed, k, m, n, kept):
    rng = np.random.default_rng(seed)
    first, second, weights = (rng.normal(size=shape) for shape in ((k, n), (m, n), (k, m)))
    np.testing.assert_allclose(inner(first, second), first @ second.T, atol=1e-10)
    expected = kept * first - weights @ second
    accumulate(first, weights, second, kept, -1.0)
    np.testing.assert_allclose(first, expected, atol=1e-10)


@given(seeds, counts, lengths, st.lists(st.integers(1, 13), max_size=4))
def test_whitening_is_qr_without_the_dependent_rows(seed, k, n, places):
    rows = padded = np.random.default_rng(seed).normal(size=(k, n))
    for place in places:
        padded = np.insert(padded, min(place, len(padded)), (place % 3) * rows[0], axis=0)
    expected = np.abs(np.linalg.qr(rows.T)[0].T)
    np.testing.assert_allclose(np.abs(whiten(padded)), expected, atol=1e-10)


def test_least_squares_survives_a_repeated_term(rng):
    terms, response = rng.normal(size=(3, 50))[[0, 1, 0, 2]], rng.normal(size=50)
    expected = np.linalg.lstsq(terms.T, response, rcond=None)[0] @ terms
    np.testing.assert_allclose(solve(terms @ terms.T, terms @ response) @ terms, expected)


@given(seeds, counts, lengths, st.booleans())
def test_symmetric_products_match_numpy(seed, k, n, squared):
    rng = np.random.default_rng(seed)
    rows, weights = rng.normal(size=(k, n)), rng.normal(size=n)
    np.testing.assert_allclose(inner(rows, rows), rows @ rows.T, atol=1e-10)
    used = rows**2 if squared else rows
    np.testing.assert_allclose(
        rough_gram(rows.astype(np.float32), weights, squared), used * weights @ used.T, atol=1e-2
    )


def test_whitening_keeps_no_feature_that_rounding_would_decide(rng):
    powers = rng.uniform(1, 1.5, 500) ** np.arange(12)[:, None]
    white = whiten(powers)
    np.testing.assert_allclose(white @ white.T, np.eye(len(white)), atol=1e-5)
