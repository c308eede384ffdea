"""Step 2: the conjoined conditional cross-covariance operator (CCCO), normalised and in blocks.

Equation 18 of Solea, Li and Kim is one Hilbert-Schmidt norm over all features, which spreads its
power over hundreds of directions. Here the features are whitened, and each block of the operator
is tested alone: see ``moments`` for a block's statistic and ``null`` for its tail.
"""

from collections.abc import Sequence
from math import isnan

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import inner, recombine, whitener
from ..numerics.kernels import features_of
from ..regression.columns import MAX_PRODUCT_LEVELS, Column
from .layout import Block, Layouts
from .moments import CELL_ROWS, block_moments
from .null import BLOCK_ROWS, joined_blocks
from .products import INDEPENDENT_ROWS
from .reduction import BEND, CURVE, FINE, MEAN, SHAPE, SIZE, SLOPE, SMOOTH, WAVE, Reduction
from .result import Outcome, Status

# What each block sees. The linear one is first, so that it stays itself among equal blocks.
KINDS = {
    "linear dependence": Block(MEAN, MEAN, 0, 2.2),
    "a bend in the mean": Block(BEND, MEAN, 0, 0.7),
    "a wave in the mean": Block(SMOOTH, MEAN, 0, 0.3),
    "an oscillating mean": Block(FINE, MEAN, 0, 0.45),
    "a spread that grows": Block(SLOPE, SIZE, 0, 0.5),
    "a spread that turns": Block(BEND, SIZE, 0, 0.2),
    "shared volatility": Block(SIZE, SIZE, 0, 0.35),
    "a change of shape": Block(SHAPE, SHAPE, 0, 0.1),
    "a slope that grows with S": Block(MEAN, MEAN, 1, 0.35),
    "a slope that turns with S": Block(MEAN, MEAN, 2, 0.1),
    "a curve that grows with S": Block(CURVE, MEAN, 1, 0.12),
    "a curve that turns with S": Block(CURVE, MEAN, 2, 0.02),
    "a wave that grows with S": Block(WAVE, MEAN, 1, 0.02),
}
# The linear block's weight grows as the product of the unexplained shares falls below the first
# figure, up to the second as a factor: see ``_linear_boost``.
LINEAR_SHARE, LINEAR_BOOST = 0.35, 8.0
# For two sparse variables the factor is this many times the rows to an event, up to a limit.
SPARSE_SLOPE, SPARSE_BOOST = 5.0, 30.0
# In standard deviations. It is wide, so that the set's features are almost linear and quadratic.
CONJOINED_BANDWIDTH = 3.0

LAYOUTS = Layouts(KINDS.values())


class Conjoined:
    """A conditioning set's features by degree: the constant, then its columns' first and second.

    ``spans`` is as in ``Reduction``. The features are uncorrelated and have unit variance.
    """

    def __init__(self, columns: Sequence[Column], n: int) -> None:
        first, second = [np.ones((1, n))], []
        for column in columns:
            rows = bounded_features(column, 2)
            split = len(rows) if column.categorical else 1
            first.append(rows[:split])
            second.append(rows[split:])
        rows = np.concatenate(first + second)
        transform = whitener(inner(rows, rows), np.empty((0, 0)))[0]
        # Features are made orthonormal in order, and those that add nothing are left out.
        count = len(transform)
        split = count - int(np.count_nonzero(transform[:, sum(map(len, first)) :].any(axis=1)))
        self.features = recombine(rows, transform * n**0.5)
        self.spans = np.array([(0, 1, 1), (1, split, split - 1), (split, count, count - split)])
        self.skewness = np.array([(row * row).dot(row) / n for row in self.features])
        self.nbytes = rows.nbytes


def bounded_features(column: Column, count: int) -> Floats:
    """Return a column's first kernel features, or its indicators if they are few enough."""
    if not column.categorical:
        return features_of(column.scores(), CONJOINED_BANDWIDTH, count)
    if column.n_levels > MAX_PRODUCT_LEVELS:
        return np.empty((0, len(column.level)))
    return column.indicators()


def shared_freedom(x: Reduction, y: Reduction) -> float:
    """Return f, the variance of a sum of residual products over the sum of their variances.

    With hat matrices H and G these are ``tr (I - H)(I - G)`` and ``sum (1 - H_aa)(1 - G_aa)``.
    ``tr HG`` is taken as the number of terms that the two fits share.
    """
    trace = len(x.freedom) - sum(map(max, x.terms, y.terms))
    return max(trace / (float(x.freedom.dot(y.freedom)) + 1e-300), 1.0)


def _linear_boost(x: Reduction, y: Reduction) -> float:
    """Return the factor of the linear block's weight.

    Where S leaves little of the variables, a smooth effect is nearly linear over what is left.
    And two sparse counts have too few events to show more than a slope: the square of a residual's
    skewness is about its number of rows to an event.
    """
    boost = min(LINEAR_SHARE / (x.unexplained * y.unexplained + 1e-300), LINEAR_BOOST)
    if x.variances is not None and y.variances is not None:
        rows = len(x.freedom) * min(x.skewness[0] ** 2, y.skewness[0] ** 2)
        boost = max(boost, min(SPARSE_SLOPE * rows, SPARSE_BOOST))
    return max(boost, 1.0)


def ccco_outcome(
    x: Reduction, y: Reduction, conjoined: Conjoined, ends: Ints = INDEPENDENT_ROWS
) -> Outcome:
    """Test two reduced variables. The status is ``DETERMINED`` if either has nothing left.

    If the rows are sorted into groups that are dependent inside, ``ends`` says where each ends.
    """
    modelled = 0.0
    if x.variances is not None and y.variances is not None:
        modelled = max(x.variances.dot(y.variances), 1 / len(x.variances))
    cells, members, blocks, weights, linear_weight = LAYOUTS.of(
        x.spans.tobytes(), x.homogeneous, y.spans.tobytes(), y.homogeneous,
        conjoined.spans.tobytes(),
    )  # fmt: skip
    table, summary = np.empty((CELL_ROWS, len(members))), np.empty((BLOCK_ROWS, len(blocks)))
    block_moments(
        x.features, x.skewness, y.features, y.skewness, conjoined.features, conjoined.skewness,
        ends, cells, members, blocks, weights,
        (_linear_boost(x, y) - 1) * linear_weight, modelled, shared_freedom(x, y), table, summary,
    )  # fmt: skip
    statistic, pvalue, strength = joined_blocks(table, summary)
    if isnan(pvalue):
        return Outcome(0.0, 1.0, x.predictors, y.predictors, Status.DETERMINED, 0.0)
    return Outcome(statistic, pvalue, x.predictors, y.predictors, Status.TESTED, strength)
