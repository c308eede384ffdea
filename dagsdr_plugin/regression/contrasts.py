"""What strongly correlated columns do not share: their differences and ratios.

At a correlation of 0.9999 the difference of two columns holds a ten-thousandth of their variance.
No score test on the columns would see a function of it, so it becomes a factor of its own.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import RANK_TOLERANCE, inner, solve
from .columns import Column, derived_column

# A column has a contrast if the others leave less than this share of its variance.
UNSHARED = 0.45
# A contrast is also taken as a ratio if its log spread rises this much per normal score of the
# columns' level. The slope is 0 for a difference, and the columns' log spread for a ratio.
RATIO_SLOPE = 0.2


def contrasts(columns: Sequence[Column], linear: Floats) -> list[tuple[Column, int]]:
    """Return the residual of each column that the others predict well, and that column.

    ``linear`` holds the columns, centred and of unit length. With their correlation matrix R,
    column j's residual is row j of R^-1 times them, and keeps 1 / (R^-1)_jj of its variance.
    """
    if len(linear) < 2:
        return []
    correlation, found = inner(linear, linear), []
    # Gershgorin's bound on the least eigenvalue spares most sets the inverse.
    if 2 - np.abs(correlation).sum(axis=1).max() > UNSHARED:
        return []
    precision = np.linalg.inv(correlation + RANK_TOLERANCE * np.eye(len(linear)))
    while (inflation := precision.diagonal()).max() > 1 / UNSHARED:
        # Two columns predict each other equally well, and rounding must not choose between them.
        j = int(np.argmax(inflation > 0.999 * inflation.max()))
        weights = precision[j] / inflation[j]
        if inflation[j] < 0.01 / RANK_TOLERANCE:  # Otherwise the residual is rounding error.
            residual = weights.dot(linear)
            forms = residual, *_ratio(residual, linear[j] - residual, columns[j])
            found += [(derived_column(form), j) for form in forms]
        precision = precision - np.outer(weights, precision[j])  # The inverse without column j.
    return [(column, j) for column, j in found if column.n_levels > 2]


def _ratio(residual: Floats, fitted: Floats, column: Column) -> list[Floats]:
    """Return the residual over its spread, if that changes with the column's level.

    For b = a (1 + d) the residual is about a d, and this is about d. Unlike log b - log a, it
    does not depend on the columns' origins.
    """
    scores, line = column.scores(), np.array([np.ones(len(fitted)), fitted])
    scores -= scores.mean()
    for refit in range(2):  # Large rows decide an unweighted line, which then misses small ones.
        size = np.abs(residual)
        slope = np.log(size + 0.01 * size.mean()).dot(scores) / scores.dot(scores)
        if abs(slope) < RATIO_SLOPE and not refit:
            return []
        scale = np.exp(-slope * scores)
        terms = line * scale
        residual = residual - solve(inner(terms, terms), terms.dot(residual * scale)).dot(line)
    return [residual * scale]
