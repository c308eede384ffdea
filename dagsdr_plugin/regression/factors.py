"""A regression's *factors*: the conditioning columns, and columns derived from them.

A numeric factor's *functions* are its value, its square, and then Chebyshev polynomials of a smooth
*warp* of the value. The warp spreads the rows over -1 to 1 much as their normal scores would, so
a skewed column is resolved as well as a symmetric one. Unlike the scores it has no noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..arrays import Floats, Singles
from ..numerics.algebra import CHUNK, whiten
from ..numerics.jit import compiled
from ..numerics.sorting import values_at
from .columns import MAX_PRODUCT_LEVELS, Column

Places = NDArray[np.int16]
Bins = NDArray[np.uint8]

# The most functions of one factor. Finer detail is left to jumps and to neighbours.
FUNCTIONS = 34
# Fewer rows than this to a function would interpolate the noise.
ROWS_PER_FUNCTION = 4
# Interactions are products of the first so many, the *leading* functions.
LEADING = 4
# The warp is a sum of sigmoids. They are centred at these quantiles of the distinct values, but
# for the first and last, and each is as wide as this share of the gap between its neighbours.
WARP_QUANTILES, WARP_WIDTH = ndtr(np.linspace(-3, 3, 7)), 0.5
# A row's *place* is its normal score z, as z / sqrt(PLACE_BANDWIDTH^2 + z^2) times LAST_PLACE.
PLACE_BANDWIDTH, LAST_PLACE = 2.0, 32767
# Scans read sums over so many equal bins of places. It is odd, so a change of sign mirrors them.
BINS = 127

_STANDARD_KNOTS = np.array([-1.0, 0.0, 1.0])


class Factor(NamedTuple):
    """One factor, on the rows and summed up in bins.

    Attributes
    ----------
    leading : the leading functions, centred and orthonormal. A category has its indicators.
    warped : each row's warped value. It is empty unless the factor is ``scalar``.
    places, bins : each row's place, and the bin of that.
    table : all the functions by bin, orthonormal over the rows, then rows of zeros.
    size : the number of functions.
    scalar : whether it is a number or binary.
    """

    leading: Floats
    warped: Floats
    places: Places
    bins: Bins
    table: Singles
    size: int
    scalar: bool

    @property
    def nbytes(self) -> int:
        return self.leading.nbytes + self.table.nbytes + 11 * len(self.places)

    def functions(self, start: int, stop: int) -> Floats:
        """Return a scalar factor's functions from ``start`` to before ``stop``."""
        known = self.leading[start:stop]
        if (count := min(stop, self.size) - start) <= len(known):
            return known
        out = np.empty((count, len(self.places)))
        out[: len(known)] = known
        _chebyshev(self.warped, start + len(known) - 1, out[len(known) :])
        return out


def column_factor(column: Column) -> Factor:
    """Return the factor of a column that varies."""
    n, levels = len(column.level), column.n_levels
    if not column.categorical or levels == 2:
        knots = values_at(column.level_values, WARP_QUANTILES * (levels - 1))
        return _scalar_factor(column.values(), column.scores(), knots, levels - 1, LEADING)
    # ``Table`` numbers the levels by frequency, so their names cannot matter.
    places = (np.arange(1 - levels, levels, 2) * (LAST_PLACE // levels)).astype(np.int16)
    return Factor(
        column.indicators() if levels <= MAX_PRODUCT_LEVELS else np.empty((0, n)),
        np.empty(0),
        places.take(column.level),
        np.zeros(n, np.uint8),
        np.zeros((FUNCTIONS, BINS), np.float32),
        size=0,
        scalar=False,
    )


def derived_factor(values: Floats, leading: int) -> Factor:
    """Return the factor of a combination of columns, overwriting its values.

    They are near enough to normal to stand in for normal scores, which saves sorting them.
    """
    _as_scores(values)
    return _scalar_factor(values, values, _STANDARD_KNOTS, FUNCTIONS, leading)


def _scalar_factor(
    values: Floats, scores: Floats, knots: Floats, most: int, leading: int
) -> Factor:
    n = len(values)
    size = min(most, FUNCTIONS, max(n // ROWS_PER_FUNCTION, LEADING))
    warped, rows = np.empty(n), np.empty((min(size, leading) + 1, n))
    _warp(values, knots, warped)
    places, bins = places_of(scores)
    table, roots = _first_functions(values, warped, bins, size, rows)
    rows, table = whiten(rows), whiten(table)
    size = max(len(rows), len(table)) - 1
    return Factor(rows[1:], warped, places, bins, _per_row(table, roots), size, scalar=True)


@compiled
def _as_scores(values: Floats) -> None:
    """Centre values, and give them the mean absolute deviation of a standard normal."""
    n, mean, spread = len(values), 0.0, 1e-300
    for a in range(n):
        mean += values[a] / n
    for a in range(n):
        spread += abs(values[a] - mean) * (np.sqrt(np.pi / 2) / n)
    for a in range(n):
        values[a] = (values[a] - mean) / spread


@compiled
def _warp(values: Floats, knots: Floats, out: Floats) -> None:
    low = high = values[0]
    for a in range(len(out)):
        low, high, out[a] = min(low, values[a]), max(high, values[a]), 0.0
    first = last = 0.0
    for k in range(1, len(knots) - 1):
        centre, scale = knots[k], 1 / max(WARP_WIDTH * (knots[k + 1] - knots[k - 1]), 1e-100)
        for a in range(len(out)):
            out[a] += _sigmoid((values[a] - centre) * scale)
        first += _sigmoid((low - centre) * scale)
        last += _sigmoid((high - centre) * scale)
    for a in range(len(out)):
        # Chebyshev polynomials crowd their turns at the ends, where rows are few. This undoes it.
        s = (2 * out[a] - first - last) / (last - first + 1e-300)
        out[a] = s * (3 - s * s) / 2


@compiled
def _sigmoid(v: float) -> float:
    return v / np.sqrt(1 + v * v)  # type: ignore[no-any-return]


@compiled
def places_of(scores: Floats) -> tuple[Places, Bins]:
    """Return the places of normal scores, and their bins."""
    places, bins = np.empty(len(scores), np.int16), np.empty(len(scores), np.uint8)
    for a in range(len(scores)):
        place = np.rint(_sigmoid(scores[a] / PLACE_BANDWIDTH) * LAST_PLACE)
        places[a] = np.int32(place)
        bins[a] = np.int32((place + LAST_PLACE + 0.5) * (BINS / (2 * LAST_PLACE + 1)))
    return places, bins


@compiled
def _chebyshev(t: Floats, first: int, out: Floats) -> None:
    """Fill ``out`` with the Chebyshev polynomials of t from degree ``first`` on."""
    before, last = np.empty(CHUNK), np.empty(CHUNK)
    for start in range(0, len(t) if len(out) else 0, CHUNK):
        shift, width = np.uint64(start), np.uint64(min(CHUNK, len(t) - start))
        for a in range(width):
            before[a], last[a] = t[shift + a], 1.0
        for degree in range(1, first + len(out)):
            row = out[max(degree - first, 0)]
            for a in range(width):
                value = 2 * t[shift + a] * last[a] - before[a]
                before[a], last[a], row[shift + a] = last[a], value, value


@compiled
def _first_functions(
    values: Floats, warped: Floats, bins: Bins, size: int, rows: Floats
) -> tuple[Floats, Floats]:
    """Fill ``rows`` with the constant and the first functions, and tabulate ``size`` by bin.

    Return the table, with each bin times the root of its number of rows, and those roots.
    """
    n, sums = len(values), np.zeros((BINS, 4))
    for a in range(n):
        rows[0, a], rows[1, a] = 1.0, values[a]
    for a in range(n if len(rows) > 2 else 0):
        rows[2, a] = values[a] * values[a]
    _chebyshev(warped, 1, rows[3:])
    for a in range(n):
        b, v, t = bins[a], values[a], warped[a]
        sums[b, 0], sums[b, 1] = sums[b, 0] + 1, sums[b, 1] + v
        sums[b, 2], sums[b, 3] = sums[b, 2] + v * v, sums[b, 3] + t
    table, nodes, roots = np.empty((max(size + 1, 3), BINS)), np.empty(BINS), np.empty(BINS)
    for b in range(BINS):
        count = max(sums[b, 0], 1.0)
        table[0, b], table[1, b], table[2, b] = 1.0, sums[b, 1] / count, sums[b, 2] / count
        nodes[b], roots[b] = sums[b, 3] / count, np.sqrt(sums[b, 0])
    _chebyshev(nodes, 1, table[3:])
    for j in range(len(table)):
        for b in range(BINS):
            table[j, b] *= roots[b]
    return table[: size + 1], roots


@compiled
def _per_row(table: Floats, roots: Floats) -> Singles:
    """Return a ``Factor``'s table, from one that has the constant and is weighted by ``roots``."""
    out = np.zeros((FUNCTIONS, BINS), np.float32)
    for j in range(len(table) - 1):
        for b in range(BINS):
            out[j, b] = table[j + 1, b] / max(roots[b], 1.0)
    return out
