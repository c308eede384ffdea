"""The likelihood of a continuous child: y = mean(parents) + spread(parents) noise.

The mean has curves of the parents, their products, and a link on their sum. The noise is normal,
Student's t or of free shape. Each part is in the model only if it pays its price. Costs are -2 log.
"""

from math import log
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
    for noise, paid in zip(*_fit(y, curves, frequency, factors, *prices), strict=True):
        cost = len(y) * log(noise.dot(noise) / len(y) + 1e-300) + paid - shape_gain(noise)
        models.append(Model(cost, noise))
    return min(models, key=lambda model: model.cost)


@compiled
def _forward(matrix: Floats, prices: Floats, n: int) -> Floats:
    """Sweep in terms while one gains more than its price. Row 0 is the response.

    Return the coefficients, which are 0 for the terms left out and -1 for the response.
    """
    size = len(matrix)
    length, taken = np.empty(size), np.zeros(size, np.bool_)
    for k in range(size):
        length[k] = matrix[k, k] + 1e-300
        matrix[k, k] *= 1 + RIDGE
    while True:
        best, chosen = 0.0, 0
        for k in range(1, size):
            if not taken[k] and matrix[k, k] > COLLINEAR * length[k]:
                share = matrix[0, k] ** 2 / (matrix[k, k] * matrix[0, 0])
                net = -n * np.log(max(1 - share, RIDGE)) - prices[k]
                if net > best + 1e-9:
                    best, chosen = net, k
        if not chosen:
            break
        sweep(matrix, chosen)
        taken[chosen] = True
    out = np.zeros(size)
    out[0] = -1.0
    for k in range(1, size):
        if taken[k]:
            out[k] = matrix[0, k]
    return out


@compiled
def _combine(rows: Floats, weights: Floats, out: Floats) -> None:
    """Set ``out`` to minus the weighted sum of the rows."""
    for a in range(len(out)):
        out[a] = 0.0
    for k in range(len(weights)):
        if weights[k]:
            weight, row = weights[k], rows[k]
            for a in range(len(out)):
                out[a] -= weight * row[a]


@compiled
def _score(first: Floats, second: Floats, pull: Floats, weights: Floats) -> float:
    """Return the squared score of a product of two functions, for a residual of unit variance."""
    score, length = 0.0, 1e-300
    for a in range(len(pull)):
        term = first[a] * second[a] * weights[a]
        score, length = score + term * pull[a], length + term * term
    return score * score / length


@compiled
def _standardise(values: Floats) -> None:
    mean, variance = values.mean(), 1e-300
    for a in range(len(values)):
        variance += (values[a] - mean) ** 2
    scale = np.sqrt(len(values) / variance)
    for a in range(len(values)):
        values[a] = (values[a] - mean) * scale


@compiled
def _candidates(
    frequency: Ints, n_parents: int, price: float, step: float, product: float
) -> tuple[Ints, Floats]:
    """List the terms of the mean as pairs of rows of ``_fit``'s ``functions``, with their prices.

    Row 0 is the constant. The parents' factors follow, then the link's functions and the curves.
    """
    link = 1 + 2 * n_parents
    most = len(frequency) + LINK_FUNCTIONS + link * link
    pairs, prices, count = np.zeros((most, 2), np.int64), np.empty(most), 0
    for k in range(len(frequency)):
        pairs[count, 0] = link + LINK_FUNCTIONS + k
        prices[count], count = price + step * frequency[k], count + 1
    for k in range(LINK_FUNCTIONS if n_parents > 1 else 0):
        pairs[count, 0], prices[count], count = link + k, product, count + 1
    for i in range(1, link if n_parents > 1 else 0):
        # A parent's slope or bend times a later parent's, or times the link's slope.
        for j in range(i + 1 + i % 2, link + (n_parents > 2)):
            bends = (i + 1) % 2 + (j + 1) % 2
            pairs[count, 0], pairs[count, 1] = i, j
            prices[count], count = product + 3 * step * bends, count + 1
    return pairs[:count], prices[:count]


@compiled
def _fit_mean(
    design: Floats, paid: Floats, size: int, functions: Floats, pairs: Ints, prices: Floats,
    weights: Floats, residual: Floats,
) -> tuple[int, bool]:  # fmt: skip
    """Offer the most promising terms to the first rows of a weighted design, and refit.

    Row 0 is the response. ``paid`` has the rows' prices. Return the design's new size, and whether
    it has a new term.
    """
    n = len(residual)
    unit = n / (np.dot(residual, residual) + 1e-300)
    promise = np.empty(len(pairs))
    for c in range(len(pairs)):
        score = _score(functions[pairs[c, 0]], functions[pairs[c, 1]], residual, weights)
        promise[c] = unit * score - PROMISING * prices[c]
    end = size
    while end < min(size + SHORTLIST, len(design)) and len(pairs) and promise.max() > 0:
        c = int(promise.argmax())
        first, second, row = functions[pairs[c, 0]], functions[pairs[c, 1]], design[end]
        for a in range(n):
            row[a] = first[a] * second[a] * weights[a]
        paid[end], promise[c], end = prices[c], -1.0, end + 1
    coefficients = _forward(inner(design[:end], design[:end]), paid, n)
    _combine(design, coefficients, residual)
    kept = 2
    for k in range(2, end):
        if coefficients[k]:
            for a in range(n if kept < k else 0):
                design[kept, a] = design[k, a]
            paid[kept], kept = paid[k], kept + 1
    return kept, bool(np.any(coefficients[size:]))


@compiled
def _fit_spread(factors: Floats, residual: Floats, price: float, weights: Floats) -> float:
    """Set ``weights`` to one over the spread, whose log is linear in some of the factors.

    Their geometric mean is 1, so the Jacobian vanishes. The steps are Fisher's scoring for
    Laplace noise, which outliers sway little. Return the price, or 0 for a constant spread.
    """
    size, n = len(factors) + 1, len(residual)
    design, prices = np.empty((size, n)), np.full(size, price)
    for k in range(1, size):
        mean, squares = factors[k - 1].mean(), 0.0
        for a in range(n):
            design[k, a] = factors[k - 1, a] - mean
            squares += design[k, a] * design[k, a]
        # The square of a balanced binary parent is constant. Its rounding error would rescale
        # every row, and so gain any amount.
        for a in range(n if squares < COLLINEAR * n * mean * mean else 0):
            design[k, a] = 0.0
    pull, change = design[0], np.empty(n)
    for a in range(n):
        weights[a] = 1.0
    count = 0
    for step in range(SPREAD_STEPS):
        mean = 1e-300
        for a in range(n):
            pull[a] = abs(residual[a]) * weights[a]
            mean += pull[a] / n
        for a in range(n):
            pull[a] = min(pull[a] / mean, LARGEST_PULL) - 1
        coefficients = _forward(inner(design[:size], design[:size]), prices, n)
        coefficients[0] = 0.0
        _combine(design, coefficients, change)
        if not step:
            for k in range(1, size):
                if coefficients[k]:
                    count += 1
                    for a in range(n):
                        design[count, a] = design[k, a]
            if not count:
                break
            size, prices = count + 1, np.zeros(count + 1)
        for a in range(n):
            weights[a] *= np.exp(change[a])
    return price * count


@compiled
def _fit(
    y: Floats,
    curves: Floats,
    frequency: Ints,
    factors: Floats,
    price: float,
    step: float,
    product: float,
    spread: float,
) -> tuple[Floats, Floats]:
    """Return the noise under a constant spread and, if it seems to vary, under a fitted one."""
    n, link = len(y), 1 + len(factors)
    functions = np.zeros((link + LINK_FUNCTIONS + len(curves), n))
    design = np.empty((min(2 + SHORTLIST * (ROUNDS + 1), max(n // 3, 3)), n))
    noises, prices, paid = np.empty((2, n)), np.zeros(2), np.zeros(len(design))
    residual, weights, index, mean = noises[0], np.ones(n), np.empty(n), y.mean()
    for a in range(n):
        functions[0, a], design[0, a], design[1, a], residual[a] = 1.0, y[a], 1.0, y[a] - mean
    for k in range(len(factors)):
        for a in range(n):
            functions[1 + k, a] = factors[k, a]
    for k in range(len(curves)):
        for a in range(n):
            functions[link + LINK_FUNCTIONS + k, a] = curves[k, a]
    pairs, asked = _candidates(frequency, len(factors) // 2, price, step, product)
    size, paid[1] = 2, -np.inf  # The constant always enters.
    for round_ in range(ROUNDS):
        offered = len(pairs) if round_ else len(curves)
        size, grew = _fit_mean(
            design, paid, size, functions, pairs[:offered], asked, weights, residual
        )
        if not round_:
            for a in range(n):
                index[a] = y[a] - residual[a]
            if size > 2:
                _standardise(index)
                kernel_features(index, BANDWIDTH, functions[link : link + LINK_FUNCTIONS])
        elif not grew:
            break
    prices[0] = paid[2:size].sum()
    spread_price = _fit_spread(functions[1 : link + 2], residual, spread, weights)
    if not spread_price:
        return noises[:1], prices[:1]
    for k in range(size):
        for a in range(n):
            design[k, a] *= weights[a]
    for a in range(n):
        noises[1, a] = residual[a] * weights[a]
    size = _fit_mean(design, paid, size, functions, pairs, asked, weights, noises[1])[0]
    prices[1] = paid[2:size].sum() + spread_price
    return noises, prices
