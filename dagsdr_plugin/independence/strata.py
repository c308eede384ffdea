"""Both steps where x, y and the conditioning set are all discrete: a table of counts per stratum.

Each combination of the set's values is a stratum. Centring within strata removes the set exactly,
and under the null a stratum's rows are exchangeable, so every moment is that of a permutation test.
The *pooled* blocks sum the strata's tables, as Mantel and Haenszel (1959) do. The *separate* block
takes each stratum's table alone, as the G-squared test does, and sees effects that cancel.
"""

from functools import cache
from math import isnan, sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from ..regression.columns import Column
from .null import SCALE, SHARE, SKEW, TAIL_ROWS, block_tail, cell_tail, combine, damping, strength
from .result import Outcome, Status

# Each stratum costs one row's information. With fewer rows to a stratum a regression does better.
ROWS_PER_STRATUM = 5
# A numeric column of more values is better served by smooth features.
MAX_ORDERED_LEVELS = 5
# The covariance of a table's cells is held whole.
MAX_CELLS = 400
# The weights of the blocks: pooled along both trends, along x's, along y's, over all levels, and
# separate. A category has no order, so its levels stand in for its trend.
WEIGHTS = np.array([0.3, 0.075, 0.075, 0.15, 0.4])

# The rows of a table of cells, after those that ``block_tail`` reads: T / sqrt(V), and the cell's
# term ``w (T^2 - jump T - V)`` of the statistic.
Z, TERM, CELL_ROWS = range(TAIL_ROWS, TAIL_ROWS + 3)


class Strata(NamedTuple):
    """Each row's stratum, and their number. That is 0 if there are too many."""

    of_row: Ints
    number: int

    @property
    def nbytes(self) -> int:
        return self.of_row.nbytes


class Predictors(NamedTuple):
    """A variable's sufficient predictors, one a row."""

    values: Floats

    @property
    def nbytes(self) -> int:
        return self.values.nbytes


def is_discrete(column: Column) -> bool:
    """Tell whether a column can be one side of a table."""
    return column.n_levels > 1 and (column.categorical or column.n_levels <= MAX_ORDERED_LEVELS)


def stratify(columns: list[Column]) -> Strata:
    """Number the combinations of the columns' values that occur."""
    n = len(columns[0].level)
    of_row, number = np.zeros(n, np.int64), 1
    for column in columns:
        if column.n_levels * ROWS_PER_STRATUM <= n:
            of_row = of_row * column.n_levels + column.level
            if number * column.n_levels > n:
                of_row = np.unique(of_row, return_inverse=True)[1]
            else:
                of_row = (np.cumsum(np.bincount(of_row) > 0) - 1).take(of_row)
            number = int(of_row.max()) + 1
        if max(number, column.n_levels) * ROWS_PER_STRATUM > n:
            return Strata(np.empty(0, np.int64), 0)
    return Strata(of_row, number)


def table_predictors(column: Column, strata: Strata, most: int) -> Predictors:
    """Solve GSIR's eigenproblem (14) for indicator kernels, where it is correspondence analysis.

    A predictor is kept if its singular value passes the largest that noise would give.
    """
    n, levels = len(column.level), column.n_levels
    counts = np.bincount(strata.of_row * levels + column.level, minlength=strata.number * levels)
    counts = counts.reshape(-1, levels)
    sizes = counts.sum(axis=1, keepdims=True)
    expected = sizes * counts.sum(axis=0) / n
    vectors, values, _ = np.linalg.svd((counts - expected) / np.sqrt(expected), False)
    kept = min(np.count_nonzero(values > sqrt(len(counts) - 1) + sqrt(levels - 1)), most)
    return Predictors((vectors[:, :kept] * np.sqrt(n / sizes)).T.take(strata.of_row, axis=1))


@compiled
def _count(x: Ints, y: Ints, stratum: Ints, counts: Floats) -> None:
    for a in range(len(x)):
        counts[np.uint64(stratum[a]), np.uint32(x[a]), np.uint32(y[a])] += 1


@compiled
def _margin(features: Floats, counts: Floats, n: float) -> tuple[Floats, Floats, Floats]:
    """Centre the levels' features in a stratum; return their sums of products and two more sums.

    Those are of cubes, and of the U-centred kernel's squares (Székely and Rizzo 2014). The last is
    0 for an event that occurs once: it can coincide, but not in a pair of rows.
    """
    size, levels = features.shape
    centred, products, sums = np.empty((size, levels)), np.zeros((size, size)), np.zeros((2, size))
    for p in range(size):
        mean = fourth = 0.0
        for i in range(levels):
            mean += features[p, i] * counts[i]
        for i in range(levels):
            centred[p, i] = value = features[p, i] - mean / n
            sums[0, p] += counts[i] * value**3
            fourth += counts[i] * value**4
            for q in range(p + 1):
                products[p, q] = products[q, p] = products[p, q] + counts[i] * value * centred[q, i]
        if n > 3:
            sums[1, p] = products[p, p] ** 2 * (1 + 1 / ((n - 1) * (n - 2))) - fourth * n / (n - 2)
    return centred, products, sums


@compiled
def _pooled_cells(counts: Floats, x: Floats, y: Floats, out: Floats) -> int:
    """Sum the strata's tables, for features x and y of the levels, and describe each cell.

    Each cell that varies gets a column of ``out``, and their number is returned. In a stratum of
    n rows T has variance ``sum x^2 sum y^2 / (n - 1)`` and third cumulant
    ``n sum x^3 sum y^3 / ((n - 1)(n - 2))`` (Pitman 1937).
    """
    width = len(x) * len(y)
    covariance, sums = np.zeros((width, width)), np.zeros((4, width))
    totals, thirds, spreads, weights = sums[0], sums[1], sums[2], sums[3]
    for table in counts:
        x_counts, y_counts, n = np.zeros(x.shape[1]), np.zeros(y.shape[1]), 0.0
        for i in range(len(x_counts)):
            for j in range(len(y_counts)):
                x_counts[i] += table[i, j]
                y_counts[j] += table[i, j]
                n += table[i, j]
        a, xx, x_sums = _margin(x, x_counts, n)
        b, yy, y_sums = _margin(y, y_counts, n)
        for c in range(width):
            p, q = c // len(y), c % len(y)
            if min(xx[p, p], yy[q, q]) < 1e-9:
                continue
            for i in range(len(x_counts)):
                for j in range(len(y_counts)):
                    totals[c] += table[i, j] * a[p, i] * b[q, j]
            for u in range(len(x)):
                for v in range(len(y)):
                    covariance[c, u * len(y) + v] += xx[p, u] * yy[q, v] / (n - 1)
            variance = xx[p, p] * yy[q, q] / (n - 1)
            third = x_sums[0, p] * y_sums[0, q] * n / ((n - 1) * (n - 2)) if n > 2 else 0.0
            thirds[c] += third
            # Half the stratum's fourth cumulant.
            spreads[c] += third**2 / (2 * variance) - variance**2
            spreads[c] += x_sums[1, p] * y_sums[1, q] / (n * (n - 3)) if n > 3 else 0.0
    for c in range(width):
        variance = covariance[c, c]
        if variance > 0:
            weights[c] = damping(variance, thirds[c] / variance) / variance
    kept = 0
    for c in range(width):
        variance = covariance[c, c]
        if variance > 0:
            jump, scale = thirds[c] / variance, 0.0
            for d in range(width):
                scale += weights[d] * covariance[c, d] ** 2 / variance
            # The variance of T^2 - jump T, over what it would be for a Poisson count.
            ratio = 1 + (spreads[c] - jump**2 * variance / 2) / variance**2
            out[Z, kept] = totals[c] / np.sqrt(variance)
            out[TERM, kept] = weights[c] * (totals[c] ** 2 - jump * totals[c] - variance)
            out[SCALE, kept] = scale
            out[SHARE, kept] = weights[c] * variance / scale * ratio if ratio > 1e-6 else 0.0
            out[SKEW, kept] = jump / np.sqrt(variance)
            kept += 1
    return kept


@compiled
def _block(counts: Floats, x: Floats, y: Floats, pooled: bool) -> tuple[float, float, float]:
    """Return a block's p-value, its chi-square less the degrees of freedom, and those."""
    step = len(counts) if pooled else 1
    cells, kept = np.empty((CELL_ROWS, len(x) * len(y) * (len(counts) // step))), np.int64(0)
    own = np.empty((CELL_ROWS, len(x) * len(y)))
    for start in range(0, len(counts), step):
        for c in range(_pooled_cells(counts[start : start + step], x, y, own)):
            for row in range(CELL_ROWS):
                cells[row, kept] = own[row, c]
            kept += 1
    if kept == 1:
        two_events = x.shape[1] == y.shape[1] == 2
        return cell_tail(cells[Z, 0], cells[SKEW, 0], two_events), cells[Z, 0] ** 2 - 1, 1.0
    t = first = second = 0.0
    for c in range(kept):
        t += cells[TERM, c]
        first += cells[SHARE, c] * cells[SCALE, c]
        second += cells[SHARE, c] * cells[SCALE, c] ** 2
    if second == 0:
        return np.nan, np.nan, np.nan
    pvalue = block_tail(t, cells, kept)
    return pvalue, t * first / second, first**2 / second


@cache
def _indicators(levels: int) -> Floats:
    """Of two levels one says all."""
    return np.eye(levels)[: 1 if levels == 2 else levels]


def _trend(column: Column) -> Floats:
    """Return an ordered column's levels as 0, 1, 2, ..., and a category's as indicators."""
    if column.categorical:
        return _indicators(column.n_levels)
    return np.arange(float(column.n_levels))[None]


def table_outcome(x: Column, y: Column, strata: Strata, predictors: list[Predictors]) -> Outcome:
    """Test two discrete columns within strata."""
    counts = np.zeros((strata.number, x.n_levels, y.n_levels))
    _count(x.level, y.level, strata.of_row, counts)
    x_all, y_all, x_trend, y_trend = (
        _indicators(x.n_levels), _indicators(y.n_levels), _trend(x), _trend(y),
    )  # fmt: skip
    designs = [(a, b, True) for b in (y_trend, y_all) for a in (x_trend, x_all)]
    designs.append((x_all, y_all, False))
    keys = [(len(a), len(b), pooled) for a, b, pooled in designs]
    found = {
        key: _block(counts, *design)
        for key, design in dict(zip(keys, designs, strict=True)).items()
    }
    pvalues, excess, freedom = np.array([found[key] for key in keys]).T.copy()
    statistic, pvalue = combine(pvalues, WEIGHTS)
    first, second = (part.values for part in predictors)
    if isnan(pvalue):
        varies = all(np.count_nonzero(counts.sum(axis), 1).max() > 1 for axis in (1, 2))
        return Outcome(0.0, 1.0, first, second, Status.TESTED if varies else Status.DETERMINED, 0.0)
    scale = len(x.level) * np.array([max(min(key[:2]) - 1, 1) for key in keys])
    errors = np.sqrt(2 * freedom) / scale
    errors[0] = 0
    return Outcome(
        statistic, pvalue, first, second, Status.TESTED, strength(excess / scale, errors)
    )
