"""Rows that were entered more than once, as opposed to rows that are equal by chance.

A repeated row is no second observation, and a test that counts it rejects too often. But counts,
scales and designed experiments have equal rows by nature. What tells the two apart is near misses:
where rows can be equal by chance, about as many differ by just one step in one column.
"""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..numerics.sorting import count_distinct, levels_of
from .canonical import scramble
from .copies import find_copies
from .limits import FEW_LEVELS
from .table import Table

# Repeats are accidents if they outnumber those that chance would give by this factor.
MARGIN = 10
# Rows that typically come more often than this are the replicates of a design, unless there is
# twice the usual evidence: two continuous columns, or four rounded ones.
REPLICATES = 4


def count_once(table: Table) -> Table:
    """Return the table without its repeated rows, with a note if it had any."""
    repeated = repeated_rows(table)
    if not repeated.any():
        return table
    note_repeats(repeated)
    return table.select(range(table.n_columns), ~repeated)


def note_repeats(repeated: Bools) -> None:
    """Tell the user how many rows were left out as repeats."""
    warnings.warn(
        f"{repeated.sum()} of the {len(repeated)} rows repeat an earlier row, in measurements "
        "that cannot be equal by chance. Each such row is counted once",
        stacklevel=3,
    )


def repeated_rows(table: Table) -> Bools:
    """Mark the rows that repeat an earlier one, in the same group, and not by chance."""
    repeated = np.zeros(table.n_rows, bool)
    if (equal := _equal_rows(table)) is None:
        return repeated
    levels = [np.unique(table.observed(j)) for j in range(table.n_columns)]
    n_levels = list(map(len, levels))
    measured = [j for j, n in enumerate(n_levels) if n > FEW_LEVELS and not table.categorical[j]]
    if not measured:
        return repeated
    first, pattern = equal
    if table.groups is not None:  # A trait of the person or site repeats by design.
        by_group = pd.DataFrame(table.values[measured].T, columns=measured).groupby(table.groups)
        measured = [j for j, varies in (by_group.max() > by_group.min()).any().items() if varies]
    counts, continuous = np.bincount(pattern), {j for j in measured if _continuous(levels[j])}
    needed = 4 if 2 * counts[counts > REPLICATES].sum() > table.n_rows else 2
    if len(measured) + len(continuous) < needed:
        return repeated
    distinct = table.select(range(table.n_columns), first)
    # At zero, a floor or a ceiling, many rows meet by nature.
    values = distinct.values[measured]
    low, high = np.array([levels[j][[0, -1]] for j in measured]).T[:, :, None]
    suspect = (counts > 1) & ((low < values) & (values < high) & (values != 0)).any(axis=0)
    if suspect.mean() > 0.5:  # Unless the whole table is there twice.
        suspect |= counts == np.median(counts)
    order = sorted(distinct.canonical_order(), key=lambda j: (j not in measured, n_levels[j]))
    count = suspect.sum()
    if count and all(count > MARGIN * pairs for pairs in _repeats_by_chance(distinct, order)):
        copies = {j for group in find_copies(distinct, measured) for j in group[1:]}
        if len(set(measured) - copies) + len(continuous - copies) >= needed:
            repeated = suspect[pattern]
            repeated[first] = False
    return repeated


def _equal_rows(table: Table) -> tuple[Ints, Ints] | None:
    """Return the first row of each pattern, and each row's pattern; None if all rows differ."""
    keys = (np.zeros(table.n_rows) if table.groups is None else table.groups).astype(np.uint64)
    for values, gaps in zip(table.values, table.incomplete, strict=True):
        plain = np.where(np.isnan(values), np.nan, values) if gaps else values
        keys = scramble(keys) + plain.view(np.uint64)
    if count_distinct(keys) == table.n_rows:
        return None
    pattern = pd.factorize(keys)[0]
    # Patterns are numbered as they first appear.
    return np.flatnonzero(np.diff(np.maximum.accumulate(pattern), prepend=-1)), pattern


def _continuous(levels: Floats) -> bool:
    """Whether a column is measured far more finely than its sorted levels are spaced."""
    gaps = np.sort(levels[1:] - levels[:-1])
    return bool(gaps[len(gaps) // 4] > MARGIN * gaps[0])


def _repeats_by_chance(distinct: Table, order: Sequence[int]) -> Iterator[float]:
    """Estimate, from a table of distinct rows, how many pairs of rows chance makes equal.

    The first columns of ``order`` may fix the rest, as height and weight fix a body mass index.
    So there is an estimate for each start of the order that tells nearly every row apart.
    """
    cells = np.zeros(distinct.n_rows) if distinct.groups is None else distinct.groups.astype(float)
    rows = np.arange(distinct.n_rows)
    for j in order:
        column, ordered = levels_of(distinct.values[j]), not distinct.categorical[j]
        width = len(column.values) + 1
        # The odds of equal to neighbouring levels in the column alone carry over to each cell.
        equal, near = _pairs(np.arange(width - 1), column.counts, width, ordered)
        odds = equal / max(near, 1)
        joint = levels_of(cells * width + column.of_row[rows])
        equal, near = _pairs(joint.values.astype(np.intp), joint.counts, width, ordered)
        expected = (near + 1) * odds  # One more, as a count of none is little evidence.
        if MARGIN * equal <= expected:
            yield expected
        if not equal:
            return
        shared = joint.counts[joint.of_row] > 1  # A row alone in its cell is in no more pairs.
        rows, cells = rows[shared], joint.of_row[shared].astype(float)


def _pairs(keys: Ints, counts: Floats, width: int, ordered: bool) -> tuple[float, float]:
    """Count the pairs of rows with equal keys, and with neighbouring levels in one cell.

    A key is a cell times ``width`` plus a level, and ``counts`` are the rows of the sorted keys.
    Without an order all levels are neighbours.
    """
    squares = counts @ counts
    if ordered:
        near = (counts[1:] * counts[:-1]) @ (keys[1:] - keys[:-1] == 1)
    else:
        near = ((np.bincount(keys // width, counts) ** 2).sum() - squares) / 2
    return float(squares - counts.sum()) / 2, float(near)
