"""The search for jumps of a residual's mean along one factor.

A *step* is 0 before some bin and 1 from it on. Steps are chosen by forward selection on the
residual's sums by bin, and only those that a design takes are placed exactly.
"""

from math import ceil, sqrt

import numpy as np

from ..arrays import Floats, Ints, Singles
from ..numerics.jit import compiled
from .factors import BINS, LAST_PLACE, Places

# The most steps chosen at once, and the squared score that each must pay, as the best of many.
MOST_STEPS, STEP_PRICE = 10, 7.0
# Two jumps make more likely, so further steps are taken at this score, though they gain nothing.
LATER_PRICE = 4.0
# A score's variance is at least this share of what the rows within so many bins show, or an
# outlier would be read as a jump.
SANDWICH_SHARE, NOISE_REACH = 0.5, 8
# A jump is placed within so many bins of its step, and no other step is chosen there.
REACH = 3

# The columns of a table of sums by bin.
TOTAL, SQUARES, ROWS = range(3)


@compiled
def choose_steps(sums: Floats, known: Singles, caution: float, out: Ints) -> tuple[float, float]:
    """Return the gain of the best steps, and what it would be if all rows had the same variance.

    ``known`` holds by bin the orthonormal functions that are already fitted. A step s has the
    squared score (s'r)^2 / |s - Ps|^2, where P projects on those and on the earlier steps. Each
    step fills a row of zeros in ``out``, with the first and last bin at which it could start.
    """
    below, lasts, noises = _edges(sums, caution)
    total, n = below[TOTAL, BINS], below[ROWS, BINS]
    # For each step: s'r, |s - Ps|^2, and its products with the orthonormal functions of P.
    scores, lengths = np.zeros(BINS), np.zeros(BINS)
    overlaps = np.zeros((1 + len(known) + MOST_STEPS, BINS))
    for b in range(BINS):
        above = n - below[ROWS, b]
        scores[b], overlaps[0, b] = total * (1 - above / n) - below[TOTAL, b], above / sqrt(n)
        lengths[b] = above - above * above / n + 0.5  # Half a row keeps rounding from scoring.
    for j in range(len(known)):
        overlap = 0.0
        for b in range(BINS - 1, -1, -1):
            overlap += known[j, b] * sums[b, ROWS]
            overlaps[j + 1, b], lengths[b] = overlap, lengths[b] - overlap * overlap
    gain = plain = 0.0
    for k in range(MOST_STEPS):
        best, first = STEP_PRICE if k < 2 else LATER_PRICE, 0
        for b in range(BINS):
            if scores[b] ** 2 > best * lengths[b] * noises[b] and lengths[b] > 0:
                best, first = scores[b] ** 2 / (lengths[b] * noises[b]), b
        if not first:
            break
        out[k, 0], out[k, 1] = first, int(lasts[first])
        gain += max(best - STEP_PRICE, 0.0)
        plain += max(best * noises[first] - STEP_PRICE, 0.0)
        new, scale = 1 + len(known) + k, 1 / sqrt(lengths[first])
        for b in range(BINS):
            overlaps[new, b] = (n - below[ROWS, max(b, first)]) * scale
        for j in range(new):
            weight = overlaps[j, first] * scale
            for b in range(BINS):
                overlaps[new, b] -= weight * overlaps[j, b]
        coordinate = scores[first] * scale
        for b in range(BINS):
            scores[b] -= coordinate * overlaps[new, b]
            lengths[b] -= overlaps[new, b] ** 2
            if first - REACH <= lasts[b] and b <= lasts[first] + REACH:
                noises[b] = np.inf
    return gain, plain


@compiled
def _edges(sums: Floats, caution: float) -> tuple[Floats, Floats, Floats]:
    """Return for each bin the sums below it, the next bin that has rows, and the variance there.

    Across empty bins all steps are the same, so all but the first get an infinite variance.
    """
    below, lasts, noises = np.zeros((3, BINS + 1)), np.zeros(BINS), np.zeros(BINS)
    total = squares = n = 0.0
    for b in range(BINS):
        below[TOTAL, b], below[SQUARES, b], below[ROWS, b] = total, squares, n
        total, squares, n = total + sums[b, TOTAL], squares + sums[b, SQUARES], n + sums[b, ROWS]
    below[TOTAL, BINS], below[SQUARES, BINS], below[ROWS, BINS] = total, squares, n
    last = BINS
    for b in range(BINS - 1, -1, -1):
        last = b if sums[b, ROWS] else last
        lasts[b], noises[b] = last, np.inf
        if b and sums[b - 1, ROWS] and last < BINS:
            low, high = max(b - NOISE_REACH, 0), min(last + NOISE_REACH, BINS)
            left, right = below[ROWS, b] - below[ROWS, low], below[ROWS, high] - below[ROWS, b]
            noise = (below[SQUARES, b] - below[SQUARES, low]) * right * right
            noise += (below[SQUARES, high] - below[SQUARES, b]) * left * left
            noises[b] = max(SANDWICH_SHARE * caution * noise / (left * right * (left + right)), 1)
    return below, lasts, noises


def place_jump(places: Places, residual: Floats, first: int, last: int) -> int:
    """Return the place, near a step's first and last bin, after which the mean differs most."""
    unit = (2 * LAST_PLACE + 1) / BINS
    low = ceil((first - REACH) * unit - 0.5) - LAST_PLACE
    high = ceil((last + REACH) * unit - 0.5) - LAST_PLACE
    low, high = max(low, -LAST_PLACE), min(high - 1, LAST_PLACE)
    near = ((places >= low) & (places <= high)).nonzero()[0]
    offsets = places.take(near).astype(np.intp) - low
    rows = np.bincount(offsets)
    if len(cuts := rows.nonzero()[0]) < 2:
        return 0
    sums, rows = np.bincount(offsets, residual.take(near))[cuts].cumsum(), rows[cuts].cumsum()
    under = rows[:-1]
    scores = (sums[:-1] - under * (sums[-1] / rows[-1])) ** 2 / (under * (rows[-1] - under))
    return low + int(cuts[scores.argmax()])
