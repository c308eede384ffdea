"""Forward selection: each round, score tests on the residuals propose terms for a design."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from math import comb, log, sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import rough_gram
from ..numerics.jit import compiled
from .columns import Column, derived_column
from .design import Design, Fit
from .indices import single_index
from .scans import ROUND_SHARE, scan_curve, scan_jumps, scan_pairs, scan_triples
from .splines import Basis

# The gain that admits terms, before the allowance 2 log m for the best of m candidates.
ENTRY_GAIN = 3.0
# Functions added beyond the last that paid, to undersmooth.
SPARE_FUNCTIONS = 2
# A column matters if its linear and quadratic terms score this.
RELEVANT_SCORE = 8.0
# A jump goes before the smooth terms that would imitate it, if it has this share of their gain.
JUMP_SHARE = 0.4
# A run this long marks a rough function. It is doubled, for harmonics too weak to be seen.
ROUGH_RUN = 14
# A misfit of sum of squares m shifts the test's z-score by about m / sqrt(n). So the costly
# remedies, indices and neighbours, wait for a gain of this many times sqrt(n).
MATERIAL_GAIN = 0.7
# For the same reason squared scores count for less, by sqrt(n), past this many rows.
LONG_TABLE = 5_000
# Products of three columns are scanned up to this many columns.
TRIPLES_UP_TO = 10
# A residual under this share of the response's sum of squares is rounding error.
EXACT = 1e-24

# In a curve's key, in place of the factor that multiplies it.
MAIN_EFFECT = -1


class Proposal(NamedTuple):
    """Terms in some factors. ``take`` makes them, given the room, and notes that they are in."""

    gain: float
    take: Callable[[int], Floats]


@compiled
def _unit_variance(residuals: Floats, coordinates: Floats, freedom: float) -> Floats:
    """Scale each residual to unit variance, leaving out those that are rounding error."""
    out = np.empty(residuals.shape)
    kept = 0
    for t in range(len(residuals)):
        left = explained = 0.0
        for a in range(residuals.shape[1]):
            left += residuals[t, a] * residuals[t, a]
        for j in range(coordinates.shape[1]):
            explained += coordinates[t, j] * coordinates[t, j]
        if left > EXACT * explained:
            scale = np.sqrt(freedom / left)
            for a in range(residuals.shape[1]):
                out[kept, a] = residuals[t, a] * scale
            kept += 1
    return out[:kept]


class Selection:
    """Grows a design by curves in a factor, jumps in one, products, and slopes that vary.

    Attributes
    ----------
    counts : the number of functions in the design, by (multiplying factor, factor).
    roughness : by factor, the gain of terms that hint at more than a few terms can hold.
    indexed : whether indices have been sought.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.factors = design, design.given.factors
        self.counts: dict[tuple[int, int], int] = defaultdict(int)
        self.counts.update({(MAIN_EFFECT, f): c for f, c in enumerate(design.given.counts)})
        self.roughness: dict[int, float] = defaultdict(float)
        self.indexed = False
        self.material_gain = MATERIAL_GAIN * sqrt(design.n)
        self._discount = sqrt(max(design.n / LONG_TABLE, 1.0))
        self._degrees: dict[tuple[int, int], int] = {}  # Of each interaction, in order of entry.
        self._jumps: set[tuple[int, int, int]] = set()

    def grow(self, fit: Fit, rounds: int) -> Fit:
        """Add terms until no response asks for more, and return the fit on them."""
        for _ in range(rounds):
            if not self.step(fit):
                break
            fit = self.design.refit(fit)
        return fit

    def step(self, fit: Fit, reserved: int = 0) -> bool:
        """Run one round, leaving room for ``reserved`` terms. Tell whether it added any."""
        design, size = self.design, self.design.size
        unit = _unit_variance(fit.residuals, fit.coordinates, (design.n - size) / self._discount)
        if design.room <= reserved or not len(unit):
            return False
        proposals, tangled = self._products(unit)
        if tangled and len(unit) == 1 and not self.indexed and self.add_indices(fit):
            return True
        for f in range(len(self.factors.bases)):
            proposals += self._curve(unit, MAIN_EFFECT, f)
        for pair in list(self._degrees)[:2]:
            proposals += self._slope(unit, *pair) + self._slope(unit, *pair[::-1])
        if not proposals:
            return False
        proposals.sort(key=lambda proposal: -proposal.gain)
        terms, room = [], design.room - reserved
        for gain, take in proposals:
            if room > 0 and gain >= ROUND_SHARE * proposals[0].gain:
                terms.append(take(room))
                room -= len(terms[-1])
        design.add(*terms)
        return design.size > size

    def extend_relevant(self, response: Floats, residual: Floats) -> None:
        """Where the core is quadratic, add two more functions of each column that clearly matters.

        An effect is seldom exactly a parabola, and what is left of several adds up.
        """
        design, factors = self.design, self.factors
        least = RELEVANT_SCORE * residual.dot(residual) / (design.n - design.size)
        terms: list[Floats] = []
        for f, count in enumerate(design.given.counts):
            if count == 2 and factors.bases[f].count(1) == 1 and 2 * len(terms) + 2 <= design.room:
                leading = factors.leading[factors.starts[f] : factors.starts[f + 1]]
                scores = leading[:2].dot(response)
                if scores.dot(scores) > least:
                    terms.append(leading[2:4])
                    self.counts[MAIN_EFFECT, f] += len(terms[-1])
        design.add(*terms)

    def add_indices(self, fit: Fit) -> bool:
        """Add two factors: the best linear index, and the additive fit. Tell if terms came too.

        A curve in one of them replaces the many products that it would expand into.
        """
        design, given, self.indexed = self.design, self.design.given, True
        additive = fit.coordinates[0, : len(given.core)].dot(given.core)
        rest = design.fitted(fit.coordinates)[0] + fit.residuals[0] - additive
        size, derived, terms = design.size, [additive], []
        if len(given.linear) > 1 and (found := single_index(given, additive, rest)) is not None:
            derived.append(found.index)
            terms.append(found.terms)
        columns = [column for column in map(derived_column, derived) if column.n_levels > 2]
        self.factors = self.factors.plus([Basis(column) for column in columns])
        design.add(*terms)
        return design.size > size

    def _curve(self, unit: Floats, by: int, f: int) -> list[Proposal]:
        """Propose more functions of factor ``f``, or jumps in it, times factor ``by``."""
        basis = self.factors.bases[f]
        if (start := self.counts[by, f]) >= basis.size:
            return []
        entry = ENTRY_GAIN + 2 * log(len(unit) * len(self.factors.bases))
        gain, length = scan_curve(basis.coefficients[start:], basis.cells, basis.weights, unit)
        least = entry + 2 * log(basis.column.n_levels)
        if length < ROUGH_RUN:
            least = max(least, JUMP_SHARE * gain)
        jump, levels = scan_jumps(basis.column.level, basis.column.below, unit, least)
        if jump > JUMP_SHARE * gain and (by, f, levels[0]) not in self._jumps:
            return [Proposal(max(jump, gain), partial(self._take_jumps, by, f, levels))]
        if gain > entry:
            return [Proposal(gain, partial(self._take_run, by, f, length, levels, gain))]
        return []

    def _slope(self, unit: Floats, by: int, f: int) -> list[Proposal]:
        """Propose that the slope on factor ``by`` varies with factor ``f``."""
        if self.factors.bases[by].count(1) > 1 or self.factors.bases[f].column.categorical:
            return []
        self.counts[by, f] = max(self.counts[by, f], self._degrees[min(by, f), max(by, f)])
        # Clipped, so that a few far rows do not make every function look significant.
        weight = np.clip(self.factors.linear(by) * sqrt(self.design.n), -1.5, 1.5)
        return self._curve(unit[:1] * (weight * sqrt(len(weight) / weight.dot(weight))), by, f)

    def _take_run(self, by: int, f: int, length: int, jumps: Ints, gain: float, room: int) -> Floats:
        steps = np.empty((0, self.design.n))
        if by != MAIN_EFFECT:
            self._note_rough(gain, by, f)
        elif length >= ROUGH_RUN:
            self._note_rough(gain, f)
            # Several jumps look like an oscillation, and once splines blur them they are lost.
            steps, length = self._take_jumps(by, f, jumps, room), 2 * length
        start = self.counts[by, f]
        # One run leaves half of the room to the others.
        count = min(length + SPARE_FUNCTIONS, (room - len(steps) + 1) // 2)
        terms = self.factors.bases[f].functions(start, start + count)
        self.counts[by, f] += len(terms)
        if by != MAIN_EFFECT:
            terms *= self.factors.linear(by)
        return np.concatenate([steps, terms]) if len(steps) else terms

    def _take_jumps(self, by: int, f: int, levels: Ints, room: int) -> Floats:
        self._jumps.update((by, f, level) for level in levels.tolist())
        steps: Floats = 1.0 * (self.factors.bases[f].column.level >= levels[:room, None])
        if by == MAIN_EFFECT:
            return steps
        # The threshold becomes a factor, which can then interact with a curve or another jump.
        self._degrees = {(by, len(self.factors.bases)): 1} | self._degrees
        self.factors = self.factors.plus([Basis(Column(steps[0]))])
        return np.array([steps[0] * self.factors.linear(by), steps[0]])[:room]

    def _products(self, unit: Floats) -> tuple[list[Proposal], bool]:
        """Propose products of factors, and tell whether they gain much beyond one plain term."""
        factors, linear = self.factors, self.design.given.linear
        if (size := len(factors.bases)) < 2:
            return [], False
        have = np.zeros((size, size), np.int64)
        for pair, degree in self._degrees.items():
            have[pair] = degree
        scores = np.array([rough_gram(factors.leading, residual, False) for residual in unit])
        # Half of a score's variance is the rows' own estimate, or noise that grows in the corners
        # would buy terms there.
        noise = 0.5 / self._discount + 0.5 * np.einsum("ij,ij->j", unit, unit) / len(unit)
        variances = rough_gram(factors.leading, noise * self._discount, True)
        gains, degrees = scan_pairs(scores, variances, factors.starts, factors.degrees, have)
        entry = ENTRY_GAIN + 2 * log(len(unit)) + 2 * log(comb(size, 2)) * (have == 0)
        proposals, total, plain = [], 0.0, 0.0
        for f, g in zip(*(side.tolist() for side in np.nonzero(gains > entry)), strict=True):
            gain, degree = float(gains[f, g]), int(degrees[f, g])
            if not have[f, g] and factors.bases[f].count(1) == factors.bases[g].count(1) == 1:
                i, j = factors.starts[f], factors.starts[g]
                if (first := scores[0, i, j] ** 2 / variances[i, j]) > (1 - ROUND_SHARE) * gain:
                    degree, plain = 1, max(plain, first)
            total += gain
            proposals.append(Proposal(gain, partial(self._take_products, f, g, degree, gain)))
        if 3 <= len(linear) <= TRIPLES_UP_TO and len(unit) == 1:
            gain, *three = scan_triples(linear, unit[0])
            if gain > 2 * ENTRY_GAIN + 2 * log(comb(len(linear), 3)):
                proposals.append(Proposal(gain, lambda _: linear[three].prod(axis=0)[None]))
        return proposals, total - plain > self.material_gain / self._discount

    def _take_products(self, f: int, g: int, degree: int, gain: float, room: int) -> Floats:
        terms = self.factors.products(f, g, self._degrees.get((f, g), 0), degree)
        if self._degrees or len(terms) > 1:  # One bilinear term may well be exact.
            self._note_rough(gain, f, g)
        if len(terms) > room:
            return terms[:0]
        self._degrees[f, g] = degree
        return terms

    def _note_rough(self, gain: float, *factors: int) -> None:
        for f in factors:
            self.roughness[f] += gain * self._discount
