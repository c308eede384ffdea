"""The search for jumps of a residual's mean along one column."""

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .scans import ROUND_SHARE

# Residuals are clipped here, so that an outlier is not read as a jump.
JUMP_CLIP = 3.0
# Jumps are sought between so many bins of levels, and only those found are placed exactly.
JUMP_BINS = 512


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
