"""Kernel regression on a wide set, for many weak interactions that no single term shows.

Among five or more real columns such interactions are common, and a row has no near neighbours.
If X and Y share them they look like dependence. So the residual is regressed on a few Gaussian
kernels of all the columns together, and if an F test finds any signal, a finer fit is removed.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ..arrays import Floats
from ..numerics.algebra import accumulate, cross
from .design import Design

# The fine fit is made if the coarse one's F statistic is so many standard deviations above chance.
# That happens to one pure noise in ten: to miss a shared misfit costs level, and this only power.
NEEDED_Z = 1.5
# The ridge, per row. Nearby landmarks have almost the same kernel, and it keeps their fit stable.
RIDGE = 1e-7


class _Whitened(NamedTuple):
    """Kernel terms, less their projection on a design.

    Attributes
    ----------
    values, on_design : the terms, and their coordinates on the design.
    root : the inverse Cholesky factor of their residuals' Gram matrix, with the ridge.
    freedom : the fit's degrees of freedom, the trace of its hat matrix.
    """

    values: Floats
    on_design: Floats
    root: Floats
    freedom: float


def remove_kernel_fit(residuals: Floats, design: Design) -> float:
    """Subtract from residuals of a design their kernel fit, if the first of them needs one.

    Return the share of their degrees of freedom that this took.
    """
    coarse, fine = design.given.kernel_sizes
    terms, left = _whitened(design, coarse), design.n - design.size
    if terms is None or _excess(terms, residuals[0], left) < NEEDED_Z:
        return 0.0
    terms = _whitened(design, fine) or terms
    weights = cross(residuals, terms.values) @ terms.root.T @ terms.root
    accumulate(residuals, weights, terms.values, True, -1.0)
    residuals += design.fitted(weights @ terms.on_design)
    return terms.freedom / left


def _whitened(design: Design, count: int) -> _Whitened | None:
    """Return the kernel terms at so many landmarks, or None if the design already holds them."""
    kernel, ridge = design.given.landmarks.first(count), RIDGE * design.n
    if not len(kernel.values):
        return None
    on_added = cross(kernel.values, design.added)
    gram = kernel.gram - on_added @ on_added.T + ridge * np.eye(len(on_added))
    factor, failed = dpotrf(gram, lower=True)
    root = dtrtri(factor, lower=True)[0]
    if failed or (freedom := len(root) - ridge * float(np.square(root).sum())) < 1:
        return None
    return _Whitened(kernel.values, np.hstack([kernel.on_core, on_added]), root, freedom)


def _excess(terms: _Whitened, residual: Floats, left: int) -> float:
    """Return by how many standard deviations the terms' F statistic exceeds 1.

    With m terms and ``left`` degrees of freedom before them, F has a variance near
    ``2 / m + 2 / (left - m)``.
    """
    coordinates = terms.root @ (terms.values @ residual)
    explained, m = float(coordinates @ coordinates), terms.freedom
    unexplained = max(float(residual @ residual) - explained, 1e-300)
    return (explained / m / (unexplained / (left - m)) - 1) / sqrt(2 / m + 2 / (left - m))
