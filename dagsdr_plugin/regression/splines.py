"""A column's basis in the order search and in drawn curves: splines in order of frequency.

The functions are held as coefficients on B-splines, of which four are non-zero in a row.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..numerics.algebra import CHUNK, whitener
from ..numerics.jit import compiled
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


@compiled
def _cubic_splines(
    values: Floats, positions: Floats, level: Ints, coefficients: Floats
) -> tuple[Ints, Floats, Floats]:
    """Return each row's first B-spline and four weights, and the splines' Gram matrix.

    Rows 1 and 2 of ``coefficients`` receive the exact linear and quadratic functions.
    """
    count, n = len(positions) - 4, len(level)
    knots = values_at(values, positions)
    for k in range(count):
        u, v, w = knots[k + 1], knots[k + 2], knots[k + 3]
        coefficients[1, k], coefficients[2, k] = (u + v + w) / 3, (u * v + u * w + v * w) / 3
    cell_of = np.empty(len(values), np.int32)
    cell = 0
    for k in range(len(values)):
        while cell < count - 4 and values[k] >= knots[cell + 4]:
            cell += 1
        cell_of[k] = cell
    # One over the span of 1, 2 and 3 intervals. The floor guards knots that rounding has merged.
    over = np.empty((3, count + 1))
    for j in range(3):
        for k in range(count + 1):
            over[j, k] = 1 / max(knots[k + j + 1] - knots[k], 1e-300)
    cells, weights, gram = np.empty(n, np.int32), np.empty((n, 4)), np.zeros((count, count))
    for a in range(n):  # In a loop of their own, many look-ups wait for memory at once.
        cells[a], weights[a, 0] = cell_of[np.uint32(level[a])], values[np.uint32(level[a])]
    for a in range(n):
        c, x = np.uint32(cells[a]), weights[a, 0]
        l1, l2, l3 = x - knots[c + 3], x - knots[c + 2], x - knots[c + 1]
        r1, r2, r3 = knots[c + 4] - x, knots[c + 5] - x, knots[c + 6] - x
        share = l1 * over[0, c + 3]  # The Cox-de Boor recursion, unrolled.
        p, q = (1 - share) * over[1, c + 2], share * over[1, c + 3]
        u, v = r1 * p * over[2, c + 1], (l2 * p + r2 * q) * over[2, c + 2]
        w = l1 * q * over[2, c + 3]
        row = r1 * u, l3 * u + r2 * v, l2 * v + r3 * w, l1 * w
        for i in range(4):
            weights[a, i] = row[i]
            for j in range(i + 1):
                gram[c + i, c + j] += row[i] * row[j]
    for i in range(count):
        for j in range(i):
            gram[j, i] = gram[i, j]
    return cells, weights, gram


@compiled
def _evaluate(coefficients: Floats, cells: Ints, weights: Floats, out: Floats) -> None:
    last = len(coefficients) - 1
    for start in range(0, len(cells), CHUNK):
        for i in range(0, last + 1, 2):
            j = min(i + 1, last)
            for a in range(np.uint64(start), np.uint64(min(start + CHUNK, len(cells)))):
                k, first, second = np.uint32(cells[a]), 0.0, 0.0
                for m in range(4):
                    first += coefficients[i, k + m] * weights[a, m]
                    second += coefficients[j, k + m] * weights[a, m]
                out[i, a], out[j, a] = first, second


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
            # Three spare coefficients let the last level be read like a spline's first of four.
            coefficients = np.zeros((levels + 2, levels + 3))
            coefficients[:, :levels] = _cosines(levels)
            if not column.categorical:
                coefficients[1:3, :levels] = column.level_values, column.level_values**2
            self.cells: Ints = column.level
            self.weights: Floats = np.zeros((n, 4))
            self.weights[:, 0] = 1
            gram = np.diag(np.r_[np.diff(column.below), 0, 0, 0])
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
        out = np.empty((len(coefficients), len(self.cells)))
        _evaluate(coefficients, self.cells, self.weights, out)
        return out
