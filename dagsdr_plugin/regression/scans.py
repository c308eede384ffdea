"""Score tests that ask a residual which terms it still needs.

Residuals arrive scaled to unit variance, so a squared score is chi-square on one degree of
freedom where nothing is left to find. A *gain* is the deviance of their sum: about -2 log p.
Squared scores are first divided by a *leniency*, which is 1 unless the table is long.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import CHUNK
from ..numerics.jit import compiled

# A run pays this times the log of its length: it is one of many, and costs more to fit.
LENGTH_PRICE = 1.0
# A run ends where terms stop paying this price. Below AIC's 2, so that the fit undersmooths:
# bias that two variables share is what makes a test reject a true null.
TERM_PRICE = 1.5
# Residuals are clipped here in the search for jumps, so that an outlier is not read as one.
JUMP_CLIP = 3.0
# The gain that admits a jump, before the allowance for the number of places.
JUMP_ENTRY_GAIN = 4.0
# Functions added beyond the last that paid, again to undersmooth.
SPARE_FUNCTIONS = 2
# The most jumps that one scan reports.
MAX_JUMPS = 16


@compiled
def deviance(total: float, terms: float) -> float:
    """Return the gain of a sum of so many squared scores."""
    return total - terms - terms * np.log(total / terms) if total > terms else 0.0


@compiled
def best_run(scores: Floats, counts: Floats, leniency: float) -> tuple[float, int]:
    """Return the best gain of a leading run of groups, and how many groups to take.

    ``scores[t, g]`` is residual t's summed squared score on the ``counts[g]`` terms of group g.
    """
    best, length = 0.0, 0
    for t in range(len(scores)):
        total = terms = gain = profit = 0.0
        take = 0
        for g in range(len(counts)):
            total += scores[t, g] / leniency
            terms += counts[g]
            if total > terms + gain:
                evidence = deviance(total, terms) - LENGTH_PRICE * np.log(terms)
                if evidence > gain:
                    gain, take = evidence, max(take, g + 1)
            if total - TERM_PRICE * terms > profit:
                profit, take = total - TERM_PRICE * terms, g + 1
        if gain > best:
            best, length = gain, take
    return best, length


@compiled
def scan_functions(
    coefficients: Floats, cells: Ints, weights: Floats, residuals: Floats, leniency: float
) -> tuple[float, int, float]:
    """Return the gain and length of the best run of a basis's unused functions.

    The third value is the first residual's summed squared score on the next two of them.
    """
    size, width = coefficients.shape
    scores, counts = np.empty((len(residuals), size)), np.empty(size)
    for t in range(len(residuals)):
        sums = np.zeros(width)
        for a in range(len(cells)):
            cell, value = np.uint32(cells[a]), residuals[t, a]
            for i in range(4):
                sums[cell + i] += weights[a, i] * value
        for j in range(size):
            score = 0.0
            for k in range(width):
                score += coefficients[j, k] * sums[k]
            scores[t, j], counts[j] = score * score, 1.0
    gain, length = best_run(scores, counts, leniency)
    return gain, length, (scores[0, 0] + scores[0, min(1, size - 1)]) / leniency


@compiled
def scan_jumps(level: Ints, below: Floats, residuals: Floats, least: float) -> tuple[float, Ints]:
    """Compare adjacent windows of levels, at several widths, for signs of a jump.

    Return the largest squared contrast, and the levels where one peaks above ``least``,
    strongest first.
    """
    levels = len(below) - 1
    strength, reach = np.zeros(levels), np.empty(levels, np.int64)
    any_found = 0
    for t in range(len(residuals)):
        sums = np.zeros(levels + 1)
        for a in range(len(level)):
            sums[np.uint32(level[a] + 1)] += min(max(residuals[t, a], -JUMP_CLIP), JUMP_CLIP)
        running = 0.0
        for k in range(levels + 1):
            running += sums[k]
            sums[k] = running
        width = 2
        while 5 * width <= levels:
            middle, top, rows = sums[width:], sums[2 * width :], below[2 * width :]
            found = 0
            for k in range(len(top)):
                contrast = top[k] - 2 * middle[k] + sums[k]
                found += contrast * contrast > least * (rows[k] - below[k])
            any_found += found
            for k in range(len(top) if found else 0):
                score = (top[k] - 2 * middle[k] + sums[k]) ** 2 / (rows[k] - below[k])
                if score > strength[k + width]:
                    strength[k + width], reach[k + width] = score, width
            width *= 3
    peaks, count, best = np.empty(MAX_JUMPS, np.int64), 0, 0.0
    while any_found and count < MAX_JUMPS:
        peak = 0
        for k in range(levels):
            if strength[k] > strength[peak]:
                peak = k
        if strength[peak] <= least:
            break
        peaks[count], count, best = peak, count + 1, max(best, strength[peak])
        for k in range(max(peak - reach[peak], 0), min(peak + reach[peak], levels)):
            strength[k] = 0.0
    return best, peaks[:count]


@compiled
def scan_products(
    residuals: Floats, leniency: float, first: Floats, first_degrees: Ints, middle: Floats,
    middle_degrees: Ints, last: Floats, last_degrees: Ints, have: int, robust: float,
) -> tuple[float, int]:  # fmt: skip
    """Return the gain and number of the further degrees of an interaction that pay best.

    A product's degree is the largest of its three functions'; those up to ``have`` are in the fit.
    """
    (size, n), count, top = residuals.shape, 0, 0
    cells = np.empty((len(first) * len(middle) * len(last), 4), np.int64)
    for i in range(len(first)):
        for j in range(len(middle)):
            for k in range(len(last)):
                further = max(first_degrees[i], middle_degrees[j], last_degrees[k]) - have
                cell = cells[count]
                cell[0], cell[1], cell[2], cell[3] = i, j, k, further
                count, top = count + (further > 0), max(top, further)
    # Each product's sum with each residual and the same of squares; at the end, its length.
    sums, term = np.zeros((count, 2 * size + 1)), np.empty(min(n, 2 * CHUNK))
    for start in range(0, n, len(term)):
        shift, rows = np.uint64(start), np.uint64(min(len(term), n - start))
        for c in range(count):
            i, j, k, length = cells[c, 0], cells[c, 1], cells[c, 2], 0.0
            for a in range(rows):
                term[a] = first[i, shift + a] * middle[j, shift + a] * last[k, shift + a]
                length += term[a] * term[a]
            sums[c, -1] += length
            for t in range(size):
                score = variance = 0.0
                for a in range(rows):
                    product = term[a] * residuals[t, shift + a]
                    score += product
                    variance += product * product
                sums[c, t] += score
                sums[c, size + t] += variance
    scores, counts = np.zeros((size, top)), np.zeros(top)
    for c in range(count):
        counts[cells[c, 3] - 1] += 1
        for t in range(size):
            variance = max(sums[c, -1] + 1e-30, robust * sums[c, size + t])
            scores[t, cells[c, 3] - 1] += sums[c, t] ** 2 / variance
    return best_run(scores, counts, leniency)
