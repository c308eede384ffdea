"""The last resort for a function too rough for the basis: subtract each row's neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ...arrays import Floats, Ints
from .columns import Column
from .jit import compiled

# Fewer neighbours are closer, and leave less bias; each row's variance grows by one over this.
NEIGHBOURS = 6
# A point with this many rows is its own neighbourhood, which has no bias at all.
REPLICATES = 3
# In more dimensions the nearest rows are not near.
MAX_DIMENSIONS = 5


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

    Rows that coincide form one point, so their order cannot matter. ``pooled`` is the number of
    rows in each row's neighbourhood, itself included: one over the equivalent of a leverage.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        points = np.column_stack([_coordinates(column) for column in columns])
        order = np.lexsort(points.T)
        first = np.r_[True, (np.diff(points[order], axis=0) != 0).any(axis=1)]
        self._point = np.empty(len(order), np.int64)
        self._point[order] = first.cumsum() - 1
        points, counts = points[order[first]], np.bincount(self._point)
        nearest = KDTree(points).query(points, range(1, min(NEIGHBOURS + 1, len(points)) + 1))[1]
        # Points join, nearest first, until they hold enough rows.
        sizes = counts[nearest]
        needed = sizes.cumsum(axis=1) - sizes <= NEIGHBOURS
        needed[counts >= REPLICATES, 1:] = False
        # A place that is not needed names a point beyond the last, which has no rows.
        self._nearest = np.where(needed, nearest, len(points)).astype(np.int32)
        self.pooled: Floats = (sizes * needed).sum(axis=1, dtype=float)[self._point]

    def centre(self, features: Floats) -> None:
        """Subtract from ``features``, in place, their mean over each row's neighbours."""
        _centre(features, self._point, self._nearest, self.pooled)


def _coordinates(column: Column) -> Floats:
    """Place a column's rows by normal score, and a category's levels far apart."""
    if column.categorical:
        return np.where(column.indicators().T, 100.0, 0.0)
    # Scores lie on a symmetric grid, with many equal distances. The values break those ties.
    return np.asarray(column.scores() + 1e-6 * np.tanh(column.values()))
