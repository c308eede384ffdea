"""Finite-rank kernel features, and their whitening."""

import numpy as np

from ...arrays import Floats
from .jit import compiled

# A feature that keeps less than this share of its variance after the earlier ones are removed
# is rounding error: a Gram matrix holds only half of a double's digits.
RANK_TOLERANCE = 1e-9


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
    return whitener(features.dot(features.T), removed).dot(features)


def whiten_symmetric(features: Floats) -> tuple[Floats, int]:
    """Whiten rows of at most unit length without favouring any, and return their rank too.

    Row k of the result still stands for feature k, so the order of the rows cannot matter.
    """
    variances, directions = np.linalg.eigh(features.dot(features.T))
    kept = variances > RANK_TOLERANCE
    root = (directions[:, kept] / np.sqrt(variances[kept])).dot(directions[:, kept].T)
    return root.dot(features), int(kept.sum())


def products(first: Floats, second: Floats) -> Floats:
    """Return every row of ``first`` times every row of ``second``."""
    return (first[:, None] * second).reshape(-1, first.shape[1])
