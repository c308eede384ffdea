"""Columns that say which experiment, site or batch each row came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .inputs import column_index
from .limits import FEW_LEVELS, MAX_LEVELS, MIN_ROWS
from .table import Table
from .variables import Node

# With more conditions than this each has too small a share of the rows to be searched by itself,
# and the column is one node.
MOST_CONDITIONS = 16
# A value that no larger share of the rows has does not fill ten rows of a condition by chance.
RARE = 0.25


@dataclass(frozen=True)
class Context:
    """A context column: its position, its name, its conditions, and each row's condition."""

    column: int
    name: Any
    conditions: list[Any]
    codes: Ints

    @classmethod
    def of(cls, table: Table, column: int) -> "Context":
        """Read a column of categories, and refuse one that cannot be a context."""
        name, values = table.names[column], table.values[column]
        what = f"context: column {name!r}"
        if table.incomplete[column]:
            raise ValueError(
                f"{what} is missing at row position {np.isnan(values).argmax()}. Give such rows a "
                "condition, such as 'none', or drop them"
            )
        codes, conditions = values.astype(int), table.labels[column] or []
        if len(conditions) < 2:
            raise ValueError(f"{what} is constant, so there are no conditions to compare")
        if (sizes := np.bincount(codes)).min() == 1:
            raise ValueError(
                f"{what} has only one row in the condition {conditions[sizes.argmin()]!r}. Drop "
                "that row, or merge conditions"
            )
        if len(conditions) > MAX_LEVELS:
            raise ValueError(
                f"{what} has {len(conditions)} conditions and the limit is {MAX_LEVELS}. Name it "
                "under groups instead"
            )
        return cls(column, name, conditions, codes)

    def baselines(self, targets: Mapping[Node, list[int]]) -> list[Any]:
        """Return the conditions said to act on nothing; of two, the one not said to act."""
        named = {
            node.condition: columns
            for node, columns in targets.items()
            if node.column == self.column and node.condition is not None
        }
        if len(self.conditions) == 2 and sum(map(bool, named.values())) == 1:
            return [condition for condition in self.conditions if not named.get(condition)]
        idle = [condition for condition, columns in named.items() if not columns]
        if len(idle) == len(self.conditions):
            raise ValueError(f"targets: every condition of {self.name!r} is given as a baseline")
        return idle

    def set_outright(self, table: Table, column: int) -> list[Any]:
        """Return the conditions that hold a column at one value, which is rare in the others."""
        values = pd.Series(table.values[column])
        by_condition = values.groupby(self.codes).agg(["min", "max", "count"])
        found = []
        for k, (low, high, count) in enumerate(by_condition.to_numpy()):
            if low == high and count >= MIN_ROWS:
                elsewhere = values[self.codes != k].dropna()
                if (
                    len(elsewhere)
                    and (elsewhere == low).mean() < RARE
                    and elsewhere.nunique() > FEW_LEVELS
                ):
                    found.append(self.conditions[k])
        return found

    def nodes(self, targets: Mapping[Node, list[int]]) -> dict[Node, Floats]:
        """Return an indicator for each condition but the baseline, or the column as one node.

        Without a baseline every condition has an indicator, and the search takes the fewest that
        account for a column's changes.
        """
        baselines = self.baselines(targets)
        if len(self.conditions) > MOST_CONDITIONS or (len(self.conditions) == 2 and not baselines):
            return {Node(self.column, context=True): self.codes.astype(float)}
        return {
            Node(self.column, context=True, condition=condition): (self.codes == k).astype(float)
            for k, condition in enumerate(self.conditions)
            if condition not in baselines
        }


def read_targets(
    targets: Any, contexts: Sequence[Context], names: Sequence[Any]
) -> dict[Node, list[int]]:
    """Return the columns that each named condition acts on."""
    if targets is None:
        return {}
    if not isinstance(targets, Mapping):
        raise ValueError(
            f"targets must map conditions to columns, as in {{'drug': ['mek']}}; got {targets!r}"
        )
    if targets and not contexts:
        raise ValueError("targets needs context, the column that gives each row's condition")
    found: dict[Node, list[int]] = {}
    for key, columns in targets.items():
        listed = [columns] if isinstance(columns, str) or not np.iterable(columns) else columns
        acted_on = [column_index(name, names, "targets") for name in listed if name is not None]
        for j in set(acted_on) & {context.column for context in contexts}:
            raise ValueError(f"targets: {names[j]!r} is a context, which nothing causes")
        found.setdefault(_condition(key, contexts), []).extend(acted_on)
    return found


def _condition(key: Any, contexts: Sequence[Context]) -> Node:
    """Find a condition by its value, as ``site=Lyon``, or a context by its name."""
    matches = [
        Node(context.column, context=True, condition=condition)
        for context in contexts
        for condition in context.conditions
        if key == condition
        or str(key)
        in (text := _texts(condition)) + tuple(f"{context.name}={form}" for form in text)
    ] or [Node(context.column, context=True) for context in contexts if key == context.name]
    if len(matches) > 1:
        name = next(context.name for context in contexts if context.column == matches[0].column)
        raise ValueError(f"targets: {key!r} is a condition of two contexts; write '{name}={key}'")
    if not matches:
        known = [condition for context in contexts for condition in context.conditions]
        listed = ", ".join(map(repr, known[:MOST_CONDITIONS]))
        raise ValueError(f"targets: there is no condition {key!r}; the context has {listed}")
    return matches[0]


def _texts(condition: Any) -> tuple[str, ...]:
    """Return a condition as the command and R write it, where 2.0 is 2."""
    return str(condition), f"{condition:g}" if isinstance(condition, float) else str(condition)
