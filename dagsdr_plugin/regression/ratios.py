"""A residual whose spread grows with its column's level, turned into a ratio."""

import numpy as np

from ..arrays import Floats
from ..numerics.jit import compiled

# The residual's line is refitted up to so many times, until the slope of its log spread moves by
# less than this.
REFITS, SETTLED = 4, 0.05


@compiled
def to_ratio(residual: Floats, column: Floats, scores: Floats, least: float) -> bool:
    """Divide a residual by its spread if that changes with the column's level, and tell so.

    For b = a (1 + d) the residual is about a d, and this is about d. Unlike log b - log a, it
    does not depend on the columns' origins. The log spread must rise by ``least`` per normal
    score. The ``scores`` are centred and of unit length.
    """
    n = len(residual)
    ratio, fitted, scale = np.empty(n), np.empty(n), np.empty(n)
    for a in range(n):
        fitted[a] = column[a] - residual[a]
    slope = log_spread(column, scores)
    for _ in range(REFITS):  # Large rows decide an unweighted line, which misses small ones.
        total = first = second = mean = product = 0.0
        for a in range(n):
            scale[a] = np.exp(-slope * np.sqrt(n) * scores[a])
        for a in range(n):
            w, x, y = scale[a] * scale[a], fitted[a], residual[a]
            total, first, second = total + w, first + w * x, second + w * x * x
            mean, product = mean + w * y, product + w * x * y
        tilt = (total * product - first * mean) / (total * second - first * first + 1e-300)
        origin, floor, change = (mean - tilt * first) / total, 1e-300, 0.0
        for a in range(n):
            ratio[a] = (residual[a] - origin - tilt * fitted[a]) * scale[a]
            floor += abs(ratio[a]) * (0.01 / n)
        for a in range(n):
            change += np.log(abs(ratio[a]) + floor) * scores[a] / np.sqrt(n)
        slope += change
        if abs(slope) < least:
            return False
        if abs(change) < SETTLED:
            break
    for a in range(n):
        residual[a] = ratio[a]
    return True


@compiled
def log_spread(column: Floats, scores: Floats) -> float:
    """Return about s for a column exp(s z), from its means in a low, middle and high band of z.

    The gaps between those means have a log ratio of about s / 0.7.
    """
    sums, rows, edge = np.zeros(3), np.zeros(3), 0.5 / np.sqrt(len(scores))
    for a in range(len(scores)):
        band = 1 + int(scores[a] > edge) - int(scores[a] < -edge)
        sums[band], rows[band] = sums[band] + column[a], rows[band] + 1
    low, middle, high = sums[0] / rows[0], sums[1] / rows[1], sums[2] / rows[2]
    if not low < middle < high:
        return 0.0
    return min(max(0.7 * float(np.log((high - middle) / (middle - low))), -2.0), 2.0)
