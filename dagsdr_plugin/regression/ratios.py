"""A residual whose spread grows with its column's level, turned into a ratio."""

from math import log, sqrt

import numpy as np

from ..arrays import Floats

# The residual's line is refitted up to so many times, until the slope of its log spread moves by
# less than this.
REFITS, SETTLED = 4, 0.05


def to_ratio(residual: Floats, column: Floats, scores: Floats, least: float) -> bool:
    """Divide a residual by its spread if that changes with the column's level, and tell so.

    For b = a (1 + d) the residual is about a d, and this is about d. Unlike log b - log a, it
    does not depend on the columns' origins. The log spread must rise by ``least`` per normal
    score. The ``scores`` are centred and of unit length.
    """
    fitted, z = column - residual, sqrt(len(scores)) * scores
    slope = log_spread(column, scores)
    for _ in range(REFITS):  # Large rows decide an unweighted line, which misses small ones.
        scale = np.exp(-slope * z)
        x, y = fitted * scale, residual * scale
        total, first, second, mean = scale.dot(scale), scale.dot(x), x.dot(x), scale.dot(y)
        tilt = (total * x.dot(y) - first * mean) / (total * second - first * first + 1e-300)
        ratio = y - (mean - tilt * first) / total * scale - tilt * x
        sizes = np.abs(ratio)
        change = np.log(sizes + (0.01 * sizes.sum() / len(z) + 1e-300)).dot(z) / len(z)
        slope += change
        if abs(slope) < least:
            return False
        if abs(change) < SETTLED:
            break
    residual[:] = ratio
    return True


def log_spread(column: Floats, scores: Floats) -> float:
    """Return about s for a column exp(s z), from its means in a low, middle and high band of z.

    The gaps between those means have a log ratio of about s / 0.7.
    """
    edge = 0.5 / sqrt(len(scores))
    band = np.add(scores > edge, scores >= -edge, dtype=np.intp)
    if not (rows := np.bincount(band, minlength=3)).all():
        return 0.0
    low, middle, high = (np.bincount(band, column) / rows).tolist()
    if not low < middle < high:
        return 0.0
    return min(max(0.7 * log((high - middle) / (middle - low)), -2.0), 2.0)
