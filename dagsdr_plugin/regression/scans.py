"""Score tests that ask a residual which terms it still needs.

Residuals arrive scaled to unit variance, so a term's squared score (sum of term times residual)^2
/ (sum of term^2) is chi-square on one degree of freedom where nothing is left to find. The *gain*
of q terms whose squared scores add up to s is s - q - q log(s / q), about -2 log p. Terms are
taken in *runs* from the smoothest on, as in Neyman's smooth test with a data-driven length.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled

# A run ends where terms stop paying this price. Below AIC's 2, so that the fit undersmooths:
# bias that two variables share is what makes a test reject a true null.
TERM_PRICE = 1.5
# Residuals are clipped here in the search for jumps, so that an outlier is not read as one.
JUMP_CLIP = 3.0
# Jumps are sought between so many bins of levels, and only those found are placed exactly.
JUMP_BINS = 512
# A round leaves out what gains less than this share of its best: it may be the same signal.
ROUND_SHARE = 0.3


@compiled
def best_run(scores: Floats, counts: Floats) -> tuple[float, int]:
    """Return the best gain of a leading run of groups of terms, and how many groups to take.

    ``scores[t, g]`` is residual t's summed squared score on the ``counts[g]`` terms of group g.
    A run of q terms pays log q, as it is one of many.
    """
    best, length = 0.0, 0
    for t in range(len(scores)):
        total = terms = gain = profit = 0.0
        take = 0
        for g in range(len(counts)):
            total += scores[t, g]
            terms += counts[g]
            if total > terms + gain:
                evidence = total - terms - terms * np.log(total / terms) - np.log(terms)
                if evidence > gain:
                    gain, take = evidence, g + 1
            if total - TERM_PRICE * terms > profit:
                profit, take = total - TERM_PRICE * terms, g + 1
        if gain > best:
            best, length = gain, take
    return best, length


@compiled
def scan_curve(
    coefficients: Floats, cells: Ints, weights: Floats, residuals: Floats
) -> tuple[float, int]:
    """Return the gain and length of the best run of a basis's functions."""
    size, width = coefficients.shape
    scores = np.empty((len(residuals), size))
    for t in range(len(residuals)):
        by_cell, sums = np.zeros((width, 4)), np.zeros(width + 3)
        for a in range(len(cells)):
            cell, value = np.uint32(cells[a]), residuals[t, a]
            for i in range(4):
                by_cell[cell, i] += weights[a, i] * value
        for k in range(width):
            for i in range(4):
                sums[k + i] += by_cell[k, i]
        for j in range(size):
            score = 0.0
            for k in range(width):
                score += coefficients[j, k] * sums[k]
            scores[t, j] = score * score
    counts = np.empty(size)
    for j in range(size):
        counts[j] = 1.0
    return best_run(scores, counts)


@compiled
def _best_split(level: Ints, below: Floats, residual: Floats, low: int, high: int) -> int:
    """Return the level from which the residual's mean differs most, between two levels."""
    sums, total = np.zeros(high - low), 0.0
    for a in range(len(level)):
        if np.uint64(level[a] - low) < np.uint64(high - low):
            value = min(max(residual[a], -JUMP_CLIP), JUMP_CLIP)
            sums[level[a] - low] += value
            total += value
    rows, left, best, split = below[high] - below[low], 0.0, -1.0, low
    for k in range(low + 1, high):
        left += sums[k - 1 - low]
        share = (below[k] - below[low]) / rows
        score = (left - share * total) ** 2 / (share * (1 - share))
        if score > best:
            best, split = score, k
    return split


@compiled
def scan_jumps(level: Ints, below: Floats, residuals: Floats, least: float) -> tuple[float, Ints]:
    """Compare adjacent windows of levels, at several widths, for signs of a jump.

    Return the largest squared contrast over ``least``, and the levels at which it and others
    like it peak, strongest first.
    """
    levels = len(below) - 1
    bins = min(levels, JUMP_BINS)
    edges, rows = np.empty(bins + 1, np.int64), np.empty(bins + 1)
    for k in range(bins + 1):
        edges[k] = np.ceil(k * levels / bins - 0.5)
        rows[k] = below[edges[k]]
    strength, found = np.zeros(bins), np.empty((bins, 2), np.int64)
    per_level, any_found = bins / levels, 0
    for t in range(len(residuals)):
        sums = np.zeros(bins + 1)
        for a in range(len(level)):
            value = min(max(residuals[t, a], -JUMP_CLIP), JUMP_CLIP)
            sums[np.uint32((level[a] + 0.5) * per_level + 1)] += value
        for k in range(bins):
            sums[k + 1] += sums[k]
        width = 2
        while 5 * width <= bins:
            middle, top, ends, count = sums[width:], sums[2 * width :], rows[2 * width :], 0
            for k in range(len(top)):  # This loop is vectorised, and most scans end with it.
                count += (top[k] - 2 * middle[k] + sums[k]) ** 2 > least * (ends[k] - rows[k])
            any_found += count
            for k in range(len(top) if count else 0):
                score = (top[k] - 2 * middle[k] + sums[k]) ** 2 / (ends[k] - rows[k])
                if score > strength[k + width]:
                    strength[k + width], found[k + width, 0], found[k + width, 1] = score, width, t
            width *= 3
    peaks, count, best = np.empty(bins, np.int64), 0, 0.0
    while any_found:
        peak = 0
        for k in range(bins):
            if strength[k] > strength[peak]:
                peak = k
        if strength[peak] <= max(least, ROUND_SHARE * best):
            break
        width, t = found[peak, 0], found[peak, 1]
        peaks[count], best = edges[peak], max(best, strength[peak])
        if bins < levels:
            low, high = edges[peak - 2], edges[peak + 2]
            peaks[count] = _best_split(level, below, residuals[t], low, high)
        count += 1
        for k in range(peak - width, min(peak + width + 1, bins)):
            strength[k] = 0.0
    return best, peaks[:count]


@compiled
def scan_pairs(
    scores: Floats, variances: Floats, starts: Ints, degrees: Ints, have: Ints
) -> tuple[Floats, Ints]:
    """Return for each two factors the gain of their best run of products, and its last degree.

    ``scores[t, i, j]`` is residual t's score on the product of leading functions i and j. A
    product's degree is the larger of its functions', and those up to ``have`` are in the fit.
    """
    size, top = len(starts) - 1, 0
    for i in range(len(degrees)):
        top = max(top, degrees[i])
    gains, last = np.zeros((size, size)), np.zeros((size, size), np.int64)
    for f in range(size):
        for g in range(f + 1, size):
            sums, counts = np.zeros((len(scores), top)), np.zeros(top)
            for i in range(starts[f], starts[f + 1]):
                for j in range(starts[g], starts[g + 1]):
                    degree = max(degrees[i], degrees[j])
                    if degree > have[f, g] and variances[i, j] > 1e-30:
                        counts[degree - 1] += 1
                        for t in range(len(scores)):
                            sums[t, degree - 1] += scores[t, i, j] ** 2 / variances[i, j]
            gains[f, g], last[f, g] = best_run(sums, counts)
    return gains, last


@compiled
def scan_triples(linear: Floats, residual: Floats) -> tuple[float, int, int, int]:
    """Return the largest squared score of a product of three rows, and those rows."""
    best = (0.0, 0, 0, 0)
    for i in range(len(linear)):
        for j in range(i):
            for k in range(j):
                score, length = 0.0, 1e-300
                for a in range(len(residual)):
                    term = linear[i, a] * linear[j, a] * linear[k, a]
                    score, length = score + term * residual[a], length + term * term
                if score * score > best[0] * length:
                    best = (score * score / length, i, j, k)
    return best
