"""A numeric variable's mean given S: GSIR with a linear response kernel, on the better scale."""

from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dasum

from ..arrays import Floats
from .columns import Column
from .design import Design, Dictionary
from .predictors import MEAN_MARGIN, add_predictors, find_predictors
from .selection import LONG_TABLE, Fit
from .splines import Basis

# A raw residual whose mean absolute value is under this share of its standard deviation
# (0.80 if normal) is heavy-tailed, and the normal-score scale is tried too.
LIGHT_TAILS = 0.75
# Normal scores that gain this much log-likelihood a row on the core design are taken at once,
# unless they leave so little unexplained that the raw scale may be exact.
CLEAR_ADVANTAGE, NEARLY_EXACT = 0.15, 0.03
# S determines a variable whose mean absolute residual, in interquartile ranges, is under the
# first figure; or under the second when the basis ran out before it met any noise.
ROUNDING_ERROR, APPROXIMATION_ERROR = 1e-8, 1e-3
# From this many rows a sample chooses the scale, and only that one is fitted on them all.
SAMPLED_FROM = 8 * LONG_TABLE


class Mean(NamedTuple):
    """A fitted mean. ``cost`` is its Laplace log-likelihood a row, negated, with a price a term."""

    fit: Fit
    ranked: bool
    predictors: Floats
    residual: Floats
    spread: float
    unexplained: float

    @property
    def cost(self) -> float:
        return log(self.spread) + self.fit.size / self.fit.n

    @property
    def exact(self) -> bool:
        error = APPROXIMATION_ERROR if self.fit.saturated else ROUNDING_ERROR
        return not self.ranked and self.spread < error


def fit_mean(column: Column, dictionary: Dictionary) -> Mean | None:
    """Regress a numeric column on the scale that suits it, or return None if S determines it."""
    if any(_same_order(column, basis.column) for basis in dictionary.bases):
        return None
    if dictionary.n < SAMPLED_FROM:
        return _on_best_scale(column, dictionary)
    trial = _on_best_scale(*_sample(column, dictionary))
    ranked = trial is not None and trial.ranked
    mean = _fit_with_link(column, ranked, dictionary)
    return None if mean.exact else mean


def _on_best_scale(column: Column, dictionary: Dictionary) -> Mean | None:
    ranked = None
    if column.heavy_tailed:
        # A hopeless raw scale would cost the most to fit, so the core design screens it first.
        Design(dictionary).remove(both := np.array([column.values(), column.scores()]))
        spreads = np.abs(both).sum(axis=1) + 1e-300
        if log(spreads[0] / spreads[1]) + column.log_slope > CLEAR_ADVANTAGE:
            ranked = _fit_with_link(column, True, dictionary)
            if ranked.unexplained > NEARLY_EXACT:
                return ranked
    raw = _fit_with_link(column, False, dictionary)
    if raw.exact:
        return None
    deviation = sqrt(raw.residual.dot(raw.residual) / dictionary.n)
    if ranked is None and raw.spread > LIGHT_TAILS * deviation:
        return raw
    ranked = ranked or _fit_with_link(column, True, dictionary)
    return ranked if ranked.cost - column.log_slope < raw.cost else raw


def _sample(column: Column, dictionary: Dictionary) -> tuple[Column, Dictionary]:
    """Take rows at even steps of the column's rank. S, and not the rows' order, breaks ties."""
    keys: Any = column.level
    if column.n_levels < dictionary.n:
        radius = sum(np.square(basis.column.scores()) for basis in dictionary.bases)
        keys = keys + radius / (1 + radius)
    order = keys.argsort()
    rows = order[np.linspace(0, dictionary.n - 1, LONG_TABLE).round().astype(int)]
    given = [basis.column.part(rows) for basis in dictionary.bases]
    return column.part(rows), Dictionary([Basis(c) for c in given if c.n_levels > 1], len(rows))


def _same_order(first: Column, second: Column) -> bool:
    """Tell whether one column is a monotone function of the other."""
    last = first.n_levels - 1
    return (
        first.n_levels == second.n_levels
        and first.level[0] in (second.level[0], last - second.level[0])
        and any(np.array_equal(first.level, other) for other in (second.level, last - second.level))
    )


def _fit_with_link(column: Column, ranked: bool, dictionary: Dictionary) -> Mean:
    response = column.scores() if ranked else column.values()
    fit, residuals = Fit(dictionary), response[None].copy()
    residual, coordinates = residuals[0], fit.remove(residuals)
    if len(dictionary.bases) > 1:
        fit.follow_effects(response, residual)
    coordinates = fit.grow(residuals, coordinates)
    predictors = find_predictors(fit, coordinates, residuals, MEAN_MARGIN)
    if len(predictors) and len(dictionary.bases) > 1:
        size = fit.size
        add_predictors(fit, predictors)
        coordinates = fit.remove(residuals, coordinates)
        link = coordinates[0, size:]
        gain = link.dot(link) * (fit.n - size)
        if not fit.indexed and gain > fit.material_gain * residual.dot(residual):
            fit.add_indices(response)
            coordinates = fit.grow(residuals, coordinates)
    explained, left = coordinates[0, 1:], residual.dot(residual)
    spread = dasum(residual) / fit.n + 1e-300
    return Mean(fit, ranked, predictors, residual, spread, left / (left + explained.dot(explained)))
