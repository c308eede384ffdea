"""Forward selection: each round, score tests on the residuals propose terms for a design."""

from collections import defaultdict
from itertools import pairwise
from math import sqrt

import numpy as np

from ..arrays import Floats
from ..numerics.jit import compiled
from ..numerics.nearest import DIMENSIONS
from .columns import Column, derived_column
from .curves import ALONE, Curves
from .design import Design, Fit
from .indices import single_index
from .neighbours import Neighbourhoods
from .products import Products, triples
from .scans import ROUND_SHARE, Proposal, Residuals

# A misfit of sum of squares m shifts the test's z-score by about m / sqrt(n). So the costly
# remedies, an index and neighbours, wait for a gain of this many times sqrt(n).
MATERIAL_GAIN = 0.55
# For the same reason squared scores are discounted, by sqrt(n), past this many rows.
LONG_TABLE = 5_000
# Terms that were found only hint at those that were not, so neighbours wait for this share of it.
ROUGH_SHARE = 0.4
# The columns that predict best, up to so many, have at least this weight among the neighbours'.
NEAR_COLUMNS, NEAR_WEIGHT = 5, 0.5
# Rounds of selection. Few fits need more than half of them.
MAX_ROUNDS = 8
# Where neighbours will remove most of a misfit, terms must explain this share of the residual.
ROUGH_ENTRY = 0.01
# A column matters if its linear and quadratic terms score this.
RELEVANT_SCORE = 8.0
# An index enters with this many functions at once.
INDEX_FUNCTIONS = 6
# A residual under this share of the response's sum of squares is rounding error.
EXACT = 1e-24
# Selection leaves room for this many terms, for the features of sufficient predictors.
RESERVED = 6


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
    roughness : by factor, the gain of terms that hint at more than a few terms can hold.
    factors : the set's, then any index and thresholds.
    indexed : whether an index has been sought.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.factors = design, design.given.factors
        self.curves, self.products = Curves(design.given.counts), Products()
        self.roughness: dict[int, float] = defaultdict(float)
        self.indexed = False
        self.material_gain = MATERIAL_GAIN * sqrt(design.n)
        self._reserved = min(RESERVED, design.room // 4)
        self._discount = sqrt(max(design.n / LONG_TABLE, 1.0))

    @property
    def rough(self) -> bool:
        """Whether the fit has needed so many terms that it probably lacks more."""
        return max(self.roughness.values(), default=0.0) > ROUGH_SHARE * self.material_gain

    def counts(self) -> list[int]:
        """Return how many functions of each conditioning column the design has."""
        return [self.curves.counts[ALONE, f] for f in range(len(self.design.given.bases))]

    def neighbourhoods(self, predictors: Floats) -> Neighbourhoods:
        """Return neighbourhoods in the rough factors, and in the columns that predict best."""
        factors, top = self.factors, max(self.roughness.values())
        # Weights fall slowly, as a gain says little of how much is left.
        weights = {f: (gain / top) ** 0.25 for f, gain in self.roughness.items()}
        squares = np.square(predictors.dot(factors.leading.T)).sum(axis=0).tolist()
        starts = factors.starts[: len(self.design.given.bases) + 1].tolist()
        # A column predicts if its functions' squared scores average over 4.
        scores = {f: sum(squares[a:b]) - 4 * (b - a) for f, (a, b) in enumerate(pairwise(starts))}
        for f in sorted(scores, key=lambda f: -scores[f])[:NEAR_COLUMNS]:
            if scores[f] > 0:
                weights[f] = max(weights.get(f, 0.0), NEAR_WEIGHT)
        chosen = sorted(weights, key=lambda f: -round(weights[f], 3))[:DIMENSIONS]
        # Rounded, so that the last digits of a gain cannot change a neighbour.
        return Neighbourhoods([(factors.bases[f].column, round(weights[f], 2)) for f in chosen])

    def grow(self, fit: Fit, responses: slice) -> Fit:
        """Add terms until some of a fit's responses ask for no more, and return the new fit."""
        for _ in range(MAX_ROUNDS):
            if not self.step(Fit(*(part[responses] for part in fit))):
                break
            fit = self.design.refit(fit)
        return fit

    def step(self, fit: Fit) -> bool:
        """Run one round, and tell whether it added any terms."""
        design, size, was_rough = self.design, self.design.size, self.rough
        if design.room <= self._reserved or not (found := self._proposals(fit)):
            return False
        best, least = found[0], ROUND_SHARE * found[0].gain
        if was_rough:
            least = max(least, ROUGH_ENTRY * design.n / self._discount)
            hints = [p for p in found if p.rough]
            chosen = [p for p in found if p.gain >= least]
        else:  # A few plain terms often explain all the rest.
            chosen = [p for p in found if p.gain >= least and (best.rough or not p.rough)]
            hints = [p for p in chosen if p.rough]
        self._note_rough(hints)
        interactions = sum(p.gain for p in hints if len(p.factors) > 1) * self._discount
        if len(fit.residuals) == 1 and self.add_index(fit, interactions, best.factors):
            del chosen[1:]  # The index may explain them.
        terms, room = [], design.room - self._reserved
        for proposal in chosen:
            if room > 0:
                terms.append(proposal.take(room))
                room -= len(terms[-1])
        design.add(*terms)
        if room <= 0 and not self.rough:  # No later round can ask what is left.
            self._note_rough(found)
        if best.jump is not None and len(best.factors) == 2 and not was_rough:
            self._add_threshold(*best.factors, best.jump)
        return design.size > size

    def _note_rough(self, proposals: list[Proposal]) -> None:
        for proposal in proposals:
            for f in proposal.factors:
                self.roughness[f] += proposal.gain * self._discount

    def _add_threshold(self, f: int, by: int, level: int) -> None:
        """Make the place where a slope jumps a factor, to interact with a curve or another jump."""
        self.products.pairs.insert(0, (by, len(self.factors.bases)))
        step = (self.factors.bases[f].column.level >= level).astype(np.float64)
        self.factors = self.factors.plus([Column(step)])

    def _proposals(self, fit: Fit) -> list[Proposal]:
        """Return what the scans ask for, best first."""
        design, given, factors = self.design, self.design.given, self.factors
        freedom = (design.n - design.size) / self._discount
        if not len(scaled := _unit_variance(fit.residuals, fit.coordinates, freedom)):
            return []
        residuals = Residuals(scaled, self._discount, self.material_gain / self._discount)
        found = self.curves.main_effects(factors, residuals)
        for k, proposal in enumerate(found):
            # A contrast is an estimate, and a curve in it is off by a function of its column too.
            if proposal.factors and proposal.factors[0] in given.parents:
                both = proposal.factors[0], given.parents[proposal.factors[0]]
                found[k] = proposal._replace(factors=both, rough=True, jump=None)
        pairs = self.products.proposals(factors, residuals)
        strongest = [proposal.factors for proposal in pairs[:1] if len(proposal.factors) == 2]
        for f, g in self.products.pairs[:1] or strongest:
            slopes = self.curves.slope(factors, residuals, f, g)
            slopes += self.curves.slope(factors, residuals, g, f)
            for slope in slopes:
                if slope.jump is not None and not self.rough:
                    # Its scan sees a clipped factor, and must get in before smooth products do.
                    found.append(slope._replace(gain=slope.gain / ROUND_SHARE))
                elif self.products.pairs:
                    found.append(slope)
        if not self.indexed:
            found += triples(given.linear, scaled[0])
        return sorted(found + pairs, key=lambda proposal: -proposal.gain)

    def extend_relevant(self, response: Floats, residual: Floats) -> None:
        """Where the core is quadratic, add two more functions of each column that clearly matters.

        An effect is seldom exactly a parabola, and what is left of several adds up.
        """
        design, factors = self.design, self.factors
        least = RELEVANT_SCORE * residual.dot(residual) / max(design.n - design.size, 1)
        terms: list[Floats] = []
        for f, count in enumerate(design.given.counts):
            if (
                count == 2
                and factors.scalar[f]
                and 2 * len(terms) + 2 <= design.room - self._reserved
            ):
                scores = factors.leading[factors.up_to(f, 2)].dot(response)
                if scores.dot(scores) > least:
                    terms.append(self.curves.take_functions(factors, ALONE, f, 2))
        design.add(*terms)

    def add_index(self, fit: Fit, gain: float, starts: tuple[int, ...] = ()) -> bool:
        """Seek a linear index, once, if a ``gain`` hints at one. Tell whether it was added.

        A curve in it replaces the many products that it would expand into. The search starts
        from the additive fit, and from the first of ``starts`` if that is a contrast.
        """
        if self.indexed or gain <= self.material_gain:
            return False
        design, given, factors, self.indexed = self.design, self.design.given, self.factors, True
        core = len(given.core)
        additive = fit.coordinates[0, :core].dot(given.core)
        rest = fit.residuals[0] + fit.coordinates[0, core:].dot(design.terms[core:])
        guesses = [additive, *(factors.linear(f) for f in starts[:1] if f in given.parents)]
        found = single_index(given.factors.all_linear(), given.core, rest, guesses)
        if found is None or (column := derived_column(found.values)).n_levels <= 2:
            return False
        self.factors, index, size = factors.plus([column]), len(factors.bases), design.size
        if not self.roughness:
            self.roughness[index] = gain
        count = min(INDEX_FUNCTIONS, design.room)
        link = self.curves.take_functions(self.factors, ALONE, index, count)
        design.add(link, found.derivatives[: design.room - len(link)])
        return design.size > size
