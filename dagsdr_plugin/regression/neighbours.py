"""The last resort for a function too rough for the basis: subtract each row's neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .columns import Column

# Fewer neighbours are closer, and leave less bias; each row's variance grows by one over this.
NEIGHBOURS = 6
# A point with this many rows is its own neighbourhood, which has no bias at all.
REPLICATES = 3
# Overlapping neighbourhoods correlate the rows. In 1 to 5 dimensions the variance of a sum of
# products grows by 1.29 and not 7 / 6, as if each row's leverage were this many times larger.
OVERLAP = 1.55
# In more dimensions the nearest rows are not near.
MAX_DIMENSIONS = 5
# The tree's leaves, and the points sought at once and in its order, for the processor's cache.
LEAF_SIZE, QUERIES = 16, 65_536


@compiled
def _pool(nearest: Ints, counts: Ints) -> Floats:
    """Let points join, nearest first, until they hold enough rows, and return those numbers.

    A place in ``nearest`` that is not needed gets a point beyond the last, which has no rows.
    """
    pooled = np.zeros(len(nearest))
    for k in range(len(nearest)):
        for j in range(nearest.shape[1]):
            if pooled[k] > NEIGHBOURS or (j and counts[k] >= REPLICATES):
                nearest[k, j] = len(nearest)
            else:
                pooled[k] += counts[nearest[k, j]]
    return pooled


@compiled
def _centre(features: Floats, point: Ints, nearest: Ints, pooled: Floats) -> None:
    for t in range(len(features)):
        sums, totals = np.zeros(len(nearest) + 1), np.zeros(len(nearest))
        for a in range(len(point)):
            sums[np.uint64(point[a])] += features[t, a]
        for k in range(len(nearest)):
            total = 0.0
            for j in range(nearest.shape[1]):
                total += sums[np.uint32(nearest[k, j])]
            totals[k] = total
        for a in range(len(point)):
            features[t, a] -= (totals[np.uint64(point[a])] - features[t, a]) / (pooled[a] - 1)


class Neighbourhoods:
    """Each row's nearest other rows in some columns.

    Rows that coincide form one point, so their order cannot matter. ``leverage`` is the share of
    each row's freedom that centring takes.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self._point, points = _points(columns)
        counts = np.bincount(self._point)
        nearest = np.empty((len(points), min(NEIGHBOURS + 1, len(points))), np.int32)
        tree = KDTree(points, LEAF_SIZE, compact_nodes=False, balanced_tree=False)
        for start in range(0, len(points), QUERIES):
            some = tree.indices[start : start + QUERIES]
            nearest[some] = tree.query(points[some], range(1, nearest.shape[1] + 1))[1]
        pooled = _pool(nearest, counts)
        self._nearest, self._pooled = nearest, pooled[self._point]
        self.leverage: Floats = (np.where(counts < REPLICATES, OVERLAP, 1) / pooled)[self._point]
        self.nbytes = nearest.nbytes + self._point.nbytes + 2 * self.leverage.nbytes

    def centre(self, features: Floats) -> None:
        """Subtract from ``features``, in place, their mean over each row's neighbours."""
        _centre(features, self._point, self._nearest, self._pooled)


def _points(columns: Sequence[Column]) -> tuple[Ints, Floats]:
    """Return each row's point, and the distinct points' coordinates."""
    point, count = columns[0].level, columns[0].n_levels
    for column in columns[1:]:
        if count < len(point):
            keys, point = np.unique(point + count * column.level.astype(int), return_inverse=True)
            count = len(keys)
    row = np.empty(count, int)
    row[point] = np.arange(len(point))
    return point.astype(np.int32), np.column_stack([_coordinates(c)[row] for c in columns])


def _coordinates(column: Column) -> Floats:
    """Place a column's rows by normal score, and a category's levels far apart."""
    if column.categorical:
        return np.where(column.indicators().T, 100.0, 0.0)
    # Scores lie on a symmetric grid, with many equal distances. The values break those ties.
    return np.asarray(column.scores() + 1e-6 * np.tanh(column.values()))
