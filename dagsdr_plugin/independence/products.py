"""Sums over the rows of products of three features: the only step 2 work that grows with n.

A cell (i, j, k) has the value ``W_a = x[i, a] y[j, a] s[k, a]`` on row a. If ``ends`` is not empty
the rows are sorted by group, it holds where each group ends, and W_a is the sum over group a.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..numerics.algebra import CHUNK
from ..numerics.jit import compiled

INDEPENDENT_ROWS = np.empty(0, np.int64)


@compiled
def _fill(out: Floats, x: Floats, y: Floats, s: Floats, ends: Ints, start: int, size: int) -> None:
    """Write one cell's W for so many rows, or groups, from ``start`` on."""
    if len(ends):
        low = ends[start - 1] if start else 0
        for g in range(size):
            total = 0.0
            for a in range(np.uint64(low), np.uint64(ends[start + g])):
                total += x[a] * y[a] * s[a]
            out[g], low = total, ends[start + g]
    else:
        # Unsigned indices spare the check for negative ones, which would stop vectorisation.
        shift = np.uint64(start)
        for b in range(np.uint64(size)):
            out[b] = x[shift + b] * y[shift + b] * s[shift + b]


@compiled
def cell_sums(x: Floats, y: Floats, s: Floats, ends: Ints, wanted: Bools) -> Floats:
    """Return sum W and sum W^2 for each wanted cell, indexed by (i, j, k, power - 1).

    Row 0 of ``s`` is the constant. Rows are taken in chunks, so memory is read only once.
    """
    units = len(ends) or x.shape[1]
    sums, work = np.zeros((len(x), len(y), len(s), 2)), np.empty(min(units, CHUNK))
    for start in range(0, units, CHUNK):
        size = min(CHUNK, units - start)
        for i in range(len(x)):
            for j in range(len(y)):
                for k in range(len(s)):
                    if not wanted[i, j, k]:
                        continue
                    total = squares = 0.0
                    if k or len(ends):
                        _fill(work, x[i], y[j], s[k], ends, start, size)
                        for a in range(size):
                            total, squares = total + work[a], squares + work[a] * work[a]
                    else:
                        for b in range(np.uint64(start), np.uint64(start + size)):
                            product = x[i, b] * y[j, b]
                            total, squares = total + product, squares + product * product
                    sums[i, j, k, 0] += total
                    sums[i, j, k, 1] += squares
    return sums


@compiled
def squared_covariance(x: Floats, y: Floats, s: Floats, ends: Ints, weights: Floats) -> Floats:
    """Estimate the diagonal of the squared covariance of all cells, each times its weight's root.

    With ``C = sum_a W_a W_a'`` it is that of ``C^2 - sum_a |W_a|^2 W_a W_a'``, which leaves out
    each row's product with itself and so has no bias.
    """
    units, width = len(ends) or x.shape[1], len(weights)
    covariance, out = np.zeros((width, width)), np.zeros(width)
    work, lengths = np.empty((width, min(units, CHUNK))), np.empty(min(units, CHUNK))
    for start in range(0, units, CHUNK):
        size = min(CHUNK, units - start)
        for a in range(size):
            lengths[a] = 0.0
        for p in range(width):
            i, j, k = p // (len(y) * len(s)), p // len(s) % len(y), p % len(s)
            _fill(work[p], x[i], y[j], s[k], ends, start, size)
            weight = weights[p]
            for a in range(size):
                lengths[a] += weight * work[p, a] * work[p, a]
            for q in range(p + 1):
                total = 0.0
                for a in range(size):
                    total += work[p, a] * work[q, a]
                covariance[p, q] = covariance[q, p] = covariance[p, q] + total
        for p in range(width):
            total = 0.0
            for a in range(size):
                total += lengths[a] * work[p, a] * work[p, a]
            out[p] -= weights[p] * total
    for p in range(width):
        for q in range(width):
            out[p] += weights[p] * weights[q] * covariance[p, q] ** 2
    return out
