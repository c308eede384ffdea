"""The last resort for a function too rough for the terms: subtract each row's neighbours."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from ..numerics.nearest import NEAREST, nearest_points
from .columns import Column

# A point with this many rows is its own neighbourhood, which has no bias at all.
REPLICATES = 3
# Overlapping neighbourhoods correlate the rows. In 1 to 5 dimensions the variance of a sum of
# products grows by 1.29 and not 7 / 6, as if each row's leverage were this many times larger.
OVERLAP = 1.55
# Far neighbours leave the most bias. A row whose last neighbour is more than this many times the
# mean distance away is weighed down in proportion. The weights depend on S alone.
ISOLATED = 1.0


@compiled
def _pool(points: Floats, nearest: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """Let points join, nearest first, until they hold enough rows.

    Return those numbers, and the last point's distance. A place in ``nearest`` that is not needed
    is overwritten with a point beyond the last, which has no rows.
    """
    pooled, distances = np.zeros(len(nearest)), np.zeros(len(nearest))
    for k in range(len(nearest)):
        last = k
        for j in range(NEAREST):
            if pooled[k] >= NEAREST or (j and counts[k] >= REPLICATES):
                nearest[k, j] = len(nearest)
            elif nearest[k, j] < len(nearest):
                last = nearest[k, j]
                pooled[k] += counts[last]
        for d in range(len(points)):
            distances[k] += (points[d, k] - points[d, last]) ** 2
    return pooled, np.sqrt(distances)


@compiled
def _centred(
    features: Floats, point: Ints, nearest: Ints, pooled: Floats, weights: Floats
) -> Floats:
    out, sums, totals = np.empty(features.shape), np.empty(len(nearest) + 1), np.empty(len(nearest))
    for t in range(len(features)):
        for k in range(len(sums)):
            sums[k] = 0.0
        for a in range(len(point)):
            sums[np.uint64(point[a])] += features[t, a]
        for k in range(len(nearest)):
            total = 0.0
            for j in range(NEAREST):
                total += sums[np.uint32(nearest[k, j])]
            totals[k] = total
        for a in range(len(point)):
            others = totals[np.uint64(point[a])] - features[t, a]
            out[t, a] = weights[a] * (features[t, a] - others / max(pooled[a] - 1, 1.0))
    return out


class Neighbourhoods:
    """Each row's six nearest other rows, by the weighted normal scores of some columns.

    Rows that coincide form one point, so their order cannot matter. ``leverage`` is the share of
    each row's freedom that centring takes, and ``weights`` are under 1 for isolated rows.
    """

    def __init__(self, columns: Sequence[tuple[Column, float]]) -> None:
        rows = np.array([weight * _coordinate(column) for column, weight in columns])
        # Sorting by a generic combination finds equal rows, and orders the points by content.
        key = sum(row * np.exp(d / 7) for d, row in enumerate(rows))
        _, point, counts = np.unique(key, return_inverse=True, return_counts=True)
        one_each = np.empty(len(counts), np.int64)
        one_each[point] = np.arange(len(point))
        order, self._nearest = nearest_points(points := rows.take(one_each, axis=1))
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        self._point, counts = position[point], counts[order]
        pooled, distances = _pool(points.take(order, axis=1), self._nearest, counts)
        usual = ISOLATED * distances.dot(counts) / rows.shape[1] + 1e-300
        self.weights: Floats = (usual / np.maximum(distances, usual))[self._point]
        self._pooled = pooled[self._point]
        overlap = np.where(counts < REPLICATES, OVERLAP, 1) * (pooled > 1)
        self.leverage: Floats = (overlap / pooled)[self._point]

    def centred(self, features: Floats) -> Floats:
        """Return ``features`` less their mean over each row's neighbours, times ``weights``."""
        return _centred(features, self._point, self._nearest, self._pooled, self.weights)


def _coordinate(column: Column) -> Floats:
    """Place rows by normal score, whatever the column's sign, and a category's levels apart."""
    if column.categorical and column.n_levels > 2:
        return np.asarray(
            4.0 * np.diff(column.below).argsort(kind="stable").argsort()[column.level]
        )
    # Scores lie on a symmetric grid, with many equal distances. The values break those ties.
    values = column.values()
    placed = column.scores() + 0.01 * values / (1 + np.abs(values))
    return np.asarray(placed if placed.sum() > 0 else -placed)
