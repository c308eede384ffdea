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
# Keys are hashed by multiplication, with 2^32 over the golden ratio (Knuth 1998, section 6.4).
HASH_FACTOR = 2654435769
HASH_BITS = 32
HASH_MASK = 2**HASH_BITS - 1


def is_function_of(column: Column, given: Sequence[Column]) -> bool:
    """Tell whether a column is a curve in one of the others, or a look-up table of some."""
    for other in given:
        if _traces_a_curve(column.level, other.level, other.n_levels):
            return True
    n = len(column.level)
    if 2 * column.n_levels > n:
        return False
    keys = sorted((c for c in given if 2 * c.n_levels <= n), key=lambda c: c.n_levels)
    least = max(REPEATS, n * (1 - column.largest_share) / 2)
    return bool(keys) and _most_repeats(column, keys) >= least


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
    path = np.zeros(other_levels)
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
        if turns * STEPS_PER_TURN > other_levels:
            return False
    return turns * STEPS_PER_TURN <= steps and (steps >= REPEATS or steps == other_levels - 1)


def _most_repeats(column: Column, keys: list[Column]) -> int:
    """Return ``_repeats`` for the fewest and first of the keys that fix the column.

    Keys that a look-up table does not need hide its repeats.
    """
    levels, commonest = np.array([key.level for key in keys]), int(np.diff(column.below).argmax())
    used, most = np.zeros(len(keys), bool), -1
    for count in range(len(keys)):
        used[count] = True
        if (most := _repeats(levels, used, column.level, commonest)) >= 0:
            for j in reversed(range(count)):
                used[j] = False
                fewer = _repeats(levels, used, column.level, commonest)
                used[j], most = fewer < 0, max(most, fewer)
            break
    return most


@compiled
def _repeats(keys: Ints, used: Bools, level: Ints, commonest: int) -> int:
    """Count the rows off the commonest level that repeat a key; -1 if a key has two levels."""
    # A hash table with open addressing. A slot holds one more than the first row that had its key.
    slots, count = np.zeros(2 * len(level)), 0
    for a in range(len(level)):
        hashed = 0
        for j in range(len(keys)):
            hashed = (hashed + used[j] * keys[j, a]) * HASH_FACTOR & HASH_MASK
        slot, first, same = hashed * len(slots) >> HASH_BITS, 0, False
        while slots[slot] and not same:
            first, same = int(slots[slot]) - 1, True
            for j in range(len(keys)):
                same &= not used[j] or keys[j, a] == keys[j, first]
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if not same:
            slots[slot] = a + 1
        elif level[first] != level[a]:
            return -1
        else:
            count += level[a] != commonest
    return count
