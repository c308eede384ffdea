"""Linear combinations of the conditioning columns along which a response bends."""

import numpy as np

from ...arrays import Floats
from .kernels import features_of, whiten

# The link between an index and the response, while the index is being estimated.
LINK_FEATURES, LINK_BANDWIDTH = 10, 2.0
# Gauss-Newton converges in a few steps from a usable start, and never from a poor one.
NEWTON_STEPS = 6
# The half-width of the difference that stands for the link's derivative.
DERIVATIVE_STEP = 0.05


def single_index(linear: Floats, response: Floats) -> Floats:
    """Return the combination of ``linear``'s rows on which one curve fits ``response`` best.

    Least squares starts the search for an odd link, the principal Hessian direction for an even.
    """
    n = len(response)
    linear = whiten(linear) * np.sqrt(n)
    response = response - response.mean()
    eigenvalues, directions = np.linalg.eigh((linear * response).dot(linear.T))
    best, best_loss = linear[0], np.inf
    for direction in (linear.dot(response), directions[:, np.abs(eigenvalues).argmax()]):
        for _ in range(NEWTON_STEPS):
            direction = direction / max(float(np.linalg.norm(direction)), 1e-300)
            index = direction.dot(linear)
            link = _link(index)
            weights = _least_squares(link, response)
            residual = response - weights.dot(link)
            if residual.dot(residual) < best_loss:
                best, best_loss = index, residual.dot(residual)
            rise = _link(index + DERIVATIVE_STEP) - _link(index - DERIVATIVE_STEP)
            tangent = (linear - np.outer(direction, index)) * weights.dot(rise)
            direction = direction + _least_squares(tangent / (2 * DERIVATIVE_STEP), residual)
    return np.asarray(best)


def _link(index: Floats) -> Floats:
    return np.vstack([np.ones(len(index)), features_of(index, LINK_BANDWIDTH, LINK_FEATURES)])


def _least_squares(rows: Floats, response: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(rows.dot(rows.T), rows.dot(response), rcond=1e-9)[0])
