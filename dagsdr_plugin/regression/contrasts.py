"""What strongly correlated columns do not share: their differences and ratios.

At a correlation of 0.9999 the difference of two columns holds a ten-thousandth of their variance.
No score test on the columns would see a function of it, so it becomes a factor of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import RANK_TOLERANCE, inner, whitener
from ..numerics.jit import compiled
from .columns import Column

# A column has a contrast if the others leave less than this share of its variance.
UNSHARED = 0.3
# The contrast is one of normal scores if on that scale they leave under this part of that share.
CURVED = 0.5
# Ranks cannot resolve a small contrast, so each score has a variance of this over n added.
RANK_NOISE = 3.0
# A contrast is taken as a ratio if its log spread rises this much per normal score of the
# column. The slope is 0 for a difference, and the columns' log spread for a ratio.
RATIO_SLOPE = 0.2
# Its line is refitted up to so many times, until that slope moves by less than this.
REFITS, SETTLED = 4, 0.05


class Contrast(NamedTuple):
    """A residual, the column whose it is, and whether it is ``linear`` in the columns."""

    values: Floats
    column: int
    linear: bool


def contrasts(columns: Sequence[Column], linear: Sequence[Floats]) -> list[Contrast]:
    """Return the residual of each column that the others predict well.

    ``linear`` holds the columns, centred and of unit length. With their correlation matrix R,
    column j's residual is row j of R^-1 times them, and keeps 1 / (R^-1)_jj of its variance.
    """
    if len(columns) < 2:
        return []
    scales = np.array(linear), np.array([column.scores() for column in columns])
    _standardise(scales[1])
    precisions, found = np.empty((2, len(columns), len(columns))), []
    ridges = 10 * RANK_TOLERANCE, RANK_NOISE / len(linear[0])
    for rows, ridge, precision in zip(scales, ridges, precisions, strict=True):
        correlation = inner(rows, rows)
        correlation.flat[:: len(rows) + 1] += ridge
        root = whitener(correlation, np.empty((0, 0)))[0]
        precision[:] = root.T.dot(root)
    while (best := _next_contrast(precisions))[0] >= 0:
        j, curved, weights = best
        if len(weights):
            residual = weights.dot(scales[curved])
            ratio = not curved and _to_ratio(residual, linear[j], scales[1][j], RATIO_SLOPE)
            found.append(Contrast(residual, j, not (curved or ratio)))
    return found


@compiled
def _standardise(rows: Floats) -> None:
    n = rows.shape[1]
    for j in range(len(rows)):
        total = squares = 0.0
        for a in range(n):
            total, squares = total + rows[j, a], squares + rows[j, a] * rows[j, a]
        mean, scale = total / n, 1 / np.sqrt(squares - total * total / n)
        for a in range(n):
            rows[j, a] = (rows[j, a] - mean) * scale


@compiled
def _next_contrast(precisions: Floats) -> tuple[int, int, Floats]:
    """Take the best predicted column out of both scales' inverse correlation matrices.

    Return it (or -1), its scale, and its residual's weights unless that is rounding error.
    """
    size, column, scale, best = precisions.shape[1], -1, 0, 1 / UNSHARED
    for s in range(2):
        for j in range(size):
            inflation = precisions[s, j, j] * (CURVED if s else 1.0)
            if inflation > best:
                # Two columns predict each other equally well, and rounding must not choose.
                column, scale, best = j, s, 1.001 * inflation
    weights = np.empty((2, size))
    for s in range(2 if column >= 0 else 0):
        pivot = precisions[s, column, column]
        for j in range(size):
            weights[s, j] = precisions[s, column, j] / pivot
        for i in range(size):
            for j in range(size):
                precisions[s, i, j] -= weights[s, i] * weights[s, j] * pivot
    return column, scale, weights[scale, : size if best < 0.004 / RANK_TOLERANCE else 0]


@compiled
def _to_ratio(residual: Floats, column: Floats, scores: Floats, least: float) -> bool:
    """Divide a residual by its spread if that changes with the column's level, and tell so.

    For b = a (1 + d) the residual is about a d, and this is about d. Unlike log b - log a, it
    does not depend on the columns' origins.
    """
    n = len(residual)
    ratio, fitted, scale = np.empty(n), np.empty(n), np.empty(n)
    slope = _log_spread(column, scores)
    for _ in range(REFITS):  # Large rows decide an unweighted line, which misses small ones.
        total = first = second = mean = product = 0.0
        for a in range(n):
            fitted[a], scale[a] = column[a] - residual[a], np.exp(-slope * np.sqrt(n) * scores[a])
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
def _log_spread(column: Floats, scores: Floats) -> float:
    """Return about s for a column exp(s z), from its means in a low, middle and high band of z."""
    sums, rows, edge = np.zeros(3), np.zeros(3), 0.5 / np.sqrt(len(scores))
    for a in range(len(scores)):
        band = 1 + int(scores[a] > edge) - int(scores[a] < -edge)
        sums[band], rows[band] = sums[band] + column[a], rows[band] + 1
    low, middle, high = sums[0] / rows[0], sums[1] / rows[1], sums[2] / rows[2]
    if not low < middle < high:
        return 0.0
    return min(max(0.7 * float(np.log((high - middle) / (middle - low))), -2.0), 2.0)
