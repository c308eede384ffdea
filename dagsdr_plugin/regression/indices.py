"""The linear combination of the conditioning columns along which a response bends.

This is the partially additive single-index model y = core + g(w'z) + noise, fitted by Gauss-Newton
from the least-squares direction or a principal Hessian direction. The columns are whitened, so a
small contrast of correlated columns is as easy to find as their sum.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import cross, eigenpairs, solve, whiten
from ..numerics.jit import compiled
from ..numerics.kernels import features_of

# The kernel features of which the link g is made.
LINK_FEATURES, LINK_BANDWIDTH = 8, 2.0
# Gauss-Newton converges in a few steps from a usable start, and never from a poor one.
NEWTON_STEPS = 5
# The search uses about this many times sqrt(n) rows. The last step, on them all, is the design's.
SAMPLE = 35


class Index(NamedTuple):
    """An index, and if a sample chose it, its link's derivatives by the direction."""

    values: Floats
    derivatives: Floats


class _Link(NamedTuple):
    gain: float
    direction: Floats
    features: Floats
    weights: Floats


def single_index(
    columns: Floats, core: Floats, rest: Floats, starts: Sequence[Floats]
) -> Index | None:
    """Return the index that best fits ``rest``, the residual from the core, if it fits at all."""
    n = len(rest)
    white = whiten(columns.copy()) * sqrt(n)
    if len(white) < 2:
        return None
    linear, response = white, rest
    if (share := SAMPLE / sqrt(n)) < 0.6:
        # Late digits of a row's distance from the centre are a lottery that ignores row order.
        rows = np.flatnonzero(np.einsum("ij,ij->j", white, white) * 997 % 1 < share)
        if len(rows) > SAMPLE * sqrt(n) / 2:
            linear, core = white.take(rows, axis=1), whiten(core.take(rows, axis=1))
            response = rest[rows] - core.dot(rest[rows]).dot(core)

    def regress(terms: Floats) -> tuple[float, Floats]:
        overlap, products = cross(terms, core), terms.dot(response)
        weights = solve(cross(terms, terms) - overlap.dot(overlap.T), products, overlap)
        return weights.dot(products), weights

    def link(direction: Floats) -> _Link:
        direction = direction / max(sqrt(direction.dot(direction)), 1e-300)
        features = features_of(direction.dot(linear), LINK_BANDWIDTH, LINK_FEATURES)
        gain, weights = regress(features)
        return _Link(gain, direction, features, weights)

    bounded = linear / np.sqrt(1 + np.square(linear / LINK_BANDWIDTH))
    hessian = eigenpairs(cross(bounded * response, bounded))[1]
    best = max(map(link, (*map(white.dot, starts), hessian[0], hessian[-1])), key=lambda k: k.gain)
    total = response.dot(response)
    for _ in range(NEWTON_STEPS):
        terms = np.concatenate([best.features, _derivatives(linear, best.direction, best.weights)])
        step = regress(terms)[1][LINK_FEATURES:]
        trial = link(best.direction * (1 - step.dot(best.direction)) + step)
        progress = (trial.gain - best.gain) * len(response) / max(total - trial.gain, 1e-300)
        best = trial if progress > 0 else best
        if progress < 2:
            break
    if best.gain * len(response) < (LINK_FEATURES + len(linear)) * (total - best.gain):
        return None
    return Index(
        best.direction.dot(white),
        white[:0] if linear is white else _derivatives(white, best.direction, best.weights),
    )


@compiled
def _derivatives(linear: Floats, direction: Floats, weights: Floats) -> Floats:
    """Return g'(w'z) times the part of each column that is orthogonal to the index.

    The link's features are Chebyshev polynomials T_j(t), and T_j' = j U_(j-1).
    """
    size, n = linear.shape
    out, index, slope = np.empty((size, n)), np.zeros(n), np.empty(n)
    for j in range(size):
        for a in range(n):
            index[a] += direction[j] * linear[j, a]
    for a in range(n):
        inverse = 1 / np.sqrt(LINK_BANDWIDTH**2 + index[a] * index[a])
        before, last, total = 0.0, 1.0, 0.0
        for j in range(LINK_FEATURES):
            total += (j + 1) * weights[j] * last
            before, last = last, 2 * index[a] * inverse * last - before
        slope[a] = total * LINK_BANDWIDTH**2 * inverse * inverse * inverse
    for j in range(size):
        for a in range(n):
            out[j, a] = (linear[j, a] - direction[j] * index[a]) * slope[a]
    return out
