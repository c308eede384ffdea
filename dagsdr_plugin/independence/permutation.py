"""Moments of tables of counts when rows are permuted within strata. ``null`` defines the terms.

A cell is a feature of x's levels times a feature of y's. In a stratum of n rows, with both features
centred, its T has variance ``sum x^2 sum y^2 / (n - 1)`` and third cumulant
``n sum x^3 sum y^3 / ((n - 1)(n - 2))``. Arrays are indexed by stratum and then by feature.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import RANK_TOLERANCE
from .null import SCALE, SHARE, SKEW, SPARSE_COUNT, TAIL_ROWS, TERM, Z


class _Margin(NamedTuple):
    """One variable's features of its levels, centred in each stratum, and sums of them over rows.

    Attributes
    ----------
    products, squares, cubes : the sums of two features' product, and of each one's powers.
    pairs : the sum of the U-centred kernel's squares (Székely and Rizzo 2014). It is 0 for an
        event that occurs once: it can coincide, but not in a pair of rows.
    """

    centred: Floats
    products: Floats
    squares: Floats
    cubes: Floats
    pairs: Floats


def _margin(features: Floats, counts: Floats, n: Floats) -> _Margin:
    centred = features - (counts @ features.T / n)[:, :, None]
    weighted, squared = centred * counts[:, None], centred * centred
    varies = np.einsum("spi,spi->sp", weighted, centred) >= RANK_TOLERANCE
    weighted *= varies[:, :, None]
    products = weighted @ centred.transpose(0, 2, 1)
    squares, cubes = products.diagonal(0, 1, 2), np.einsum("spi,spi->sp", weighted, squared)
    fourth = np.einsum("spi,spi,spi->sp", weighted, centred, squared)
    m = np.maximum(n, 4)
    pairs = (squares * squares * (1 + 1 / ((m - 1) * (m - 2))) - fourth * (m / (m - 2))) * (n > 3)
    return _Margin(centred, products, squares, cubes, pairs)


class Permutation:
    """The cells' moments, for ``counts`` by stratum, level of x and level of y.

    ``x`` and ``y`` hold features of the levels, one a row. A block is a slice of each.
    """

    def __init__(self, counts: Floats, x: Floats, y: Floats) -> None:
        x_counts = counts.sum(axis=2)
        n = x_counts.sum(axis=1)[:, None]
        self.x, self.y = a, b = _margin(x, x_counts, n), _margin(y, counts.sum(axis=1), n)
        self.unit = 1 / np.maximum(n - 1, 1)
        totals = a.centred @ counts @ b.centred.transpose(0, 2, 1)
        variances = _outer(a.squares * self.unit, b.squares)
        thirds = _outer(a.cubes * (n * self.unit * (n > 2) / np.maximum(n - 2, 1)), b.cubes)
        # Half of the fourth cumulant.
        spreads = thirds * thirds / (2 * variances + 1e-300) - variances * variances
        spreads += _outer(a.pairs / (n * np.maximum(n - 3, 1)), b.pairs)
        self.moments = np.array([totals, variances, thirds, spreads])

    def pooled(self, blocks: list[tuple[slice, slice]]) -> list[Floats]:
        """Return each block's table of cells, for the sum of the strata's tables."""
        moments = self.moments.sum(axis=1)
        strata, rows, columns = self.moments.shape[1:]
        first = self.x.products.reshape(strata, -1) * self.unit
        covariances = first.T @ self.y.products.reshape(strata, -1)
        squared = np.square(covariances).reshape(rows, rows, columns, columns)
        weights = _weights(moments)
        overlaps = np.zeros((len(blocks), rows, columns))
        for overlap, (p, q) in zip(overlaps, blocks, strict=True):
            overlap[p, q] = np.einsum("puqv,uv->pq", squared[p, p, q, q], weights[p, q])
        tables = _cells(moments[:, None], weights, overlaps)
        return [tables[:, k, overlap > 0] for k, overlap in enumerate(overlaps)]

    def separate(self, p: slice, q: slice) -> Floats:
        """Return a block's table of cells, where each stratum has cells of its own."""
        moments = self.moments[:, :, p, q]
        weights = _weights(moments)
        first = np.square(self.x.products[:, p, p] * self.unit[:, :, None])
        overlaps = first @ weights @ np.square(self.y.products[:, q, q])
        return np.asarray(_cells(moments, weights, overlaps)[:, moments[1] > 0])


def _outer(first: Floats, second: Floats) -> Floats:
    return first[:, :, None] * second[:, None]


def _weights(moments: Floats) -> Floats:
    """Return each cell's ``null.damping`` over its variance, or 0 if it does not vary."""
    variances, thirds = moments[1], moments[2]
    jumps = thirds / (variances + 1e-300)
    return np.asarray((variances > 0) / (variances + SPARSE_COUNT * jumps * jumps + 1e-300))


def _cells(moments: Floats, weights: Floats, overlaps: Floats) -> Floats:
    """Return the rows of a table of cells.

    A cell's ``overlap`` is the weighted sum of its squared covariances with its block's cells.
    """
    totals, variances, thirds, spreads = moments
    variances = np.where(variances > 0, variances, 1.0)
    jumps, roots = thirds / variances, np.sqrt(variances)
    # The variance of T^2 - jump T, over what it would be for a Poisson count.
    ratios = 1 + (spreads - jumps * thirds / 2) / (variances * variances)
    table = np.empty((TAIL_ROWS, *overlaps.shape))
    table[SCALE] = scales = overlaps / variances
    table[SHARE] = weights * variances * ratios * (ratios > RANK_TOLERANCE) / (scales + 1e-100)
    table[SKEW], table[Z] = jumps / roots, totals / roots
    table[TERM] = weights * (totals * (totals - jumps) - variances)
    return table
