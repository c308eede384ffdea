"""Sums over the rows of products of three features: the only step 2 work that grows with n.

A cell (i, j, k) has the value ``W_a = x[i, a] y[j, a] s[k, a]`` on row a. If ``ends`` is not empty
the rows are sorted by group, it holds where each group ends, and W_a is the sum over group a.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import CHUNK
from ..numerics.jit import compiled

INDEPENDENT_ROWS = np.empty(0, np.int64)


@compiled
def _fill(
    out: Floats, x: Floats, y: Floats, s: Floats, ends: Ints, start: int, size: int
) -> tuple[float, float]:
    """Write one cell's W for so many rows, or groups, from ``start`` on. Sum W and W^2 too."""
    total = squares = 0.0
    if len(ends):
        a = ends[start - 1] if start else 0
        for g in range(size):
            value = 0.0
            while a < ends[start + g]:
                value += x[a] * y[a] * s[a]
                a += 1
            out[g] = value
            total += value
            squares += value * value
    else:
        # Unsigned indices spare the check for negative ones, which would stop vectorisation.
        shift = np.uint64(start)
        for b in range(np.uint64(size)):
            out[b] = value = x[shift + b] * y[shift + b] * s[shift + b]
            total += value
            squares += value * value
    return total, squares


@compiled
def cell_sums(x: Floats, y: Floats, s: Floats, ends: Ints, cells: Ints) -> Floats:
    """Return sum W and sum W^2, a row for each cell.

    Rows are taken in chunks, so memory is read only once.
    """
    units = len(ends) if len(ends) else x.shape[1]
    sums, work = np.zeros((len(cells), 2)), np.zeros(min(units, CHUNK))
    for start in range(0, units, CHUNK):
        size = min(CHUNK, units - start)
        for c in range(len(cells)):
            total, squares = _fill(
                work, x[cells[c, 0]], y[cells[c, 1]], s[cells[c, 2]], ends, start, size
            )
            sums[c, 0] += total
            sums[c, 1] += squares
    return sums


@compiled
def squared_covariance(
    x: Floats, y: Floats, s: Floats, ends: Ints, cells: Ints, members: Ints, weights: Floats
) -> Floats:
    """Estimate the diagonal of the squared covariance of some cells, each times its weight's root.

    With ``C = sum_a W_a W_a'`` it is that of ``C^2 - sum_a |W_a|^2 W_a W_a'``, which leaves out
    each row's product with itself and so has no bias.
    """
    units, width = len(ends) if len(ends) else x.shape[1], len(members)
    covariance, out = np.zeros((width, width)), np.zeros(width)
    work = np.zeros((width, min(units, CHUNK)))
    for start in range(0, units, CHUNK):
        size = min(CHUNK, units - start)
        for p in range(width):
            c = members[p]
            _fill(work[p], x[cells[c, 0]], y[cells[c, 1]], s[cells[c, 2]], ends, start, size)
            for q in range(p + 1):
                total = squares = 0.0
                for a in range(size):
                    both = work[p, a] * work[q, a]
                    total += both
                    squares += both * both
                # The covariances fill the lower triangle. Each row's own part leaves at once.
                covariance[p, q] += total
                own = weights[p] * weights[q] * squares
                out[p] -= own
                out[q] -= own if q < p else 0.0
    for p in range(width):
        for q in range(width):
            out[p] += weights[p] * weights[q] * covariance[max(p, q), min(p, q)] ** 2
    return out
