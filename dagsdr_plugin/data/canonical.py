"""Orders of columns, rows and categories that depend on a table's content alone.

Wherever a method must break a tie or draw a sample, these orders give it the same choice whatever
the order of the rows and columns, the units and the categories' names.

Columns go by the shape of their distribution. What that leaves tied is told apart by colour
refinement (Weisfeiler and Leman, 1968): a level's colour is made from its rank and the colours of
its rows, and a row's from the colours of its levels. Only a true symmetry is left to the names.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..numerics.sorting import count_distinct, levels_of

Colours = NDArray[np.uint64]

# Shapes closer than this are tied: a change of units or of row order moves one by rounding.
SHAPE_TOLERANCE = 1e-9
# A skewness under this may be the rounding of a symmetric column.
SYMMETRIC = 1e-6


class _Levels(NamedTuple):
    """Each row's level, and a colour for each level that needs no other column.

    ``sides`` is for a symmetric column: 0, 1 or 2 for a level under, at or over the median.
    """

    of_row: Ints
    colours: Colours
    sides: Ints | None


class Content:
    """The canonical orders of some columns, each a vector with NaN where a value is missing.

    The codes of a ``categorical`` column must go by frequency: see ``by_frequency``.
    """

    def __init__(
        self, columns: Sequence[Floats] | Floats, categorical: Sequence[bool], names: Sequence[str]
    ) -> None:
        self.columns, self.categorical, self.names = columns, categorical, names
        self.classes = _alike_in_shape(columns)
        self._levels: dict[int, _Levels] = {}
        self._rows: Colours | None = None

    def column_order(self) -> list[int]:
        """Return the columns in their canonical order."""

        def by_colour(j: int) -> tuple[int, str]:
            return int(self._level_colours(j, self._row_colours()).sum()), self.names[j]

        parts = (sorted(tied, key=by_colour) if len(tied) > 1 else tied for tied in self.classes)
        return [j for part in parts for j in part]

    def row_order(self) -> Ints:
        """Return the rows in a canonical order in which any stretch is a random sample."""
        colours = self._row_colours()
        order = np.argsort(colours)
        if (np.diff(colours[order]) == 0).any():
            levels = [self._levels[j].of_row for j in reversed(self.column_order())]
            order = np.lexsort([*levels, colours])
        # Equal rows now stand together, and a fixed shuffle parts them.
        return order[np.argsort(scramble(np.arange(len(order), dtype=np.uint64)))]

    def level_order(self, j: int) -> Ints:
        """Return a category's codes from the commonest to the rarest, with ties by content."""
        counts = level_counts(self.columns[j])
        colours = self._level_colours(j, self._row_colours())[: len(counts)]
        return np.lexsort((colours, -counts))

    def _row_colours(self) -> Colours:
        """Refine until all rows differ, or a pass over the columns tells no more of them apart."""
        if self._rows is None:
            n = len(self.columns[0])
            rows, before, distinct = np.ones(n, np.uint64), 0, 1
            while before < distinct < n:
                before = distinct
                for tied in self.classes:
                    total = rows.copy()
                    for j in tied:
                        total += self._level_colours(j, rows).take(self._levels[j].of_row)
                    rows = scramble(total)
                    if (distinct := count_distinct(rows)) == n:
                        break
            self._rows = rows
        return self._rows

    def _level_colours(self, j: int, rows: Colours) -> Colours:
        if j not in self._levels:
            self._levels[j] = _levels(self.columns[j], self.categorical[j])
        of_row, own, sides = self._levels[j]
        colours = own.copy()
        np.add.at(colours, of_row, rows)
        colours = scramble(colours)
        if sides is not None:  # Only the other columns can tell its two sides apart.
            of_sides = np.zeros(3, np.uint64)
            np.add.at(of_sides, sides, colours[: len(sides)])
            colours[: len(sides)] += of_sides[sides]
        # The sum is the column's colour, which keeps equal levels of two columns apart.
        return scramble(colours + colours.sum())


def level_counts(codes: Floats) -> Ints:
    """Count the rows of each code."""
    return np.bincount(codes[~np.isnan(codes)].astype(np.intp))


def by_frequency(codes: Floats) -> Ints:
    """Return the codes from the commonest to the rarest; those that are tied keep their order."""
    return np.argsort(-level_counts(codes), kind="stable")


def scramble(numbers: Colours) -> Colours:
    """Map integers one to one to others that look random: SplitMix64 (Steele and others, 2014)."""
    out = numbers + np.uint64(0x9E3779B97F4A7C15)
    out ^= out >> np.uint64(30)
    out *= np.uint64(0xBF58476D1CE4E5B9)
    out ^= out >> np.uint64(27)
    out *= np.uint64(0x94D049BB133111EB)
    out ^= out >> np.uint64(31)
    return out


def _levels(values: Floats, categorical: bool) -> _Levels:
    levels = levels_of(values)
    distinct, counts = levels.values, levels.counts.astype(np.int64)
    observed = len(distinct) - int(np.isnan(distinct[-1]))
    own, sides = np.zeros(len(distinct), np.uint64), None
    if not categorical and observed > 2:
        counts = counts[:observed]
        ranks = 2 * counts.cumsum() - counts - counts.sum()  # Mid-ranks, from the median's.
        # A change of sign must not show. So ranks rise toward the longer tail, if there is one.
        scaled = distinct[:observed] / np.abs(distinct[[0, observed - 1]]).max()
        centred = scaled - counts @ scaled / counts.sum()
        skew = counts @ (centred * np.abs(centred)) / (counts @ centred**2)
        if abs(skew) < SYMMETRIC:
            sides = np.sign(ranks) + 1
        own[:observed] = counts.sum() + ranks * np.sign(skew if sides is None else ranks)
    own[observed:] = 2**62
    return _Levels(levels.of_row, scramble(own), sides)


def _alike_in_shape(columns: Sequence[Floats] | Floats) -> list[list[int]]:
    """Group the columns by their shapes, in ascending order."""
    shapes = [_shape(column) for column in columns]
    classes: list[list[int]] = []
    for j in sorted(range(len(shapes)), key=shapes.__getitem__):
        if classes and shapes[j] - shapes[classes[-1][-1]] < SHAPE_TOLERANCE:
            classes[-1].append(j)
        else:
            classes.append([j])
    return classes


def _shape(values: Floats) -> float:
    """Return Geary's ratio of the mean absolute deviation to the standard one."""
    present = values[values == values]
    present /= np.abs(present).max(initial=1e-300)  # Squares must stay finite.
    present -= present.sum() / max(len(present), 1)
    return float(np.abs(present).sum() / np.sqrt(present.dot(present) * len(values) + 1e-300))
