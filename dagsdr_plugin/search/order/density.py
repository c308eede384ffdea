"""How much better a sample's own density fits it than a normal one. Costs are -2 log."""

from functools import lru_cache
from math import log

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats
from ...numerics.jit import compiled


def shape_gain(values: Floats) -> float:
    """Return twice the log-likelihood ratio of a free density to a normal one.

    The entropy comes from spacings of the sorted sample (Vasicek 1976). The same estimate for
    exact normal quantiles is subtracted, which removes the estimator's bias in the tails.
    """
    n = len(values)
    return _spacing_gain(np.sort(values)) - _normal_gain(n)


@lru_cache(maxsize=1024)
def _normal_gain(n: int) -> float:
    # The log of a spacing of m rows falls short of its mean's log by 1 / 2m, and m is 2 sqrt(n).
    return _spacing_gain(ndtri((np.arange(n) + 0.5) / n)) + n**0.5 / 2 + log(n)


@compiled
def _spacing_gain(ordered: Floats) -> float:
    """Return n log variance less twice the summed log spacings.

    A window spans sqrt(n) rows each way, but narrows toward the ends, where the density changes
    fastest and a wide window would misjudge a heavy tail.
    """
    n, widest = len(ordered), max(int(np.sqrt(len(ordered))), 1)
    mean, variance = ordered.mean(), 1e-300
    for a in range(n):
        variance += (ordered[a] - mean) ** 2 / n
    scale, total, product = 1 / np.sqrt(variance), 0.0, 1.0
    for a in range(n):
        reach = min(widest, min(a, n - 1 - a) // 2 + 1)
        low, high = max(a - reach, 0), min(a + reach, n - 1)
        product *= max((ordered[high] - ordered[low]) * scale * n / (high - low), 1e-30)
        if a % 8 == 7 or a == n - 1:  # One logarithm serves eight rows.
            total, product = total + np.log(product), 1.0
    return -2 * total
