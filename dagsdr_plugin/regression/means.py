"""A numeric variable's mean given S, on its own scale or on that of its normal scores."""

from math import log, sqrt

import numpy as np
from scipy.linalg.blas import dasum

from .columns import Column
from .design import Fit
from .selection import Selection

# A raw residual whose mean absolute value is under this share of its standard deviation
# (0.80 if normal) is heavy-tailed, and the normal-score scale is tried too.
LIGHT_TAILS = 0.75

# The rows of a column's fit.
RAW, SCORES = range(2)


def fit_mean(column: Column, selection: Selection) -> Fit:
    """Select terms for a column's mean, and return its fit on both scales.

    The scales share one design, and each round serves the one that is ahead.
    """
    design = selection.design
    fit = design.fit(np.array([column.values(), column.scores()]))
    if len(design.given.columns) > 1 and not selection.indexed:
        scale = better_scale(column, fit)
        selection.extend_relevant(
            column.scores() if scale else column.values(), fit.residuals[scale]
        )
        fit = design.refit(fit)
    return selection.grow(fit, lambda both: both.of(better_scale(column, both)))


def better_scale(column: Column, fit: Fit) -> int:
    """Return the scale of higher Laplace likelihood, counting the Jacobian between the two."""
    raw = fit.residuals[RAW]
    spread = dasum(raw)
    if spread >= LIGHT_TAILS * sqrt(len(raw) * raw.dot(raw)):
        return RAW
    gain = log(spread / (dasum(fit.residuals[SCORES]) + 1e-300)) + column.log_slope
    return SCORES if gain > 0 else RAW
