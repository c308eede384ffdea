"""Step 2: the normalised CCCO in blocks, each with an analytic null, joined by the Cauchy rule.

Row a of a block's W holds the products of the two variables' whitened residual features, and of
the conditioning set's where the block is conjoined. The block's statistic is the squared
Hilbert-Schmidt norm without its diagonal, ``t = |sum W_a|^2 / f - sum |W_a|^2``. Its null is a
chi-square matched to the moments of t under random signs of the rows.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import CHUNK, whiten_symmetric
from ..numerics.jit import compiled
from ..numerics.kernels import features_of
from ..regression.columns import Column
from ..regression.interactions import MAX_PRODUCT_LEVELS
from .null import chi2_tail, combine
from .reduction import BEND, FINE, MEAN, SHAPE, SIZE, SLOPE, SMOOTH, Reduction
from .result import Outcome, Status

# (One variable's role, the other's, degree in S, weight). Unlike roles count twice, mirrored.
# One statistic over all features would spread its power over hundreds of directions.
_DESIGN = (
    (MEAN, MEAN, 0, 2.2),  # Linear dependence.
    (BEND, MEAN, 0, 0.6),  # One variable bends the other's mean.
    (SMOOTH, MEAN, 0, 0.3),
    (FINE, MEAN, 0, 0.45),  # Oscillating effects.
    (SLOPE, SIZE, 0, 0.5),  # One variable moves the other's spread.
    (BEND, SIZE, 0, 0.2),
    (SIZE, SIZE, 0, 0.35),  # Shared volatility.
    (SHAPE, SHAPE, 0, 0.1),  # Any other change of shape.
    (MEAN, MEAN, 1, 0.35),  # Dependence whose sign changes with S.
    (MEAN, MEAN, 2, 0.1),
    (BEND, MEAN, 1, 0.04),  # A nonlinear effect that changes with S.
)
_MIRRORED = _DESIGN + tuple((b, a, s, w) for a, b, s, w in _DESIGN if a != b)
BLOCKS = np.array([block[:3] for block in _MIRRORED], np.int64)
WEIGHTS = np.array([block[3] for block in _MIRRORED])
# Where either variable is curved in S, a curve between them is likelier too.
CURVED_BOOST = 4.0
_BENDS = [{a, b} == {BEND, MEAN} and not degree for a, b, degree in BLOCKS]
CURVED_WEIGHTS = WEIGHTS * np.where(_BENDS, CURVED_BOOST, 1)

# The null's variance is at least this share of its value under the fitted variances. The rows'
# own estimate collapses when both sides are skewed, as when two rare events never coincide.
VARIANCE_FLOOR = 0.9
# Two fitted variances are never trusted to avoid each other more than this.
LEAST_OVERLAP = 0.3
# Where one side's residual is homogeneous its rows are exchangeable, and the covariance is the
# identity. That has more power than the rows' own estimate, which dependence inflates. The
# estimate takes over when it is this many times larger: a few rows that neither fit explains.
EXCESS_TOLERATED = 2.0
# Wider blocks use only the diagonal of their covariance; the whole costs width squared a row.
FULL_COVARIANCE = 64
# A block wider than this, as between categories of many levels, is so precise that the error of
# f shows. That error, about this share of f - 1, joins its variance.
WIDE, F_ERROR = 400, 0.35
# Where S leaves little of the variables, a smooth effect is nearly linear over what is left. The
# linear block's weight grows as the unexplained shares fall below the first figure, up to a factor.
LINEAR_SHARE, LINEAR_BOOST = 0.35, 8.0
CONJOINED_BANDWIDTH = 3.0


class Conjoined:
    """A conditioning set's features by degree: the constant, then its columns' first and second.

    ``spans`` is as in ``Reduction``. The features have unit variance.
    """

    def __init__(self, columns: Sequence[Column], n: int) -> None:
        own = [bounded_features(column, 2) for column in columns]
        degrees = [[np.empty((0, n))], [np.empty((0, n))]]
        for column, rows in zip(columns, own, strict=True):
            split = len(rows) if column.categorical else 1
            degrees[0].append(rows[:split])
            degrees[1].append(rows[split:])
        blocks, ranks = [np.ones((1, n))], [1]
        for parts in degrees:
            rows = np.concatenate(parts)
            block, rank = whiten_symmetric(rows - rows.mean(axis=1, keepdims=True))
            blocks.append(block * n**0.5)
            ranks.append(rank)
        ends = np.cumsum([0, *map(len, blocks)])
        self.features = np.concatenate(blocks)
        self.spans = np.column_stack([ends[:-1], ends[1:], ranks])
        self.nbytes = self.features.nbytes


def bounded_features(column: Column, count: int) -> Floats:
    """Return a column's first kernel features, or its indicators if they are few enough."""
    if not column.categorical:
        return features_of(column.scores(), CONJOINED_BANDWIDTH, count)
    if column.n_levels > MAX_PRODUCT_LEVELS:
        return np.empty((0, len(column.level)))
    return column.indicators()


@compiled
def _moments(x: Floats, i: int, y: Floats, j: int, s: Floats, k: int) -> tuple[float, float, float]:
    """Return the sums of powers 1, 2 and 4 of one column of W. Row 0 of ``s`` is the constant."""
    first = second = fourth = 0.0
    for a in range(x.shape[1]):
        product = x[i, a] * y[j, a] * s[k, a] if k else x[i, a] * y[j, a]
        square = product * product
        first, second, fourth = first + product, second + square, fourth + square * square
    return first, second, fourth


@compiled
def _covariance(x: Floats, y: Floats, s: Floats, conjoined: bool) -> tuple[float, float, float]:
    """Return tr C^2 and tr C^3 for C = W'W, and sum |W_a|^4."""
    n, width = x.shape[1], len(x) * len(y) * len(s)
    covariance, work = np.zeros((width, width)), np.empty((width + 1, min(n, CHUNK)))
    second = third = fourths = 0.0
    for start in range(0, n, CHUNK):
        size, shift = min(CHUNK, n - start), np.uint64(start)
        for a in range(size):
            work[width, a] = 0.0
        for p in range(width):
            i, j, k = p // (len(y) * len(s)), p // len(s) % len(y), p % len(s)
            for b in range(np.uint64(size)):
                work[p, b] = (
                    x[i, shift + b] * y[j, shift + b] * (s[k, shift + b] if conjoined else 1.0)
                )
                work[width, b] += work[p, b] * work[p, b]
            for q in range(p + 1):
                total = 0.0
                for a in range(size):
                    total += work[p, a] * work[q, a]
                covariance[p, q] = covariance[q, p] = covariance[p, q] + total
        for a in range(size):
            fourths += work[width, a] * work[width, a]
    for p in range(width):
        for q in range(width):
            second += covariance[p, q] * covariance[p, q]
            for r in range(width):
                third += covariance[p, q] * covariance[p, r] * covariance[q, r]
    return second, third, fourths


@compiled
def _block_pvalues(
    x: Floats, x_spans: Ints, x_homogeneous: bool, y: Floats, y_spans: Ints, y_homogeneous: bool,
    s: Floats, s_spans: Ints, blocks: Ints, f: float, overlap: float,
) -> tuple[Floats, float]:  # fmt: skip
    """Return each block's p-value, or -1 where it is empty, and the strength."""
    n, surest, strength = x.shape[1], -np.inf, 0.0
    out = np.empty(len(blocks))
    # Blocks overlap, so the moments of the columns that are not conjoined are kept.
    plain = np.full((len(x), len(y), 3), -1.0)
    for b in range(len(blocks)):
        x_role, y_role, degree = blocks[b, 0], blocks[b, 1], blocks[b, 2]
        rank = x_spans[x_role, 2] * y_spans[y_role, 2] * s_spans[degree, 2]
        if rank == 0:
            out[b] = -1.0
            continue
        x_low, x_high = x_spans[x_role, 0], x_spans[x_role, 1]
        y_low, y_high = y_spans[y_role, 0], y_spans[y_role, 1]
        s_low, s_high = s_spans[degree, 0], s_spans[degree, 1]
        t = squares = second = third = fourths = 0.0
        for i in range(x_low, x_high):
            for j in range(y_low, y_high):
                for k in range(s_low, s_high):
                    total, square, fourth = plain[i, j, 0], plain[i, j, 1], plain[i, j, 2]
                    if k or square < 0:
                        total, square, fourth = _moments(x, i, y, j, s, k)
                    if not k:
                        plain[i, j, 0], plain[i, j, 1], plain[i, j, 2] = total, square, fourth
                    t, squares = t + total * total / f - square, squares + square
                    second, third, fourths = second + square**2, third + square**3, fourths + fourth
        directions = min(x_spans[x_role, 2], y_spans[y_role, 2])
        bound = (t - (3 * np.sqrt(2 / rank) * squares if b else 0.0)) / directions
        if bound > surest:
            surest, strength = bound, np.sqrt(min(max(t * f / directions, 0.0), 1.0))
        x_free, y_free = x_homogeneous and x_role <= SHAPE, y_homogeneous and y_role <= SHAPE
        exchangeable = x_free and y_free if degree else x_free or y_free
        width = (x_high - x_low) * (y_high - y_low) * (s_high - s_low)
        if not exchangeable and 1 < width <= FULL_COVARIANCE:
            second, third, fourths = _covariance(
                x[x_low:x_high], y[y_low:y_high], s[s_low:s_high], degree > 0
            )
        if exchangeable:
            freedom = float(rank)
            variance = max(squares * squares / (rank * EXCESS_TOLERATED**2), rank / (n * n))
        else:
            freedom = min(second**3 / third**2, rank) if third > 1e-100 else float(rank)
            variance = (second - fourths) * (width / rank if width > FULL_COVARIANCE else 1.0)
            variance = max(variance, VARIANCE_FLOOR * rank * (overlap / n) ** 2)
        if width > WIDE:
            variance += (F_ERROR * (f - 1) * squares) ** 2
        out[b] = chi2_tail(freedom, freedom + t * np.sqrt(freedom / variance))
    return out, strength


@compiled
def _corrections(
    x_freedom: Floats, x_variances: Floats, x_terms: Ints,
    y_freedom: Floats, y_variances: Floats, y_terms: Ints,
) -> tuple[float, float]:  # fmt: skip
    """Return f, and the mean product of the two fitted variances.

    f is the variance of a sum of residual products over the sum of their variances. With hat
    matrices H and G these are tr (I - H)(I - G) and sum (1 - H_aa)(1 - G_aa), and tr HG counts
    the terms that the two fits share.
    """
    n = len(x_freedom)
    trace, diagonal, overlap = float(n), 1e-300, 0.0
    for j in range(len(x_terms)):
        trace -= max(x_terms[j], y_terms[j])
    for a in range(n):
        diagonal += x_freedom[a] * y_freedom[a]
        overlap += x_variances[a] * y_variances[a]
    return max(trace / diagonal, 1.0), max(overlap / n, LEAST_OVERLAP)


def ccco_test(x: Reduction, y: Reduction, conjoined: Conjoined) -> tuple[float, float]:
    """Return the blocks' Cauchy statistic and its p-value."""
    return ccco_outcome(x, y, conjoined)[:2]


def ccco_outcome(x: Reduction, y: Reduction, conjoined: Conjoined) -> Outcome:
    """Test two reduced variables. The status is ``DETERMINED`` if either has nothing left."""
    f, overlap = _corrections(x.freedom, x.variances, x.terms, y.freedom, y.variances, y.terms)
    pvalues, strength = _block_pvalues(
        x.features, x.spans, x.homogeneous, y.features, y.spans, y.homogeneous,
        conjoined.features, conjoined.spans, BLOCKS, f, overlap,
    )  # fmt: skip
    boost = LINEAR_SHARE / (x.unexplained * y.unexplained + 1e-300)
    weights = CURVED_WEIGHTS if x.curved or y.curved else WEIGHTS
    statistic, pvalue = combine(pvalues, weights, min(max(boost, 1.0), LINEAR_BOOST))
    status = Status.TESTED if pvalue < 1 else Status.DETERMINED
    return Outcome(statistic, pvalue, x.predictors, y.predictors, status, strength)
