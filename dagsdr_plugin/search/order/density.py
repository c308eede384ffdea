"""How much better a sample's own density fits it than a normal one. Costs are -2 log."""

from functools import lru_cache
from math import lgamma, log, sqrt

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats
from ...numerics.jit import compiled

# Prices in units of log n. A density of free shape costs more, for its estimate is noisy.
STUDENT_PRICE, FREE_PRICE = 1.0, 4.0
# The degrees of freedom of Student's t, and the steps of EM that fit its centre and scale.
FREEDOM, EM_STEPS = 4.0, 4


def shape_gain(values: Floats) -> float:
    """Return what Student's t or a free density gains over a normal one, less its price; or 0.

    The free density's entropy comes from spacings of the sorted sample (Vasicek 1976). The same
    estimate for normal quantiles is subtracted, which removes its bias in the tails.
    """
    n, ordered = len(values), np.sort(values)
    centred = ordered - ordered.sum() / n
    variance = centred.dot(centred) / n + 1e-300
    free = _spacing_gain(ordered, variance) - _normal_gain(n) - FREE_PRICE * log(n)
    return max(free, _student_gain(ordered, variance) - STUDENT_PRICE * log(n), 0.0)


@lru_cache(maxsize=1024)
def _normal_gain(n: int) -> float:
    # The log of a spacing of m rows falls short of its mean's log by 1 / 2m, and m is 2 sqrt(n).
    quantiles = ndtri((np.arange(n) + 0.5) / n)
    return _spacing_gain(quantiles, quantiles.var() + 1e-300) + sqrt(n) / 2 + log(n)


@compiled
def _spacing_gain(ordered: Floats, variance: float) -> float:
    """Return n log variance less twice the summed log spacings.

    A window spans sqrt(n) rows each way, but narrows toward the ends, where the density changes
    fastest and a wide window would misjudge a heavy tail.
    """
    n, widest = len(ordered), max(int(sqrt(len(ordered))), 1)
    scale, total, product = 1 / sqrt(variance), 0.0, 1.0
    for a in range(n):
        reach = min(widest, min(a, n - 1 - a) // 2 + 1)
        low, high = max(a - reach, 0), min(a + reach, n - 1)
        product *= max((ordered[high] - ordered[low]) * scale * n / (high - low), 1e-30)
        if a % 8 == 7 or a == n - 1:  # One logarithm serves eight rows.
            total, product = total + log(product), 1.0
    return -2 * total


@compiled
def _student_gain(ordered: Floats, normal: float) -> float:
    """Return what Student's t gains over the normal density, whose variance is given."""
    n, centre = len(ordered), ordered[len(ordered) // 2]
    variance = ((ordered[n - 1 - n // 4] - ordered[n // 4]) / 1.5) ** 2 + 1e-12 * normal
    for _ in range(EM_STEPS):
        weight = first = second = 0.0
        for a in range(n):
            away = ordered[a] - centre
            w = 1 / (FREEDOM + away * away / variance)
            weight, first, second = weight + w, first + w * away, second + w * away * away
        centre, variance = centre + first / weight, second / weight + 1e-12 * normal
    total, product = 0.0, 1.0
    for a in range(n):
        product *= 1 + (ordered[a] - centre) ** 2 / (FREEDOM * variance)
        if a % 8 == 7 or a == n - 1:
            total, product = total + log(product), 1.0
    constant = 2 * (lgamma((FREEDOM + 1) / 2) - lgamma(FREEDOM / 2)) - log(FREEDOM / 2) + 1
    return n * (log(normal / variance) + constant) - (FREEDOM + 1) * total
