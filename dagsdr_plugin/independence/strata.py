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
from ..regression.columns import Column
from .null import combine, strength
from .permutation import count_rows, table_block
from .reduction import TIED_SHARE
from .result import Outcome, Status

# Each stratum costs one row's information. With fewer rows to a stratum a regression does better.
ROWS_PER_STRATUM = 5
# Limits on time and memory: the cells of one table, whose covariance is held whole, and of all.
MAX_CELLS, MAX_COUNTS = 400, 1_000_000
# The weights of the blocks: pooled along both trends, along x's, along y's, over all levels, and
# separate. A category has no order, so its levels stand in for its trend.
WEIGHTS = np.array([0.3, 0.075, 0.075, 0.15, 0.4])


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
    count_rows(x.level, y.level, strata.of_row, counts)
    x_all, y_all = _indicators(x.n_levels), _indicators(y.n_levels)
    blocks = [(a, b, True) for b in (_trend(y), y_all) for a in (_trend(x), x_all)]
    blocks.append((x_all, y_all, False))
    # Where a trend is the indicators, blocks repeat. Their numbers of features tell them apart.
    keys = [(len(a), len(b), pooled) for a, b, pooled in blocks]
    distinct = dict(zip(keys, blocks, strict=True))
    found = {key: table_block(counts, *block) for key, block in distinct.items()}
    pvalues, excess, freedom = np.array([found[key] for key in keys]).T.copy()
    statistic, pvalue = combine(pvalues, WEIGHTS)
    first, second = (part.values for part in predictors)
    if isnan(pvalue):
        varies = all(np.count_nonzero(counts.sum(axis), 1).max() > 1 for axis in (1, 2))
        return Outcome(0.0, 1.0, first, second, Status.TESTED if varies else Status.DETERMINED, 0.0)
    # Cramér's V squared is a chi-square over this.
    scale = len(x.level) * np.array([max(min(key[:2]) - 1, 1) for key in keys])
    errors = np.sqrt(2 * freedom) / scale * [key != keys[0] for key in keys]
    size = strength(excess / scale, errors)
    return Outcome(statistic, pvalue, first, second, Status.TESTED, size)
