"""Near neighbours in a few dimensions, in time that hardly depends on the points."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from .jit import compiled

# The search is exhaustive within cells of at most so many points, and never leaves a cell.
# A power of two, as a point's place in its cell is kept in the last bits of its distance.
CELL = 256
# The dimensions, and the points returned for each. Fixed, so that the loops are unrolled.
DIMENSIONS, NEAREST = 8, 7


@compiled
def nearest_points(points: Floats) -> tuple[Ints, Ints]:
    """Order the columns of ``points`` by cell. Return that order, and each point's nearest.

    Cells come from halving at the mean of the widest coordinate. Row a of the second array holds a,
    then the nearest others, all as positions in the new order, so that look-ups stay in the
    processor's cache. A place that a small cell cannot fill holds the number of points.
    """
    dimensions, n = points.shape
    order, out = np.empty(n, np.int32), np.empty((n, NEAREST), np.int32)
    cloud = np.zeros((DIMENSIONS, n), np.float32)
    for a in range(n):
        order[a] = a
        for d in range(dimensions):
            cloud[d, a] = points[d, a]
    ends, depth, low = np.empty(n + 1, np.int64), 0, 0
    ends[0] = n
    while depth >= 0:
        if ends[depth] - low > CELL:
            ends[depth + 1] = _halve(cloud, order, low, ends[depth])
            depth += 1
        else:
            _search(cloud, low, ends[depth] - low, out)
            low, depth = ends[depth], depth - 1
    return order, out


@compiled
def _halve(cloud: NDArray[np.float32], order: Ints, low: int, high: int) -> int:
    """Move the points under the widest coordinate's mean to the front; return where they end."""
    widest, width, mean = 0, -1.0, 0.0
    for d in range(DIMENSIONS):
        total = squares = 0.0
        for a in range(np.uint64(low), np.uint64(high)):
            total, squares = total + cloud[d, a], squares + np.float64(cloud[d, a]) ** 2
        # Normal scores have equal variances, and rounding must not choose between them.
        if squares - total * total / (high - low) > width * 1.0001:
            widest, width, mean = d, squares - total * total / (high - low), total / (high - low)
    split = np.uint64(low)
    for a in range(np.uint64(low), np.uint64(high)):  # Always swapping beats a branch.
        under = cloud[widest, a] < mean
        order[a], order[split] = order[split], order[a]
        for d in range(DIMENSIONS):
            cloud[d, a], cloud[d, split] = cloud[d, split], cloud[d, a]
        split += np.uint64(under)
    return int(np.int64(split)) if low < np.int64(split) < high else (low + high) // 2


@compiled
def _search(cloud: NDArray[np.float32], low: int, size: int, out: Ints) -> None:
    """Offer each point to all the cell's sorted lists at once, without a branch."""
    cell, best = np.zeros(DIMENSIONS * CELL, np.float32), np.empty(NEAREST * CELL, np.int32)
    for d in range(DIMENSIONS):
        for a in range(size):
            cell[d * CELL + a] = cloud[d, low + a]
    for a in range(len(best)):
        best[a] = 2**31 - 1
    distances = np.empty(CELL, np.float32)
    bits = distances.view(np.int32)  # Positive floats sort as their bits do.
    padded = (size + 31) // 32 * 32
    for b in range(size):
        for a in range(padded):
            total = np.float32(0)
            for d in range(DIMENSIONS):
                gap = cell[d * CELL + a] - cell[d * CELL + b]
                total += gap * gap
            distances[a] = total
        distances[b] = -1
        for a in range(padded):
            key = np.int32(bits[a] & -CELL | b)
            for k in range(NEAREST):
                held = best[k * CELL + a]
                best[k * CELL + a], key = min(held, key), max(held, key)
    for a in range(size):
        for k in range(NEAREST):
            out[low + a, k] = low + (best[k * CELL + a] & (CELL - 1)) if k < size else len(out)
