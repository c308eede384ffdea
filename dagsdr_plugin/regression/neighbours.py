"""The last resort for a function too rough for the terms: subtract each row's neighbours."""

import numpy as np

from ..arrays import Floats, Ints, Singles
from ..numerics.jit import compiled
from .factors import Places
from .trees import CELL, EAGER, WARY, grow_tree

# Overlapping neighbourhoods correlate the rows. In 1 to 5 dimensions the variance of a sum of
# products grows by 1.29 and not 7 / 6, as if each row's leverage were this many times larger.
OVERLAP = 1.55
# Far neighbours leave the most bias. A row whose last neighbour is more than this many times the
# mean distance away is weighed down in proportion.
ISOLATED = 1.0
# Places are divided by this and rounded, so that near rows' squared distances are exact.
COARSE = 40
# A squared distance beyond all others.
FAR = 2.0**30
# The number of a row's neighbours.
NEIGHBOURS = 6


def centre_on_neighbours(features: Floats, points: Places, weights: Floats, eager: bool) -> Floats:
    """Subtract from each row the mean of its six nearest others, and return the rows' leverages.

    Distance is between the rows' ``points``, each coordinate times its weight. Neighbours come
    from the row's own cell, in a tree grown on the first feature. The tree is ``eager`` to cut
    if a misfit is known to be left. The features and the points are overwritten.
    """
    order, edges = grow_tree(points, weights, features[0], *(EAGER if eager else WARY))
    by_cell = features.take(order, axis=1)
    squared_reach, found = _centre(by_cell, points, weights / COARSE, edges)
    # The rows of a cell without neighbours coincide, or stand apart from many that do.
    if (alike := found == 0).any():
        sizes = np.diff(edges)
        means = np.add.reduceat(by_cell, edges[:-1], axis=1) / sizes
        by_cell -= means.repeat(sizes, axis=1) * alike
        found[alike] = sizes.repeat(sizes)[alike] - 1
    reach = np.sqrt(squared_reach)
    usual = ISOLATED * reach.sum() / len(reach) + 1e-300
    by_cell *= usual / np.maximum(reach, usual)
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    by_cell.take(back, axis=1, out=features, mode="clip")  # That mode spares a buffer.
    return np.asarray((np.where(reach > 0, OVERLAP, 1.0) / (found + 1)).take(back))


@compiled
def _centre(features: Floats, points: Places, scales: Floats, edges: Ints) -> Floats:
    """Centre rows that are sorted by cell, but for cells of under 3 rows or over ``CELL``.

    Return each row's squared distance from its last neighbour, and its number of neighbours.
    """
    out, near = np.zeros((2, points.shape[1])), np.zeros((CELL, CELL))
    values, sums = np.zeros(CELL), np.zeros(CELL)
    own, gaps = np.zeros((len(points), CELL), np.float32), np.zeros((CELL, CELL), np.float32)
    least = np.zeros((NEIGHBOURS, CELL), np.float32)
    for cell in range(1, len(edges)):
        count = edges[cell] - edges[cell - 1]
        if count < 3 or count > CELL:
            continue
        start, size = np.uint64(edges[cell - 1]), np.uint64(count)
        for f in range(len(points)):
            for a in range(size):
                own[f, a] = np.rint(points[f, start + a] * scales[f])
        last = _nearest(own, count, gaps, least)
        for a in range(CELL):
            sums[a] = 0.0
        for b in range(size):
            for a in range(CELL):
                near[b, a] = is_near = 1.0 if gaps[b, a] <= least[last, a] else 0.0
                sums[a] += is_near
        for a in range(size):
            out[0, start + a], out[1, start + a] = least[last, a], sums[a]
        for t in range(len(features)):
            for a in range(CELL):
                sums[a] = values[a] = 0.0
            for a in range(size):
                values[a] = features[t, start + a]
            for b in range(0, count, 4):  # Four rows at a time spare loads and stores.
                p, q, r, s = values[b], values[b + 1], values[b + 2], values[b + 3]
                for a in range(CELL):
                    sums[a] += (
                        p * near[b, a]
                        + q * near[b + 1, a]
                        + r * near[b + 2, a]
                        + s * near[b + 3, a]
                    )
            for a in range(size):
                features[t, start + a] -= sums[a] / out[1, start + a]
    return out


@compiled
def _nearest(own: Singles, size: int, gaps: Singles, least: Singles) -> int:
    """Fill in a cell's squared distances, and in order each row's ``least`` to other rows.

    Return the row of ``least`` that has the last neighbour. All rows as near as that one are
    neighbours, so their order cannot matter. Two others at the same point are enough, as they
    leave no bias at all.
    """
    for k in range(NEIGHBOURS):
        for a in range(CELL):
            least[k, a] = FAR
    for b in range(np.uint64(size)):
        for a in range(CELL):
            gaps[b, a] = 0.0
        for f in range(len(own)):
            place = own[f, b]
            for a in range(CELL):
                gaps[b, a] += (own[f, a] - place) * (own[f, a] - place)
        gaps[b, b] = FAR
    for b in range(np.uint64(size)):
        for a in range(CELL):
            gap = gaps[b, a]
            for k in range(NEIGHBOURS):
                kept = least[k, a]
                least[k, a], gap = (gap, kept) if gap < kept else (kept, gap)
    last = min(NEIGHBOURS - 1, size - 2)
    for a in range(CELL):
        least[last, a] *= least[1, a] > 0
    return last
