"""Gaussian kernels of all the columns of a conditioning set, centred on some of its rows.

These *landmarks* give Nyström's approximation of the kernel (Williams and Seeger 2001): m terms
that lie where the data are, at a cost of m squared a row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import column_squares, cross
from ..numerics.sorting import levels_of, mid_ranks
from .columns import MAX_PRODUCT_LEVELS, Column

# The kernel is exp(-d^2 / (BANDWIDTH h^2)) for a distance d, where h^2 is the mean of d^2.
BANDWIDTH = 0.5
# A number's coordinate is its mid-rank over n, so a binary column's two values lie this far apart.
# A category's levels get the same distance.
LEVEL_DISTANCE = 0.5


class Kernels(NamedTuple):
    """The kernels at some landmarks.

    Attributes
    ----------
    values : a row for each landmark.
    on_core : their coordinates on the set's orthonormal core.
    gram : the Gram matrix of their residuals from the core.
    """

    values: Floats
    on_core: Floats
    gram: Floats


class Landmarks:
    """Up to ``count`` of a set's rows, at distinct points."""

    def __init__(self, columns: Sequence[Column], core: Floats, count: int) -> None:
        points = np.concatenate([_coordinates(column) for column in columns])
        points -= points.mean(axis=1, keepdims=True)
        squares, self._core = column_squares(points), core
        chosen, self._tickets = _lottery(points)
        # With -|u - v|^2 = 2 u'v - |u|^2 - |v|^2, all exponents come from one matrix product.
        self._rows = np.vstack([points, np.ones(len(squares)), squares])
        chosen = chosen[:count]
        landmarks = np.vstack([2 * points[:, chosen], -squares[chosen], -np.ones(len(chosen))])
        self._landmarks = landmarks.T / (BANDWIDTH * 2 * squares.mean() + 1e-300)
        self._kernels: dict[int, Kernels] = {}

    def first(self, count: int) -> Kernels:
        """Return the kernels at up to so many of the landmarks, computing them only once."""
        if count < len(self._tickets):  # Rows with the same ticket are taken or left together.
            count = int(self._tickets.searchsorted(self._tickets[count] - 1e-9))
        if count not in self._kernels:
            values = self._landmarks[:count] @ self._rows
            on_core = cross(np.exp(values, out=values), self._core)
            gram = cross(values, values) - on_core @ on_core.T
            self._kernels[count] = Kernels(values, on_core, gram)
        return self._kernels[count]


def _coordinates(column: Column) -> Floats:
    """Return a number's mid-ranks, or a category's indicators if they are few enough."""
    if not column.categorical or column.n_levels == 2:
        return np.asarray(mid_ranks(column.below).take(column.level)[None])
    levels = np.arange(column.n_levels if column.n_levels <= MAX_PRODUCT_LEVELS else 0)
    return np.asarray((levels[:, None] == column.level) * (LEVEL_DISTANCE / np.sqrt(2)))


def _lottery(points: Floats) -> tuple[Ints, Floats]:
    """Return a row for each distinct point, in the order of their tickets, and the tickets.

    A ticket is made of late digits of a point's distances from the columns' centres, so it ignores
    the rows' order and the columns' signs.
    """
    weights = np.log(np.arange(len(points)) + np.pi)[:, None]
    distinct = levels_of((weights * points).sum(axis=0))
    rows = np.empty(len(distinct.values), np.intp)
    rows[distinct.of_row] = np.arange(points.shape[1])
    tickets = 997 * (weights * np.abs(points)).sum(axis=0).take(rows) % 1
    order = tickets.argsort()
    return rows.take(order), tickets.take(order)
