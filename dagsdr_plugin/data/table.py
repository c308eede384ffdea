"""Users' data as one validated table of floats, with names, types and missing values."""

import hashlib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints

Columns = tuple[int, ...]
# The rows of a test: those complete in these columns, each of which has a missing value.
Rows = tuple[int, ...]

# A test needs this many rows, and two more for each conditioning column.
MIN_ROWS = 10
# Each level is a regression term and a feature, so time grows with the square of their number.
MAX_LEVELS = 256
# A copy keeps at least this share of the original's distinct values: rounding may merge a few.
COPY_LEVELS = 0.99
# Text among numbers is a mistake, unless the column has few levels and the text is common in it,
# as in 0, 1, 2, 3+.
FEW_LEVELS, STRAY_SHARE = 12, 0.04


class NamedColumns(list[tuple[Any, Any]]):
    """Data as (name, one-dimensional values) pairs of equal length."""


class Table:
    """Columns of floats, NaN where a value is missing and codes where it is a category.

    Attributes
    ----------
    names : a label per column; its position if the input had none.
    values : array of shape (columns, rows).
    categorical : whether each column is an unordered category.
    groups : each row's person, school or site, numbered from 0; None if rows are independent.
    """

    def __init__(
        self,
        names: Sequence[Any],
        values: Floats,
        categorical: Sequence[bool],
        groups: Ints | None = None,
    ) -> None:
        self.groups = groups
        self.names, self.values, self.categorical = list(names), values, list(categorical)
        self.n_columns, self.n_rows = values.shape
        self._present = ~np.isnan(values)
        self.incomplete: list[bool] = [not row.all() for row in self._present]
        self._last_mask: tuple[Rows, Bools] = ((), np.ones(self.n_rows, bool))

    @classmethod
    def from_data(cls, data: Any, categorical: Any = None) -> "Table":
        """Read a DataFrame or a two-dimensional array; ``categorical`` marks further columns."""
        if isinstance(data, Table):
            return data
        columns = data if isinstance(data, NamedColumns) else split_columns(data)
        if not columns:
            raise ValueError("data has no columns")
        names = [name for name, _ in columns]
        marked = _marked(categorical, names)
        values, kinds = np.empty((len(names), len(columns[0][1]))), []
        for j, (name, column) in enumerate(columns):
            values[j], kind = _encode(name, column, j in marked)
            kinds.append(kind)
        # One bit pattern for zero and one for missing, whichever language the data came from.
        values[np.isnan(values)] = np.nan
        values += 0.0
        return cls(names, values, kinds)

    def select(self, columns: Sequence[int], rows: Any = slice(None)) -> "Table":
        """Return a table of some columns and rows."""
        values = np.ascontiguousarray(self.values[list(columns)][:, rows])
        names, kinds = ([part[j] for j in columns] for part in (self.names, self.categorical))
        return Table(names, values, kinds, None if self.groups is None else self.groups[rows])

    def mask(self, rows: Rows) -> Bools:
        """Return which rows are complete in the columns ``rows``."""
        last = self._last_mask
        if last[0] != rows:
            complete = self._present.take(np.array(rows, int), 0).all(axis=0)
            last = self._last_mask = rows, np.asarray(complete)
        return last[1]

    def count(self, rows: Rows) -> int:
        return int(np.count_nonzero(self.mask(rows))) if rows else self.n_rows

    def column(self, index: int, rows: Rows = ()) -> Floats:
        values: Floats = self.values[index]
        return values[self.mask(rows)] if rows else values

    def observed(self, index: int) -> Floats:
        """Return a column without its missing values."""
        return np.asarray(self.values[index][self._present[index]])

    def label(self, columns: Iterable[int]) -> str:
        """Name columns in a message."""
        return ", ".join(repr(self.names[j]) for j in columns)

    @cached_property
    def digests(self) -> list[bytes]:
        """A hash of each column's type and values."""
        return [
            hashlib.sha256(values.data).digest() + bytes([kind])
            for values, kind in zip(self.values, self.categorical, strict=True)
        ]

    @cached_property
    def digest(self) -> str:
        """A hash of all of the data."""
        return hashlib.sha256(b"".join(self.digests)).hexdigest()

    def copies(self) -> list[list[int]]:
        """Return the groups of columns that are monotone functions, or renamings, of each other."""
        if not self.n_rows:
            return []
        # Copies take their extremes in the same rows, so few pairs need a closer look.
        suspects: dict[frozenset[Any], list[list[int]]] = {}
        for j, values in enumerate(self.values):
            values = self.observed(j) if self.incomplete[j] else values
            if not len(values) or len(key := frozenset((values.argmin(), values.argmax()))) < 2:
                continue
            groups = suspects.setdefault(key, [])
            group = next((group for group in groups if self._same(group[0], j)), None)
            if group is None:
                groups.append([j])
            else:
                group.append(j)
        return sorted(group for groups in suspects.values() for group in groups if len(group) > 1)

    def _same(self, i: int, j: int) -> bool:
        if not np.array_equal(self._present[i], self._present[j]):
            return False
        first, second = self.observed(i), self.observed(j)
        counts = len(np.unique(first)), len(np.unique(second))
        if min(counts) < COPY_LEVELS * max(counts):
            return False
        return any(
            (np.diff(other[np.lexsort((other, first))]) >= 0).all() for other in (second, -second)
        )


def as_array(data: Any) -> Any:
    """Turn nested lists into an array without turning their numbers into text."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, data.data.astype(object))
    array = np.asarray(data)
    return np.asarray(data, dtype=object) if array.dtype.kind in "US" else array


def split_columns(data: Any) -> list[tuple[Any, Any]]:
    """Return the (name, values) pairs of a DataFrame or a two-dimensional array."""
    if isinstance(data, pd.DataFrame):
        return list(data.items())
    array = as_array(data)
    if array.ndim != 2:
        raise ValueError(f"data must have rows and columns; got {array.ndim} dimension(s)")
    return list(enumerate(array.T))


def column_index(column: Any, names: Sequence[Any], what: str) -> int:
    """Find a column by its name or, failing that, its position."""
    if not isinstance(column, bool | np.bool_):
        if column in names:
            return names.index(column)
        if isinstance(column, Integral) and 0 <= int(column) < len(names):
            return int(column)
    raise ValueError(f"{what}: there is no column {column!r} among the {len(names)} columns")


def _marked(categorical: Any, names: Sequence[Any]) -> set[int]:
    if categorical is None:
        return set()
    listed = list(categorical) if np.iterable(categorical) else [categorical]
    if isinstance(categorical, str):
        listed = [categorical]
    if len(listed) == len(names) and all(isinstance(item, bool | np.bool_) for item in listed):
        return {j for j, flag in enumerate(listed) if flag}
    return {column_index(item, names, "categorical") for item in listed}


def _encode(name: Any, column: Any, marked: bool) -> tuple[Floats, bool]:
    """Return a column as floats, and whether it is an unordered category."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        if dtype.ordered and not marked:
            codes = pd.Categorical(column).codes
            return np.where(codes < 0, np.nan, codes), False
        return _codes(column), True
    if dtype.kind == "c":
        raise ValueError(f"column {name!r} holds complex numbers")
    if dtype.kind in "mM":
        column = pd.Series(column)
        column = (column - column.min()).dt.total_seconds()
    elif dtype.kind not in "biuf":
        column = np.asarray(column, dtype=object)
        missing = pd.isna(column)
        if marked or _is_text(name, column[~missing]):
            return _codes(column), True
        column = np.where(missing, np.nan, column)
    if isinstance(column, np.ndarray):
        values = column.astype(float)
    else:
        values = pd.Series(column).to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        row = np.isinf(values).argmax()
        raise ValueError(f"column {name!r} has an infinite value, at row position {row}")
    return (_codes(values), True) if marked else (values, False)


def _is_text(name: Any, present: Any) -> bool:
    """Tell text from numbers in a column of objects; a mixture is a mistake in the data."""
    if all(issubclass(kind, Real | np.bool_ | Decimal) for kind in set(map(type, present))):
        return False
    distinct = pd.Series(pd.unique(present))
    words = distinct[pd.to_numeric(distinct, errors="coerce").isna()]
    strays = pd.Series(present).isin(words).sum()
    allowed = len(present) * (0.5 if len(distinct) > FEW_LEVELS else STRAY_SHARE)
    if 0 < strays <= max(allowed, 1):
        raise ValueError(
            f"column {name!r} holds numbers but also the text {words.iloc[0]!r}. Correct it or "
            "leave it empty; if the column is a category, list it under categorical"
        )
    if not len(words) and len(distinct) > FEW_LEVELS:
        raise ValueError(
            f"column {name!r} holds numbers stored as text, such as {distinct[0]!r}. Convert "
            "them; if the column is a category, list it under categorical"
        )
    return True


def _codes(column: Any) -> Floats:
    """Number the levels by first appearance, so that their names cannot matter."""
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)
