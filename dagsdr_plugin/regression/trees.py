"""A regression tree that parts the rows into small cells, within which neighbours are sought.

Where a residual's mean clearly changes, as at a jump, the tree cuts there, and so no row gets a
neighbour from the other side. Elsewhere it halves the widest side of a cell, like a k-d tree.
"""

from math import sqrt

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .factors import Places

# The most rows of a cell, unless they all coincide.
CELL = 64
# A cut's squared z-score counts only above the first figure, and a cell that is small enough is
# still cut for the second. Cuts that follow the noise remove it, and power with it.
WARY, EAGER = (4.0, 10.0), (0.0, 5.0)
# To that a cut adds up to this much for equal halves. The sum is times the width that it crosses.
BALANCE = 2.0
# A cell of fewer rows is never cut.
FEWEST_ROWS = 12
# A cut leaves this share of the rows, and so many, on each side, wherever one can.
SIDE_SHARE, SIDE_ROWS = 0.05, 3
# Cuts lie between so many equal bins. It is odd, so a change of sign mirrors them.
CUT_BINS = 31
# A residual is rounded to this many steps per standard deviation. Sums of whole numbers do not
# depend on the order of the rows, and one addition can hold both a count and a sum.
STEPS, COUNT_BITS = 256, 26
LOW_BITS = (1 << COUNT_BITS) - 1


def grow_tree(
    points: Places, weights: Floats, residual: Floats, chance: float, clear: float
) -> tuple[Ints, Ints]:
    """Sort the rows, the columns of ``points``, by cell. Return their order, and the cells' edges.

    Each coordinate's widths count by its weight.
    """
    n = len(residual)
    steps = np.rint(residual * (STEPS * sqrt(n / (residual.dot(residual) + 1e-300))))
    entries = (steps.astype(np.int64) << COUNT_BITS) + np.arange(n)
    edges, bins = np.empty(n + 2, np.int64), np.empty(points.shape, np.uint8)
    spares = np.empty(n, np.uint32), np.empty(n, np.int64), np.empty(CUT_BINS, np.int64)
    cells = _grow(points, weights, entries, chance, clear, edges, bins, *spares)
    return entries & LOW_BITS, edges[: cells + 1]


@compiled
def _grow(
    points: Places, weights: Floats, entries: Ints, chance: float, clear: float, edges: Ints,
    bins: Ints, moves: Ints, spare: Ints, sums: Ints,
) -> int:  # fmt: skip
    """Sort the points and ``entries`` by cell, fill in the ``edges``, and count the cells.

    An entry is a row's rounded residual, above the row's number. The last four are work space.
    """
    # The cells found fill ``edges`` from the front; the ends of the nodes that wait, from the back.
    n, cells, waiting, scores = len(entries), 0, len(entries) + 1, np.zeros(CUT_BINS)
    edges[0], edges[waiting] = 0, n
    while edges[cells] < n:
        low, high = np.uint64(edges[cells]), np.uint64(edges[waiting])
        best, factor, cut = 0.0, 0, 0
        for f in range(len(points) if high - low >= FEWEST_ROWS else 0):
            width = weights[f] * _bin(points[f], low, high, bins[f])
            if width:
                score, after = _best_cut(bins[f], entries, low, high, sums, scores, chance, clear)
                if score * width > best:
                    best, factor, cut = score * width * (1 + 1e-9), f, after
        if not best:
            edges[cells + 1], cells, waiting = high, cells + 1, waiting + 1
            continue
        left, right = low, high
        for a in range(low, high):  # Writing to both ends beats a branch.
            under = np.uint64(bins[factor, a] <= cut)
            moves[left] = moves[right - np.uint64(1)] = a
            left, right = left + under, right + under - np.uint64(1)
        _reorder(entries, moves, low, high, spare)
        for f in range(len(points)):
            _reorder(points[f], moves, low, high, spare)
        edges[waiting - 1], waiting = left, waiting - 1
    return cells


@compiled
def _bin(places: Places, low: np.uint64, high: np.uint64, out: Ints) -> int:
    """Put a node's rows in equal bins, and return the width of them all."""
    least = most = places[low]
    for a in range(low, high):
        least = places[a] if places[a] < least else least
        most = places[a] if places[a] > most else most
    width = np.int64(most) - least
    slope, origin = CUT_BINS / (width + 1), least - 0.5 - 1e-4
    for a in range(low, high):
        out[a] = np.int32((places[a] - origin) * slope)
    return int(width)


@compiled
def _best_cut(
    bins: Ints, entries: Ints, low: np.uint64, high: np.uint64, sums: Ints, scores: Floats,
    chance: float, clear: float,
) -> tuple[float, int]:  # fmt: skip
    """Return the best score of a cut, or 0 if none is wanted, and the last bin before it."""
    for b in range(CUT_BINS):
        sums[b] = 0
    for a in range(low, high):
        sums[bins[a]] += (entries[a] & ~LOW_BITS) + 1
    for b in range(1, CUT_BINS):
        sums[b] += sums[b - 1]
    size = float(high - low)
    mean, fewest = (
        (sums[CUT_BINS - 1] >> COUNT_BITS) / size,
        max(float(SIDE_ROWS), SIDE_SHARE * size),
    )
    for k in range(CUT_BINS):
        left = float(sums[k] & LOW_BITS)
        spread = left * (size - left) / size
        squared_z = ((sums[k] >> COUNT_BITS) - mean * left) ** 2 / (STEPS * STEPS * spread + 1e-3)
        # A trace of the z-score decides between cuts that are equally balanced.
        score = max(squared_z - chance, 0.01 * squared_z) + BALANCE * 4 * spread / size
        even = min(left, size - left) >= fewest
        if size > CELL:
            scores[k] = score if even else 1e-6 * score * (spread > 0)
        else:
            scores[k] = score * (even & (squared_z > clear))
    best, cut = 0.0, 0
    for b in range(CUT_BINS - 1):
        if scores[b] > best:
            best, cut = scores[b], b
    return best, cut


@compiled
def _reorder(values: Ints, moves: Ints, low: np.uint64, high: np.uint64, spare: Ints) -> None:
    for a in range(low, high):
        spare[a] = values[moves[a]]
    for a in range(low, high):
        values[a] = spare[a]
