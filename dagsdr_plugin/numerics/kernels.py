"""Finite-rank kernel features."""

import math

import numpy as np

from ..arrays import Floats
from .algebra import CHUNK
from .jit import compiled


@compiled
def kernel_features(values: Floats, bandwidth: float, out: Floats) -> None:
    """Fill ``out`` with Chebyshev polynomials 1, 2, ... of ``v / sqrt(bandwidth**2 + v**2)``.

    Like the eigenfunctions of a Gaussian kernel they are bounded and ordered by frequency, so
    a prefix is a smoother kernel. They need no landmarks and no exponentials. With a bandwidth
    of 0 the values must lie between -1 and 1, and are taken as they are.
    """
    for start in range(0, len(values), CHUNK):
        low, high = np.uint64(start), np.uint64(min(start + CHUNK, len(values)))
        for a in range(low, high):
            v = values[a]
            out[0, a] = v / math.sqrt(bandwidth * bandwidth + v * v) if bandwidth else v
        for j in range(1, len(out)):
            before = max(j - 2, 0)
            for a in range(low, high):
                out[j, a] = 2.0 * out[0, a] * out[j - 1, a] - (out[before, a] if j > 1 else 1.0)


def features_of(values: Floats, bandwidth: float, count: int) -> Floats:
    """Return the first ``count`` kernel features of ``values``."""
    out = np.empty((count, len(values)))
    if count:
        kernel_features(values, bandwidth, out)
    return out


def products(first: Floats, second: Floats) -> Floats:
    """Return every row of ``first`` times every row of ``second``."""
    return (first[:, None] * second).reshape(-1, first.shape[1])
