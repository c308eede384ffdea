"""Each block's statistic and its moments under the null, from the sums of its cells.

A cell has ``T = sum W_a / sqrt(f)`` and ``D = sum W_a^2``. D estimates the variance of T whatever
the rows' own variances are, but dependence inflates it: for two rare events T and D count the same
coincidences. ``V = D - jump T`` has the same mean under the null and is free of that, much as
Wilson's interval improves on Wald's. Features have unit length, so if one side's rows are
exchangeable T has variance ``1 / n``, and its jump is the product of the features' sums of cubes.
"""

import math

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .layout import CORRELATIONS, DEGREE, EXCHANGEABLE, IS_LINEAR, RANK, START, STOP
from .null import SCALE, SHARE, SKEW, TAIL_ROWS, block_tail, cell_tail, combine, damping, strength
from .products import cell_sums, squared_covariance

# Where rows are exchangeable 1 / n is exact, and has more power than V. But V takes over when it
# is this many times larger, as when neither fit explains the same few rows.
EXCESS_TOLERATED = 2.0
# Elsewhere V is at least this share of 1 / n. With a few events it can come out near 0 by chance.
VARIANCE_FLOOR = 0.5
# The most cells whose whole covariance is estimated, which costs their number squared a row.
FULL_COVARIANCE = 64

# The rows of a block's table, which has a column for each cell, after those that ``block_tail``
# reads: T, D, the jump, V, the weight w, and the factor w V / D of the cell's sample covariances.
TOTAL, SQUARES, JUMP, VARIANCE, WEIGHT, RESCALE, TABLE_ROWS = range(TAIL_ROWS, TAIL_ROWS + 7)


@compiled
def joined_blocks(
    x: Floats, x_cubes: Floats, y: Floats, y_cubes: Floats, s: Floats, s_cubes: Floats, ends: Ints,
    cells: Ints, members: Ints, blocks: Ints, weights: Floats,
    added_weight: float, modelled: float, f: float,
) -> tuple[float, float, float]:  # fmt: skip
    """Return the blocks' Cauchy statistic, its p-value (NaN if none applies) and the strength.

    ``cells`` to ``weights`` are a ``Layout``. Its linear block gets the ``added_weight``. A
    variance that is ``modelled`` for it, and so not 0, stands in as 1 / n does where rows are
    exchangeable.

    A block's ``sum (T^2 - D)`` estimates the sum of its squared canonical correlations. Over the
    number of those it is a squared strength: R squared, or Cramér's V squared for categories.
    """
    sums, root = cell_sums(x, y, s, ends, cells), math.sqrt(f)
    results, table = np.zeros((4, len(blocks))), np.zeros((TABLE_ROWS, len(cells)))
    pvalues, boosted, estimates, errors = results[0], results[1], results[2], results[3]
    two_events = len(x) == len(y) == 1 and not len(ends)  # Only an event has a single feature.
    for b in range(len(blocks)):
        own = members[blocks[b, START] : blocks[b, STOP]]
        width, rank, count = len(own), blocks[b, RANK], blocks[b, CORRELATIONS]
        excess = trace = 0.0
        for k in range(width):
            c = own[k]
            table[TOTAL, k] = total = sums[c, 0] / root
            table[SQUARES, k] = squares = sums[c, 1]
            table[JUMP, k] = x_cubes[cells[c, 0]] * y_cubes[cells[c, 1]] * s_cubes[cells[c, 2]]
            excess += total * total - squares
            trace += squares
        linear = blocks[b, IS_LINEAR] > 0
        boosted[b] = weights[b] + added_weight if linear else weights[b]
        estimates[b] = excess * f / count
        errors[b] = 0.0 if linear else trace * math.sqrt(2 / rank) / count
        unit, exchangeable = 1 / x.shape[1], blocks[b, EXCHANGEABLE] > 0
        if modelled and linear:
            unit, exchangeable = modelled, True
        t = _describe(table, width, rank / width, unit, exchangeable, len(ends))
        if width == 1:
            z = table[TOTAL, 0] / math.sqrt(table[VARIANCE, 0])
            pvalues[b] = cell_tail(z, table[SKEW, 0], two_events and not blocks[b, DEGREE])
            continue
        # A statistic under its mean is no evidence whatever the correlations, which cost the most.
        if t > 0 and not exchangeable and width <= FULL_COVARIANCE:
            _correlate(table, squared_covariance(x, y, s, ends, cells, own, table[RESCALE]))
        pvalues[b] = block_tail(t, table, width)
    statistic, pvalue = combine(pvalues, boosted)
    return statistic, pvalue, strength(estimates, errors)


@compiled
def _describe(
    table: Floats, width: int, share: float, unit: float, exchangeable: bool, groups: int
) -> float:
    """Fill in the cells as if their features were uncorrelated; return ``t = sum w (T^2 - D)``.

    ``share`` is the block's rank over its width, and ``unit`` is 1 / n.
    """
    t = trace = 0.0
    for c in range(width):
        total, squares = table[TOTAL, c], table[SQUARES, c]
        own = squares - table[JUMP, c] * total
        if groups:
            own *= _student(total, squares, groups)
        table[VARIANCE, c] = max(own, VARIANCE_FLOOR * unit * share)
        table[WEIGHT, c] = weight = damping(unit, table[JUMP, c])
        t += weight * (total * total - squares)
        trace += own
    common = max(unit * share, trace / width / EXCESS_TOLERATED)
    for c in range(width):
        table[VARIANCE, c] = variance = common if exchangeable else table[VARIANCE, c]
        table[SCALE, c] = table[WEIGHT, c] * variance / share
        table[SHARE, c] = share
        table[SKEW, c] = table[JUMP, c] / math.sqrt(variance)
        table[RESCALE, c] = table[WEIGHT, c] * variance / max(table[SQUARES, c], 1e-30)
    return t


@compiled
def _correlate(table: Floats, squared: Floats) -> None:
    """Raise the cells' scales, and lower their shares, by the correlations that the rows show.

    If M is the covariance of the weighted cells, cell c has the scale ``(M^2)_cc / M_cc``.
    ``squared`` holds the numerators.
    """
    for c in range(len(squared)):
        own = table[WEIGHT, c] * table[VARIANCE, c]
        table[SCALE, c] = scale = max(table[SCALE, c], squared[c] / own)
        table[SHARE, c] = own / scale


@compiled
def _student(total: float, squares: float, count: int) -> float:
    """Return the factor of the variance that turns a sum over few groups into Student's t.

    With ``r^2 = T^2 / (G D)``, the t test on G groups refers ``-(G - 1.5) log(1 - r^2)`` to a
    chi-square (Bartlett's correction), where ``T^2 / D`` alone is ``G r^2``.
    """
    explained = min(max(total * total / (count * squares + 1e-300), 1e-12), 1 - 1e-12)
    return count * explained / ((1.5 - count) * math.log1p(-explained))
