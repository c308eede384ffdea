"""The user's data, with the columns that give each row's time, group and condition."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.contexts import Context
from ..data.encoding import group_codes
from ..data.inputs import NamedColumns, as_pandas, chosen_columns, column_index, split_columns
from ..data.table import Table
from ..data.timeline import Timeline, as_dates
from ..independence.options import check_rows


@dataclass(frozen=True)
class Inputs:
    """A table row for row as the user gave it, and what its columns are for.

    Attributes
    ----------
    roles : the columns that are the time or the groups, and which of the two.
    timeline : with lags, when each row was observed.
    dates : each row's date, by the index and by every column of dates.
    """

    table: Table
    roles: Mapping[int, str]
    contexts: list[Context]
    timeline: Timeline | None
    dates: list[pd.DatetimeIndex]


def named_table(data: Any, categorical: Any = None, groups: Any = None) -> Table:
    """Read the data of a graph: at least two columns, each with a name of its own."""
    table = Table.from_data(data, categorical, groups, named=True)
    _check_graph(table, 2)
    return table


def read_inputs(
    data: Any, categorical: Any, context: Any, lags: int | None, time: Any, groups: Any
) -> Inputs:
    """Read the data of ``discover``, and refuse roles that do not fit it."""
    if time is not None and lags is None:
        raise ValueError("time needs lags: the most steps that an effect may take")
    data = as_pandas(data)
    index = data.index if isinstance(data, pd.DataFrame) else None
    if isinstance(data, Table):
        columns = NamedColumns(zip(data.names, data.values, strict=True))
        categorical, groups = data.categorical, data.groups if groups is None else groups
    else:
        columns = split_columns(data, named=True)
    names = [name for name, _ in columns]
    groups, at_groups = _role("groups", groups, columns, index)
    times, at_time = _role("time", time, columns, index)
    if isinstance(context, pd.Series | np.ndarray) and len(context) > len(names):
        raise ValueError("context must name columns of the data; add these values as one")
    contexts = sorted(chosen_columns(context, names, "context"))
    taken = [j for j in (at_groups, at_time, *contexts) if j is not None]
    for j in taken:
        if taken.count(j) > 1:
            raise ValueError(f"column {names[j]!r} can be only one of context, time and groups")
    dates = {} if lags == 0 else _dates(columns, index, taken)
    timeline = None
    if lags and columns:
        n_rows = len(columns[0][1])
        series = np.zeros(n_rows, int) if groups is None else group_codes(groups, n_rows)
        if time is None and isinstance(index, pd.TimedeltaIndex):
            times = index
        elif time is None:
            times, at_time = _own_time(dates, series)
        what = "time" if at_time is None else f"time (column {names[at_time]!r})"
        timeline = Timeline.of(times, series, what)
    roles = {
        j: f"the {role}" for j, role in ((at_groups, "groups"), (at_time, "time")) if j is not None
    }
    if roles:
        # These columns are not searched, and so need not be readable as measurements.
        filler = np.zeros(len(columns[0][1])) if timeline is None else timeline.clock
        columns = NamedColumns((n, filler if j in roles else v) for j, (n, v) in enumerate(columns))
    marked = chosen_columns(categorical, names, "categorical") - roles.keys() | set(contexts)
    table = Table.from_data(columns, [j in marked for j in range(len(names))], groups)
    _check_graph(table, len(roles) + (1 if lags else 2))
    if len(roles) + len(contexts) == table.n_columns:
        raise ValueError("context names every column, which leaves none for it to cause")
    found = [Context.of(table, j) for j in contexts]
    return Inputs(table, roles, found, timeline, list(dates.values()))


def _check_graph(table: Table, least: int) -> None:
    if table.n_columns < least:
        raise ValueError(
            f"a graph needs two columns; the data have only {table.label(range(table.n_columns))}"
        )
    check_rows(table)
    names = pd.Index(map(str, table.names))
    if names.has_duplicates:
        raise ValueError(f"two columns are named {names[names.duplicated()][0]!r}; rename one")


def _role(
    option: str, given: Any, columns: NamedColumns, index: pd.Index | None
) -> tuple[Any, int | None]:
    """Return a column's values and position, or those of an index level or a vector and None."""
    if given is None:
        return None, None
    names, given = [name for name, _ in columns], as_pandas(given)
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    if pd.api.types.is_list_like(given) and not (isinstance(given, tuple) and given in names):
        if np.ndim(given) != 1 or len(given) != len(columns[0][1]):
            raise ValueError(
                f"{option} must be one column's name, or a value for each of the "
                f"{len(columns[0][1])} rows; got shape {np.shape(given)}"
            )
        # A column of the data, passed by value, has the role all the same.
        name = getattr(given, "name", None)
        same = name in names and np.array_equal(given, columns[names.index(name)][1])
        return given, names.index(name) if same else None
    if given not in names and index is not None and given in index.names:
        return index.get_level_values(given), None
    position = column_index(given, names, option)
    return columns[position][1], position


def _dates(
    columns: NamedColumns, index: pd.Index | None, taken: list[int]
) -> dict[int, pd.DatetimeIndex]:
    """Return the dates in the index, under negative keys, and in the columns without a role."""
    levels = range(0 if index is None else index.nlevels)
    sources = {~k: index.get_level_values(k) for k in levels if index is not None}
    sources |= {j: values for j, (_, values) in enumerate(columns) if j not in taken}
    dates = {key: as_dates(values) for key, values in sources.items()}
    return {key: when for key, when in dates.items() if when is not None}


def _own_time(dates: Mapping[int, pd.DatetimeIndex], series: Any) -> tuple[Any, int | None]:
    """Return the index's dates or else the column of dates that changes most, with its position."""
    variety = {
        key: pd.Series(when).groupby(series).nunique().sum() - series.max() - 1
        for key, when in dates.items()
    }
    changing = [key for key in dates if variety[key] > 0]
    if not changing:
        return None, None
    key = min(changing, key=lambda key: (key >= 0, -variety[key], dates[key].min().value))
    return dates[key], key if key >= 0 else None
