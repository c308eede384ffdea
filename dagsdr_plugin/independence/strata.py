"""Both steps where x, y and the conditioning set are all discrete: a table of counts per stratum.

Each combination of the set's values is a stratum. Centring within strata removes the set exactly,
and under the null a stratum's rows are exchangeable, so every moment is that of a permutation test.
The *pooled* blocks sum the strata's tables, as Mantel and Haenszel (1959) do. The *separate* block
takes each stratum's table alone, as the G-squared test does, and sees effects that cancel.
"""

from collections import defaultdict
from functools import lru_cache
from math import isnan, nan, prod, sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.sorting import renumbered
from ..regression.columns import Column
from .null import SCALE, SHARE, TERM, Z, joined_blocks
from .permutation import Permutation
from .reduction import TIED_SHARE
from .result import Outcome, Status

# Each stratum costs one row's information. With fewer rows to a stratum a regression does better.
ROWS_PER_STRATUM = 5
# The most cells of one table, whose covariance is held whole.
MAX_CELLS = 400
# The most pairs of one variable's levels, over all strata. Each has a sum of products in memory.
MAX_PAIRS = 4_000_000
# The weights of the pooled blocks: along both trends, along y's, along x's, and over all levels.
POOLED_WEIGHTS = 0.3, 0.075, 0.075, 0.15
SEPARATE_WEIGHT = 0.4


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
    """Tell whether a column can be one side of a table: a category, a count or a short scale."""
    return column.n_levels > 1 and (column.categorical or column.largest_share >= TIED_SHARE)


def stratify(columns: list[Column]) -> Strata:
    """Number the combinations of the columns' values that occur."""
    n = len(columns[0].level)
    of_row: Ints = np.zeros(n, np.int64)
    number = 1
    for column in columns:
        if column.n_levels * ROWS_PER_STRATUM <= n:
            of_row = of_row * column.n_levels + column.level
            if number * column.n_levels > n:
                of_row = np.unique(of_row, return_inverse=True)[1]
            else:
                of_row = renumbered(of_row, np.bincount(of_row))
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


@lru_cache(maxsize=64)
def _features(levels: int, categorical: bool) -> tuple[Floats, tuple[int, int], tuple[int, int]]:
    """Return features of a column's levels, and the ranges of its trend and of its indicators.

    The trend is 0, 1, 2, ...; a category's indicators stand in for it. Of two levels one says all.
    """
    indicators = np.eye(levels)[: 1 if levels == 2 else levels]
    every = 0, len(indicators)
    if categorical:
        return indicators, every, every
    return np.vstack([indicators, np.arange(levels)]), (levels, levels + 1), every


def table_outcome(x: Column, y: Column, strata: Strata, predictors: list[Predictors]) -> Outcome:
    """Test two discrete columns within strata."""
    shape = strata.number, x.n_levels, y.n_levels
    cell = (strata.of_row * x.n_levels + x.level) * y.n_levels + y.level
    counts = np.bincount(cell, minlength=prod(shape)).reshape(shape).astype(np.float64)
    x_features, x_trend, x_all = _features(x.n_levels, x.categorical)
    y_features, y_trend, y_all = _features(y.n_levels, y.categorical)
    # Where a trend is the indicators, pooled blocks repeat. They are one, with the weights' sum.
    weights: dict[tuple[tuple[int, int], tuple[int, int]], float] = defaultdict(float)
    ranges = [(p, q) for q in (y_trend, y_all) for p in (x_trend, x_all)]
    for block, weight in zip(ranges, POOLED_WEIGHTS, strict=True):
        weights[block] += weight
    moments = Permutation(counts, x_features, y_features)
    tables = moments.pooled([(slice(*p), slice(*q)) for p, q in weights])
    tables.append(moments.separate(slice(*x_all), slice(*y_all)))
    summary: list[tuple[float, ...]] = []
    end = 0
    for table, ((p, q), weight) in zip(
        tables, [*weights.items(), ((x_all, y_all), SEPARATE_WEIGHT)], strict=True
    ):
        excess, freedom = _chi_square(table)
        # Cramér's V squared is a chi-square over this.
        scale = len(cell) * max(min(p[1] - p[0], q[1] - q[0]) - 1, 1)
        error = sqrt(2 * freedom) / scale if summary else 0.0
        end += table.shape[1]
        summary.append((end, weight, x.n_levels == y.n_levels == 2, excess / scale, error))
    statistic, pvalue, size = joined_blocks(
        np.ascontiguousarray(np.concatenate(tables, axis=1)), np.array(summary).T.copy()
    )
    first, second = (part.values for part in predictors)
    if isnan(pvalue):
        varies = all(np.count_nonzero(counts.sum(axis), 1).max() > 1 for axis in (1, 2))
        return Outcome(0.0, 1.0, first, second, Status.TESTED if varies else Status.DETERMINED, 0.0)
    return Outcome(statistic, pvalue, first, second, Status.TESTED, size)


def _chi_square(cells: Floats) -> tuple[float, float]:
    """Return a block's chi-square less its degrees of freedom, and those; NaN if it has none."""
    if cells.shape[1] == 1:
        return float(cells[Z, 0]) ** 2 - 1, 1.0
    weighted = cells[SHARE] * cells[SCALE]
    first, second = float(weighted.sum()), float(weighted.dot(cells[SCALE]))
    if not second:
        return nan, nan
    return float(cells[TERM].sum()) * first / second, first * first / second
