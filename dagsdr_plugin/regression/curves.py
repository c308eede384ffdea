"""Curves: more functions of one factor, or jumps in it, alone or times another factor."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import log, sqrt

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .factors import Factors
from .jumps import scan_jumps
from .scans import ENTRY_GAIN, POOLED_Z, Proposal, Residuals, best_run

# A jump goes before the smooth terms that would imitate it, if it has this share of their gain.
JUMP_SHARE = 0.4
# A run this long marks a rough function. It is doubled, for harmonics too weak to be seen.
ROUGH_RUN = 14
# So many further functions of every factor are also tested together.
POOLED_FUNCTIONS = 4
# A score's variance is at least this share of the rows' own estimate, or each rare event would
# buy terms of its own.
SANDWICH_SHARE = 0.7

# In place of the factor that multiplies a curve.
ALONE = -1


class Curves:
    """The functions of each factor that a design has, and score tests of the others.

    ``counts`` holds their number by (multiplying factor, factor).
    """

    def __init__(self, counts: Sequence[int]) -> None:
        self.counts = defaultdict(int, {(ALONE, f): count for f, count in enumerate(counts)})
        self._jumps: set[tuple[int, int, int]] = set()

    def main_effects(self, factors: Factors, residuals: Residuals) -> list[Proposal]:
        """Propose a run or jumps for each factor that needs them."""
        proposals, excesses = [], {}
        for f, basis in enumerate(factors.bases):
            if self.counts[ALONE, f] < basis.size:
                found, excess = self._scan(factors, residuals, ALONE, f)
                proposals += found
                if not found:
                    excesses[f] = excess
        excess, count = sum(excesses.values()), POOLED_FUNCTIONS * len(excesses)
        if len(excesses) > 3 and excess > POOLED_Z * sqrt(2 * count):
            # Effects too weak to be seen in any one column can still be seen in all together.
            take = partial(self._take_each, factors, list(excesses))
            proposals.append(Proposal(excess, (), False, take))
        return proposals

    def slope(self, factors: Factors, residuals: Residuals, by: int, f: int) -> list[Proposal]:
        """Propose that the slope on factor ``by`` varies with factor ``f``."""
        basis = factors.bases[f]
        if not factors.scalar[by] or basis.column.categorical or self.counts[by, f] >= basis.size:
            return []
        weighted = _times_clipped(residuals.scaled[0], factors.linear(by))
        return self._scan(factors, residuals._replace(scaled=weighted), by, f)[0]

    def take_functions(self, factors: Factors, by: int, f: int, count: int) -> Floats:
        """Return the next functions of factor ``f``, times factor ``by``."""
        terms = factors.bases[f].functions(self.counts[by, f], self.counts[by, f] + count)
        self.counts[by, f] += len(terms)
        return terms if by == ALONE else terms * factors.linear(by)

    def _scan(
        self, factors: Factors, residuals: Residuals, by: int, f: int
    ) -> tuple[list[Proposal], float]:
        basis, unit = factors.bases[f], residuals.scaled
        column, involved = basis.column, (f,) if by == ALONE else (f, by)
        gain, length, excess = _scan_run(
            basis.coefficients[self.counts[by, f] :], basis.cells, basis.weights, basis.reach,
            unit, residuals.discount,
        )  # fmt: skip
        entry = ENTRY_GAIN + 2 * log(len(unit) * len(factors.bases))
        least = entry + 2 * log(column.n_levels)
        jump, levels = scan_jumps(column.level, column.below, unit, least)
        if jump > JUMP_SHARE * gain and (by, f, levels[0]) not in self._jumps:
            take = partial(self._take_jumps, factors, by, f, levels)
            return [Proposal(max(jump, gain), involved, False, take, levels[0])], excess
        if gain > entry:
            times = 2 if length >= ROUGH_RUN and gain > residuals.material else 1
            take = partial(self._take_run, factors, by, f, times * length, levels)
            return [Proposal(gain, involved, by != ALONE or length >= ROUGH_RUN, take)], excess
        return [], excess

    def _take_run(
        self, factors: Factors, by: int, f: int, length: int, jumps: Ints, room: int
    ) -> Floats:
        # One run leaves a third of the room to the others.
        room -= room // 3
        if by != ALONE or length < ROUGH_RUN:
            return self.take_functions(factors, by, f, min(length, room))
        # Several jumps look like an oscillation, and once splines blur them they are lost.
        steps = self._take_jumps(factors, by, f, jumps, room)
        run = self.take_functions(factors, by, f, min(length, room - len(steps)))
        return np.concatenate([steps, run])

    def _take_jumps(self, factors: Factors, by: int, f: int, levels: Ints, room: int) -> Floats:
        self._jumps.update((by, f, level) for level in levels.tolist())
        steps = (factors.bases[f].column.level >= levels[:room, None]).astype(np.float64)
        if by == ALONE:
            return steps
        linear = factors.linear(by)
        return np.array([steps[0] * linear, steps[0]])[:room]

    def _take_each(self, factors: Factors, chosen: list[int], room: int) -> Floats:
        each = min(room // len(chosen), POOLED_FUNCTIONS)
        return np.concatenate([self.take_functions(factors, ALONE, f, each) for f in chosen])


@compiled
def _times_clipped(residual: Floats, linear: Floats) -> Floats:
    """Multiply by a factor of unit variance, clipped so that far rows do not decide a scan."""
    n = len(linear)
    out, limit, total = np.empty((1, n)), 1.5 / np.sqrt(n), 0.0
    for a in range(n):
        clipped = min(max(linear[a], -limit), limit)
        out[0, a], total = residual[a] * clipped, total + clipped * clipped
    for a in range(n):
        out[0, a] *= np.sqrt(n / total)
    return out


@compiled
def _scan_run(
    coefficients: Floats, cells: Ints, weights: Floats, reach: Floats, residuals: Floats,
    discount: float,
) -> tuple[float, int, float]:  # fmt: skip
    """Return the gain and length of the best run of a basis's functions.

    The third value is by how much the first residual's next few squared scores exceed chance.
    """
    size, width = coefficients.shape
    scores = np.empty((len(residuals), size))
    for t in range(len(residuals)):
        # The sums of the residual, its square and the rows: by cell, then by B-spline.
        by_cell, sums = np.zeros((width, 6)), np.zeros((3, width + 3))
        for a in range(len(cells)):
            cell, value = np.uint32(cells[a]), residuals[t, a]
            for i in range(4):
                by_cell[cell, i] += weights[a, i] * value
            by_cell[cell, 4] += value * value
            by_cell[cell, 5] += 1.0
        for k in range(width):
            for i in range(4):
                sums[0, k + i] += by_cell[k, i]
                sums[1, k + i] += by_cell[k, 4] * reach[i]
                sums[2, k + i] += by_cell[k, 5] * reach[i]
        for j in range(size):
            score = noise = rows = 0.0
            for k in range(width):
                weight = coefficients[j, k]
                score += weight * sums[0, k]
                noise += weight * weight * sums[1, k]
                rows += weight * weight * sums[2, k]
            scores[t, j] = score * score / max(SANDWICH_SHARE * discount * noise / rows, 1.0)
    counts, excess = np.empty(size), 0.0
    for j in range(size):
        counts[j], excess = 1.0, excess + (scores[0, j] - 1) * (j < POOLED_FUNCTIONS)
    gain, length = best_run(scores, counts)
    return gain, length, excess
