"""Products and whitening of a few long rows.

BLAS is tuned for square matrices. For a few rows the compiled products are faster, and they work
in place.
"""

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
    first: NDArray[Any], second: NDArray[Any], start: int, stop: int, lower: bool, tiles: Floats
) -> None:
    """Add some observations' share of ``first @ second.T``, or of its ``lower`` triangle.

    The work is in tiles of three rows by four, which stay in registers.
    """
    rows, columns, zero = len(first), len(second), first.dtype.type(0)
    # Unsigned indices spare the check for negative ones, which would stop vectorisation.
    low, high = np.uint64(start), np.uint64(stop)
    for p in range(0, columns, 4):
        q, r, s = min(p + 1, columns - 1), min(p + 2, columns - 1), min(p + 3, columns - 1)
        for u in range(p if lower else 0, rows, 3):
            v, w = min(u + 1, rows - 1), min(u + 2, rows - 1)
            up = uq = ur = us = vp = vq = vr = vs = wp = wq = wr = ws = zero
            for a in range(low, high):
                x, y, z = first[u, a], first[v, a], first[w, a]
                b, c, d, e = second[p, a], second[q, a], second[r, a], second[s, a]
                up, uq, ur, us = up + x * b, uq + x * c, ur + x * d, us + x * e
                vp, vq, vr, vs = vp + y * b, vq + y * c, vr + y * d, vs + y * e
                wp, wq, wr, ws = wp + z * b, wq + z * c, wr + z * d, ws + z * e
            sums = up, uq, ur, us, vp, vq, vr, vs, wp, wq, wr, ws
            for k in range(12):
                tiles[u + k // 4, p + k % 4] += sums[k]


@compiled
def _untiled(tiles: Floats, lower: bool) -> Floats:
    out = np.empty((len(tiles) - 2, tiles.shape[1] - 3))
    for u in range(len(out)):
        for p in range(out.shape[1]):
            out[u, p] = tiles[p, u] if lower and p > u else tiles[u, p]
    return out


@compiled
def inner(first: Floats, second: Floats) -> Floats:
    """Return ``first @ second.T``."""
    tiles, n = np.zeros((len(first) + 2, len(second) + 3)), first.shape[1]
    same = first.ctypes.data == second.ctypes.data and len(first) == len(second)
    for start in range(0, n, 2 * CHUNK):
        _add_products(first, second, start, min(start + 2 * CHUNK, n), same, tiles)
    return _untiled(tiles, same)


def cross(first: Floats, second: Floats) -> Floats:
    """Return ``first @ second.T`` by whichever of BLAS and ``inner`` is faster for the shape."""
    return first.dot(second.T) if min(len(first), len(second)) >= 64 else inner(first, second)


@compiled
def rough_gram(rows: Singles, weights: Floats, squared: bool) -> Floats:
    """Return ``(rows * weights) @ rows.T``, or that of the ``squared`` rows, to six digits.

    Single precision is twice as fast, and enough to rank candidate terms.
    """
    size, n = rows.shape
    tiles = np.zeros((size + 2, size + 3))
    plain = np.empty((size, min(n, 2 * CHUNK)), np.float32)
    weighted = np.empty(plain.shape, np.float32)
    for start in range(0, n, 2 * CHUNK):
        shift, width = np.uint64(start), min(2 * CHUNK, n - start)
        for j in range(size):
            for a in range(np.uint64(width)):
                value = rows[j, shift + a] * (rows[j, shift + a] if squared else np.float32(1))
                plain[j, a], weighted[j, a] = value, value * np.float32(weights[shift + a])
        _add_products(weighted, plain, 0, width, True, tiles)
    return _untiled(tiles, True)


@compiled
def _add_tile(out: Floats, t: int, w: Floats, rows: Floats, p: int, low: Any, high: Any) -> None:
    """Add to three rows from t on five of ``rows`` from p on, by the first three rows of ``w``."""
    last, j, k = len(rows) - 1, t + 1, t + 2
    q, r, s, u = min(p + 1, last), min(p + 2, last), min(p + 3, last), min(p + 4, last)
    x0, x1, x2, x3, x4 = w[0, p], w[0, p + 1], w[0, p + 2], w[0, p + 3], w[0, p + 4]
    y0, y1, y2, y3, y4 = w[1, p], w[1, p + 1], w[1, p + 2], w[1, p + 3], w[1, p + 4]
    z0, z1, z2, z3, z4 = w[2, p], w[2, p + 1], w[2, p + 2], w[2, p + 3], w[2, p + 4]
    for a in range(low, high):
        b, c, d, e, f = rows[p, a], rows[q, a], rows[r, a], rows[s, a], rows[u, a]
        out[t, a] += x0 * b + x1 * c + x2 * d + x3 * e + x4 * f
        out[j, a] += y0 * b + y1 * c + y2 * d + y3 * e + y4 * f
        out[k, a] += z0 * b + z1 * c + z2 * d + z3 * e + z4 * f


@compiled
def accumulate(out: Floats, weights: Floats, rows: Floats, kept: bool, sign: float) -> None:
    """Set ``out`` to ``sign * weights @ rows``, or if it is ``kept`` add that to it.

    On long tables fresh memory is slow, so nothing is allocated per observation.
    """
    size, n = rows.shape
    w = np.zeros((len(out), size + 4))
    for t in range(len(out)):
        for p in range(size):
            w[t, p] = sign * weights[t, p]
    for start in range(0, n, CHUNK):
        low, high = np.uint64(start), np.uint64(min(start + CHUNK, n))
        for t in range(0 if kept else len(out)):
            for a in range(low, high):
                out[t, a] = 0.0
        for p in range(0, size, 5):
            for t in range(0, len(out) - 2, 3):
                _add_tile(out, t, w[t:], rows, p, low, high)
            q, r = min(p + 1, size - 1), min(p + 2, size - 1)
            s, u = min(p + 3, size - 1), min(p + 4, size - 1)
            for t in range(len(out) - len(out) % 3, len(out)):
                x0, x1, x2, x3, x4 = w[t, p], w[t, p + 1], w[t, p + 2], w[t, p + 3], w[t, p + 4]
                for a in range(low, high):
                    b, c, d, e, f = rows[p, a], rows[q, a], rows[r, a], rows[s, a], rows[u, a]
                    out[t, a] += x0 * b + x1 * c + x2 * d + x3 * e + x4 * f


@compiled
def recombine(rows: Floats, transform: Floats) -> Floats:
    """Overwrite the first rows with ``transform @ rows``, for a ``whitener``, and return them."""
    (size, n), kept = rows.shape, len(transform)
    old, w = np.zeros((size + 4, min(n, CHUNK // 2))), np.zeros((kept + 2, size + 4))
    new = np.empty((3, old.shape[1]))
    for t in range(kept):
        for p in range(size):
            w[t, p] = transform[t, p]
    for start in range(0, n, CHUNK // 2):
        shift, width = np.uint64(start), np.uint64(min(CHUNK // 2, n - start))
        for p in range(size):
            for a in range(width):
                old[p, a] = rows[p, shift + a]
        for t in range(0, kept, 3):
            for a in range(width):
                new[0, a] = new[1, a] = new[2, a] = 0.0
            # But for the rows left out, the matrix is triangular.
            for p in range(0, min(t + 3 + size - kept, size), 5):
                _add_tile(new, 0, w[t:], old, p, np.uint64(0), width)
            for j in range(min(3, kept - t)):
                for a in range(width):
                    rows[t + j, shift + a] = new[j, a]
    return rows[: len(transform)]


@compiled
def less_squares(totals: Floats, rows: Floats) -> Floats:
    """Subtract the rows' squares from ``totals``, in place, and return those."""
    for j in range(len(rows)):
        for a in range(len(totals)):
            totals[a] -= rows[j, a] * rows[j, a]
    return totals


def combinations_of(rows: Floats, weights: Floats) -> Floats:
    """Return ``weights @ rows``."""
    out = np.empty((len(weights), rows.shape[1]))
    accumulate(out, weights, rows, False, 1.0)
    return out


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
        scale = 1.0 / np.sqrt(left) if independent else 0.0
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
