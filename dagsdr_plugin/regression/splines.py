"""A column's basis in the order search and in drawn curves: splines in order of frequency.

The functions are held as coefficients on B-splines, of which four are non-zero in a row.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..numerics.algebra import whitener
from ..numerics.sorting import values_at
from .columns import Column

MAX_SPLINES = 64
# Fewer rows than this per spline would interpolate the noise.
ROWS_PER_SPLINE = 3
# The coefficient rows are overcomplete and ill-conditioned, so a function must pass the rank
# tolerance by this factor, or rounding would decide whether it is kept.
RANK_MARGIN = 1e4


@lru_cache(maxsize=256)
def _knot_positions(n_levels: int, count: int) -> Floats:
    """Space knots half by rank and half by normal score, so that the tails get their share."""
    positions = np.linspace(0, n_levels - 1, min(n_levels, 4096))
    scores = ndtri((positions + 0.5) / n_levels)
    blend = positions / positions[-1] + (scores - scores[0]) / (scores[-1] - scores[0])
    inner = np.interp(np.linspace(0, 2, count - 2), blend, positions)
    return np.pad(inner, 3, mode="edge")


@lru_cache(maxsize=64)
def _cosines(count: int) -> Floats:
    """Return coefficient rows: the constant, two to be filled in, then cosines."""
    frequencies = np.r_[0, 0, 0, 1:count]
    return np.asarray(np.cos(np.pi * np.outer(frequencies, np.arange(count) + 0.5) / count))


def _cubic_splines(
    values: Floats, positions: Floats, level: Ints, coefficients: Floats
) -> tuple[Ints, Floats, Floats]:
    """Return each row's first B-spline, its four weights, and the splines' Gram matrix.

    Rows 1 and 2 of ``coefficients`` receive the exact linear and quadratic functions.
    """
    count, knots = len(positions) - 4, values_at(values, positions)
    u, v, w = (knots[k : k + count] for k in (1, 2, 3))
    coefficients[1], coefficients[2] = (u + v + w) / 3, (u * v + u * w + v * w) / 3
    cells, x = knots[4:count].searchsorted(values, "right").take(level), values.take(level)
    # The Cox-de Boor recursion, up to degree 3. The floor guards knots that rounding has merged.
    near = [knots[k:].take(cells) for k in range(1, 7)]
    weights = np.zeros((4, len(x)))
    weights[0] = 1.0
    for degree in (1, 2, 3):
        for k in reversed(range(degree)):
            left, right = near[3 + k - degree], near[3 + k]
            passed = weights[k] * ((x - left) / np.maximum(right - left, 1e-300))
            weights[k] -= passed
            weights[k + 1] += passed
    gram, first = np.zeros((count, count)), np.arange(count - 3)
    for i in range(4):
        for j in range(i + 1):
            gram[first + i, first + j] += np.bincount(cells, weights[i] * weights[j], count - 3)
    return cells, weights, gram + np.tril(gram, -1).T


class Basis:
    """Centred orthonormal functions of a non-constant column.

    They start with its linear and quadratic terms and go on by frequency. A column with few
    levels has an indicator per level in place of splines; a category's functions have no order.
    Where a tail has few rows the last functions can lose their digits or vanish, so a design
    orthonormalises what it takes again.
    """

    def __init__(self, column: Column) -> None:
        self.column = column
        n, levels = len(column.level), column.n_levels
        count = max(4, min(MAX_SPLINES, n // ROWS_PER_SPLINE))
        if column.categorical or levels <= count:
            coefficients = _cosines(levels).copy()
            if not column.categorical:
                coefficients[1:3] = column.level_values, column.level_values**2
            self.cells: Ints = column.level
            self.weights: Floats = np.ones((1, n))
            gram = np.diag(np.diff(column.below))
        else:
            coefficients = _cosines(count).copy()
            self.cells, self.weights, gram = _cubic_splines(
                column.level_values, _knot_positions(levels, count), column.level, coefficients
            )
        gram = coefficients.dot(gram).dot(coefficients.T)
        transform = whitener(gram, np.sqrt(RANK_MARGIN * np.abs(gram.diagonal()))[:, None])[0]
        self.coefficients: Floats = transform[1 : min(levels, len(gram) - 2)].dot(coefficients)
        self.size = len(self.coefficients)

    def count(self, degree: int) -> int:
        """Return how many functions there are up to ``degree``; a category's all have degree 1."""
        return self.size if self.column.categorical else min(degree, self.size)

    def functions(self, start: int, stop: int) -> Floats:
        """Evaluate functions ``start`` to ``stop`` on the rows."""
        coefficients = self.coefficients[start:stop]
        out = np.zeros((len(coefficients), len(self.cells)))
        for offset, weights in enumerate(self.weights):
            out += coefficients[:, offset:].take(self.cells, axis=1) * weights
        return out
