"""The containers that users pass, as named columns, and the ways in which they name one."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from .limits import check_size


class NamedColumns(list[tuple[Any, Any]]):
    """Data as (name, one-dimensional values) pairs of equal length.

    ``numbers`` gives, by name, the floats that R stores for a date or an ordered factor. A cache
    knows such a column by them.
    """

    numbers: Mapping[Any, Sequence[float]] = MappingProxyType({})


def as_pandas(data: Any) -> Any:
    """Convert a table or column of polars, pyarrow and their like; leave other data as it is."""
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data) if data.dtype.names else data
    if isinstance(data, dict):
        return pd.DataFrame(data)
    if type(data).__module__.partition(".")[0] in ("builtins", "pandas"):
        return data
    import narwhals

    wrapped = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, narwhals.LazyFrame):
        wrapped = wrapped.collect()
    if isinstance(wrapped, narwhals.DataFrame):
        check_size(*wrapped.shape)
    return data if wrapped is data else wrapped.to_pandas()


def as_array(data: Any) -> Any:
    """Turn nested lists into an array without turning their numbers into text."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, data.data.astype(object))
    array = np.asarray(data)
    text = array.dtype.kind in "US" and not isinstance(data, np.ndarray)
    return np.asarray(data, dtype=object) if text else array


def split_columns(data: Any, named: bool = False) -> NamedColumns:
    """Return the columns of a table or a two-dimensional array, without copying them.

    An array's columns are called by their positions or, if ``named``, X1, X2 and so on.
    """
    if isinstance(data, NamedColumns):
        check_size(len(data[0][1]) if data else 0, len(data))
        return data
    data = as_pandas(data)
    if len(getattr(data, "shape", ())) == 2:
        check_size(*data.shape)
    if isinstance(data, pd.DataFrame):
        columns = NamedColumns(data.items())
        columns.numbers = data.attrs.get("numbers", {})
        return columns
    array = as_array(data)
    if array.ndim != 2:
        raise ValueError(f"data must have rows and columns; got {array.ndim} dimension(s)")
    check_size(*array.shape)
    return NamedColumns((f"X{j + 1}" if named else j, v) for j, v in enumerate(array.T))


def column_index(column: Any, names: Sequence[Any], what: str) -> int:
    """Find a column by its name or, failing that, its position. An array's are X1, X2 and so on."""
    if not isinstance(column, bool | np.bool_):
        if column in names:
            return names.index(column)
        if isinstance(column, Integral) and 0 <= int(column) < len(names):
            return int(column)
        if list(names) == list(range(len(names))):
            return column_index(column, [f"X{j + 1}" for j in names], what)
    raise ValueError(f"{what}: there is no column {column!r} among the {len(names)} columns")


def chosen_columns(choice: Any, names: Sequence[Any], what: str) -> set[int]:
    """Find the columns of an option: one, a list of names or positions, or a mask."""
    if choice is None:
        return set()
    listed = list(choice) if pd.api.types.is_list_like(choice) else [choice]
    if len(listed) == len(names) and all(isinstance(item, bool | np.bool_) for item in listed):
        return {j for j, flag in enumerate(listed) if flag}
    return {column_index(item, names, what) for item in listed}


def find_groups(groups: Any, columns: NamedColumns) -> tuple[Any, int | None]:
    """Return the rows' group labels, and the position of their column if ``groups`` names one."""
    if isinstance(groups, str | Integral):
        position = column_index(groups, [name for name, _ in columns], "groups")
        return columns[position][1], position
    return groups, None
