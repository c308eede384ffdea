"""The shape of an edge: its term in an additive model, and whether that rises, falls or turns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..data.limits import MIN_ROWS
from ..data.table import Columns, Table
from ..regression.columns import Column
from ..regression.splines import Basis
from .additive import Model

RISES, FALLS, TURNS = "+", "-", "~"
# A fit starts on this many rows, which show most shapes, and takes MORE_ROWS times as many for as
# long as its sign is in doubt. So a long table costs little.
FIRST_ROWS, MORE_ROWS = 2000, 8
# A column's spline functions: enough for three turns, and no more than the rows can support.
MOST_FUNCTIONS, ROWS_PER_FUNCTION = 8, 5
# A rise or fall counts when it is this many standard errors: about the default alpha, two-sided.
CLEAR = 2.5
# While rows are left, it takes this many to stop the fit: no further rows would undo it.
SETTLED = 5.0
# A column with no more distinct values than this is a rating or a count, and has no outliers.
FEW_VALUES = 12
# A curve turns if it goes back by this share of its range. Splines overshoot a step by less.
TURN_SHARE = 0.2
# The curve is read at this many of x's distinct values, short of the share at each end where
# a few rows decide it.
GRID, TAIL = 40, 0.02
# The partial residuals kept for a picture: more would hide the curve, and swell a report.
POINTS = 300


class Curve(NamedTuple):
    """The fitted term of node ``x`` in the model of node ``y``, beside the nodes ``given``.

    Attributes
    ----------
    grid, fit, error : values of x, the term there plus y's mean, and its standard error.
    points : x and the partial residual of some rows, in an array of shape (2, rows).
    ticks : the names of x's values 0, 1, ..., if they have names.
    level : if y is a category, the level whose share is fitted.
    explained : the share of y's remaining variance that the term explains.
    """

    x: int
    y: int
    given: Columns
    grid: Floats
    fit: Floats
    error: Floats
    points: Floats
    ticks: tuple[str, ...]
    level: str | None
    sign: str
    explained: float


class Fitter:
    """Fits curves on one table, and shares each column's functions between them."""

    def __init__(self, table: Table) -> None:
        self.table = table
        # Enough columns for the edges of a neighbourhood, in about 30 MB.
        self._first = lru_cache(256)(lambda j: self._functions(j, evenly(FIRST_ROWS, table.n_rows)))

    def __call__(self, ways: Sequence[tuple[int, int]], given: Columns) -> Curve | None:
        """Return y's curve in x, for whichever (x, y) of ``ways`` explains most.

        None means that the two have too few rows together, or do not vary on them.
        """
        size = FIRST_ROWS
        while True:
            fits = [fit for ends in ways if (fit := self._fit(*ends, given, size))]
            curve, clear = max(fits, key=lambda fit: fit[0].explained) if fits else (None, False)
            if clear or size >= self.table.n_rows:
                return curve
            size *= MORE_ROWS

    def _functions(self, j: int, rows: Ints) -> Floats:
        values = self.table.values[j, rows]
        if values.min() == values.max():
            return np.empty((0, len(rows)))
        basis = Basis(Column(values, self.table.categorical[j]))
        return basis.functions(0, basis.size if self.table.categorical[j] else MOST_FUNCTIONS)

    def _complete(self, columns: Sequence[int], size: int) -> Ints:
        """Return up to ``size`` evenly spaced rows that are complete in the columns."""
        if not (gaps := tuple(sorted(j for j in columns if self.table.incomplete[j]))):
            return evenly(size, self.table.n_rows)
        rows = np.flatnonzero(self.table.mask(gaps))
        return rows.take(evenly(size, len(rows)))

    def _fit(self, x: int, y: int, given: Columns, size: int) -> tuple[Curve, bool] | None:
        """Return the curve on ``size`` rows, and whether its sign is settled."""
        table = self.table
        while len(rows := self._complete((x, y, *given), size)) < MIN_ROWS + 2 * len(given):
            if not given:
                return None
            given = tuple(sorted(given, key=lambda j: -len(table.observed(j)))[:-1])
        shared = size == FIRST_ROWS and not any(table.incomplete[j] for j in (x, y, *given))
        own, *others = (self._first(j) if shared else self._functions(j, rows) for j in (x, *given))
        most = max(1, len(rows) // (ROWS_PER_FUNCTION * (1 + len(given))))
        own, *others = (
            functions if table.categorical[j] else functions[:most]
            for j, functions in zip((x, *given), (own, *others), strict=True)
        )
        values, ticks = in_order(table, x, rows)
        responses, levels = _responses(table, y, rows)
        if not len(own) or not responses.std(axis=1).all():
            return None
        unordered = table.categorical[x] and len(own) > 1
        model = Model(own, others, _groups(table, (x, y), rows), whole=unordered)
        terms = [model.term(one, robust=len(np.unique(one)) > FEW_VALUES) for one in responses]
        best = int(np.argmax([term.explained for term in terms]))
        coefficients, covariance, noise, explained = terms[best]
        own, mean = own[: len(coefficients)], (responses[best] - noise).mean()
        distinct, first = np.unique(values, return_index=True)
        inner = np.linspace(TAIL, 1 - TAIL, GRID) * (len(distinct) - 1)
        at = first if ticks else first[np.unique(inner.round().astype(int))]
        fit, covariance = coefficients @ own[:, at] + mean, own[:, at].T @ covariance @ own[:, at]
        sign = _sign(fit, covariance, CLEAR)
        shown = evenly(POINTS, len(rows))
        points = np.array([values, coefficients @ own + noise + mean])[:, shown]
        error = np.sqrt(covariance.diagonal().clip(0))
        said = TURNS if unordered or len(levels) > 1 else sign or TURNS
        curve = Curve(
            x, y, given, values[at], fit, error, points, ticks, levels[best], said, explained
        )
        return curve, sign is not None and sign == _sign(fit, covariance, SETTLED)


def evenly(count: int, size: int) -> Ints:
    """Return up to ``count`` evenly spaced positions among ``size``."""
    return np.linspace(0, size - 1, min(count, size)).astype(int)


def copy_sign(table: Table, original: int, copy: int) -> tuple[int, str]:
    """Return the rows that a column and its copy share, and whether the copy rises or falls."""
    rows = np.flatnonzero(table.mask((original, copy)))
    first, second = (in_order(table, j, rows)[0] for j in (original, copy))
    if any(table.categorical[j] for j in (original, copy)) and len(np.unique(first)) > 2:
        return len(rows), TURNS
    return len(rows), RISES if second[first.argmax()] > second[first.argmin()] else FALLS


def in_order(table: Table, j: int, rows: Ints) -> tuple[Floats, tuple[str, ...]]:
    """Return a column's values and their names. Categories go in the order of their names."""
    values, labels = table.values[j, rows], table.labels[j] or []
    if labels and table.categorical[j]:
        order = sorted(range(len(labels)), key=lambda k: _natural(labels[k]))
        values, labels = np.argsort(order)[values.astype(int)] * 1.0, [labels[k] for k in order]
    return values, tuple(f"{x:g}" if isinstance(x, float) else str(x) for x in labels)


def _natural(label: object) -> tuple[float, str]:
    return (float(label), "") if isinstance(label, int | float) else (np.inf, str(label).lower())


def _responses(table: Table, j: int, rows: Ints) -> tuple[Floats, list[str | None]]:
    """Return a number as it is, and a category as its levels' indicators, with their names."""
    values, names = in_order(table, j, rows)
    if not table.categorical[j]:
        return values[None], [None]
    levels = np.unique(values)
    levels = levels[1:] if len(levels) == 2 else levels
    return 1.0 * (values == levels[:, None]), [names[int(k)] if names else f"{k:g}" for k in levels]


def _groups(table: Table, ends: Columns, rows: Ints) -> Ints | None:
    """Return the rows' groups if both ends vary within them, so that the fit can be within them."""
    if table.groups is None:
        return None
    _, first, groups = np.unique(table.groups[rows], return_index=True, return_inverse=True)
    values = np.array([table.values[end, rows] for end in ends])
    return groups if (values != values[:, first[groups]]).any(axis=1).all() else None


def _sign(fit: Floats, covariance: Floats, errors: float) -> str | None:
    """Compare the largest clear rise between two points of a curve with its largest clear fall."""
    change = np.triu(fit - fit[:, None])
    variance = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
    clear = change * (change**2 > errors**2 * variance)
    rise, fall = clear.max(), -clear.min()
    if not rise and not fall:
        return None
    if min(rise, fall) > TURN_SHARE * max(rise, fall):
        return TURNS
    return RISES if rise > fall else FALLS
