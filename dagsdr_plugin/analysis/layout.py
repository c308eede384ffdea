"""How the rows of the searched table are made from rows that depend on each other."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..data.lags import Past, changes_within
from .inputs import Inputs
from .selection import MANY_GROUPS, Selection

# A column of the searched table, and whether it is an unordered category.
Values = tuple[Floats, bool]


class Layout(NamedTuple):
    """The rows of the searched table.

    Attributes
    ----------
    values : the user's columns, less any trend and season.
    rows : ``rows[lag]`` are the user's rows from which the nodes at that lag take their values.
    groups : each row's group, if the test is to allow for groups.
    units : each row's own number, group or stretch of time, with which a resample takes it.
    controls : what every column may depend on: the time, its seasons and, if few, the groups.
    steady : the columns that never change within a series, and so have no past of their own.
    """

    values: Floats
    rows: Ints
    groups: Ints | None
    units: Ints
    controls: dict[str, Values]
    steady: frozenset[int] = frozenset()


def lay_out(inputs: Inputs, selection: Selection, lags: int) -> Layout:
    """Arrange the selected rows, with their past if there are ``lags``."""
    if lags:
        return _series(inputs, selection.columns, lags)
    table, rows = inputs.table, selection.rows
    if table.groups is None:
        return Layout(table.values, rows[None], None, rows, {})
    groups = table.groups[rows]
    if groups.max() + 1 >= MANY_GROUPS:
        return Layout(table.values, rows[None], groups, groups, {})
    return Layout(table.values, rows[None], None, rows, _group_control(inputs, rows))


def _series(inputs: Inputs, columns: list[int], lags: int) -> Layout:
    from ..data.trends import adjust  # SciPy's transforms are slow to load.

    table, timeline = inputs.table, inputs.timeline
    assert timeline is not None
    steady = frozenset(j for j in columns if not changes_within(table.values[j], timeline.series))
    moving = [j for j in columns if j not in steady]
    seen = np.asarray(~np.isnan(table.values[moving]).all(axis=0) | (not moving))
    past = Past.of(timeline, seen, lags)
    now, many = past.rows[0], timeline.series.max() + 1 >= MANY_GROUPS
    # What is constant within a series can be studied only if the series keep their levels.
    compared = steady or not all(changes_within(c.codes, timeline.series) for c in inputs.contexts)
    clustered = many and (compared or not past.has_long_series())
    controls = {} if clustered else _group_control(inputs, now)
    values = table.values.copy()
    conditions = [context.codes for context in inputs.contexts]
    values[moving], clocks = adjust(
        table.select(moving), timeline, past.rows, conditions, own_levels=bool(controls)
    )
    controls |= {name: (at[now], False) for name, at in clocks.items()}
    groups = table.groups[now] if many and table.groups is not None else None
    units = past.blocks() if groups is None else groups
    return Layout(values, past.rows, groups if clustered else None, units, controls, steady)


def _group_control(inputs: Inputs, rows: Ints) -> dict[str, Values]:
    """Return the groups as a category to hold fixed, unless a context already names them."""
    if (groups := inputs.table.groups) is None:
        return {}
    fixed = [context for context in inputs.contexts if not changes_within(context.codes, groups)]
    if any(len(context.conditions) > groups.max() for context in fixed):
        return {}
    if fixed:
        raise ValueError(
            f"context: column {fixed[0].name!r} is constant within each group, and "
            f"{groups.max() + 1} groups are too few to tell its effect from theirs; "
            f"{MANY_GROUPS} would do"
        )
    return {"the groups": (groups[rows].astype(float), True)}
