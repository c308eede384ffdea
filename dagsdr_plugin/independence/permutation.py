"""Moments of tables of counts when rows are permuted within strata. ``null`` defines the terms."""

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import RANK_TOLERANCE
from ..numerics.jit import compiled
from .null import SCALE, SHARE, SKEW, TAIL_ROWS, block_tail, cell_tail, damping

# The rows of a table of cells, after those that ``block_tail`` reads: T / sqrt(V), and the cell's
# term ``w (T^2 - jump T - V)`` of the statistic.
Z, TERM, CELL_ROWS = range(TAIL_ROWS, TAIL_ROWS + 3)


@compiled
def count_rows(x: Ints, y: Ints, stratum: Ints, counts: Floats) -> None:
    """Add each row to ``counts``, which is indexed by stratum, level of x and level of y."""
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
    ``n sum x^3 sum y^3 / ((n - 1)(n - 2))``.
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
        by_level = np.zeros((len(x), len(y_counts)))
        for p in range(len(x)):
            for i in range(len(x_counts)):
                for j in range(len(y_counts) if x_counts[i] else 0):
                    by_level[p, j] += table[i, j] * a[p, i]
        for c in range(width):
            p, q = c // len(y), c % len(y)
            if min(xx[p, p], yy[q, q]) < RANK_TOLERANCE:
                continue
            for j in range(len(y_counts)):
                totals[c] += by_level[p, j] * b[q, j]
            for u in range(len(x)):
                weight, shift = xx[p, u] / (n - 1), np.uint64(u * len(y))
                for v in range(np.uint64(len(y) if weight else 0)):
                    covariance[c, shift + v] += weight * yy[q, v]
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
            out[SHARE, kept] = weights[c] * variance / scale * ratio * (ratio > RANK_TOLERANCE)
            out[SKEW, kept] = jump / np.sqrt(variance)
            kept += 1
    return kept


@compiled
def table_block(counts: Floats, x: Floats, y: Floats, pooled: bool) -> tuple[float, float, float]:
    """Return a block's p-value, its chi-square less the degrees of freedom, and those.

    ``x`` and ``y`` hold features of the levels, one a row. The strata's tables are summed if the
    block is ``pooled``, and otherwise each has cells of its own.
    """
    step = len(counts) if pooled else 1
    cells, kept = np.empty((CELL_ROWS, len(x) * len(y) * (len(counts) // step))), 0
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
