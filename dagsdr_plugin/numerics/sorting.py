"""A column's levels: its distinct values in order, and each row's among them.

Sorting is the one step that is not linear in the rows, and NumPy's is slowest on the tied columns
of real tables. A radix sort is linear, and takes a quarter of the time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from .jit import compiled

# Values that agree to seven digits are put right afterwards, if none must move further than this.
FURTHEST_MOVE = 32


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
    """Return a column's levels."""
    n = len(column)
    ordered, rows, of_row = np.empty(n), np.empty(n, np.int64), np.empty(n, np.int32)
    column, below = np.ascontiguousarray(column), np.empty(n + 1)
    if not (count := _count_integers(column, ordered, rows, of_row, below)):
        if not _radix_sort(column, ordered, rows):
            rows = column.argsort()
            ordered = column[rows]
        count = _number(ordered, rows, of_row, below)
    below[count] = n
    if 2 * count > n:
        return Levels(ordered[:count], of_row, below[: count + 1])
    return Levels(ordered[:count].copy(), of_row, below[: count + 1].copy())


@compiled
def values_at(ordered: Floats, positions: Floats) -> Floats:
    """Return sorted values at fractional positions, by linear interpolation."""
    out = np.empty(len(positions))
    for k in range(len(out)):
        low = min(int(positions[k]), len(ordered) - 2)
        out[k] = ordered[low] + (positions[k] - low) * (ordered[low + 1] - ordered[low])
    return out


@compiled
def count_distinct(hashes: NDArray[np.uint64], stop: bool) -> int:
    """Count the distinct among well-mixed numbers, or if asked ``stop`` at the first repeat."""
    size = 2 ** int(np.log2(3 * len(hashes) + 1))
    slots, last, count = np.zeros(size, np.uint64), np.uint64(size - 1), 0
    for a in range(len(hashes)):
        key, slot = hashes[a] | np.uint64(1), hashes[a] & last
        while slots[slot] and slots[slot] != key:
            slot = slot + np.uint64(1) & last
        if stop and slots[slot]:
            break
        count, slots[slot] = count + (slots[slot] == 0), key
    return count


@compiled
def _count_integers(
    values: Floats, distinct: Floats, tally: Ints, of_row: Ints, below: Floats
) -> int:
    """Find the levels of codes and counts without sorting. Return their number, or 0 for others."""
    n, top = len(values), 0
    for a in range(n):
        if not 0 <= values[a] < n or values[a] != np.int32(values[a]):
            return 0
        of_row[a] = np.int32(values[a])
        top = max(top, of_row[a] + 1)
    for k in range(top):
        tally[k] = 0
    for a in range(n):
        tally[np.uint32(of_row[a])] += 1
    count = total = 0
    for k in range(top):
        distinct[count], below[count], rows = k, total, tally[k]
        tally[k], count, total = count, count + (rows > 0), total + rows
    for a in range(n):
        of_row[a] = tally[np.uint32(of_row[a])]
    return count


@compiled
def _number(ordered: Floats, rows: Ints, of_row: Ints, below: Floats) -> int:
    """Move the distinct values to the front, and count them."""
    count, last = 0, np.inf
    for a in range(len(rows)):
        row, value = np.uint64(rows[a]), ordered[a]
        ordered[count], below[count] = value, a
        count += a == 0 or (value != last and last == last)
        of_row[row], last = count - 1, value
    return count


@compiled
def _radix_sort(values: Floats, ordered: Floats, rows: Ints) -> bool:
    """Sort by the four bytes of each value in single precision; tell whether that sufficed."""
    n, starts = len(values), np.zeros((4, 256), np.uint32)
    # An entry is a key in its upper half, and a row in its lower.
    source, target, singles = rows, ordered.view(np.int64), ordered.view(np.float32)
    for a in range(n):
        singles[a] = values[a] if values[a] == values[a] else np.nan  # Some NaN are negative.
    bits = ordered.view(np.int32)
    for a in range(n):
        # Negative numbers are stored as sign and size, and so run backwards.
        key = np.int64(bits[a])
        source[a] = (key ^ (key >> 31 | 1 << 31)) << 32 | a
    for a in range(n):
        for byte in range(4):
            starts[byte, source[a] >> 32 + 8 * byte & 255] += 1
    for byte in range(4):
        shift, total, largest = 32 + 8 * byte, 0, 0
        for digit in range(256):
            count = starts[byte, digit]
            starts[byte, digit], total, largest = total, total + count, max(largest, count)
        if largest < n:
            for a in range(n):
                digit = source[a] >> shift & 255
                target[starts[byte, digit]] = source[a]
                starts[byte, digit] += 1
            source, target = target, source
    for a in range(n):
        rows[a] = source[a] & 0xFFFFFFFF
    for a in range(n):  # In a loop of their own, many look-ups wait for memory at once.
        ordered[a] = values[np.uint64(rows[a])]
    for a in range(1, n):
        b = a
        while b and ordered[b] < ordered[b - 1]:
            ordered[b], ordered[b - 1] = ordered[b - 1], ordered[b]
            rows[b], rows[b - 1], b = rows[b - 1], rows[b], b - 1
        if a - b > FURTHEST_MOVE:
            return False
    return True
