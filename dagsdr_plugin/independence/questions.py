"""A user's x, y and conditioning set, checked and put in one form."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from ..data.inputs import column_index
from ..data.table import Columns, Table

# The columns x, y and the conditioning set. In the set, ~c stands for a column c that is not
# conditioned on, but must be observed in the test's rows.
Question = tuple[Columns, Columns, Columns]

_INTEGERS = frozenset([int, np.int64])


class Questions:
    """Finds the columns of a table by position or by name.

    If the columns have integers for names, one of them may be another column's position. It is
    refused unless integers are read ``by_position``.
    """

    def __init__(self, table: Table, by_position: bool, group_column: int | None = None) -> None:
        self.table, self.group_column = table, group_column
        named = [] if by_position else enumerate(table.names)
        self._numbered = {name: j for j, name in named if isinstance(name, Integral) and name != j}
        self._plain = set(range(table.n_columns)) - {group_column, *self._numbered}

    def __call__(self, X: Any, Y: Any, condition_set: Any, by_position: bool) -> Question:
        # A host's search asks millions of these, so plain positions are only looked up.
        if type(X) in _INTEGERS and type(Y) in _INTEGERS and type(condition_set) is tuple:
            asked = X, Y, *condition_set
            if _INTEGERS.issuperset(map(type, condition_set)) and self._plain.issuperset(asked):
                i, j, *rest = positions = [*map(int, asked)]
                if len(set(positions)) == len(positions):
                    rest.sort()
                    return ((i,), (j,), tuple(rest)) if i < j else ((j,), (i,), tuple(rest))
        x, y = self.columns(X, by_position), self.columns(Y, by_position)
        given = () if condition_set is None else self.columns(condition_set, by_position)
        if not x or not y:
            raise ValueError("x and y must each have at least one column")
        every = x + y + given
        if len(set(every)) < len(every):
            twice = self.table.label(j for j in sorted(set(every)) if every.count(j) > 1)
            raise ValueError(f"column {twice} is in more than one of x, y and the conditioning set")
        if self.group_column is not None and self.group_column in every:
            raise ValueError(
                f"column {self.table.label([self.group_column])} is the groups, so no test can use "
                "it. Leave it out of the data, and give groups a label for each row"
            )
        return (x, y, given) if x < y else (y, x, given)

    def columns(self, columns: Any, by_position: bool = False) -> Columns:
        """Return the sorted positions of one column or of several."""
        kind, table = type(columns), self.table
        if kind is int or kind is np.int64:
            inside = 0 <= columns < table.n_columns
            if not by_position and columns in self._numbered:
                if inside:
                    raise ValueError(
                        f"{columns} is the name of one column and the position of another. Give "
                        "the columns names that are text, or pass an array"
                    )
                return (self._numbered[columns],)
            if inside:
                return (int(columns),)
        elif kind is tuple and not columns:
            return ()
        elif isinstance(columns, str):
            if table.names.count(columns) == 1 or table.names == list(range(table.n_columns)):
                return (column_index(columns, table.names, "x, y or the conditioning set"),)
            raise ValueError(f"the data do not have exactly one column named {columns!r}")
        elif isinstance(columns, Iterable):
            return tuple(sorted({j for one in columns for j in self.columns(one, by_position)}))
        elif isinstance(columns, Integral) and not isinstance(columns, bool):
            return self.columns(int(columns), by_position)
        last = table.n_columns - 1
        raise ValueError(
            f"column index {columns} is out of range: expected an integer, 0 to {last}"
        )
