"""Products and whitening of a few long rows.

BLAS is tuned for square matrices. For a few rows the compiled products are faster, and they work
in place.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dsyevd

from ..arrays import Floats, Singles
from .jit import compiled

# A feature that keeps less than this share of its variance after the earlier ones are removed
# is rounding error: a Gram matrix holds only half of a double's digits.
RANK_TOLERANCE = 1e-9
# Observations handled at once, so that a loop's rows stay in the processor's cache.
CHUNK = 512

_NOTHING_REMOVED = np.empty((0, 0))


@compiled
def _add_products(
    first: NDArray[Any], second: NDArray[Any], start: int, stop: int, symmetric: bool, out: Floats
) -> None:
    """Add some observations' share of ``first @ second.T`` to ``out``.

    The work is in tiles of three rows by four, which stay in registers.
    """
    rows, columns, zero = len(first), len(second), first.dtype.type(0)
    # Unsigned indices spare the check for negative ones, which would stop vectorisation.
    low, high = np.uint64(start), np.uint64(stop)
    for p in range(0, columns, 4):
        q, r, s = min(p + 1, columns - 1), min(p + 2, columns - 1), min(p + 3, columns - 1)
        for u in range(p if symmetric else 0, rows, 3):
            v, w = min(u + 1, rows - 1), min(u + 2, rows - 1)
            up = uq = ur = us = vp = vq = vr = vs = wp = wq = wr = ws = zero
            for a in range(low, high):
                x, y, z = first[u, a], first[v, a], first[w, a]
                b, c, d, e = second[p, a], second[q, a], second[r, a], second[s, a]
                up, uq, ur, us = up + x * b, uq + x * c, ur + x * d, us + x * e
                vp, vq, vr, vs = vp + y * b, vq + y * c, vr + y * d, vs + y * e
                wp, wq, wr, ws = wp + z * b, wq + z * c, wr + z * d, ws + z * e
            tile = up, uq, ur, us, vp, vq, vr, vs, wp, wq, wr, ws
            for i in range(u, w + 1):
                for j in range(p, min(s, i) + 1 if symmetric else s + 1):
                    out[i, j] += tile[4 * (i - u) + j - p]
                    if symmetric:
                        out[j, i] = out[i, j]


@compiled
def inner(first: Floats, second: Floats) -> Floats:
    """Return ``first @ second.T``."""
    out, n = np.zeros((len(first), len(second))), first.shape[1]
    symmetric = first.ctypes.data == second.ctypes.data and len(first) == len(second)
    for start in range(0, n, 2 * CHUNK):
        _add_products(first, second, start, min(start + 2 * CHUNK, n), symmetric, out)
    return out


@compiled
def rough_gram(rows: Singles, weights: Floats, squared: bool) -> Floats:
    """Return ``(rows * weights) @ rows.T``, or that of the ``squared`` rows, to six digits.

    Single precision is twice as fast, and enough to rank candidate terms.
    """
    size, n, out = len(rows), rows.shape[1], np.zeros((len(rows), len(rows)))
    work = np.zeros((2 * size, min(n, 2 * CHUNK)), np.float32)
    for start in range(0, n, 2 * CHUNK):
        shift, width = np.uint64(start), min(2 * CHUNK, n - start)
        for j in range(size):
            for a in range(np.uint64(width)):
                value = rows[j, shift + a] * (rows[j, shift + a] if squared else np.float32(1))
                work[j, a], work[size + j, a] = value, value * np.float32(weights[shift + a])
        _add_products(work[:size], work[size:], 0, width, True, out)
    return out


def cross(first: Floats, second: Floats) -> Floats:
    """Return ``first @ second.T`` by whichever of BLAS and ``inner`` is faster for the shape."""
    return first.dot(second.T) if min(len(first), len(second)) >= 64 else inner(first, second)


@compiled
def accumulate(out: Floats, weights: Floats, rows: Floats, kept: bool, sign: float) -> None:
    """Set ``out`` to ``sign * weights @ rows``, or if it is ``kept`` add that to it.

    On long tables fresh memory is slow, so unless it is kept ``out`` may be the first of the
    ``rows`` themselves. Each pass adds five rows to three, or to one where fewer are left.
    """
    size, n, last = len(rows), rows.shape[1], len(rows) - 1
    w, step = np.zeros((len(out), size + 4)), CHUNK if kept else CHUNK // 2
    for i in range(len(out)):
        for p in range(size):
            w[i, p] = sign * weights[i, p]
    sums = out if kept else np.zeros((len(out), min(n, step)))
    for start in range(0, n, step):
        low, width = np.uint64(start), np.uint64(min(step, n - start))
        to = low if kept else np.uint64(0)
        for p in range(0, size, 5):
            q, r, s, u = min(p + 1, last), min(p + 2, last), min(p + 3, last), min(p + 4, last)
            i = 0
            while i < len(out) and not (w[i, p] or w[i, q] or w[i, r] or w[i, s] or w[i, u]):
                i += 1  # A triangular matrix starts with zeros.
            while i < len(out):
                j, k = i + 1, i + 2
                x0, x1, x2, x3, x4 = w[i, p], w[i, p + 1], w[i, p + 2], w[i, p + 3], w[i, p + 4]
                if k >= len(out):
                    for m in range(width):
                        a = low + m
                        b, c, d, e, f = rows[p, a], rows[q, a], rows[r, a], rows[s, a], rows[u, a]
                        sums[i, to + m] += x0 * b + x1 * c + x2 * d + x3 * e + x4 * f
                    i += 1
                    continue
                y0, y1, y2, y3, y4 = w[j, p], w[j, p + 1], w[j, p + 2], w[j, p + 3], w[j, p + 4]
                z0, z1, z2, z3, z4 = w[k, p], w[k, p + 1], w[k, p + 2], w[k, p + 3], w[k, p + 4]
                for m in range(width):
                    a = low + m
                    b, c, d, e, f = rows[p, a], rows[q, a], rows[r, a], rows[s, a], rows[u, a]
                    sums[i, to + m] += x0 * b + x1 * c + x2 * d + x3 * e + x4 * f
                    sums[j, to + m] += y0 * b + y1 * c + y2 * d + y3 * e + y4 * f
                    sums[k, to + m] += z0 * b + z1 * c + z2 * d + z3 * e + z4 * f
                i += 3
        for i in range(0 if kept else len(out)):
            for m in range(width):
                out[i, low + m] = sums[i, m]
                sums[i, m] = 0.0


def recombine(rows: Floats, transform: Floats) -> Floats:
    """Overwrite the first rows with ``transform @ rows``, and return them."""
    accumulate(out := rows[: len(transform)], transform, rows, False, 1.0)
    return out


def combinations_of(rows: Floats, weights: Floats) -> Floats:
    """Return ``weights @ rows``."""
    out = np.empty((len(weights), rows.shape[1]))
    accumulate(out, weights, rows, False, 1.0)
    return out


def column_squares(rows: Floats) -> Floats:
    """Return each observation's sum of squares. For orthonormal terms that is its leverage."""
    return np.einsum("ja,ja->a", rows, rows)  # type: ignore[no-any-return]


@compiled
def whitener(gram: Floats, removed: Floats) -> tuple[Floats, float]:
    """Return the matrix that orthonormalises features in order, leaving out dependent ones.

    ``removed`` holds each feature's coordinates on directions that were projected out before
    ``gram`` was formed, or nothing. They count toward its original length. The second value is
    the most by which a row of the matrix magnifies the variance of rounding errors.
    """
    size = len(gram)
    out, whole = np.zeros((size, size)), np.zeros(size)
    kept, magnification = 0, 0.0
    for j in range(size):
        row, products = out[kept], gram[j]
        left = whole[j] = products[j]
        for i in range(removed.shape[1]):
            whole[j] += removed[j, i] * removed[j, i]
        for i in range(kept):
            earlier = out[i]
            overlap = 0.0
            for k in range(j):
                overlap += earlier[k] * products[k]
            left -= overlap * overlap
            for k in range(j):
                row[k] -= overlap * earlier[k]
        row[j] = 1.0
        # ``left`` is the small difference of sums as large as ``cancelled``.
        cancelled = error = 0.0
        for k in range(j + 1):
            cancelled += row[k] * row[k] * gram[k, k]
        independent = left > RANK_TOLERANCE * max(whole[j], cancelled)
        scale = 1.0 / math.sqrt(left) if independent else 0.0
        for k in range(j + 1):
            row[k] *= scale
            error += row[k] * row[k] * whole[k]
        kept, magnification = kept + independent, max(magnification, error)
    return out[:kept], magnification


def whiten(features: Floats, removed: Floats = _NOTHING_REMOVED) -> Floats:
    """Orthonormalise rows in place and in order, so that each prefix keeps its span."""
    return recombine(features, whitener(cross(features, features), removed)[0])


def solve(gram: Floats, products: Floats, removed: Floats = _NOTHING_REMOVED) -> Floats:
    """Return least-squares weights from normal equations; a dependent term's weight is zero."""
    transform = whitener(gram, removed)[0]
    return np.asarray(transform.dot(products).dot(transform))


def eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    """Return rising eigenvalues, and an eigenvector a row, without ``eigh``'s overhead."""
    values, vectors, _ = dsyevd(symmetric)
    return values, vectors.T


def whiten_symmetric(features: Floats) -> tuple[Floats, int]:
    """Whiten rows of at most unit length without favouring any, and return their rank too.

    Row k of the result still stands for feature k, so the order of the rows cannot matter.
    """
    if not len(features):
        return features, 0
    variances, directions = eigenpairs(cross(features, features))
    null = variances.searchsorted(RANK_TOLERANCE, "right")
    root = (directions[null:].T / np.sqrt(variances[null:])).dot(directions[null:])
    return combinations_of(features, root), len(features) - int(null)
