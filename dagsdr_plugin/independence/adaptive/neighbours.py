"""The last resort for a function too rough for the basis: subtract each row's neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ...arrays import Floats
from .columns import Column

# Fewer neighbours are closer, and leave less bias; each row's variance grows by one over this.
NEIGHBOURS = 6
# A point with this many rows is its own neighbourhood, which has no bias at all.
REPLICATES = 3
# In more dimensions the nearest rows are not near.
MAX_DIMENSIONS = 5


def centre_on_neighbours(features: Floats, columns: Sequence[Column]) -> Floats:
    """Subtract from ``features``, in place, their mean over the other rows nearest in ``columns``.

    Rows that coincide form one point, so their order cannot matter. Return each row's share of
    the mean that includes it: the equivalent of a leverage.
    """
    points = np.column_stack([_coordinates(column) for column in columns])
    order = np.lexsort(points.T)
    first = np.r_[True, (np.diff(points[order], axis=0) != 0).any(axis=1)]
    point = np.empty(len(order), np.int64)
    point[order] = first.cumsum() - 1
    points, counts = points[order[first]], np.bincount(point)
    nearest = KDTree(points).query(points, range(1, min(NEIGHBOURS + 1, len(points)) + 1))[1]
    # Points join, nearest first, until they hold enough rows.
    needed = counts[nearest].cumsum(axis=1) - counts[nearest] <= NEIGHBOURS
    needed[counts >= REPLICATES, 1:] = False
    starts = np.r_[0, needed.sum(axis=1).cumsum()]
    pool = csr_array((np.ones(starts[-1]), nearest[needed], starts), shape=(len(points),) * 2)
    pooled = (pool @ counts)[point]
    for feature in features:
        feature -= ((pool @ np.bincount(point, feature))[point] - feature) / (pooled - 1)
    return np.asarray(1 / pooled)


def _coordinates(column: Column) -> Floats:
    """Place a column's rows by normal score, and a category's levels far apart."""
    if column.categorical:
        return np.where(column.indicators().T, 100.0, 0.0)
    # Scores lie on a symmetric grid, with many equal distances. The values break those ties.
    return np.asarray(column.scores() + 1e-6 * np.tanh(column.values()))
