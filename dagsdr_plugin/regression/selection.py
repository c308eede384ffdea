"""Regression on a conditioning set, with the terms that each response asks for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from math import log, sqrt

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from .columns import Column
from .design import Design, Dictionary
from .indices import single_index
from .interactions import Interactions, Proposal
from .neighbours import MAX_DIMENSIONS
from .scans import (
    JUMP_ENTRY_GAIN,
    SPARE_FUNCTIONS,
    TERM_PRICE,
    deviance,
    scan_functions,
    scan_jumps,
)

MAX_ROUNDS = 40
# The gain that admits a run of functions, before the allowance for the number of candidates.
ENTRY_GAIN = 2.5
# A round leaves out proposals under this share of its best: they may be the best one's echo.
ROUND_SHARE = 0.3
# A jump goes before the smooth terms that would imitate it, if it has this share of their gain.
JUMP_SHARE = 0.4
# From this many columns on, their next two functions are also scanned together. There a column's
# score counts up to the second figure, so that one strong effect does not speak for all.
MANY_COLUMNS, POOLED_CLIP = 4, 7.0
# A column whose linear and quadratic terms score this is relevant: it is no longer one candidate
# among many, and its further terms pay no allowance for the others.
RELEVANT_SCORE = 8.0
# A run this long marks a rough function. It is doubled, by at most so many functions, for
# harmonics too weak to be seen.
ROUGH_RUN, ROUGH_SPARE = 14, 32
# A misfit of sum of squares m shifts the test's z-score by about m / sqrt(n). So the costly
# remedies, indices and neighbours, wait for a gain of this many times sqrt(n).
MATERIAL_GAIN = 0.7
# Over many columns the linear index enters with a run of this length at once: a link fitted along
# a cruder index leaves an error that is too spread out to be found, and that both variables share.
INDEX_FUNCTIONS = 3
# A fit that asks for this share of a basis is saturated.
FULL_BASIS = 0.8
# Past this many rows a scan can see terms too small to matter: see ``Fit.leniency``.
LONG_TABLE = 5_000
# So many columns may each leave the whole of the tolerated misfit; more must share it.
FEW_COLUMNS = 3
# A residual under this share of the response's sum of squares is rounding error.
EXACT = 1e-24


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


class Fit(Design):
    """A design that grows by score tests: by functions of a factor, jumps in one, and products.

    ``counts`` holds the number of each factor's functions in the design.
    """

    def __init__(self, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.counts = defaultdict(int, enumerate(dictionary.counts))
        self.material_gain = MATERIAL_GAIN * sqrt(self.n)
        self.indexed = False
        self._interactions = Interactions(self)
        self._factors = self._interactions.factors
        self._jumps: set[tuple[int, int]] = set()
        self._rough: set[int] = set()
        self._relevant: set[int] = set()
        self._product_gain = 0.0

    def grow(
        self, residuals: Floats, coordinates: Floats | None = None, dispersion: float = 1.0
    ) -> Floats:
        """Add terms until no response asks for more. The rest is as in ``remove``.

        Squared scores are divided by ``dispersion``.
        """
        for _ in range(MAX_ROUNDS):
            coordinates = self.remove(residuals, coordinates)
            if not self._factors or not self.fits(1):
                break
            unit = _unit_variance(residuals, coordinates, (self.n - self.size) / dispersion)
            if not len(unit):
                break
            joint = []
            if len(self._factors) > 1:
                joint = self._interactions.proposals(self, unit, self.leniency)
            if joint:
                joint_gain = sum(gain for gain, _ in joint)
                self._product_gain = max(self._product_gain, joint_gain)
                if not self._interactions.degrees:
                    # One product often explains the rest, and is cheaper than an index.
                    joint = [max(joint, key=lambda proposal: proposal[0])]
                elif len(residuals) == 1 and not self.indexed and joint_gain > self.material_gain:
                    self.add_indices((residuals + self.fitted(coordinates))[0])
                    continue
            if not (proposals := self._main_effects(unit) + joint):
                break
            proposals.sort(key=lambda proposal: -proposal[0])
            for gain, accept in proposals:
                if gain >= ROUND_SHARE * proposals[0][0]:
                    accept()
            self.settle()
        return self.remove(residuals, coordinates)

    def follow_effects(self, response: Floats, residual: Floats) -> None:
        """Find the columns that clearly matter, and extend those where the core is quadratic.

        An effect is seldom exactly a parabola, and what is left of several adds up.
        """
        least = RELEVANT_SCORE * residual.dot(residual) / (self.n - self.size)
        for f, rows in enumerate(self.dictionary.leading):
            scores = rows[:2].dot(response)
            if scores.dot(scores) > least:
                self._relevant.add(f)
        short = [f for f in sorted(self._relevant) if self.counts[f] == 2 < self._factors[f].size]
        if short and self.fits(2 * len(short)):
            self._add_to_all(short, 2)
            self.settle()

    def add_indices(self, response: Floats) -> None:
        """Offer two more factors: the best linear index, and the additive fit.

        A curve in one of them replaces the many high-order products that it would expand into.
        """
        bases, core, self.indexed = self.dictionary.bases, self.dictionary.core, True
        linear = np.concatenate([basis.functions(0, basis.count(1)) for basis in bases])
        for k, index in enumerate((single_index(linear, response), core.dot(response).dot(core))):
            # Rounding keeps rows tied that differ only by the order of a sum.
            column = Column(np.round(index / max(np.abs(index).max(), 1e-300), 10))
            if column.n_levels > 2:
                self._interactions.add_factor(column)
                if k == 0 and len(bases) > MAX_DIMENSIONS:
                    self._add_functions(len(self._factors) - 1, INDEX_FUNCTIONS + SPARE_FUNCTIONS)
                    self.settle()

    def finish(self) -> None:
        """Free what only scans need. On a long table it can take more memory than the design."""
        self._interactions.release()

    def rough(self) -> set[int]:
        """Return the columns in which the fit has needed so many terms that it may lack more."""
        bases, rough = self.dictionary.bases, self._rough
        if self.indexed and len(bases) <= MAX_DIMENSIONS:
            rough = set(range(len(bases)))
        # One bilinear term is fitted exactly.
        elif (
            self._product_gain > self.material_gain and sum(self._interactions.degrees.values()) > 1
        ):
            rough = rough | self._interactions.columns()
        return {f for f in rough if f < len(bases)}

    def leniency(self, factors: Sequence[int]) -> float:
        """Return what divides the squared scores of terms in these factors.

        Misfit moves the z-score by its sum of squares over sqrt(n), and neighbours in d columns
        leave a share of it that falls as n^(-2/d). The price of a term rises in step, so a longer
        table is misled no more than one of ``LONG_TABLE`` rows, and its fit has hardly more terms.
        """
        if (length := self.n / LONG_TABLE) <= 1:
            return 1.0
        rough, k = self.rough(), len(self.dictionary.bases)
        centred = 0 < len(rough) <= MAX_DIMENSIONS and (len(rough) == k or rough >= set(factors))
        if centred:  # Later terms may add columns to the neighbours'.
            tolerance = sqrt(length) * length ** (2 / min(max(k, FEW_COLUMNS), MAX_DIMENSIONS))
        else:
            tolerance = sqrt(length) * FEW_COLUMNS / max(k, FEW_COLUMNS)
        return max((1 + (TERM_PRICE - 1) * tolerance) / TERM_PRICE, 1.0)

    def _main_effects(self, unit: Floats) -> list[Proposal]:
        proposals: list[Proposal] = []
        following: dict[int, float] = {}
        for f, basis in enumerate(self._factors):
            unused = basis.coefficients[self.counts[f] :]
            if not len(unused):
                continue
            allowance = 2 * log(len(unit) * (1 if f in self._relevant else len(self._factors)))
            least_jump = JUMP_ENTRY_GAIN + allowance + 2 * log(self.n)
            leniency = self.leniency((f,))
            gain, length, following[f] = scan_functions(
                unused, basis.cells, basis.weights, unit, leniency
            )
            jump, levels = scan_jumps(
                basis.column.level, basis.column.below, unit, least_jump * leniency
            )
            enters, gain = gain > ENTRY_GAIN + allowance, gain * leniency
            if jump > JUMP_SHARE * gain and (f, levels[0]) not in self._jumps:
                proposals.append((max(jump, gain), partial(self._add_jumps, f, levels[:1])))
            elif enters:
                proposals.append((gain, partial(self._add_run, f, length, levels, gain)))
        if len(following) >= MANY_COLUMNS and self.fits(2 * len(following)):
            # Effects too weak to be seen in any one column can still be seen in all together.
            pooled = sum(min(score, POOLED_CLIP) for score in following.values())
            if (gain := deviance(pooled, 2.0 * len(following))) > ENTRY_GAIN:
                gain = max([gain, *(other for other, _ in proposals)])
                proposals.insert(0, (gain, partial(self._add_to_all, list(following))))
        return proposals

    def _add_to_all(self, factors: Sequence[int], more: int = 2 + SPARE_FUNCTIONS) -> None:
        more = self.room(more * len(factors)) // len(factors)
        for f in factors:
            self._add_functions(f, more)

    def _add_jumps(self, f: int, levels: Ints) -> None:
        self._jumps.update((f, level) for level in levels)
        if (terms := self.offer(len(levels))) is not None:
            np.greater_equal(self._factors[f].column.level, levels[:, None], out=terms)

    def _add_run(self, f: int, length: int, jumps: Ints, gain: float) -> None:
        usable = FULL_BASIS * self._factors[f].size
        self.saturated |= not self.fits(length) or self.counts[f] + length > usable > ROUGH_RUN
        if length >= ROUGH_RUN:
            if gain > self.material_gain and f not in self._rough:
                self._rough.add(f)
                # The run was chosen as if no neighbours would follow.
                length = max(round(length / self.leniency((f,))), ROUGH_RUN)
            # Several jumps look like an oscillation, and once splines blur them they are lost.
            if len(jumps):
                self._add_jumps(f, jumps)
            length += round(min(length, ROUGH_SPARE) / self.leniency((f,)))
        self._add_functions(f, length + SPARE_FUNCTIONS)

    def _add_functions(self, f: int, count: int) -> None:
        basis, start = self._factors[f], self.counts[f]
        if count := self.room(min(count, basis.size - start)):
            self.counts[f] += count
            basis.functions(start, start + count, self.offer(count))
