"""Finite-rank kernel features, and their whitening."""

import numpy as np

from ...arrays import Floats
from .jit import compiled

# A feature that keeps less than this share of its variance after the earlier ones are removed
# is rounding error: a Gram matrix holds only half of a double's digits.
RANK_TOLERANCE = 1e-9
# Observations handled at once, so that a loop's rows stay in the processor's cache.
CHUNK = 512


@compiled
def kernel_features(values: Floats, bandwidth: float, out: Floats) -> None:
    """Fill ``out`` with Chebyshev polynomials 1, 2, ... of ``v / sqrt(bandwidth**2 + v**2)``.

    Like the eigenfunctions of a Gaussian kernel they are bounded and ordered by frequency, so
    a prefix is a smoother kernel. They need no landmarks and no exponentials.
    """
    first = out[0]
    for a in range(len(values)):
        first[a] = values[a] / np.sqrt(bandwidth * bandwidth + values[a] * values[a])
    for j in range(1, len(out)):
        row, last = out[j], out[j - 1]
        if j == 1:
            for a in range(len(values)):
                row[a] = 2.0 * first[a] * first[a] - 1.0
        else:
            before = out[j - 2]
            for a in range(len(values)):
                row[a] = 2.0 * first[a] * last[a] - before[a]


def features_of(values: Floats, bandwidth: float, count: int) -> Floats:
    """Return the first ``count`` kernel features of ``values``."""
    out = np.empty((count, len(values)))
    kernel_features(values, bandwidth, out)
    return out


@compiled
def whitener(gram: Floats, removed: Floats) -> Floats:
    """Return the matrix that orthonormalises features in order, leaving out dependent ones.

    ``removed`` holds each feature's coordinates on directions that were projected out before
    ``gram`` was formed. They count toward its original length.
    """
    size = len(gram)
    out = np.zeros((size, size))
    kept = 0
    for j in range(size):
        row, products = out[kept], gram[j]
        left = whole = products[j]
        for i in range(removed.shape[1]):
            whole += removed[j, i] * removed[j, i]
        for i in range(kept):
            earlier = out[i]
            overlap = 0.0
            for k in range(j):
                overlap += earlier[k] * products[k]
            left -= overlap * overlap
            for k in range(j):
                row[k] -= overlap * earlier[k]
        row[j] = 1.0
        independent = left > RANK_TOLERANCE * whole
        scale = 1.0 / np.sqrt(left) if independent else 0.0
        for k in range(j + 1):
            row[k] *= scale
        kept += independent
    return out[:kept]


def whiten(features: Floats, removed: Floats | None = None) -> Floats:
    """Orthonormalise rows in order, so that each prefix keeps its span."""
    if removed is None:
        removed = np.empty((len(features), 0))
    return np.asarray(whitener(features.dot(features.T), removed).dot(features))


def whiten_symmetric(features: Floats) -> tuple[Floats, int]:
    """Whiten rows of at most unit length without favouring any, and return their rank too.

    Row k of the result still stands for feature k, so the order of the rows cannot matter.
    """
    variances, directions = np.linalg.eigh(features.dot(features.T))
    kept = variances > RANK_TOLERANCE
    root = (directions[:, kept] / np.sqrt(variances[kept])).dot(directions[:, kept].T)
    return root.dot(features), int(kept.sum())


@compiled
def accumulate(out: Floats, weights: Floats, rows: Floats, sign: float) -> None:
    """Add ``sign * weights @ rows`` to ``out`` in place: on long tables, fresh memory is slow."""
    size = len(rows)
    for start in range(0, rows.shape[1], CHUNK):
        stop = start + CHUNK
        for t in range(len(out)):
            target, w = out[t, start:stop], weights[t]
            for j in range(0, size - 3, 4):
                p, q = rows[j, start:stop], rows[j + 1, start:stop]
                r, s = rows[j + 2, start:stop], rows[j + 3, start:stop]
                wp, wq, wr, ws = sign * w[j], sign * w[j + 1], sign * w[j + 2], sign * w[j + 3]
                for a in range(len(target)):
                    target[a] += wp * p[a] + wq * q[a] + wr * r[a] + ws * s[a]
            for j in range(size - size % 4, size):
                p, wp = rows[j, start:stop], sign * w[j]
                for a in range(len(target)):
                    target[a] += wp * p[a]


def products(first: Floats, second: Floats) -> Floats:
    """Return every row of ``first`` times every row of ``second``."""
    return (first[:, None] * second).reshape(-1, first.shape[1])
