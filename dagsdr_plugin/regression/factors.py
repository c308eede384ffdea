"""A regression's *factors*: the conditioning columns, and columns derived from them.

A numeric factor's *functions* are its value, its square, and then Chebyshev polynomials of a smooth
*warp* of the value. The warp spreads the rows over -1 to 1 much as their normal scores would, so
a skewed column is resolved as well as a symmetric one. Unlike the scores it has no noise.
"""

from math import pi, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..arrays import Floats, Singles
from ..numerics.algebra import whiten
from ..numerics.jit import compiled
from ..numerics.kernels import features_of, kernel_features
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
        if (stop := min(stop, self.size)) - start <= len(known):
            return known
        # After the value and its square, function j is the polynomial of degree j - 1.
        further = features_of(self.warped, 0.0, stop - 2)[max(start + len(known) - 2, 0) :]
        return np.concatenate([known, further])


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
    """Return the factor of a combination of columns.

    They are near enough to normal to stand in for normal scores, which saves sorting them.
    """
    scores = values - values.mean()
    scores /= np.abs(scores).mean() * sqrt(pi / 2) + 1e-300  # The same as a standard normal's.
    return _scalar_factor(scores, scores, _STANDARD_KNOTS, FUNCTIONS, leading)


def _scalar_factor(
    values: Floats, scores: Floats, knots: Floats, most: int, leading: int
) -> Factor:
    n = len(values)
    size = min(most, FUNCTIONS, max(n // ROWS_PER_FUNCTION, LEADING))
    rows, (places, bins) = np.empty((max(min(size, leading) + 1, 3), n)), places_of(scores)
    warped, by_bin = np.empty(n), np.zeros((max(size + 1, 4), BINS))
    _warp(values, knots, bins, warped, rows, by_bin)
    rows = whiten(_with_polynomials(rows, warped)[: min(size, leading) + 1])
    # The same functions of the bins' means. Each bin is weighted by the root of its number of rows.
    roots = np.sqrt(by_bin[0])
    by_bin[:4] /= np.maximum(by_bin[0], 1.0)
    by_bin = whiten(_with_polynomials(by_bin, by_bin[3].copy())[: size + 1] * roots)
    table = np.zeros((FUNCTIONS, BINS), np.float32)
    np.divide(by_bin[1:], np.maximum(roots, 1.0), out=table[: len(by_bin) - 1])
    return Factor(rows[1:], warped, places, bins, table, max(len(rows), len(by_bin)) - 1, True)


def _with_polynomials(rows: Floats, warped: Floats) -> Floats:
    """Fill the rows after the constant, the value and its square with Chebyshev polynomials."""
    if len(rows) > 3:
        kernel_features(warped, 0.0, rows[3:])
    return rows


@compiled
def _warp(
    values: Floats, knots: Floats, bins: Bins, warped: Floats, rows: Floats, sums: Floats
) -> None:
    """Set ``warped`` to the sum of sigmoids at the inner knots, stretched to run from -1 to 1.

    The first ``rows`` get the constant, the values and their squares. Those, and then the warped
    values, are added to ``sums`` by bin.
    """
    for k in range(1, len(knots) - 1):
        centre, width = knots[k], max(WARP_WIDTH * (knots[k + 1] - knots[k - 1]), 1e-100)
        for a in range(len(values)):
            v = values[a] - centre
            warped[a] = v / sqrt(width * width + v * v) + (warped[a] if k > 1 else 0.0)
    least = most = warped[0]
    for a in range(len(values)):
        least, most = min(least, warped[a]), max(most, warped[a])
    for a in range(len(values)):
        s, v, b = (2 * warped[a] - least - most) / (most - least + 1e-300), values[a], bins[a]
        # Chebyshev polynomials crowd their turns at the ends, where rows are few. This undoes it.
        warped[a] = s * (3 - s * s) / 2
        rows[0, a], rows[1, a], rows[2, a] = 1.0, v, v * v
        sums[0, b] += 1.0
        sums[1, b] += v
        sums[2, b] += v * v
        sums[3, b] += warped[a]


def places_of(scores: Floats) -> tuple[Places, Bins]:
    """Return the places of normal scores, and their bins."""
    work = features_of(scores, PLACE_BANDWIDTH, 1)[0]
    work *= LAST_PLACE
    places = np.rint(work, out=work).astype(np.int16)
    work += LAST_PLACE + 0.5
    work *= BINS / (2 * LAST_PLACE + 1)
    return places, work.astype(np.uint8)
