"""Linear combinations of the conditioning columns along which a response bends."""

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import combinations_of, eigenpairs, inner, solve, whiten
from ..numerics.jit import compiled
from ..numerics.kernels import kernel_features

# The link between an index and the response, while the index is being estimated.
LINK_FEATURES, LINK_BANDWIDTH = 10, 2.0
# Gauss-Newton converges in a few steps from a usable start, and never from a poor one.
NEWTON_STEPS = 6
# The half-width of the difference that stands for the link's derivative.
DERIVATIVE_STEP = 0.05


@compiled
def _curve(index: float, weights: Floats) -> float:
    """Evaluate the link: the constant and the kernel features, by Clenshaw's recurrence."""
    x = index / np.sqrt(LINK_BANDWIDTH * LINK_BANDWIDTH + index * index)
    last = before = 0.0
    for j in range(LINK_FEATURES):
        last, before = weights[LINK_FEATURES - j] + 2 * x * last - before, last
    return weights[0] + x * last - before  # type: ignore[no-any-return]


@compiled
def _linearise(
    linear: Floats, direction: Floats, index: Floats, weights: Floats, out: Floats
) -> None:
    """Fill all but the last row of ``out`` with the link's derivatives by the direction."""
    slope = np.empty(len(index))
    for a in range(len(index)):
        rise = _curve(index[a] + DERIVATIVE_STEP, weights) - _curve(
            index[a] - DERIVATIVE_STEP, weights
        )
        slope[a] = rise / (2 * DERIVATIVE_STEP)
    for j in range(len(linear)):
        along = direction[j]
        for a in range(len(index)):
            out[j, a] = (linear[j, a] - along * index[a]) * slope[a]


def single_index(linear: Floats, response: Floats) -> Floats:
    """Return the combination of ``linear``'s rows on which one curve fits ``response`` best.

    Least squares starts the search for an odd link, the principal Hessian direction for an even.
    ``linear`` is overwritten.
    """
    n = len(response)
    linear = whiten(linear)
    linear *= np.sqrt(n)
    # Each regression's terms, and in the last row its response.
    link, tangent = np.ones((LINK_FEATURES + 2, n)), np.empty((len(linear) + 1, n))
    response = np.subtract(response, response.mean(), out=link[-1])
    eigenvalues, directions = eigenpairs(inner(linear * response, linear))
    best, best_loss = linear[0], np.inf
    for direction in (linear.dot(response), directions[np.abs(eigenvalues).argmax()]):
        for _ in range(NEWTON_STEPS):
            direction = direction / max(np.sqrt(direction.dot(direction)), 1e-300)
            index = combinations_of(linear, direction[None])[0]
            kernel_features(index, LINK_BANDWIDTH, link[1:-1])
            weights = _least_squares(link)
            residual = combinations_of(link, np.append(-weights, 1.0)[None], tangent[-1:])[0]
            if (loss := residual.dot(residual)) < best_loss:
                best, best_loss = index, loss
            _linearise(linear, direction, index, weights, tangent)
            step = _least_squares(tangent)
            direction = direction * (1 - step.dot(direction)) + step
    return np.asarray(best)


def _least_squares(rows: Floats) -> Floats:
    """Regress the last row on the others."""
    products = inner(rows, rows[:-1])
    return solve(products[:-1], products[-1])
