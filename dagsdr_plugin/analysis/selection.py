"""Which of the user's rows and columns are searched."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..data.lags import changes_within, keeps_time, move_together
from ..data.repeats import note_repeats, repeated_rows
from ..data.screening import screen
from .inputs import Inputs

# The test allows for groups if there are ten, which a resample of this many has. Fewer groups are
# held fixed as a category.
MANY_GROUPS = 16


@dataclass(frozen=True)
class Selection:
    """Positions in the user's table.

    Attributes
    ----------
    columns : those that are searched as they are or at lags; no context is among them.
    left_out : why each of the others is not, if it has no role.
    originals : the column of which each copy is a copy.
    """

    rows: Ints
    columns: list[int]
    left_out: dict[int, str]
    originals: dict[int, int]


def select(inputs: Inputs, keep: Collection[int]) -> Selection:
    """Leave out useless columns, unless they are to ``keep``, and rows that were entered twice."""
    table, independent = inputs.table, inputs.timeline is None
    contexts = [context.column for context in inputs.contexts]
    # Contexts go first, so that a column which repeats one is its copy.
    order = contexts + [j for j in range(table.n_columns) if j not in (*contexts, *inputs.roles)]
    rows, part = np.arange(table.n_rows), table.select(order)
    if independent and (repeated := repeated_rows(part)).any():
        rows = rows[~repeated]
        part = table.select(order, rows)
    why, copied = screen(part, [k for k, j in enumerate(order) if j in keep or j in contexts])
    left_out = {order[k]: reason for k, reason in why.items() if k >= len(contexts)}
    originals = {order[k]: order[i] for k, i in copied.items() if k >= len(contexts)}
    if not independent:
        _screen_series(inputs, order[len(contexts) :], left_out, originals)
    if table.groups is not None and (count := table.groups.max() + 1) < MANY_GROUPS:
        for j in order[len(contexts) :]:
            if j not in left_out and not changes_within(table.values[j], table.groups):
                left_out[j] = f"constant within each group, and {count} are too few to compare"
    originals = {j: original for j, original in originals.items() if original not in left_out}
    columns = [j for j in order[len(contexts) :] if j not in left_out]
    if independent and left_out and columns:  # An identifier can hide that a row is a repeat.
        rows = rows[~repeated_rows(table.select(contexts + columns, rows))]
    if len(rows) < table.n_rows:
        note_repeats(~np.isin(np.arange(table.n_rows), rows))
    return Selection(rows, columns, dict(sorted(left_out.items())), originals)


def _screen_series(
    inputs: Inputs, columns: list[int], left_out: dict[int, str], originals: dict[int, int]
) -> None:
    """Amend the screening for time series, where the time is held fixed."""
    table, timeline = inputs.table, inputs.timeline
    assert timeline is not None
    for j, original in list(originals.items()):
        # Two series that only rise are in the same order, and yet are two.
        measured = not table.categorical[j] and not table.categorical[original]
        if measured and not move_together(table.values[j], table.values[original], timeline):
            del left_out[j], originals[j]
    for j in columns:
        if not table.categorical[j] and keeps_time(table.values[j], timeline):
            left_out[j] = "a count of the steps"
            originals.pop(j, None)
