"""The parts of a node's likelihood: its mean, its spread and its noise. Costs are -2 log."""

from math import lgamma, log

import numpy as np

from ...arrays import Floats, Ints
from ...numerics.algebra import accumulate, inner, whitener
from ...numerics.jit import compiled
from ...regression.columns import mean_log_slope

# Fixed-point steps for the prior variances, and scoring steps for the spread.
MEAN_STEPS, SPREAD_STEPS = 4, 5
# Prior variances are relative to the noise, on terms of unit length. They start wide.
FIRST_VARIANCE, LEAST_VARIANCE = 1e4, 0.05
SPREAD_VARIANCE = 12.0
# One row's pull on the log spread is capped, so that an outlier cannot derail the steps.
LARGEST_PULL = 8.0
# What other noise must gain over normal noise. The estimate of a free shape errs by about 6.
STUDENT_PRICE, SHAPE_PRICE = 2.0, 18.0
T_FREEDOM, STUDENT_STEPS = 4.0, 4
# The t density's constant, less the normal's and its mean square, which every cost leaves out.
T_CONSTANT = 2 * (lgamma(T_FREEDOM / 2) - lgamma(T_FREEDOM / 2 + 0.5)) + log(T_FREEDOM / 2) - 1


@compiled
def _solve(gram: Floats, prior: Floats, right: Floats) -> tuple[Floats, Floats, float]:
    """Return a ridge solution, its posterior variances, and log det(I + prior gram)."""
    size = len(right)
    matrix = gram.copy()
    for j in range(size):
        matrix[j, j] += max(1 / prior[j], 1e-8 * gram[j, j])
    root = whitener(matrix, np.empty((size, 0)))[0]
    solution, variances, log_det = np.zeros(size), np.zeros(size), 0.0
    for i in range(len(root)):
        along = 0.0
        for j in range(size):
            along += root[i, j] * right[j]
        for j in range(size):
            solution[j] += along * root[i, j]
            variances[j] += root[i, j] * root[i, j]
        log_det += np.log(prior[i] / root[i, i] ** 2)
    return solution, variances, log_det


@compiled
def _subtract(response: Floats, coefficients: Floats, design: Floats) -> Floats:
    out = response.copy()
    accumulate(out.reshape(1, -1), coefficients.reshape(1, -1), design, True, -1.0)
    return out


@compiled
def _mean_steps(
    gram: Floats, right: Floats, design: Floats, response: Floats, decay: Floats, groups: Ints
) -> tuple[Floats, float]:
    n, size = len(response), len(right)
    prior = FIRST_VARIANCE * decay
    residual, left, total, log_det = response, 0.0, 0.0, 0.0
    for step in range(MEAN_STEPS + 1):
        beta, variances, log_det = _solve(gram, prior, right)
        residual = _subtract(response, beta, design)
        left = penalty = 1e-200
        for a in range(n):
            left += residual[a] * residual[a]
        energy, used = np.zeros(size), np.zeros(size)
        for j in range(size):
            penalty += beta[j] * beta[j] / prior[j]
            energy[groups[j]] += beta[j] * beta[j] / decay[j]
            used[groups[j]] += 1 - variances[j] / prior[j]
        total = left + penalty
        # The first prior may be far too narrow for a strong signal; its penalty is no noise.
        noise = (total if step else left) / n
        for j in range(size):
            scale = energy[groups[j]] / (noise * max(used[groups[j]], 1e-9))
            prior[j] = decay[j] * max(scale, LEAST_VARIANCE)
    return residual, n * np.log(total / left) + log_det


def fit_mean(
    design: Floats, response: Floats, decay: Floats, groups: Ints, weights: Floats | None = None
) -> tuple[Floats, float]:
    """Fit a ridge regression with a prior variance for each group of terms, by MacKay's rule.

    Return the weighted residual and the fit's price, its Occam factor. Without ``weights``, the
    design and the response must be centred.
    """
    if weights is not None:
        shares = weights**2 / weights.dot(weights)
        design = (design - design.dot(shares)[:, None]) * weights
        response = (response - response.dot(shares)) * weights
    return _mean_steps(inner(design, design), design.dot(response), design, response, decay, groups)


@compiled
def fit_spread(design: Floats, gram: Floats, residual: Floats) -> tuple[Floats, float]:
    """Fit the log spread on a centred design. Return the inverse spread, and the fit's price."""
    n, size = len(residual), len(design)
    prior, theta, right = np.full(size, SPREAD_VARIANCE), np.zeros(size), np.empty(size)
    weights, pull, log_det = np.ones(n), np.empty(n), 0.0
    for _ in range(SPREAD_STEPS):
        mean = 1e-300
        for a in range(n):
            pull[a] = abs(residual[a]) * weights[a]
            mean += pull[a] / n
        for j in range(size):
            score = -theta[j] / SPREAD_VARIANCE
            for a in range(n):
                score += design[j, a] * min(pull[a] / mean, LARGEST_PULL)
            right[j] = score
        change, _, log_det = _solve(gram, prior, right)
        for j in range(size):
            theta[j] += change[j]
        weights = _subtract(np.zeros(n), theta, design)
        for a in range(n):
            weights[a] = np.exp(weights[a])
    for j in range(size):
        log_det += theta[j] * theta[j] / SPREAD_VARIANCE
    return weights, log_det


@compiled
def _student_cost(residual: Floats, centre: float, variance: float) -> float:
    """Return the cost under Student's t, fitted by EM from the given start."""
    n, total = len(residual), 0.0
    for _ in range(STUDENT_STEPS):
        weight = first = second = 0.0
        for a in range(n):
            away = residual[a] - centre
            w = 1 / (T_FREEDOM + away * away / variance)
            weight, first, second = weight + w, first + w * away, second + w * away * away
        centre, variance = centre + first / weight, second / weight + 1e-300
    for a in range(n):
        total += np.log(1 + (residual[a] - centre) ** 2 / (T_FREEDOM * variance))
    return (T_FREEDOM + 1) * total + n * (np.log(variance) + T_CONSTANT)  # type: ignore[no-any-return]


def noise_cost(residual: Floats, quantiles: Floats) -> tuple[float, bool]:
    """Return a residual's cost as normal, Student's t or of free shape, and whether it is normal.

    ``quantiles`` are the normal scores of the residual's ranks, scaled to unit variance.
    """
    n, ordered = len(residual), np.sort(residual)
    normal = n * log(residual.dot(residual) / n + 1e-300)
    start = ((ordered[-1 - n // 4] - ordered[n // 4]) / 1.5) ** 2 + 1e-300
    student = STUDENT_PRICE + _student_cost(ordered, ordered[n // 2], start)
    free = SHAPE_PRICE - 2 * n * mean_log_slope(ordered, quantiles, np.arange(n + 1.0))
    return min(normal, student, free), normal <= min(student, free)


def robust_weights(residual: Floats) -> Floats:
    """Return the weights of one reweighting step toward Student's t."""
    scale = np.abs(residual).sum() / len(residual) + 1e-100
    return np.asarray((1 + np.square(residual / scale) / T_FREEDOM) ** -0.5)
