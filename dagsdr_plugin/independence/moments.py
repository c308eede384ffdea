"""Each block's statistic and its moments under the null, from the sums of its cells.

A cell has ``T = sum W_a / sqrt(f)`` and ``D = sum W_a^2``. D estimates the variance of T whatever
the rows' own variances are, but dependence inflates it: for two rare events T and D count the same
coincidences. ``V = D - jump T`` has the same mean under the null and is free of that, much as
Wilson's interval improves on Wald's. Features have unit length, so if one side's rows are
exchangeable T has variance ``1 / n``, and its jump is the product of the features' sums of cubes.
"""

import math

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .layout import CORRELATIONS, DEGREE, EXCHANGEABLE, IS_LINEAR, RANK, START, STOP
from .null import (
    CAUCHY_WEIGHT,
    END,
    ERROR,
    ESTIMATE,
    IS_COUNT,
    SCALE,
    SHARE,
    SKEW,
    TAIL_ROWS,
    TERM,
    Z,
    damping,
)
from .products import cell_sums, squared_covariance

# Where rows are exchangeable 1 / n is exact, and has more power than V. But V takes over when it
# is this many times larger, as when neither fit explains the same few rows.
EXCESS_TOLERATED = 2.0
# Elsewhere V is at least this share of 1 / n. With a few events it can come out near 0 by chance.
VARIANCE_FLOOR = 0.5
# The most cells whose whole covariance is estimated, which costs their number squared a row.
FULL_COVARIANCE = 64

# More rows of ``null``'s table of cells: V, the weight w, and the factor w V / D of the cell's
# sample covariances.
VARIANCE, WEIGHT, RESCALE, CELL_ROWS = range(TAIL_ROWS, TAIL_ROWS + 4)


@compiled
def block_moments(
    x: Floats, x_cubes: Floats, y: Floats, y_cubes: Floats, s: Floats, s_cubes: Floats, ends: Ints,
    cells: Ints, members: Ints, blocks: Ints, weights: Floats,
    added_weight: float, modelled: float, f: float, table: Floats, summary: Floats,
) -> None:  # fmt: skip
    """Fill in ``null``'s two tables: ``table`` for the members, and ``summary`` for the blocks.

    ``cells`` to ``weights`` are a ``Layout``. Its linear block gets the ``added_weight``. A
    variance that is ``modelled`` for it, and so not 0, stands in as 1 / n does where rows are
    exchangeable.

    A block's statistic is ``t = sum w (T^2 - D)``. Without the weights it estimates the sum of the
    squared canonical correlations. Over the number of those it is a squared strength: R squared,
    or Cramér's V squared for categories.
    """
    sums, root = cell_sums(x, y, s, ends, cells), math.sqrt(f)
    two_events = len(x) == len(y) == 1 and not len(ends)  # Only an event has a single feature.
    for b in range(len(blocks)):
        start, stop, rank = blocks[b, START], blocks[b, STOP], blocks[b, RANK]
        linear, share = blocks[b, IS_LINEAR] > 0, rank / (stop - start)
        unit, exchangeable = 1 / x.shape[1], blocks[b, EXCHANGEABLE] > 0
        if modelled and linear:
            unit, exchangeable = modelled, True
        t = excess = all_squares = all_variances = 0.0
        for k in range(start, stop):
            c = members[k]
            total, squares = sums[c, 0] / root, sums[c, 1]
            jump = x_cubes[cells[c, 0]] * y_cubes[cells[c, 1]] * s_cubes[cells[c, 2]]
            variance, weight = squares - jump * total, damping(unit, jump)
            if len(ends):
                variance *= _student(total, squares, len(ends))
            table[Z, k] = total  # These two are divided by sqrt(V) below.
            table[SKEW, k] = jump
            table[TERM, k] = term = weight * (total * total - squares)
            table[VARIANCE, k] = max(variance, VARIANCE_FLOOR * unit * share)
            table[WEIGHT, k] = weight
            t += term
            excess += total * total - squares
            all_squares += squares
            all_variances += variance
        common = max(unit * share, all_variances / (stop - start) / EXCESS_TOLERATED)
        for k in range(start, stop):
            variance = common if exchangeable else table[VARIANCE, k]
            table[Z, k] /= math.sqrt(variance)
            table[SKEW, k] /= math.sqrt(variance)
            table[SCALE, k] = table[WEIGHT, k] * variance / share
            table[SHARE, k] = share
            table[RESCALE, k] = table[WEIGHT, k] * variance / max(sums[members[k], 1], 1e-30)
        # A statistic under its mean is no evidence whatever the correlations, which cost the most.
        if t > 0 and not exchangeable and 1 < stop - start <= FULL_COVARIANCE:
            own, rescale = members[start:stop], table[RESCALE, start:stop]
            _correlate(table, start, squared_covariance(x, y, s, ends, cells, own, rescale))
        count = blocks[b, CORRELATIONS]
        summary[END, b] = stop
        summary[CAUCHY_WEIGHT, b] = weights[b] + added_weight if linear else weights[b]
        summary[IS_COUNT, b] = two_events and not blocks[b, DEGREE]
        summary[ESTIMATE, b] = excess * f / count
        summary[ERROR, b] = 0.0 if linear else all_squares * math.sqrt(2 / rank) / count


@compiled
def _correlate(table: Floats, start: int, squared: Floats) -> None:
    """Raise some cells' scales, and lower their shares, by the correlations that the rows show.

    If M is the covariance of the weighted cells, cell c has the scale ``(M^2)_cc / M_cc``.
    ``squared`` holds the numerators.
    """
    for k in range(start, start + len(squared)):
        own = table[WEIGHT, k] * table[VARIANCE, k]
        table[SCALE, k] = scale = max(table[SCALE, k], squared[k - start] / own)
        table[SHARE, k] = own / scale


@compiled
def _student(total: float, squares: float, count: int) -> float:
    """Return the factor of the variance that turns a sum over few groups into Student's t.

    With ``r^2 = T^2 / (G D)``, the t test on G groups refers ``-(G - 1.5) log(1 - r^2)`` to a
    chi-square (Bartlett's correction), where ``T^2 / D`` alone is ``G r^2``.
    """
    explained = min(max(total * total / (count * squares + 1e-300), 1e-12), 1 - 1e-12)
    return count * explained / ((1.5 - count) * math.log1p(-explained))
