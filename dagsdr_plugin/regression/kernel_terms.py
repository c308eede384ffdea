"""Gaussian kernels of all the columns of a conditioning set, centred on some of its rows.

These *landmarks* give Nyström's approximation of the kernel (Williams and Seeger 2001): m terms
that lie where the data are, at a cost of m squared a row.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .columns import MAX_PRODUCT_LEVELS, Column

# The kernel is exp(-d^2 / (BANDWIDTH h^2)) for a distance d, where h^2 is the mean of d^2.
BANDWIDTH = 0.5
# A number's coordinate is its mid-rank over n, so a binary column's two values lie this far apart.
# A category's levels get the same distance.
LEVEL_DISTANCE = 0.5


class KernelTerms:
    """The kernels at up to ``count`` landmarks.

    Attributes
    ----------
    values : a row for each landmark.
    on_core : their coordinates on the set's orthonormal core.
    gram : the Gram matrix of their residuals from the core.
    """

    def __init__(self, columns: Sequence[Column], core: Floats, count: int) -> None:
        points = np.concatenate([_coordinates(column) for column in columns])
        points -= points.mean(axis=1, keepdims=True)
        squares = np.einsum("ja,ja->a", points, points)
        chosen = _landmarks(points, count)
        # With -|u - v|^2 = 2 u'v - |u|^2 - |v|^2, all exponents come from one matrix product.
        ones = np.ones(len(squares))
        first = np.vstack([2 * points[:, chosen], -squares[chosen], -ones[chosen]])
        first /= BANDWIDTH * 2 * squares.mean() + 1e-300
        exponents = first.T @ np.vstack([points, ones, squares])
        self.values: Floats = np.exp(exponents, out=exponents)
        self.on_core: Floats = self.values @ core.T
        self.gram: Floats = self.values @ self.values.T - self.on_core @ self.on_core.T


def _coordinates(column: Column) -> Floats:
    """Return a number's mid-ranks, or a category's indicators if they are few enough."""
    n, below = len(column.level), column.below
    if not column.categorical or column.n_levels == 2:
        return np.asarray(((below[:-1] + below[1:]) / (2 * n)).take(column.level)[None])
    levels = np.arange(column.n_levels if column.n_levels <= MAX_PRODUCT_LEVELS else 0)
    return np.asarray((levels[:, None] == column.level) * (LEVEL_DISTANCE / np.sqrt(2)))


def _landmarks(points: Floats, count: int) -> Ints:
    """Choose rows at distinct points by a lottery that ignores the rows' order and any sign.

    A row's ticket is made of late digits of its distances from the columns' centres. Mirror images
    have the same ticket, and are taken or left together.
    """
    weights = np.log(np.arange(len(points)) + np.pi)[:, None]
    distinct = np.unique((weights * points).sum(axis=0), return_index=True)[1]
    if len(distinct) <= count:
        return distinct
    tickets = 997 * (weights * np.abs(points[:, distinct])).sum(axis=0) % 1
    return np.asarray(distinct[tickets < np.partition(tickets, count)[count] - 1e-9])
