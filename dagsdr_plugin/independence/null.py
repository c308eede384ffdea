"""From the blocks' moments to one p-value: chi-square tails, joined by the Cauchy rule."""

import math

from ..arrays import Floats
from ..numerics.jit import compiled

# Each block's p-value is capped here, so that a large one cannot cancel a small one.
P_CAP = 0.9
# The cap, and the blocks' overlap, make the Cauchy p-value too small by about this factor.
CALIBRATION = 1.08
# Above the first figure the factor rises at this slope, which makes null p-values uniform.
BULK, BULK_SLOPE = 0.2, 0.15
# A p-value of exactly 1 is kept for a variable that is constant, or that S determines.
LARGEST_P = 0.999
PRECISION = 1e-15


@compiled
def chi2_tail(freedom: float, quantile: float) -> float:
    """Return the upper tail of a chi-square distribution.

    SciPy's costs more than all the rest of a small test, and compiled code that calls it cannot
    be cached. This is the incomplete gamma function's series, or its continued fraction.
    """
    a, x = freedom / 2, quantile / 2
    if x <= 0:
        return 1.0
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x < a + 4:
        total = term = 1 / a
        while term > PRECISION * total:
            a += 1
            term *= x / a
            total += term
        return 1 - front * total
    b = x + 1 - a
    c, d, k, step = 1e300, 1 / b, 0, 0.0
    fraction = d
    while abs(step - 1) > PRECISION and k < 10_000:
        k, b = k + 1, b + 2
        d, c = 1 / (b - k * (k - a) * d), b - k * (k - a) / c
        step = c * d
        fraction *= step
    return front * fraction


@compiled
def combine(pvalues: Floats, weights: Floats, boost: float) -> tuple[float, float]:
    """Return the Cauchy statistic and its p-value, with the first weight times ``boost``.

    A negative p-value marks a block that does not apply.
    """
    total = weight = 0.0
    for b in range(len(pvalues)):
        if pvalues[b] >= 0:
            share = weights[b] if b else weights[b] * boost
            total += share / math.tan(math.pi * min(max(pvalues[b], 1e-300), P_CAP))
            weight += share
    if weight == 0:
        return 0.0, 1.0
    pvalue = math.atan2(weight, total) / math.pi
    factor = CALIBRATION + BULK_SLOPE * max(pvalue - BULK, 0.0)
    return total / weight, min(factor * pvalue, LARGEST_P)
