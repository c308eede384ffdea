"""Rows that were entered more than once, as opposed to rows that are equal by chance.

A repeated row is no second observation, and a test that counts it rejects too often. But counts,
scales and designed experiments have equal rows by nature. What tells the two apart is near misses:
where rows can be equal by chance, about as many differ by just one step in one column.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints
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
    if (keys := _row_keys(table)) is None:
        return repeated
    _, first, pattern, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    distinct = table.select(range(table.n_columns), first)
    n_levels = [len(np.unique(distinct.observed(j))) for j in range(table.n_columns)]
    measured = [j for j, n in enumerate(n_levels) if n > FEW_LEVELS and not table.categorical[j]]
    suspect = (counts > 1) & _off_bounds(distinct, measured)
    if not suspect.any():
        return repeated
    copies = {j for group in find_copies(distinct, measured) for j in group[1:]}
    evidence = sum(1 + _continuous(distinct.observed(j)) for j in set(measured) - copies)
    if evidence < (4 if np.median(counts[pattern]) > REPLICATES else 2):
        return repeated
    order = sorted(distinct.canonical_order(), key=lambda j: (j not in measured, n_levels[j]))
    if suspect.sum() > MARGIN * _repeats_by_chance(distinct, order):
        repeated = suspect[pattern]
        repeated[first] = False
    return repeated


def _row_keys(table: Table) -> Ints | None:
    """Return a number that only equal rows share, or None as soon as all rows differ."""
    keys = (np.zeros(table.n_rows) if table.groups is None else table.groups).astype(np.uint64)
    for values in table.values:
        ordered = np.sort(values)
        if (ordered[1:] > ordered[:-1]).all():
            return None
        keys = scramble(keys) + np.where(np.isnan(values), np.nan, values).view(np.uint64)
        if np.diff(np.sort(keys)).all():
            return None
    return keys


def _continuous(values: Floats) -> bool:
    """Whether a column is measured far more finely than its values are spaced."""
    gaps = np.diff(np.unique(values))
    return bool(np.quantile(gaps, 0.25) > MARGIN * gaps.min())


def _off_bounds(table: Table, measured: Sequence[int]) -> Bools:
    """Mark the rows with a measurement that is not zero, a floor or a ceiling, where many meet."""
    inside = np.zeros(table.n_rows, bool)
    for j in measured:
        values, observed = table.values[j], table.observed(j)
        inside |= (values > observed.min()) & (values < observed.max()) & (values != 0)
    return inside


def _repeats_by_chance(distinct: Table, order: Sequence[int]) -> float:
    """Estimate, from a table of distinct rows, how many pairs of rows chance makes equal.

    The first columns of ``order`` may fix the rest, as height and weight fix a body mass index.
    So the estimate is the largest over all starts of the order that tell nearly every row apart.
    """
    cells = np.zeros(distinct.n_rows, np.intp) if distinct.groups is None else distinct.groups
    largest = 0.0
    for j in order:
        levels = np.unique(distinct.values[j], return_inverse=True)[1]
        width = int(levels.max()) + 2
        ordered = not distinct.categorical[j]
        # The odds of equal to neighbouring levels in the column alone carry over to each cell.
        equal, near, _ = _pairs(levels, width, ordered)
        odds = equal / max(near, 1)
        equal, near, cells = _pairs(cells * width + levels, width, ordered)
        expected = (near + 1) * odds  # One more, as a count of none is little evidence.
        if MARGIN * equal <= expected:
            largest = max(largest, expected)
        if not equal:
            break
    return largest


def _pairs(keys: Ints, width: int, ordered: bool) -> tuple[float, float, Ints]:
    """Count the pairs of rows with equal keys, and with neighbouring levels in one cell.

    A key is a cell times ``width`` plus a level. Without an order all levels are neighbours.
    Each row's key is returned too, numbered from 0.
    """
    distinct, numbers, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    counts: Floats = sizes.astype(float)
    if ordered:
        near = (counts[1:] * counts[:-1])[np.diff(distinct) == 1].sum()
    else:
        near = ((np.bincount(distinct // width, counts) ** 2).sum() - (counts**2).sum()) / 2
    return float((counts * (counts - 1)).sum() / 2), float(near), numbers
