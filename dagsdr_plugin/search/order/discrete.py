"""The likelihoods of a discrete child, as gains over its levels' shares. Costs are -2 log."""

from math import exp, log, sqrt

import numpy as np
from scipy.special import gammaln

from ...arrays import Floats, Ints
from ...numerics.jit import compiled
from ...numerics.sorting import renumbered
from .additive import sweep

# The weight of the BDeu prior, in rows.
PRIOR_ROWS = 1.0
# An index is cut into this many times sqrt(n) intervals, so that a logit on it is a model for a
# small table. The deviance that this loses does not grow with n.
INTERVALS = 2
# A logit's fit ends after so many steps, or when one gains less than the second figure.
NEWTON_STEPS, CONVERGED = 20, 0.05


def table_gain(levels: Ints, n_levels: Ints, child: int, parents: Ints) -> float:
    """Return the gain of a free distribution in each cell of the parents' table.

    It is twice the log Bayes factor under the BDeu prior (Heckerman, Geiger and Chickering 1995),
    by which equivalent DAGs score alike. A parent's missing value is a level of its own.
    """
    n, width = levels.shape[1], int(n_levels[child])
    cell: Ints = np.zeros(n, np.int64)
    count, possible = 1, 1.0
    for u in parents.tolist():
        size = int(n_levels[u])
        cell, count, possible = cell * (size + 1) + levels[u], count * (size + 1), possible * size
        if count > n:  # Cells are numbered afresh, so that there are never more of them than rows.
            cell = renumbered(cell, np.bincount(cell))
            count = int(cell.max()) + 1
    counts = np.bincount(cell * (width + 1) + levels[child], minlength=count * (width + 1))
    table = counts.reshape(count, width + 1)[:, :width]
    totals = table.sum(axis=0, keepdims=True)
    return 2 * (_evidence(table, PRIOR_ROWS / possible) - _evidence(totals, PRIOR_ROWS))


def _evidence(counts: Ints, prior: float) -> float:
    """Return the log marginal likelihood of rows of counts, each under a Dirichlet prior."""
    rows, of_level = counts.sum(axis=1), prior / counts.shape[1]
    rows, counts = rows[rows > 0], counts[counts > 0]
    of_cells = len(rows) * gammaln(prior) - gammaln(prior + rows).sum()
    return float(of_cells + gammaln(of_level + counts).sum() - len(counts) * gammaln(of_level))


@compiled
def logit_gain(level: Ints, n_levels: int, indices: Floats, categorical: bool) -> float:
    """Return the deviance that a logit model on the given linear predictors explains.

    Least squares finds a logit's predictor up to scale (Li and Duan 1989), so only a slope is
    left to fit. An ordered child has one predictor, and the adjacent-category model. A category
    has one for each level against the later ones, the continuation-ratio model (Agresti 2013).
    """
    total, count = 0.0, 1 + INTERVALS * int(sqrt(len(level)))
    for t in range(len(indices)):
        index, first = indices[t], t if categorical else 0
        width = 2 if categorical else n_levels
        low, high = np.inf, -np.inf
        for a in range(len(level)):
            if first <= level[a] < n_levels:
                low, high = min(low, index[a]), max(high, index[a])
        if high - low < 1e-9:
            continue
        counts, centres = np.zeros((count, width)), np.zeros(count)
        for a in range(len(level)):
            if first <= level[a] < n_levels:
                place = (index[a] - low) / (high - low)
                interval = int(place * (count - 1) + 0.5)
                counts[interval, min(level[a] - first, width - 1)] += 1
                centres[interval] += place
        total += _association(counts, centres)
    return total


@compiled
def _association(counts: Floats, sums: Floats) -> float:
    """Return the deviance explained by linear-by-linear association in a table (Goodman 1979).

    A row's score is its entry of ``sums`` over its count, and a column's is the normal score of its
    mid-rank. The steps are Newton's, halved when they overshoot.
    """
    height, width = len(counts), counts.shape[1]
    rows, columns, scores = np.zeros(height), np.zeros(width), np.zeros(width)
    n = below = 0.0
    for i in range(height):
        for k in range(width):
            rows[i], columns[k] = rows[i] + counts[i, k], columns[k] + counts[i, k]
        n += rows[i]
    for k in range(width):
        rank, below = (below + columns[k] / 2) / n, below + columns[k]
        scores[k] = rank**0.14 - (1 - rank) ** 0.14  # Proportional to the normal quantile, nearly.
    # The parameters are the slope, in place of the first column's log odds, and the others' odds.
    theta, step, best = np.zeros(width), np.zeros(width), -np.inf
    chance = np.zeros(width)
    for _ in range(NEWTON_STEPS):
        # The information matrix, bordered by the score.
        gain, matrix = 0.0, np.zeros((width + 1, width + 1))
        for i in range(height):
            if not rows[i]:
                continue
            x, norm, mean = sums[i] / rows[i], 1e-300, 0.0
            for k in range(width):
                eta = (theta[0] + step[0]) * x * (scores[k] - scores[0])
                eta += theta[k] + step[k] if k else 0.0
                chance[k] = columns[k] * exp(min(max(eta, -300.0), 300.0))
                norm += chance[k]
            for k in range(width):
                chance[k] /= norm
                mean += chance[k] * x * scores[k]
            for k in range(width):
                away, weight = x * scores[k] - mean, rows[i] * chance[k]
                if counts[i, k]:
                    gain += 2 * counts[i, k] * log(chance[k] * n / columns[k])
                matrix[0, 0] += weight * away * away
                matrix[0, width] += counts[i, k] * away
                if k:
                    matrix[0, k] += weight * away
                    matrix[k, width] += counts[i, k] - weight
                    for j in range(k, width):
                        matrix[k, j] += weight * ((j == k) - chance[j])
        if gain < best:
            for k in range(width):
                step[k] /= 2
            continue
        if gain < best + CONVERGED:
            return gain
        best = gain
        for k in range(width):
            matrix[k, k] += 1e-9
            for j in range(k + 1, width + 1):
                matrix[j, k] = matrix[k, j]
        for k in range(width):
            sweep(matrix, k)
        for k in range(width):
            theta[k], step[k] = theta[k] + step[k], matrix[k, width]
    return best
