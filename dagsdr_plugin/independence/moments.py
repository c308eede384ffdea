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
from .null import block_tail, cell_tail, damping, strength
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
# The rows of a table of cells.
TOTAL, SQUARES, JUMP = range(3)


@compiled
def block_pvalues(
    x: Floats, x_spans: Ints, x_cubes: Floats, x_homogeneous: bool,
    y: Floats, y_spans: Ints, y_cubes: Floats, y_homogeneous: bool,
    s: Floats, s_spans: Ints, s_cubes: Floats, ends: Ints, blocks: Ints, f: float,
) -> tuple[Floats, float]:  # fmt: skip
    """Return each block's p-value, or NaN where it does not apply, and the strength.

    A block's ``sum (T^2 - D)`` estimates the sum of its squared canonical correlations. Over the
    number of those it is a squared strength: R squared, or Cramér's V squared for categories.
    """
    layout = _layout(x_spans, x_homogeneous, y_spans, y_homogeneous, s_spans, blocks)
    sums = cell_sums(x, y, s, ends, _wanted(layout, len(x), len(y), len(s)))
    results, root = np.full((3, len(blocks)), np.nan), np.sqrt(f)
    pvalues, estimates, errors = results[0], results[1], results[2]
    cells = np.empty((3, max(len(x) * len(y), FULL_COVARIANCE)))
    for b in range(len(blocks)):
        x_low, x_high, y_low, y_high, s_low, s_high, rank, exchangeable = layout[b]
        if not rank:
            continue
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
        pvalues[b] = _pvalue(
            cells, width, rank, exchangeable > 0,
            x[x_low:x_high], y[y_low:y_high], s[s_low:s_high], ends,
        )  # fmt: skip
    return pvalues, strength(estimates, errors)


@compiled
def _pvalue(
    cells: Floats, width: int, rank: int, exchangeable: bool,
    x: Floats, y: Floats, s: Floats, ends: Ints,
) -> float:  # fmt: skip
    """Return the p-value of one cell's T, or of ``t = sum w (T^2 - D)`` over several."""
    unit, share = 1 / x.shape[1], rank / width
    work = np.empty((5, width))
    weights, variances, scales, shares, skewness = work[0], work[1], work[2], work[3], work[4]
    t = trace = 0.0
    for c in range(width):
        own = cells[SQUARES, c] - cells[JUMP, c] * cells[TOTAL, c]
        if len(ends):
            own *= _student(cells[TOTAL, c], cells[SQUARES, c], len(ends))
        variances[c] = max(own, VARIANCE_FLOOR * unit * share)
        weights[c] = damping(unit, cells[JUMP, c])
        t += weights[c] * (cells[TOTAL, c] ** 2 - cells[SQUARES, c])
        trace += own
    for c in range(width):
        if exchangeable:
            variances[c] = max(unit * share, trace / width / EXCESS_TOLERATED)
        scales[c] = weights[c] * variances[c] / share
        skewness[c] = cells[JUMP, c] / np.sqrt(variances[c])
    if width == 1:
        return cell_tail(cells[TOTAL, 0] / np.sqrt(variances[0]), skewness[0])
    if not exchangeable and width <= FULL_COVARIANCE:
        # The rows give the cells' correlations; their variances stay V.
        for c in range(width):
            shares[c] = weights[c] * variances[c] / max(cells[SQUARES, c], 1e-30)
        squared = squared_covariance(x, y, s, ends, shares)
        for c in range(width):
            scales[c] = max(scales[c], squared[c] / (weights[c] * variances[c]))
    for c in range(width):
        shares[c] = weights[c] * variances[c] / scales[c]
    return block_tail(t, scales, shares, skewness)


@compiled
def _student(total: float, squares: float, count: int) -> float:
    """Return the factor of the variance that turns a sum over few groups into Student's t.

    With ``r^2 = T^2 / (G D)``, the t test on G groups refers ``-(G - 1.5) log(1 - r^2)`` to a
    chi-square (Bartlett's correction), where ``T^2 / D`` alone is ``G r^2``.
    """
    explained = total * total / (count * squares + 1e-300)
    if not 1e-8 < explained < 1:
        return 1.0
    return float(count * explained / ((1.5 - count) * np.log1p(-explained)))


@compiled
def _layout(
    x_spans: Ints, x_homogeneous: bool, y_spans: Ints, y_homogeneous: bool, s_spans: Ints,
    blocks: Ints,
) -> Ints:  # fmt: skip
    """Return each block's three ranges of features, its rank, and whether rows are exchangeable.

    A homogeneous residual can be permuted against anything, but not once it is tied to its row's S.
    """
    layout = np.zeros((len(blocks), 8), np.int64)
    for b in range(len(blocks)):
        i, j, degree = blocks[b, X_ROLE], blocks[b, Y_ROLE], blocks[b, DEGREE]
        row = layout[b]
        row[0], row[1] = x_spans[i, LOW], x_spans[i, HIGH]
        row[2], row[3] = y_spans[j, LOW], y_spans[j, HIGH]
        row[4], row[5] = s_spans[degree, LOW], s_spans[degree, HIGH]
        width = (row[1] - row[0]) * (row[3] - row[2]) * (row[5] - row[4])
        if not degree or width <= FULL_COVARIANCE:
            row[6] = x_spans[i, RANK] * y_spans[j, RANK] * s_spans[degree, RANK]
        x_free = x_homogeneous and blocks[b, X_RESIDUAL] > 0
        y_free = y_homogeneous and blocks[b, Y_RESIDUAL] > 0
        row[7] = x_free and y_free if degree else x_free or y_free
    return layout


@compiled
def _wanted(layout: Ints, x_count: int, y_count: int, s_count: int) -> Bools:
    """Mark the cells that some block has. Blocks overlap, and each cell is summed once."""
    wanted = np.zeros((x_count, y_count, s_count), np.bool_)
    for b in range(len(layout)):
        x_low, x_high, y_low, y_high, s_low, s_high, rank, _ = layout[b]
        for i in range(x_low, x_high if rank else x_low):
            for j in range(y_low, y_high):
                for k in range(s_low, s_high):
                    wanted[i, j, k] = True
    return wanted


@compiled
def _first_like(layout: Ints, b: int) -> int:
    """Return the first block that is the same as block b. A category's roles share features."""
    for earlier in range(b):
        differences = 0
        for k in range(layout.shape[1]):
            differences += layout[earlier, k] != layout[b, k]
        if not differences:
            return earlier
    return b
