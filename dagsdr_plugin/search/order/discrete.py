"""The likelihoods of a discrete child, as gains over its levels' shares. Costs are -2 log."""

from math import lgamma

import numpy as np

from ...arrays import Floats, Ints
from ...numerics.jit import compiled

# The weight of the BDeu prior, in rows.
PRIOR_ROWS = 1.0
# An index is cut into this many intervals, so that a logit on it is a model for a small table.
INTERVALS = 32
# Rounds of proportional fitting, each with a Newton step for the slope.
FITTING_STEPS = 12


@compiled
def table_gain(levels: Ints, n_levels: Ints, child: int, parents: Ints) -> float:
    """Return the gain of a free distribution in each cell of the parents' table.

    It is twice the log Bayes factor under the BDeu prior (Heckerman, Geiger and Chickering 1995),
    by which equivalent DAGs score alike. A parent's missing value is a level of its own.
    """
    n, width = levels.shape[1], n_levels[child]
    cell, count, possible = np.zeros(n, np.int64), 1, 1.0
    for u in parents:
        # Cells are numbered afresh at each step, so there are never more of them than rows.
        level, radix = levels[u], n_levels[u] + 1
        number, count, possible = np.full(count * radix, -1), 0, possible * n_levels[u]
        for a in range(n):
            key = cell[a] * radix + level[a]
            if number[key] < 0:
                number[key], count = count, count + 1
            cell[a] = number[key]
    counts, totals, level = np.zeros((count, width + 1)), np.zeros((1, width + 1)), levels[child]
    for a in range(n):
        counts[cell[a], level[a]] += 1
    for j in range(count):
        for k in range(width):
            totals[0, k] += counts[j, k]
    return 2 * (
        _evidence(counts, width, PRIOR_ROWS / possible) - _evidence(totals, width, PRIOR_ROWS)
    )


@compiled
def _evidence(counts: Floats, width: int, prior: float) -> float:
    """Return the log marginal likelihood of rows of counts, each under a Dirichlet prior."""
    total, of_cell, of_level = 0.0, lgamma(prior), lgamma(prior / width)
    for row in counts:
        for k in range(width):
            if row[k]:
                total += lgamma(prior / width + row[k]) - of_level
        total += of_cell - lgamma(prior + row[:width].sum())
    return total


@compiled
def logit_gain(level: Ints, n_levels: int, indices: Floats, categorical: bool) -> float:
    """Return the deviance that a logit model on the given linear predictors explains.

    Least squares finds a logit's predictor up to scale (Li and Duan 1989), so only a slope is
    left to fit. An ordered child has one predictor, and the adjacent-category model. A category
    has one for each level against the later ones, the continuation-ratio model (Agresti 2013).
    """
    total = 0.0
    for t in range(len(indices)):
        index, first = indices[t], t if categorical else 0
        width = 2 if categorical else n_levels
        low, high = np.inf, -np.inf
        for a in range(len(level)):
            if first <= level[a] < n_levels:
                low, high = min(low, index[a]), max(high, index[a])
        if high - low < 1e-9:
            continue
        counts, centres = np.zeros((INTERVALS, width)), np.zeros(INTERVALS)
        for a in range(len(level)):
            if first <= level[a] < n_levels:
                place = (index[a] - low) / (high - low)
                interval = int(place * (INTERVALS - 1) + 0.4999)
                counts[interval, min(level[a] - first, width - 1)] += 1
                centres[interval] += place
        total += _association(counts, centres)
    return total


@compiled
def _association(counts: Floats, sums: Floats) -> float:
    """Return the deviance explained by linear-by-linear association in a table (Goodman 1979).

    A row's score is its entry of ``sums`` over its count, and a column's is its mid-rank's logit.
    """
    height, width = counts.shape
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    n, x, y, below = rows.sum(), np.zeros(height), np.empty(width), 0.0
    for k in range(width):
        share = (below + columns[k] / 2) / n
        y[k], below = np.log(share / (1 - share)), below + columns[k]
    for i in range(height):
        x[i] = sums[i] / rows[i] - sums.sum() / n if rows[i] else 0.0
    odds, chance, best = columns / n, np.empty(width), 0.0
    slope = 0.0
    for _ in range(FITTING_STEPS):
        fitted, gain, score = np.zeros(width), 0.0, 0.0
        weight = first = second = 1e-12
        for i in range(height):
            if rows[i]:
                for k in range(width):
                    chance[k] = odds[k] * np.exp(min(max(slope * x[i] * y[k], -200.0), 200.0))
                norm, mean, square = chance.sum(), 0.0, 0.0
                for k in range(width):
                    share = chance[k] / norm
                    mean, square = mean + share * y[k], square + share * y[k] ** 2
                    fitted[k] += rows[i] * share
                    score += (counts[i, k] - rows[i] * share) * x[i] * y[k]
                    if counts[i, k]:
                        gain += 2 * counts[i, k] * np.log(share * n / columns[k] + 1e-300)
                variance = rows[i] * max(square - mean * mean, 0.0)
                weight, first = weight + variance, first + variance * x[i]
                second += variance * x[i] ** 2
        if best < gain < best + 0.01:
            return gain
        best, centre = max(best, gain), first / weight
        for k in range(width):
            score -= centre * (columns[k] - fitted[k]) * y[k]
        step = score / max(second - first * centre, 1e-12)
        slope += step
        for k in range(width):
            odds[k] *= (
                columns[k]
                / (fitted[k] + 1e-300)
                * np.exp(-min(max(step * centre * y[k], -50.0), 50.0))
            )
    return best
