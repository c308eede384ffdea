"""What strongly correlated columns do not share: their differences, ratios and the like.

At a correlation of 0.9999 the difference of two columns holds a ten-thousandth of their variance.
No score test on the columns would see a function of it, so it becomes a factor of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import RANK_TOLERANCE, inner, whitener
from .columns import Column
from .factors import LEADING, Factor
from .ratios import log_spread, to_ratio

# A column has a contrast if the others leave less than this share of its variance, or of that of
# its normal scores.
UNSHARED = 0.3
# It is a residual from a curve in the nearest other column if that column's leading functions
# leave under this part of what a line leaves.
CURVED = 0.65
# Where they leave under this share of the variance their own error would hide the contrast. The
# curve then has this many times the cube root of n functions, up to a limit.
CLOSE, CURVE_GROWTH, CURVE_FUNCTIONS = 0.015, 2.1, 26
# A contrast is taken as a ratio if its log spread rises this much per normal score of the
# column. The slope is 0 for a difference, and the columns' log spread for a ratio.
RATIO_SLOPE = 0.2


class Contrast(NamedTuple):
    """A residual, the column whose it is, and whether it is ``linear`` in the columns."""

    values: Floats
    column: int
    linear: bool


def contrasts(columns: Sequence[Column], factors: Sequence[Factor]) -> list[Contrast]:
    """Return the residual of each column that the others predict well. All must be scalar.

    With correlation matrix R, the others leave 1 / (R^-1)_jj of column j's variance.
    """
    if len(columns) < 2:
        return []
    linear = np.array([factor.leading[0] for factor in factors])
    scores = np.array([column.scores() for column in columns])
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= np.sqrt(np.einsum("ja,ja->j", scores, scores))[:, None]
    precisions = np.array([_precision(linear), _precision(scores)])
    found, left = [], list(range(len(columns)))
    while pair := _next_pair(precisions):
        # A curve is easier to fit toward the less skewed of the two.
        skews = {j: log_spread(linear[j], scores[j]) for j in pair}
        j, k = pair[::-1] if abs(skews[pair[1]]) < abs(skews[pair[0]]) - RATIO_SLOPE else pair
        _eliminate(precisions, j)
        left.remove(j)
        slope = skews[j] if abs(skews[j]) > RATIO_SLOPE else 0.0
        residual, curved = _residual(linear[j], linear[left], factors[k], scores[j], slope)
        if residual.dot(residual) > 10 * RANK_TOLERANCE:  # Otherwise it is rounding error.
            ratio = to_ratio(residual, linear[j], scores[j], RATIO_SLOPE)
            found.append(Contrast(residual, j, not (curved or ratio)))
    return found


def _precision(rows: Floats) -> Floats:
    correlation = inner(rows, rows)
    correlation.flat[:: len(rows) + 1] += 10 * RANK_TOLERANCE
    root = whitener(correlation, np.empty((0, 0)))[0]
    return np.asarray(root.T.dot(root))


def _residual(
    column: Floats, others: Floats, nearest: Factor, scores: Floats, slope: float
) -> tuple[Floats, bool]:
    """Regress a column on the others, and tell whether that needs a curve in the ``nearest``.

    Rows are weighted as if their spread were exp(slope z), for their normal score z.
    """
    n = len(column)
    scale = np.exp(-slope * n**0.5 * scores) if slope else np.ones(n)

    def regress(functions: int) -> tuple[Floats, Floats, Floats]:
        """Return the weighted terms and column, and the coefficients of a line and of a curve."""
        rows = np.concatenate((np.ones((1, n)), others, nearest.functions(1, functions), [column]))
        rows *= scale
        gram = inner(rows, rows)
        # Row i of the whitener combines the first terms only, so both fits come from one.
        root = whitener(gram[:-1, :-1].copy(), np.empty((0, 0)))[0]
        parts = root * root.dot(gram[-1, :-1])[:, None]
        straight = ~root[:, 1 + len(others) :].any(axis=1)
        return rows, parts[straight].sum(axis=0), parts.sum(axis=0)

    rows, *fits = regress(LEADING)
    line, curve = rows[-1] - np.dot(fits, rows[:-1])
    if not RANK_TOLERANCE < curve.dot(curve) < CURVED * line.dot(line):
        return line / scale, False
    if curve.dot(curve) < CLOSE * n * rows[-1].var():
        rows, _, weights = regress(min(round(CURVE_GROWTH * n ** (1 / 3)), CURVE_FUNCTIONS))
        curve = rows[-1] - weights.dot(rows[:-1])
    return curve / scale, True


def _next_pair(precisions: Floats) -> tuple[int, int] | None:
    """Return the best predicted column on either scale, if any is, and its nearest other column."""
    best = _clear_maximum(precisions.diagonal(0, 1, 2).ravel().tolist(), 1 / UNSHARED)
    if best is None:
        return None
    scale, column = divmod(best, precisions.shape[1])
    links = np.abs(precisions[scale, column])
    links[column] = 0.0
    return column, _clear_maximum(links.tolist(), 0.0) or 0


def _clear_maximum(values: list[float], least: float) -> int | None:
    """Return the position of the largest value above ``least``, or of the first of a near tie.

    Two columns predict each other equally well, and rounding must not choose between them.
    """
    position = None
    for j, value in enumerate(values):
        if value > least:
            position, least = j, 1.001 * value
    return position


def _eliminate(precisions: Floats, column: int) -> None:
    """Turn each inverse correlation matrix into that of the other columns."""
    rows = precisions[:, column]
    precisions -= rows[:, :, None] * rows[:, None] / rows[:, column, None, None]
    precisions[:, column] = precisions[:, :, column] = 0.0
