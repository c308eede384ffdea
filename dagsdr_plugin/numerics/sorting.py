"""A column's levels: its distinct values in order, and each row's among them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints


class Levels(NamedTuple):
    """A column's distinct values in rising order, with NaN last.

    Attributes
    ----------
    of_row : each row's position among the ``values``.
    below : the number of rows under each value, and the number of all rows at the end.
    """

    values: Floats
    of_row: Ints
    below: Floats

    @property
    def counts(self) -> Floats:
        return self.below[1:] - self.below[:-1]


def levels_of(column: Floats) -> Levels:
    """Return a column's levels. ``np.unique`` gives the same, in up to four times as long."""
    n = len(column)
    if n and float(column[0]).is_integer() and (codes := _as_codes(column)) is not None:
        counts = np.bincount(codes)
        present = counts.nonzero()[0]
        below = np.zeros(len(present) + 1)
        below[1:] = counts.take(present).cumsum()
        return Levels(present + column.min(), renumbered(codes, counts, np.int32), below)
    order = column.argsort()
    ordered, starts = column.take(order), np.ones(n + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:n])
    if n and ordered[-1] != ordered[-1]:  # Missing values are one level.
        starts[ordered.searchsorted(np.nan) + 1 : n] = False
    of_row, firsts = np.empty(n, np.int32), starts.nonzero()[0]
    of_row[order] = starts[:n].cumsum(dtype=np.int32) - 1
    return Levels(ordered.take(firsts[:-1]), of_row, firsts.astype(np.float64))


def _as_codes(column: Floats) -> Ints | None:
    """Return whole numbers of a short range, less the least. They need no sorting."""
    low, high = float(column.min()), float(column.max())
    if not high - low < len(column) or max(-low, high) > 2**52:
        return None
    whole = column.astype(np.intp)
    return whole - int(low) if (whole == column).all() else None


def renumbered(codes: Ints, counts: Ints, dtype: type[np.integer[Any]] = np.int64) -> Ints:
    """Number the codes that occur 0, 1, 2, ..., in order. ``counts`` is their ``np.bincount``."""
    return np.asarray(((counts > 0).cumsum(dtype=dtype) - 1).take(codes))


def mid_ranks(below: Floats) -> Floats:
    """Return each level's mid-rank as a share of the rows, from ``Levels.below``."""
    return np.asarray((below[:-1] + below[1:]) / (2 * below[-1]))


def values_at(ordered: Floats, positions: Floats) -> Floats:
    """Return sorted values at fractional positions, by linear interpolation."""
    low = np.minimum(positions.astype(np.intp), len(ordered) - 2)
    return np.asarray(ordered[low] + (positions - low) * (ordered[low + 1] - ordered[low]))


def count_distinct(numbers: NDArray[Any]) -> int:
    """Count the distinct among some numbers."""
    ordered = np.sort(numbers)
    return len(ordered) - int(np.count_nonzero(ordered[1:] == ordered[:-1]))
