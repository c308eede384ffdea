"""Each block's statistic and its moments under the null, from the sums of its cells.

A cell has ``T = sum W_a / sqrt(f)`` and ``D = sum W_a^2``. D estimates the variance of T whatever
the rows' own variances are, but dependence inflates it: for two rare events T and D count the same
coincidences. ``V = D - jump T`` has the same mean under the null and is free of that, much as
Wilson's interval improves on Wald's. Features have unit length, so if one side's rows are
exchangeable T has variance ``1 / n``, and its jump is the product of the features' sums of cubes.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..numerics.jit import compiled
from .null import SCALE, SHARE, SKEW, TAIL_ROWS, block_tail, cell_tail, combine, damping, strength
from .products import cell_sums, squared_covariance

# Where rows are exchangeable 1 / n is exact, and has more power than V. But V takes over when it
# is this many times larger, as when neither fit explains the same few rows.
EXCESS_TOLERATED = 2.0
# Elsewhere V is at least this share of 1 / n. With a few events it can come out near 0 by chance.
VARIANCE_FLOOR = 0.5
# The most cells whose whole covariance is estimated, which costs their number squared a row.
# A block conjoined with S is left out if it has more: it would have little power.
FULL_COVARIANCE = 64

# The columns of a table of blocks: the two roles, the degree in S, whether each role's features
# are those of a residual, and whether this is the linear block.
X_ROLE, Y_ROLE, DEGREE, X_RESIDUAL, Y_RESIDUAL, IS_LINEAR = range(6)
# The columns of a table of spans, as in ``Reduction``.
LOW, HIGH, RANK = range(3)
# The columns of a layout, which has a row for each block.
X_LOW, X_HIGH, Y_LOW, Y_HIGH, S_LOW, S_HIGH, BLOCK_RANK, EXCHANGEABLE = range(8)
# The rows of a table of cells, after those that ``block_tail`` reads: T, D, jump, V and w.
TOTAL, SQUARES, JUMP, VARIANCE, WEIGHT, CELL_ROWS = range(TAIL_ROWS, TAIL_ROWS + 6)


@compiled
def joined_blocks(
    x: Floats, x_spans: Ints, x_cubes: Floats, x_homogeneous: bool,
    y: Floats, y_spans: Ints, y_cubes: Floats, y_homogeneous: bool,
    s: Floats, s_spans: Ints, s_cubes: Floats, ends: Ints,
    blocks: Ints, weights: Floats, boost: float, modelled: float, f: float,
) -> tuple[float, float, float]:  # fmt: skip
    """Return the blocks' Cauchy statistic, its p-value (NaN if none applies) and the strength.

    The linear block's weight is multiplied by ``boost``. A variance that is ``modelled`` for it,
    and so not 0, stands in as 1 / n does where rows are exchangeable.

    A block's ``sum (T^2 - D)`` estimates the sum of its squared canonical correlations. Over the
    number of those it is a squared strength: R squared, or Cramér's V squared for categories.
    """
    layout = _layout(x_spans, x_homogeneous, y_spans, y_homogeneous, s_spans, blocks)
    sums = cell_sums(x, y, s, ends, _wanted(layout, len(x), len(y), len(s)))
    results, root = np.full((4, len(blocks)), np.nan), np.sqrt(f)
    pvalues, boosted, estimates, errors = results[0], results[1], results[2], results[3]
    cells = np.empty((CELL_ROWS, max(len(x) * len(y), FULL_COVARIANCE)))
    two_events = len(x) == len(y) == 1 and not len(ends)  # Only an event has a single feature.
    for b in range(len(blocks)):
        x_low, x_high = layout[b, X_LOW], layout[b, X_HIGH]
        y_low, y_high = layout[b, Y_LOW], layout[b, Y_HIGH]
        s_low, s_high = layout[b, S_LOW], layout[b, S_HIGH]
        rank, exchangeable = layout[b, BLOCK_RANK], layout[b, EXCHANGEABLE]
        if not rank:
            continue
        boosted[b] = weights[b] * boost if blocks[b, IS_LINEAR] else weights[b]
        twin = _first_like(layout, b)
        if twin < b:
            pvalues[b] = pvalues[twin]
            continue
        width, excess, trace = 0, 0.0, 0.0
        for i in range(x_low, x_high):
            for j in range(y_low, y_high):
                for k in range(s_low, s_high):
                    total, squares = sums[i, j, k, 0] / root, sums[i, j, k, 1]
                    cells[TOTAL, width], cells[SQUARES, width] = total, squares
                    cells[JUMP, width] = x_cubes[i] * y_cubes[j] * s_cubes[k]
                    width, excess, trace = width + 1, excess + total**2 - squares, trace + squares
        count = min(x_spans[blocks[b, X_ROLE], RANK], y_spans[blocks[b, Y_ROLE], RANK])
        estimates[b] = excess * f / count
        errors[b] = 0.0 if blocks[b, IS_LINEAR] else trace * np.sqrt(2 / rank) / count
        unit = 1 / x.shape[1]
        if modelled and blocks[b, IS_LINEAR]:
            unit, exchangeable = modelled, 1
        t = _describe(cells, width, rank / width, unit, exchangeable > 0, len(ends))
        if width == 1:
            z = cells[TOTAL, 0] / np.sqrt(cells[VARIANCE, 0])
            pvalues[b] = cell_tail(z, cells[SKEW, 0], two_events and not blocks[b, DEGREE])
            continue
        if not exchangeable and width <= FULL_COVARIANCE:
            _correlate(cells, x[x_low:x_high], y[y_low:y_high], s[s_low:s_high], ends)
        pvalues[b] = block_tail(t, cells, width)
    statistic, pvalue = combine(pvalues, boosted)
    return statistic, pvalue, strength(estimates, errors)


@compiled
def _describe(
    cells: Floats, width: int, share: float, unit: float, exchangeable: bool, groups: int
) -> float:
    """Fill in the cells as if their features were uncorrelated; return ``t = sum w (T^2 - D)``.

    ``share`` is the block's rank over its width, and ``unit`` is 1 / n.
    """
    t = trace = 0.0
    for c in range(width):
        total, squares = cells[TOTAL, c], cells[SQUARES, c]
        own = squares - cells[JUMP, c] * total
        if groups:
            own *= _student(total, squares, groups)
        cells[VARIANCE, c] = max(own, VARIANCE_FLOOR * unit * share)
        cells[WEIGHT, c] = damping(unit, cells[JUMP, c])
        t, trace = t + cells[WEIGHT, c] * (total**2 - squares), trace + own
    for c in range(width):
        if exchangeable:
            cells[VARIANCE, c] = max(unit * share, trace / width / EXCESS_TOLERATED)
        cells[SCALE, c], cells[SHARE, c] = cells[WEIGHT, c] * cells[VARIANCE, c] / share, share
        cells[SKEW, c] = cells[JUMP, c] / np.sqrt(cells[VARIANCE, c])
    return t


@compiled
def _correlate(cells: Floats, x: Floats, y: Floats, s: Floats, ends: Ints) -> None:
    """Raise the cells' scales, and lower their shares, by the correlations that the rows show.

    If M is the covariance of the weighted cells, cell c has the scale ``(M^2)_cc / M_cc``.
    """
    weights = np.empty(len(x) * len(y) * len(s))
    for c in range(len(weights)):
        weights[c] = cells[WEIGHT, c] * cells[VARIANCE, c] / max(cells[SQUARES, c], 1e-30)
    squared = squared_covariance(x, y, s, ends, weights)
    for c in range(len(weights)):
        own = cells[WEIGHT, c] * cells[VARIANCE, c]
        cells[SCALE, c] = max(cells[SCALE, c], squared[c] / own)
        cells[SHARE, c] = own / cells[SCALE, c]


@compiled
def _student(total: float, squares: float, count: int) -> float:
    """Return the factor of the variance that turns a sum over few groups into Student's t.

    With ``r^2 = T^2 / (G D)``, the t test on G groups refers ``-(G - 1.5) log(1 - r^2)`` to a
    chi-square (Bartlett's correction), where ``T^2 / D`` alone is ``G r^2``.
    """
    explained = min(max(total * total / (count * squares + 1e-300), 1e-12), 1 - 1e-12)
    return float(count * explained / ((1.5 - count) * np.log1p(-explained)))


@compiled
def _layout(
    x_spans: Ints, x_homogeneous: bool, y_spans: Ints, y_homogeneous: bool, s_spans: Ints,
    blocks: Ints,
) -> Ints:  # fmt: skip
    """Return each block's three ranges of features, its rank, and whether rows are exchangeable.

    A homogeneous residual can be permuted against anything, but not once it is tied to its row's S.
    """
    layout = np.zeros((len(blocks), EXCHANGEABLE + 1), np.int64)
    for b in range(len(blocks)):
        i, j, degree = blocks[b, X_ROLE], blocks[b, Y_ROLE], blocks[b, DEGREE]
        layout[b, X_LOW], layout[b, X_HIGH] = x_spans[i, LOW], x_spans[i, HIGH]
        layout[b, Y_LOW], layout[b, Y_HIGH] = y_spans[j, LOW], y_spans[j, HIGH]
        layout[b, S_LOW], layout[b, S_HIGH] = s_spans[degree, LOW], s_spans[degree, HIGH]
        width = (x_spans[i, HIGH] - x_spans[i, LOW]) * (y_spans[j, HIGH] - y_spans[j, LOW])
        width *= s_spans[degree, HIGH] - s_spans[degree, LOW]
        if not degree or width <= FULL_COVARIANCE:
            layout[b, BLOCK_RANK] = x_spans[i, RANK] * y_spans[j, RANK] * s_spans[degree, RANK]
        x_free = x_homogeneous and blocks[b, X_RESIDUAL] > 0
        y_free = y_homogeneous and blocks[b, Y_RESIDUAL] > 0
        layout[b, EXCHANGEABLE] = x_free and y_free if degree else x_free or y_free
    return layout


@compiled
def _wanted(layout: Ints, x_count: int, y_count: int, s_count: int) -> Bools:
    """Mark the cells that some block has. Blocks overlap, and each cell is summed once."""
    wanted = np.zeros((x_count, y_count, s_count), np.bool_)
    for b in range(len(layout)):
        if layout[b, BLOCK_RANK]:
            for i in range(layout[b, X_LOW], layout[b, X_HIGH]):
                for j in range(layout[b, Y_LOW], layout[b, Y_HIGH]):
                    for k in range(layout[b, S_LOW], layout[b, S_HIGH]):
                        wanted[i, j, k] = True
    return wanted


@compiled
def _first_like(layout: Ints, b: int) -> int:
    """Return the first block that is the same as block b. A category's roles share features."""
    for earlier in range(b):
        k = 0
        while k < layout.shape[1] and layout[earlier, k] == layout[b, k]:
            k += 1
        if k == layout.shape[1]:
            return earlier
    return b
