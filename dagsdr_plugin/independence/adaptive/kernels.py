"""Finite-rank kernel features."""

import numpy as np

from ...arrays import Floats
from .jit import compiled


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


def products(first: Floats, second: Floats) -> Floats:
    """Return every row of ``first`` times every row of ``second``."""
    return (first[:, None] * second).reshape(-1, first.shape[1])
