"""The linear combination of the conditioning columns along which a response bends.

This is the partially additive single-index model y = core + g(w'z) + noise, fitted by Gauss-Newton
from the least-squares direction or a principal Hessian direction. The columns are whitened, so a
small contrast of correlated columns is as easy to find as their sum.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import cross, eigenpairs, solve, whiten
from ..numerics.kernels import features_of, kernel_features

# The kernel features of which the link g is made.
LINK_FEATURES, LINK_BANDWIDTH = 8, 2.0
# Gauss-Newton converges in a few steps from a usable start, and never from a poor one.
NEWTON_STEPS = 5
# The search uses about this many times sqrt(n) rows. The last step, on them all, is the design's.
SAMPLE = 20

# Turns the weights of the Chebyshev polynomials 1, 2, ... into their derivative's, on 0, 1, ...
_DERIVATIVE = np.polynomial.chebyshev.chebder(np.eye(LINK_FEATURES + 1))[:, 1:]


class Index(NamedTuple):
    """An index, and if a sample chose it, its link's derivatives by the direction."""

    values: Floats
    derivatives: Floats


class _Link(NamedTuple):
    gain: float
    direction: Floats
    weights: Floats


def single_index(
    columns: Sequence[Floats], core: Floats, rest: Floats, starts: Sequence[Floats]
) -> Index | None:
    """Return the index that best fits ``rest``, the residual from the core, if it fits at all."""
    n = len(rest)
    if len(columns) < 2 or len(white := whiten(np.array(columns))) < 2:
        return None
    white *= sqrt(n)
    linear, response = white, rest
    if (share := SAMPLE / sqrt(n)) < 0.6:
        rows = _lottery(rest, share)
        if len(rows) > SAMPLE * sqrt(n) / 2:
            linear, core = white.take(rows, axis=1), whiten(core.take(rows, axis=1))
            response = rest[rows] - core.dot(rest[rows]).dot(core)
    terms = np.empty((LINK_FEATURES + len(linear), len(response)))

    def regress(terms: Floats) -> tuple[float, Floats]:
        overlap, products = cross(terms, core), terms.dot(response)
        weights = solve(cross(terms, terms) - overlap.dot(overlap.T), products, overlap)
        return weights.dot(products), weights

    def features(direction: Floats) -> Floats:
        kernel_features(direction.dot(linear), LINK_BANDWIDTH, terms[:LINK_FEATURES])
        return terms[:LINK_FEATURES]

    def link(direction: Floats) -> _Link:
        direction = direction / max(sqrt(direction.dot(direction)), 1e-300)
        gain, weights = regress(features(direction))
        return _Link(gain, direction, weights)

    bounded = linear / np.sqrt(1 + np.square(linear / LINK_BANDWIDTH))
    hessian = eigenpairs(cross(bounded * response, bounded))[1]
    best = max(map(link, (*map(white.dot, starts), hessian[0], hessian[-1])), key=lambda k: k.gain)
    total = response.dot(response)
    features(best.direction)
    for _ in range(NEWTON_STEPS):
        _derivatives(linear, best.direction, best.weights, terms[LINK_FEATURES:])
        step = regress(terms)[1][LINK_FEATURES:]
        trial = link(best.direction * (1 - step.dot(best.direction)) + step)
        progress = trial.gain - best.gain
        best = trial if progress > 0 else best
        if progress * len(response) <= 2 * max(total - trial.gain, 0):
            break
    if best.gain * len(response) < (LINK_FEATURES + len(linear)) * (total - best.gain):
        return None
    values = best.direction.dot(white)
    if linear is white:
        return Index(values, white[:0])
    _derivatives(white, best.direction, best.weights, white)
    return Index(values, white)


def _lottery(residual: Floats, share: float) -> Ints:
    """Draw a share of the rows by late digits of their residuals, which ignore the rows' order."""
    digits = np.abs(residual) * (997 * sqrt(len(residual) / residual.dot(residual)))
    return np.flatnonzero(digits - np.floor(digits) < share)


def _derivatives(linear: Floats, direction: Floats, weights: Floats, out: Floats) -> None:
    """Fill ``out`` with g'(w'z) times the part of each column that is orthogonal to the index.

    The link's features are Chebyshev polynomials of t = v / sqrt(b^2 + v^2), for the index v and
    the bandwidth b, and dt / dv = (1 - t^2)^(3/2) / b.
    """
    index, coefficients = direction.dot(linear), _DERIVATIVE.dot(weights)
    polynomials = features_of(index, LINK_BANDWIDTH, LINK_FEATURES - 1)
    rest = 1 - polynomials[0] * polynomials[0]
    slope = coefficients[0] + coefficients[1:].dot(polynomials)
    slope *= rest * np.sqrt(rest) / LINK_BANDWIDTH
    np.multiply(linear - direction[:, None] * index, slope, out=out)
