"""Curves: more functions of one factor, jumps in it, or jumps in it of another's slope."""

from collections import defaultdict
from functools import partial
from math import log, sqrt

import numpy as np

from ..arrays import Floats, Ints, Singles
from ..numerics.jit import compiled
from .conditioning import ConditioningSet
from .factors import BINS, Bins, Factor
from .jumps import MOST_STEPS, ROWS, SQUARES, TOTAL, choose_steps, place_jump
from .scans import ENTRY_GAIN, POOLED_Z, Proposal, Residuals, best_run

# Jumps must gain this much more than a run must, to enter.
JUMP_ENTRY = 2.0
# They must also fit better than smooth functions that each pay this, as in AIC.
FUNCTION_PRICE = 2.0
# A slope jumps if one or two steps in it gain this many times what the pair's products do, and
# this much more.
SLOPE_SHARE, SLOPE_ENTRY = 1.1, 10.0
# A run this long marks a rough function, and so does the jump after so many.
ROUGH_RUN, PLAIN_JUMPS = 7, 2
# So many further functions of every factor are also tested together.
POOLED_FUNCTIONS = 4
# A score's variance is at least this share of the rows' own estimate, or each rare event would
# buy terms of its own.
SANDWICH_SHARE = 0.7

# The columns of a scan's result, which has a row for each factor: the best run's gain and length,
# the pooled functions' excess over chance, the best jumps' gain and their residual.
GAIN, LENGTH, EXCESS, JUMP, JUMPING = range(5)
# The table and count of a factor in which only jumps are sought.
_NO_FUNCTIONS = np.zeros((1, 1, BINS), np.float32)
_NONE_TAKEN = np.zeros(1, np.int64)


class Curves:
    """The functions of each factor that a design has, and score tests of the others."""

    def __init__(self, given: ConditioningSet) -> None:
        self.factors, self.counts = list(given.factors), np.array(given.counts, np.int64)
        self._bins, self._tables = given.bins, given.tables
        # The jumps taken, by their factor and that whose slope jumps.
        self._cuts: dict[tuple[int, int | None], list[int]] = defaultdict(list)

    def append(self, factor: Factor) -> None:
        """Scan one more factor from now on."""
        self.factors.append(factor)
        self.counts = np.concatenate((self.counts, [0]))
        self._bins = np.concatenate((self._bins, factor.bins[None]))
        self._tables = np.concatenate((self._tables, factor.table[None]))

    def proposals(self, residuals: Residuals) -> list[Proposal]:
        """Propose a run or jumps for each factor that needs them."""
        unit = residuals.scaled
        found, steps = _scan(self._bins, self._tables, self.counts, unit, residuals.caution)
        entry = ENTRY_GAIN + 2 * log(len(unit) * len(self.factors))
        proposals, excesses = [], {}
        for f, (gain, length, excess, jump, t) in enumerate(found.tolist()):
            if jump > entry + JUMP_ENTRY:
                own = [step for step in steps[f, int(t)].tolist() if step[0]]
                rough = len(own) + len(self._cuts[f, None]) > PLAIN_JUMPS
                take = partial(self._take_jumps, f, None, own, unit[int(t)])
                proposals.append(Proposal(jump, (f,), rough, take))
            elif gain > entry:
                take = partial(self._take_run, f, int(length))
                proposals.append(Proposal(gain, (f,), length >= ROUGH_RUN, take))
            elif self.counts[f] < self.factors[f].size:
                excesses[f] = excess
        excess, count = sum(excesses.values()), POOLED_FUNCTIONS * len(excesses)
        if len(excesses) > 3 and excess > POOLED_Z * sqrt(2 * count):
            # Effects too weak to be seen in any one column can still be seen in all together.
            proposals.append(Proposal(excess, (), False, partial(self._take_each, list(excesses))))
        return proposals

    def slope_jumps(self, pair: Proposal, residuals: Residuals) -> list[Proposal]:
        """Propose jumps, in one of two factors that interact, of the slope in the other."""
        proposals = []
        for f, g in (pair.factors, pair.factors[::-1]):
            if self.factors[f].scalar and self.factors[g].scalar:
                tilted = residuals.scaled[0] * self.factors[g].leading[0]
                tilted *= sqrt(len(tilted))
                found, steps = _scan(
                    self._bins[f : f + 1],
                    _NO_FUNCTIONS,
                    _NONE_TAKEN,
                    tilted[None],
                    residuals.caution,
                )
                jump, steps = found[0, JUMP], steps[0, 0]
                if jump > SLOPE_SHARE * pair.gain + SLOPE_ENTRY and not steps[2, 0]:
                    take = partial(self._take_jumps, f, g, steps[:1].tolist(), tilted)
                    proposals.append(Proposal(jump, (f, g), True, take))
        return proposals

    def take_functions(self, f: int, count: int) -> Floats:
        """Return the next functions of factor ``f``."""
        start = int(self.counts[f])
        terms = self.factors[f].functions(start, start + count)
        self.counts[f] = start + len(terms)
        return terms

    def _take_jumps(
        self, f: int, g: int | None, steps: list[list[int]], residual: Floats, room: int
    ) -> Floats:
        places = self.factors[f].places
        cuts = [place_jump(places, residual, *step) for step in steps[:room]]
        self._cuts[f, g] += cuts
        after = (places > np.array(cuts)[:, None]).astype(float)
        if g is None:
            return after
        # Where each factor's slope jumps in the other, the mean has a corner.
        terms = [after[0], after[0] * self.factors[g].leading[0]]
        terms += [after[0] * (self.factors[g].places > cut) for cut in self._cuts[g, f]]
        return np.array(terms)[: room if room >= len(terms) else 0]

    def _take_run(self, f: int, length: int, room: int) -> Floats:
        # One run leaves a third of the room to the others.
        return self.take_functions(f, min(length, room - room // 3))

    def _take_each(self, chosen: list[int], room: int) -> Floats:
        each = min(room // len(chosen), POOLED_FUNCTIONS)
        return np.concatenate([self.take_functions(f, each) for f in chosen])


def _scan(
    bins: Bins, tables: Singles, counts: Ints, residuals: Floats, caution: float
) -> tuple[Floats, Ints]:
    """Score each factor's further functions and its jumps, all from the residuals' sums by bin.

    Return a row of results for each factor, and by factor and residual what ``choose_steps`` gave.
    """
    steps = np.zeros((len(bins), len(residuals), MOST_STEPS, 2), np.int64)
    return _scan_into(bins, tables, counts, residuals, caution, steps), steps


@compiled
def _scan_into(
    bins: Bins, tables: Singles, counts: Ints, residuals: Floats, caution: float, steps: Ints
) -> Floats:
    found, work = np.zeros((len(bins), JUMPING + 1)), np.zeros((2, BINS), np.float32)
    for f in range(len(bins)):
        size = max(tables.shape[1] - counts[f], 0)
        scores, ones = np.zeros((1, size)), np.zeros(size)
        for t in range(len(residuals) if size else 0):
            sums = np.zeros((BINS, 4))
            for a in range(bins.shape[1]):
                place, value = bins[f, a], residuals[t, a]
                sums[place, TOTAL] += value
                sums[place, SQUARES] += value * value
                sums[place, ROWS] += 1.0
            for b in range(BINS):  # Single precision is twice as fast, and enough for a scan.
                work[TOTAL, b], work[SQUARES, b] = sums[b, TOTAL], sums[b, SQUARES]
            profit = smooth = 0.0
            for j in range(size):
                score = noise = np.float32(0)
                for b in range(BINS):
                    function = tables[f, counts[f] + j, b]
                    score += function * work[TOTAL, b]
                    noise += function * function * work[SQUARES, b]
                squared, variance = float(score * score), float(noise) * SANDWICH_SHARE * caution
                scores[0, j], ones[j] = squared / (variance if variance > 1 else 1.0), 1.0
                profit += squared - FUNCTION_PRICE
                smooth = max(smooth, profit)
                if t == 0 and j < POOLED_FUNCTIONS and noise > 0:
                    found[f, EXCESS] += scores[0, j] - 1
            gain, length = best_run(scores, ones)
            if gain > found[f, GAIN]:
                found[f, GAIN], found[f, LENGTH] = gain, length
            jump, plain = choose_steps(sums, tables[f, : counts[f]], caution, steps[f, t])
            if jump > found[f, JUMP] and plain > smooth:
                found[f, JUMP], found[f, JUMPING] = jump, t
    return found
