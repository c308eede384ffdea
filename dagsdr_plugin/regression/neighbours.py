"""The last resort for a function too rough for the terms: subtract each row's neighbours."""

import numpy as np

from ..arrays import Floats, Ints, Singles
from ..numerics.algebra import accumulate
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


def centre_on_neighbours(features: Floats, points: Places, weights: Floats, eager: bool) -> Floats:
    """Subtract from each row the mean of its six nearest others, and return the rows' leverages.

    Distance is between the rows' ``points``, each coordinate times its weight. Neighbours come
    from the row's own cell, in a tree grown on the first feature. The tree is ``eager`` to cut
    if a misfit is known to be left. The features and the points are overwritten.
    """
    order, edges = grow_tree(points, weights, features[0], *(EAGER if eager else WARY))
    return _centre(features, points, weights, order, edges, ISOLATED)


@compiled
def _centre(
    features: Floats, points: Places, weights: Floats, order: Ints, edges: Ints, isolated: float
) -> Floats:
    count, n = features.shape
    spare, reach, leverages = np.empty(n), np.zeros(n), np.empty(n)
    for t in range(count):  # Each cell's rows are put together, and put back at the end.
        for a in range(n):
            spare[a] = features[t, np.uint64(order[a])]
        for a in range(n):
            features[t, a] = spare[a]
    placed, gaps = np.zeros((len(points), CELL), np.float32), np.empty((CELL, CELL), np.float32)
    near, sums, found = np.empty((CELL, CELL)), np.empty((count, CELL)), np.empty(CELL)
    for cell in range(1, len(edges)):
        start, size = np.uint64(edges[cell - 1]), np.uint64(edges[cell] - edges[cell - 1])
        if not 2 < size <= CELL:  # Its rows coincide, or stand apart from many that do.
            for t in range(count):
                total = 0.0
                for a in range(start, start + size):
                    total += features[t, a]
                for a in range(start, start + size):
                    features[t, a] -= total / size
            for a in range(start, start + size):
                leverages[order[a]] = 1 / size
            continue
        for f in range(len(points)):
            for a in range(size):
                placed[f, a] = np.rint(points[f, start + a] * (weights[f] / COARSE))
        radii = _radii(placed, size, gaps)
        for a in range(CELL):
            found[a] = 0.0
        for b in range(size):
            for a in range(CELL):
                near[b, a] = gaps[b, a] <= radii[a]
                found[a] += near[b, a]
        accumulate(sums, features[:, start : start + size], near[:size], False, 1.0)
        for t in range(count):
            for a in range(size):
                features[t, start + a] -= sums[t, a] / found[a]
        for a in range(size):
            reach[start + a] = np.sqrt(radii[a])
            leverages[order[start + a]] = (OVERLAP if radii[a] else 1.0) / (found[a] + 1)
    usual = 1e-300
    for a in range(n):
        usual += reach[a] * (isolated / n)
    for t in range(count):
        for a in range(n):
            spare[a] = features[t, a] * (usual / max(reach[a], usual))
        for a in range(n):
            features[t, np.uint64(order[a])] = spare[a]
    return leverages


@compiled
def _radii(placed: Singles, size: np.uint64, gaps: Singles) -> Singles:
    """Fill in a cell's squared distances, and return that of each row's sixth nearest other row.

    All rows as near as that are neighbours, so their order cannot matter. Two others at the same
    point are enough, as they leave no bias at all.
    """
    far = np.float32(FAR)
    for b in range(size):
        for a in range(CELL):
            gaps[b, a] = 0
        for f in range(len(placed)):
            own = placed[f, b]
            for a in range(CELL):
                gaps[b, a] += (placed[f, a] - own) * (placed[f, a] - own)
        gaps[b, b] = far
    least = np.full((6, CELL), far, np.float32)
    for b in range(size):
        for a in range(CELL):
            gap = gaps[b, a]
            for k in range(6):
                least[k, a], gap = min(least[k, a], gap), max(least[k, a], gap)
    last = min(5, int(np.int64(size)) - 2)
    for a in range(CELL):
        least[last, a] *= least[1, a] > 0
    return least[last]  # type: ignore[no-any-return]
