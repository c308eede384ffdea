"""GSIR's eigenproblem on a fitted design, and the terms that its predictors bring."""

from math import sqrt

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import eigenpairs, inner, whitener
from ..numerics.jit import compiled
from ..numerics.kernels import features_of, kernel_features
from .design import Design

# The number of a predictor's kernel features, and their bandwidth in standard deviations.
PREDICTOR_FEATURES, PREDICTOR_BANDWIDTH = 3, 2.0
# A GSIR eigenvalue is kept when its root passes the noise edge sqrt(terms) + sqrt(features)
# by this much. The mean's margin is lower: to miss it costs level, to keep it costs little.
MEAN_MARGIN, FURTHER_MARGIN = 0.0, 1.0


def find_predictors(fit: Design, coordinates: Floats, residuals: Floats, margin: float) -> Floats:
    """Solve GSIR's eigenproblem (14) in the design's coordinates; keep what beats the noise."""
    canonical, strength = _canonical(coordinates, inner(residuals, residuals))
    count, terms = len(canonical), fit.size - 1
    edge = (sqrt(terms) + sqrt(count) + margin) ** 2
    threshold = edge / (edge + fit.n - fit.size)
    if strength <= threshold:
        return np.empty((0, fit.n))
    if count == 1:
        return fit.fitted(canonical * sqrt(fit.n / strength))
    values, directions = eigenpairs(inner(canonical, canonical))
    weak = values.searchsorted(threshold, "right")
    directions = directions[weak:] * np.sqrt(fit.n / values[weak:, None])
    return fit.fitted(directions[::-1].dot(canonical))


@compiled
def _canonical(coordinates: Floats, gram: Floats) -> tuple[Floats, float]:
    """Return the centred and whitened responses' coordinates, and their sum of squares.

    ``gram``, of the responses' residuals, is overwritten.
    """
    count, size = coordinates.shape
    for t in range(count):
        for u in range(count):
            for j in range(1, size):
                gram[t, u] += coordinates[t, j] * coordinates[u, j]
    transform = whitener(gram, coordinates)[0]
    out, total = np.zeros((len(transform), size)), 0.0
    for t in range(len(out)):
        for j in range(1, size):
            for u in range(count):
                out[t, j] += transform[t, u] * coordinates[u, j]
            total += out[t, j] * out[t, j]
    return out, total


def add_predictors(fit: Design, predictors: Floats, conjoined: Floats | None = None) -> None:
    """Add kernel features of each predictor, and their products with an earlier predictor."""
    for predictor in predictors:
        if (terms := fit.offer(PREDICTOR_FEATURES)) is not None:
            kernel_features(predictor, PREDICTOR_BANDWIDTH, terms)
            if conjoined is not None:
                terms[-1] = terms[0] * features_of(conjoined, PREDICTOR_BANDWIDTH, 1)[0]
    fit.settle()
