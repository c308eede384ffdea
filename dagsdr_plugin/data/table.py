"""Users' data as one validated table of floats, with names, types and missing values."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .canonical import Content, by_frequency, level_counts
from .encoding import encode, group_codes, is_rounding_error
from .inputs import NamedColumns, chosen_columns, find_groups, split_columns

Columns = tuple[int, ...]
# The rows of a test: those complete in these columns, each of which has a missing value.
Rows = tuple[int, ...]


class Source(NamedTuple):
    """The columns as the user gave them, and those marked as categories."""

    columns: NamedColumns
    marked: set[int]


class Table:
    """Columns of floats, NaN where a value is missing and codes where it is a category.

    Attributes
    ----------
    names : a label per column; its position if the input had none.
    values : array of shape (columns, rows).
    categorical : whether each column is an unordered category. Code 0 is its commonest level.
    groups : each row's person, school or site, numbered from 0; None if rows are independent.
    labels : per column None or, for a category, ordered or not, the name of each code.
    source : the input that the table was made or selected from, by which a cache knows it.
    """

    def __init__(
        self,
        names: Sequence[Any],
        values: Floats,
        categorical: Sequence[bool],
        groups: Ints | None = None,
        labels: Sequence[list[Any] | None] | None = None,
        source: Source | None = None,
    ) -> None:
        self.names, self.values, self.categorical = list(names), values, list(categorical)
        self.n_columns, self.n_rows = values.shape
        self.groups, self.source = groups, source
        self.labels = list(labels or [None] * self.n_columns)
        self._present = values == values
        self.incomplete: list[bool] = (~self._present.all(axis=1)).tolist()
        self._last_mask: tuple[Rows, Bools] = ((), np.ones(self.n_rows, bool))

    @classmethod
    def from_data(
        cls, data: Any, categorical: Any = None, groups: Any = None, *, named: bool = False
    ) -> "Table":
        """Read a table or a two-dimensional array, row for row.

        ``categorical`` marks further columns. ``groups`` is a label for each row, or the name of
        a column, which is then not one of the table's. With ``named`` an array's columns are
        called X1, X2 and so on.
        """
        if isinstance(data, Table):
            if groups is None:
                return data
            columns = NamedColumns(zip(data.names, data.values, strict=True))
            categorical, given = data.categorical, data
        else:
            columns, given = split_columns(data, named), None
        marked = chosen_columns(categorical, [name for name, _ in columns], "categorical")
        groups, position = find_groups(groups, columns)
        kept = [j for j in range(len(columns)) if j != position]
        if not kept:
            raise ValueError("data has no columns")
        table = _encoded(Source(columns, marked), kept) if given is None else given.select(kept)
        if groups is not None:
            table.groups = group_codes(groups, table.n_rows)
        table._number_levels()
        return table

    def select(self, columns: Sequence[int], rows: Any = slice(None)) -> "Table":
        """Return a table of some columns and rows, which are positions, a mask or a slice."""
        values = np.empty((len(columns), len(self._last_mask[1][rows])))
        for k, j in enumerate(columns):
            values[k] = self.values[j][rows]
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]
        names, kinds = ([part[j] for j in columns] for part in (self.names, self.categorical))
        return Table(names, values, kinds, groups, [self.labels[j] for j in columns], self.source)

    def canonical_order(self) -> list[int]:
        """Return the columns in an order set by their content, and by their names at a tie."""
        if not self.values.size:
            return list(range(self.n_columns))
        return [j for j in self._content().column_order() if j < self.n_columns]

    def canonical_rows(self) -> Ints:
        """Return the rows in an order set by their content. Any stretch is a random sample."""
        return self._content().row_order() if self.values.size else np.arange(self.n_rows)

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
        values: Floats = self.values[index]
        return values[self._present[index]] if self.incomplete[index] else values

    def label(self, columns: Iterable[int]) -> str:
        """Name columns in a message."""
        return ", ".join(repr(self.names[j]) for j in columns)

    @cached_property
    def digest(self) -> str:
        """A hash of all of the data. It identifies them, and must order or seed nothing."""
        parts = list(map(column_digest, self.values, self.categorical))
        if self.groups is not None:
            parts.append(self.groups.astype(np.int64).tobytes())
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"source": None}  # A worker needs no second copy of the data.

    def _content(self) -> Content:
        """Return the columns' content, with the groups as a last category."""
        names = [str(name) for name in self.names]
        if self.groups is None:
            return Content(self.values, self.categorical, names)
        columns = [*self.values, self.groups.astype(float)]
        return Content(columns, [*self.categorical, True], [*names, ""])

    def _number_levels(self) -> None:
        """Number the levels of each category, and the groups, by frequency and then by content."""
        codes = {j: self.values[j] for j in range(self.n_columns) if self.categorical[j]}
        if self.groups is not None:
            codes[self.n_columns] = self.groups.astype(float)

        def renumber(j: int, order: Ints) -> None:
            present = codes[j] == codes[j]
            codes[j][present] = np.argsort(order)[codes[j][present].astype(np.intp)]
            if j == self.n_columns:
                self.groups = codes[j].astype(np.intp)
            elif (labels := self.labels[j]) is not None:
                self.labels[j] = [labels[k] for k in order]

        for j in codes:
            renumber(j, by_frequency(codes[j]))
        if tied := [j for j in codes if (np.diff(level_counts(codes[j])) == 0).any()]:
            content = self._content()
            for j, order in [(j, content.level_order(j)) for j in tied]:
                renumber(j, order)


def column_digest(values: Floats, categorical: bool) -> bytes:
    """Hash a column, with one bit pattern for zero and one for a missing value."""
    plain = np.where(np.isnan(values), np.nan, values + 0.0)
    return hashlib.sha256(plain.data).digest() + bytes([categorical])


def _encoded(source: Source, kept: Sequence[int]) -> Table:
    values = np.empty((len(kept), len(source.columns[0][1])))
    kinds, labels = [], []
    for k, j in enumerate(kept):
        values[k], kind, names = encode(*source.columns[j], j in source.marked)
        kinds.append(kind)
        labels.append(names)
    values += 0.0  # Minus zero is zero.
    ends = (end.reduce(values, axis=1, initial=np.nan).tolist() for end in (np.fmin, np.fmax))
    for column, low, high in zip(values, *ends, strict=True):
        if is_rounding_error(column, low, high):
            column[column == column] = low
    return Table([source.columns[j][0] for j in kept], values, kinds, None, labels, source)
