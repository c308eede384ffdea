"""Whether a conditioning set fixes a variable, so that a test of it has nothing to weigh."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..numerics.jit import compiled
from .columns import Column

# A residual under this, in interquartile ranges, is the error of floating-point arithmetic.
ARITHMETIC_ERROR = 1e-8
# A fit that was still finding terms, and leaves less than this, has met no noise.
APPROXIMATION_ERROR = 1.5e-3
# Rounding m numbers to a unit leaves a standard deviation of sqrt(m / 12) units: this is m = 9.
ROUNDING_UNITS = 0.87
# A unit over this share of the interquartile range, as of a count, is not taken for rounding.
FINE_UNIT = 0.03
# A curve without noise turns back at most once in so many steps.
STEPS_PER_TURN = 25
# A look-up table is believed once so many rows, off the commonest value, repeat an entry.
REPEATS = 20


def is_function_of(column: Column, given: Sequence[Column]) -> bool:
    """Tell whether a column is a curve in one of the others, or a look-up table of some."""
    if any(_traces_a_curve(column.level, other.level, other.n_levels) for other in given):
        return True
    n = len(column.level)
    if 2 * column.n_levels > n:
        return False
    keys = sorted((c for c in given if 2 * c.n_levels <= n), key=lambda c: c.n_levels)
    if not keys:
        return False
    levels = np.array([key.level for key in keys])
    most = _most_repeats(levels, column.level, int((column.below[1:] - column.below[:-1]).argmax()))
    return most >= max(REPEATS, n * (1 - column.largest_share) / 2)


def is_rounding_error(column: Column, residual: Floats, freedom: int, rough: bool) -> bool:
    """Tell whether a residual of the column's values is rounding, or a ``rough`` fit's error."""
    deviation = sqrt(residual.dot(residual) / max(freedom, 1))
    if deviation < (APPROXIMATION_ERROR if rough else ARITHMETIC_ERROR):
        return True
    if deviation > ROUNDING_UNITS * FINE_UNIT:
        return False
    gaps = np.diff(column.level_values)
    if not deviation / ROUNDING_UNITS < (unit := gaps.min()) < FINE_UNIT:
        return False
    return bool(np.abs(gaps / unit - np.rint(gaps / unit)).max() < 0.01)


@compiled
def _traces_a_curve(level: Ints, other: Ints, other_levels: int) -> bool:
    """Tell whether levels, put in the order of another column, seldom turn back.

    Noise turns at two steps in three, wherever it is larger than the curve's steps.
    """
    path = np.zeros(other_levels, np.int32)
    for a in range(len(level)):
        place = np.uint32(other[a])
        if other_levels < len(level) and path[place] and path[place] != level[a] + 1:
            return False
        path[place] = level[a] + 1
    steps = turns = direction = 0
    for k in range(1, other_levels):
        sign = int(path[k] > path[k - 1]) - int(path[k] < path[k - 1])
        steps, turns = steps + (sign != 0), turns + (sign * direction < 0)
        direction = sign if sign else direction
    return turns * STEPS_PER_TURN <= steps and (steps >= REPEATS or steps == other_levels - 1)


@compiled
def _most_repeats(keys: Ints, level: Ints, commonest: int) -> int:
    """Return ``_repeats`` for the fewest and first of the keys that fix the level.

    Keys that a look-up table does not need hide its repeats.
    """
    used, most, count = np.zeros(len(keys), np.bool_), -1, 0
    while most < 0 and count < len(keys):
        used[count], count = True, count + 1
        most = _repeats(keys, used, level, commonest)
    for j in range(count - 2 if most >= 0 else -1, -1, -1):
        used[j] = False
        fewer = _repeats(keys, used, level, commonest)
        used[j], most = fewer < 0, max(most, fewer)
    return most


@compiled
def _repeats(keys: Ints, used: Bools, level: Ints, commonest: int) -> int:
    """Count the rows off the commonest level that repeat a key; -1 if a key has two levels."""
    size = np.uint64(2 ** int(np.log2(3 * len(level))))
    hashes, levels, count = np.zeros(size, np.uint64), np.empty(size, np.int32), 0
    for a in range(len(level)):
        key = np.uint64(1)
        for j in range(len(keys)):
            if used[j]:
                key = (key + np.uint64(keys[j, a])) * np.uint64(0x9E3779B97F4A7C15)
                key ^= key >> np.uint64(32)
        slot = key & size - np.uint64(1)
        while hashes[slot] and hashes[slot] != key:
            slot = slot + np.uint64(1) & size - np.uint64(1)
        if not hashes[slot]:
            hashes[slot], levels[slot] = key, level[a]
        elif levels[slot] != level[a]:
            return -1
        else:
            count += level[a] != commonest
    return count
