"""The likelihood of a continuous child: y = mean(parents) + spread(parents) noise.

The mean has curves of the parents, their products, and a link on their sum. The noise is normal,
Student's t or of free shape. Each part is in the model only if it pays its price. Costs are -2 log.
"""

from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...numerics.algebra import inner
from ...numerics.jit import compiled
from ...numerics.kernels import kernel_features
from .additive import COLLINEAR, RIDGE, sweep
from .density import shape_gain
from .terms import BANDWIDTH

# Rounds of looking for terms. Each can reveal weaker ones, once the stronger are out of the way.
ROUNDS = 3
# A round tries at most so many terms, those whose score alone is over this share of their price.
SHORTLIST, PROMISING = 16, 0.5
# The link on the fitted mean has this many functions.
LINK_FUNCTIONS = 4
# Scoring steps for the log spread, in which a residual counts as at most so many mean ones.
SPREAD_STEPS, LARGEST_PULL = 3, 5.0


class Prices(NamedTuple):
    """What a model pays for a parent's first function, each step in frequency beyond it, a
    product or a term of the link, and a term of the spread."""

    term: float
    frequency: float
    product: float
    spread: float


class Model(NamedTuple):
    """A fitted child: its cost, and its noise with any varying spread divided out."""

    cost: float
    noise: Floats


def fit_continuous(
    y: Floats, curves: Floats, frequency: Ints, factors: Floats, prices: Prices
) -> Model:
    """Fit y. Its cost is counted from that of normal noise of variance 1.

    ``curves`` are the parents' functions, each with its rank in ``frequency``. ``factors`` has
    two bounded functions of each parent.
    """
    models = []
    for noise, paid in _fit(y, curves, frequency, factors, prices):
        cost = len(y) * log(noise.dot(noise) / len(y) + 1e-300) + paid - shape_gain(noise)
        models.append(Model(cost, noise))
    return min(models, key=lambda model: model.cost)


@compiled
def _forward(matrix: Floats, prices: Floats, n: int) -> Floats:
    """Sweep in terms while one gains more than its price. Row 0 is the response.

    Return the coefficients, which are 0 for the terms left out and -1 for the response.
    """
    size = len(matrix)
    length, taken = np.zeros(size), np.zeros(size)
    for k in range(size):
        length[k] = matrix[k, k] + 1e-300
        matrix[k, k] *= 1 + RIDGE
    while True:
        best, chosen = 0.0, 0
        for k in range(1, size):
            if not taken[k] and matrix[k, k] > COLLINEAR * length[k]:
                share = matrix[0, k] ** 2 / (matrix[k, k] * matrix[0, 0])
                net = -n * log(max(1 - share, RIDGE)) - prices[k]
                if net > best + 1e-9:
                    best, chosen = net, k
        if not chosen:
            break
        sweep(matrix, chosen)
        taken[chosen] = 1.0
    out = np.zeros(size)
    out[0] = -1.0
    for k in range(1, size):
        if taken[k]:
            out[k] = matrix[0, k]
    return out


@lru_cache(maxsize=1024)
def _candidates(frequency: tuple[int, ...], n_parents: int, prices: Prices) -> tuple[Ints, Floats]:
    """List the terms of the mean as pairs of rows of ``_fit``'s ``functions``, with their prices.

    Row 0 is the constant. The parents' factors follow, then the link's functions and the curves.
    """
    link = 1 + 2 * n_parents
    terms = [
        (link + LINK_FUNCTIONS + k, 0, prices.term + prices.frequency * rank)
        for k, rank in enumerate(frequency)
    ]
    if n_parents > 1:
        terms += [(link + k, 0, prices.product) for k in range(LINK_FUNCTIONS)]
        # A parent's slope or bend times a later parent's, or times the link's slope.
        terms += [
            (i, j, prices.product + 3 * prices.frequency * ((i + 1) % 2 + (j + 1) % 2))
            for i in range(1, link)
            for j in range(i + 1 + i % 2, link + (n_parents > 2))
        ]
    table = np.array(terms).reshape(-1, 3)
    return table[:, :2].astype(np.int64), table[:, 2].copy()


@compiled
def _shortlist(
    design: Floats, paid: Floats, size: int, functions: Floats, pairs: Ints, prices: Floats,
    weights: Floats, residual: Floats, squares: float,
) -> int:  # fmt: skip
    """Put the terms of the best scores after a weighted design's first rows; return its new size.

    ``squares`` is the residual's sum of squares.
    """
    n, promise = len(residual), np.zeros(len(pairs))
    for c in range(len(pairs)):
        i, j, score, length = pairs[c, 0], pairs[c, 1], 0.0, 1e-300
        for a in range(n):
            term = functions[i, a] * functions[j, a] * weights[a]
            score += term * residual[a]
            length += term * term
        promise[c] = n * score * score / (length * squares) - PROMISING * prices[c]
    for end in range(size, min(size + SHORTLIST, len(design))):
        best, chosen = 0.0, -1
        for c in range(len(pairs)):
            if promise[c] > best:
                best, chosen = promise[c], c
        if chosen < 0:
            return end
        i, j = pairs[chosen, 0], pairs[chosen, 1]
        for a in range(n):
            design[end, a] = functions[i, a] * functions[j, a] * weights[a]
        paid[end], promise[chosen] = prices[chosen], -1.0
    return min(size + SHORTLIST, len(design))


def _select(design: Floats, prices: Floats) -> Floats:
    """Return the coefficients of ``_forward`` for a design whose row 0 is the response."""
    return _forward(inner(design, design), prices, design.shape[1])


def _fit_mean(
    design: Floats, paid: Floats, size: int, functions: Floats, pairs: Ints, prices: Floats,
    weights: Floats, residual: Floats,
) -> tuple[int, bool]:  # fmt: skip
    """Offer the most promising terms to the first rows of a weighted design, and refit.

    Row 0 is the response. ``paid`` has the rows' prices. Return the design's new size, and whether
    it has a new term.
    """
    squares = residual.dot(residual) + 1e-300
    end = _shortlist(design, paid, size, functions, pairs, prices, weights, residual, squares)
    coefficients = _select(design[:end], paid)
    return _keep(design, paid, size, coefficients, residual)


@compiled
def _keep(
    design: Floats, paid: Floats, size: int, coefficients: Floats, residual: Floats
) -> tuple[int, bool]:
    """Work out the residual, and drop the terms without a coefficient but for the constant.

    Return the design's new size, and whether it kept a term from beyond the old ``size``.
    """
    kept, grew = 1, False
    for a in range(len(residual)):
        residual[a] = design[0, a]
    for k in range(1, len(coefficients)):
        if k == 1 or coefficients[k]:
            coefficient = coefficients[k]
            for a in range(len(residual)):
                residual[a] -= coefficient * design[k, a]
            for a in range(len(residual) if kept < k else 0):
                design[kept, a] = design[k, a]
            paid[kept], kept, grew = paid[k], kept + 1, k >= size
    return kept, grew


@compiled
def _spread_design(factors: Floats, residual: Floats, weights: Floats, design: Floats) -> None:
    """Put the working response of a scoring step in row 0, and the centred factors after it."""
    n, mean = len(residual), 1e-300
    for a in range(n):
        mean += abs(residual[a]) * weights[a] / n
    for a in range(n):
        design[0, a] = min(abs(residual[a]) * weights[a] / mean, LARGEST_PULL) - 1
    for k in range(len(factors)):
        total = squares = 0.0
        for a in range(n):
            total += factors[k, a]
            squares += factors[k, a] * factors[k, a]
        # The square of a balanced binary parent is constant. Its rounding error would rescale
        # every row, and so gain any amount.
        varies = squares > (1 + COLLINEAR) * total * total / n
        for a in range(n):
            design[k + 1, a] = factors[k, a] - total / n if varies else 0.0


def _fit_spread(factors: Floats, residual: Floats, price: float) -> tuple[Floats, float]:
    """Return one over the spread, whose log is linear in some of the factors, and its price.

    Its geometric mean is 1, so the Jacobian vanishes. The steps are Fisher's scoring for Laplace
    noise, which outliers sway little. The price is 0 for a constant spread.
    """
    design, weights = np.empty((len(factors) + 1, len(residual))), np.ones(len(residual))
    _spread_design(factors, residual, weights, design)
    coefficients = _select(design, np.full(len(design), price))
    if len(kept := coefficients.nonzero()[0]) == 1:
        return weights, 0.0
    design, coefficients = design[kept], coefficients[kept]
    for step in range(SPREAD_STEPS):
        if step:  # Only the first step chooses terms.
            _spread_design(factors[:0], residual, weights, design)
            coefficients = _select(design, np.zeros(len(kept)))
        weights *= np.exp((-coefficients[1:]).dot(design[1:]))
    return weights, price * (len(kept) - 1)


def _fit(
    y: Floats, curves: Floats, frequency: Ints, factors: Floats, prices: Prices
) -> list[tuple[Floats, float]]:
    """Return the noise and the terms' price, under a constant spread and any fitted one."""
    n, link, ones = len(y), 1 + len(factors), np.ones(len(y))
    functions = np.concatenate([ones[None], factors, np.zeros((LINK_FUNCTIONS, n)), curves])
    design = np.empty((min(2 + SHORTLIST * (ROUNDS + 1), max(n // 3, 3)), n))
    design[0], design[1], residual = y, 1.0, y - y.sum() / n
    pairs, asked = _candidates(tuple(frequency.tolist()), len(factors) // 2, prices)
    size, paid = 2, np.zeros(len(design))
    paid[1] = -np.inf  # The constant always enters.
    for round_ in range(ROUNDS):
        offered = pairs if round_ else pairs[: len(curves)]
        size, grew = _fit_mean(design, paid, size, functions, offered, asked, ones, residual)
        if round_ and not grew:
            break
        if not round_ and size > 2:
            index = y - residual
            index -= index.sum() / n
            width = BANDWIDTH * sqrt(index.dot(index) / n + 1e-300)
            kernel_features(index, width, functions[link : link + LINK_FUNCTIONS])
    fits = [(residual, sum(paid[2:size].tolist()))]
    weights, spread_price = _fit_spread(functions[1 : link + 2], residual, prices.spread)
    if spread_price:
        design[:size] *= weights
        noise = residual * weights
        size = _fit_mean(design, paid, size, functions, pairs, asked, weights, noise)[0]
        fits.append((noise, sum(paid[2:size].tolist()) + spread_price))
    return fits
