"""Null distributions of a block's statistic, and the rule that joins the blocks.

A *cell* is one sum T of products of features, with variance V. Its *jump* is its third cumulant
over V. A count of coincidences between two rare events moves in steps of that size, so T is taken
to be a centred Poisson count times its jump. As the jump goes to 0 that is the normal distribution.
"""

import math

import numpy as np

from ..arrays import Floats
from ..numerics.jit import compiled

# Each block's p-value is capped here, so that a large one cannot cancel a small one.
P_CAP = 0.9
# The cap, and the blocks' overlap, make the Cauchy p-value too small by about the first factor.
# The factor grows by the second times p squared, which makes null p-values uniform.
CALIBRATION, BULK = 1.08, 0.1
# A p-value of exactly 1 is left to questions that could not be tested.
LARGEST_P = 0.999
# A cell that expects this many coincidences has half weight in its block. Pearson's statistic
# gives it full weight, and is then ruled by chance coincidences in its rarest cells.
SPARSE_COUNT = 0.5
# Below this p-value a single cell's chance of reaching the statistic alone is taken into account.
FAR_TAIL = 0.05
# A block other than the linear one sets the strength only by a lead of so many standard errors.
STRENGTH_LEAD = 3.0
# Numerical limits: a tail's relative error, and the excess below which the deviance cancels.
PRECISION, NEGLIGIBLE_SKEW = 1e-12, 1e-5

# The rows of a table that has a column for each cell of each block. ``block_tail`` explains the
# first three. Z is T / sqrt(V), and TERM is the cell's part of the block's statistic.
SCALE, SHARE, SKEW, Z, TERM, TAIL_ROWS = range(6)
# The rows of a table that has a column for each block: where its cells end, its Cauchy weight,
# whether a single cell of it is a count, and its squared strength with a standard error.
END, CAUCHY_WEIGHT, IS_COUNT, ESTIMATE, ERROR, BLOCK_ROWS = range(6)


@compiled
def joined_blocks(cells: Floats, blocks: Floats) -> tuple[float, float, float]:
    """Return the blocks' Cauchy statistic, its p-value (NaN if none applies) and the strength."""
    pvalues, end = np.zeros(blocks.shape[1]), 0
    for b in range(len(pvalues)):
        start, end = end, int(blocks[END, b])
        if end == start + 1:
            pvalues[b] = cell_tail(cells[Z, start], cells[SKEW, start], blocks[IS_COUNT, b] > 0)
        else:
            pvalues[b] = block_tail(cells, start, end)
    statistic, pvalue = combine(pvalues, blocks[CAUCHY_WEIGHT])
    return statistic, pvalue, strength(blocks[ESTIMATE], blocks[ERROR])


@compiled
def chi2_tail(freedom: float, quantile: float) -> float:
    """Return the upper tail of a chi-square distribution.

    SciPy's costs more than all the rest of a small test, and compiled code that calls it cannot
    be cached. This is the incomplete gamma function's series, or its continued fraction.
    """
    a, x = freedom / 2, quantile / 2
    if x <= 0:
        return 1.0
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x < a + 4:
        total = term = 1 / a
        while term > PRECISION * total:
            a += 1
            term *= x / a
            total += term
        return 1 - front * total
    b = x + 1 - a
    c, d, k, step = 1e300, 1 / b, 0, 0.0
    fraction = d
    while abs(step - 1) > PRECISION and k < 10_000:
        k, b = k + 1, b + 2
        d, c = 1 / (b - k * (k - a) * d), b - k * (k - a) / c
        step = c * d
        fraction *= step
    return front * fraction


@compiled
def cell_tail(z: float, skewness: float, is_count: bool) -> float:
    """Return the two-sided p-value of one cell, from T / sqrt(V) and jump / sqrt(V).

    On the long side of the distribution z squared gives way to the Poisson deviance
    ``2 (k log(k / m) - k + m)``, with mean ``m = 1 / skewness^2`` and ``k = m (1 + z skewness)``.
    That is the exponent of the saddlepoint approximation. The short side is lighter than a normal
    tail only where T really ``is_count``, as for two events. There k gets half a count more.
    """
    deviance, excess = z * z, z * skewness  # The count k is 1 + excess times its mean.
    long_side = excess > NEGLIGIBLE_SKEW
    if not long_side:
        excess = max(excess, -1.0) + skewness**2 / 2
    if long_side or (is_count and excess < -NEGLIGIBLE_SKEW):
        poisson = 2 * ((1 + excess) * math.log1p(excess) - excess) / skewness**2
        deviance = poisson if long_side or poisson > deviance else deviance
    return math.erfc(math.sqrt(deviance / 2))


@compiled
def damping(variance: float, jump: float) -> float:
    """Return a cell's weight, ``m / (m + SPARSE_COUNT)`` for its Poisson mean m."""
    return variance / (variance + SPARSE_COUNT * jump * jump)


@compiled
def block_tail(cells: Floats, start: int, end: int) -> float:
    """Return the p-value of t, a weighted sum of ``T^2 - jump T - V``, or NaN if it is constant.

    Correlated cells are treated as fewer independent ones: each counts as its share of a degree
    of freedom, of the form ``scale (z^2 - skewness z - 1)``. For a Poisson count that has mean 0,
    variance ``2 scale^2`` and third cumulant ``(8 + 4 skewness^2) scale^3``. The tail is that of
    the shifted chi-square with the same three cumulants (Pearson 1959).
    """
    t = second = third = 0.0
    for c in range(start, end):
        t += cells[TERM, c]
        second += cells[SHARE, c] * cells[SCALE, c] ** 2
        third += cells[SHARE, c] * cells[SCALE, c] ** 3 * (1 + cells[SKEW, c] ** 2 / 2)
    if second == 0:
        return math.nan
    freedom = second * (second / third) ** 2
    pvalue = chi2_tail(freedom, freedom + t * second / third)
    if pvalue >= FAR_TAIL or t <= 0:
        return max(pvalue, FAR_TAIL)
    # A squared count has a heavier tail than any chi-square. Far out, the likeliest way to a
    # large sum is one large term.
    alone = 0.0
    for c in range(start, end):
        if cells[SHARE, c] > 0:
            half = abs(cells[SKEW, c]) / 2
            z = half + math.sqrt(half**2 + 1 + t / cells[SCALE, c])
            alone += cells[SHARE, c] * cell_tail(z, 2 * half, False)
    return max(pvalue, min(alone, FAR_TAIL))


@compiled
def combine(pvalues: Floats, weights: Floats) -> tuple[float, float]:
    """Return the Cauchy statistic, ``sum w cot(pi p) / sum w``, and its p-value (Liu and Xie 2020).

    NaN marks a block that does not apply. If none applies both results are NaN.
    """
    total = weight = 0.0
    for b in range(len(pvalues)):
        if pvalues[b] >= 0:
            total += weights[b] / math.tan(math.pi * min(max(pvalues[b], 1e-300), P_CAP))
            weight += weights[b]
    if weight == 0:
        return math.nan, math.nan
    pvalue = math.atan2(weight, total) / math.pi
    return total / weight, min(pvalue * (CALIBRATION + BULK * pvalue**2), LARGEST_P)


@compiled
def strength(squares: Floats, errors: Floats) -> float:
    """Return the root of the surest of the blocks' estimates of a squared correlation.

    The largest estimate would be mostly noise, so each is first lowered by a multiple of its
    standard error. The linear block is given an error of 0. NaN marks a block that does not apply.
    """
    surest, chosen = -np.inf, 0.0
    for b in range(len(squares)):
        bound = squares[b] - STRENGTH_LEAD * errors[b]
        if bound > surest:
            surest, chosen = bound, squares[b]
    return math.sqrt(min(max(chosen, 0.0), 1.0))
