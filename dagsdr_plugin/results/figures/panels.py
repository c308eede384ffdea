"""What the picture of one pair shows: a curve over partial residuals, or sufficient predictors."""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...data.table import Columns, Table
from ...independence.tester import Tester
from ..curves import FEW_VALUES, POINTS, TURNS, Curve, evenly, in_order
from ..record import Record

# This share of the points at each end may fall off a panel, so that outliers do not flatten it.
CLIPPED = 0.01
# A positive x whose top lies this many times further from its median than its bottom does gets a
# logarithmic axis.
SKEWED = 6
# Points with few distinct values are shaken by this share of the step between them.
SHAKE = 0.15
# A title names this many columns, and counts the rest.
MOST_NAMED = 5
# The colours of the points and of the curve, and the opacity of its band.
DOTS, CURVE, BAND = "#6b8299", "#d55e00", 0.2


class Panel(NamedTuple):
    """A scatter of ``points``, and rows x, fit, lower and upper of a ``curve`` with its 95% band.

    ``ticks`` name the values 0, 1, ... of x, if it is a category; its fit is then not joined up.
    """

    title: str
    x_label: str
    y_label: str
    points: Floats
    curve: Floats = np.zeros((4, 0))
    ticks: tuple[str, ...] = ()
    log_x: bool = False

    @property
    def limits(self) -> Floats:
        """The lowest and highest x, and the same of y."""
        (low_x, low_y), (high_x, high_y) = np.quantile(self.points, [CLIPPED, 1 - CLIPPED], axis=1)
        x, y = np.r_[low_x, high_x, self.curve[0]], np.r_[low_y, high_y, self.curve[1]]
        if self.ticks:
            x = np.array([-0.3, len(self.ticks) - 0.7])
        x = np.log(x) if self.log_x else x
        wide = np.array([v.min() + (np.ptp(v) or 1) * np.array([-0.05, 1.05]) for v in (x, y)])
        return np.array([np.exp(wide[0]), wide[1]]) if self.log_x else wide


def panels(record: Record, first: Any, second: Any, lag: int | None) -> list[Panel]:
    """Show two columns' strongest edge or, if they have none, the set that separates them."""
    (a, *_), (b, *_) = record.find(first, "plot_edge", lag or 0), record.find(second, "plot_edge")
    nodes, names = record.nodes, f"{first!r} and {second!r}"
    columns = nodes[a].column, nodes[b].column
    rows = [
        row
        for row, edge in enumerate(record.edges)
        for ends, steps in [((nodes[edge.a].column, nodes[edge.b].column), nodes[edge.a].lag)]
        if lag in (None, steps) and columns in (ends, ends if steps else ends[::-1])
    ]
    if rows:
        row = max(rows, key=lambda row: record.edges[row].strength)
        if record.joins_copy(record.edges[row]):
            raise ValueError(f"{names} are copies of each other, so there is no curve to fit")
        curve = record.fit([row])[0]
        # Follow the caller's order, unless the curve turns and so has no inverse.
        if curve and curve.y == a and curve.sign != TURNS:
            curve = record.fit([row], along=a)[0]
        if curve:
            return [curve_panel(record, curve)]
        raise ValueError(f"this result has no rows on which to fit a curve for {names}")
    if (given := record.separator(a, b)) is None:
        raise ValueError(f"{names} have no edge, and no test or set separated them")
    if record.table is None:
        raise ValueError(f"{names} have no edge, and this result has no rows to show why")
    return _separated(record, record.table, a, b, given)


def _separated(record: Record, table: Table, a: int, b: int, given: Columns) -> list[Panel]:
    """Show each end against its leading sufficient predictor, and the two against each other."""
    result = Tester(table, **record.options).test(a, b, record.held((a, b), given))
    shown = evenly(POINTS, result.n)
    rows = np.flatnonzero(result.rows)[shown]
    (x, x_ticks), (y, _) = (in_order(table, end, rows) for end in (a, b))
    first, second = str(record.label(a)), str(record.label(b))
    title = f"{first} and {second}{_given(record, given)}: p = {result.pvalue:.2g}"
    found = {
        name: (predictors[shown, 0], values)
        for name, predictors, values in zip(
            (first, second), result.sufficient_predictors, (x, y), strict=True
        )
        if predictors.shape[1] and given
    }
    parts = [
        Panel(title, f"predictor of {name}", name, _spread(np.array(xy)))
        for name, xy in found.items()
    ]
    if len(parts) == 2:
        both = _spread(np.array([predictor for predictor, _ in found.values()]))
        return [*parts, Panel(title, parts[0].x_label, parts[1].x_label, both)]
    return [*parts, Panel(title, first, second, _spread(np.array([x, y]), x_ticks), ticks=x_ticks)]


def curve_panel(record: Record, curve: Curve) -> Panel:
    x, y = str(record.label(curve.x)), str(record.label(curve.y))
    low, middle, high = np.quantile(curve.points[0], [CLIPPED, 0.5, 1 - CLIPPED])
    positive = min(curve.points[0].min(), curve.grid[0]) > 0
    ticks = (
        ("other rows", "these rows") if record.nodes[curve.x].condition is not None else curve.ticks
    )
    many = not ticks and len(np.unique(curve.points[0])) > FEW_VALUES
    log_x = bool(positive and many and high - middle > SKEWED * (middle - low) > 0)
    shown = y if curve.level is None else f"share with {y} = {curve.level}"
    band = curve.fit + 1.96 * curve.error * np.array([[0], [-1], [1]])
    return Panel(
        f"{y} against {x}{_given(record, curve.given)}",
        x,
        shown + " (partial residual)" * bool(curve.given),
        _spread(curve.points, ticks),
        np.vstack([curve.grid, band]),
        ticks,
        log_x,
    )


def _given(record: Record, given: Columns) -> str:
    names = sorted(str(record.label(node)) for node in given if node not in record.controls)
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    return f", given {', '.join(names[:MOST_NAMED])}{more}" * bool(names)


def _spread(points: Floats, ticks: tuple[str, ...] = ()) -> Floats:
    """Shake the points along an axis that has few values, so that they do not hide each other."""
    shifts = np.random.default_rng(0).uniform(-SHAKE, SHAKE, points.shape)
    for axis, values in enumerate(points):
        steps = np.diff(np.unique(values))
        few = 0 < len(steps) < FEW_VALUES or (axis == 0 and len(ticks) > len(steps) > 0)
        shifts[axis] *= np.median(steps) if few else 0
    return points + shifts
