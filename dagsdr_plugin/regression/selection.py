"""Forward selection: each round, score tests on the residuals propose terms for a design."""

from collections import defaultdict
from collections.abc import Callable
from math import sqrt

import numpy as np

from ..arrays import Floats
from ..numerics.jit import compiled
from .curves import Curves
from .design import Design, Fit
from .factors import LEADING, derived_factor
from .indices import single_index
from .products import Products, triples
from .scans import ROUND_SHARE, Proposal, Residuals

# A misfit of sum of squares m shifts the test's z-score by about m / sqrt(n). So the costly
# remedies, an index and neighbours, wait for a gain of this many times sqrt(n).
MATERIAL_GAIN = 0.55
# For the same reason squared scores are discounted, by sqrt(n), past this many rows.
LONG_TABLE = 5_000
# Terms that were found only hint at those that were not, so neighbours wait for this share of it.
ROUGH_SHARE = 0.4
# Rounds of selection. Few fits need more than half of them.
MAX_ROUNDS = 8
# Where neighbours will remove most of a misfit there is one more round, and its terms must
# explain this share of the residual.
ROUGH_ENTRY = 0.01
# A column matters if its linear and quadratic terms score this.
RELEVANT_SCORE = 8.0
# An index enters with this many functions at once, and with at most so many other proposals.
INDEX_FUNCTIONS, BESIDE_INDEX = 8, 3
# A residual under this share of the response's sum of squares is rounding error.
EXACT = 1e-24
# Selection leaves room for this many terms, for the features of sufficient predictors.
RESERVED = 6
# For a sparse response the rows' own variances count this many times as much. Otherwise one large
# count in a tail would buy a whole run of terms.
SPARSE_CAUTION = 1.5


@compiled
def _unit_variance(residuals: Floats, coordinates: Floats, freedom: float) -> Floats:
    """Scale each residual to unit variance, leaving out those that are rounding error."""
    out = np.zeros((len(residuals), residuals.shape[1]))
    kept = 0
    for t in range(len(residuals)):
        left = explained = 0.0
        for a in range(residuals.shape[1]):
            left += residuals[t, a] * residuals[t, a]
        for j in range(coordinates.shape[1]):
            explained += coordinates[t, j] * coordinates[t, j]
        if left > EXACT * explained:
            scale = sqrt(freedom / left)
            for a in range(residuals.shape[1]):
                out[kept, a] = residuals[t, a] * scale
            kept += 1
    return out[:kept]


class Selection:
    """Grows a design by curves in a factor, jumps in one, products and an index.

    Attributes
    ----------
    gains : by factor, the summed gain of all that the scans proposed in it.
    rough : whether the fit has needed so many terms that it probably lacks more.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.rough, self.indexed = design, False, False
        self.curves, self._products = Curves(design.given), Products(design.given)
        self.gains: dict[int, float] = defaultdict(float)
        self._roughness: dict[int, float] = defaultdict(float)
        self._material = MATERIAL_GAIN * sqrt(design.n)
        self._reserved = min(RESERVED, design.room // 4)
        self._discount = sqrt(max(design.n / LONG_TABLE, 1.0))

    @property
    def room(self) -> int:
        """The number of terms that can still be selected."""
        return self.design.room - self._reserved

    def counts(self) -> list[int]:
        """Return how many functions of each conditioning column the design has."""
        return list(self.curves.counts.tolist()[: len(self.design.given.columns)])

    def grow(self, fit: Fit, serve: Callable[[Fit], Fit]) -> Fit:
        """Add terms until the responses that it should ``serve`` ask for no more, and refit."""
        for _ in range(MAX_ROUNDS):
            last, size = self.rough, self.design.size
            if self.room > 0:
                self._step(serve(fit))
            fit = self.design.refit(fit)
            if last or self.design.size == size:
                break
        return fit

    def _step(self, fit: Fit) -> None:
        if not (found := self._proposals(fit)):
            return
        best, least = found[0], ROUND_SHARE * found[0].gain
        if self.rough:
            least = max(least, ROUGH_ENTRY * self.design.n / self._discount)
            hints = [p for p in found if p.rough]
            chosen = [p for p in found if p.gain >= least]
        else:  # A few plain terms often explain all the rest.
            chosen = [p for p in found if p.gain >= least and (best.rough or not p.rough)]
            hints = [p for p in chosen if p.rough]
        self._note_rough(hints)
        for proposal in found:
            for f in proposal.factors:
                self.gains[f] += proposal.gain
        if len(fit.residuals) == 1:
            interactions = sum(p.gain for p in hints if len(p.factors) > 1) * self._discount
            if self.add_index(fit, interactions, best.factors):
                del chosen[BESIDE_INDEX:]  # The index may explain them.
        terms, room = [], self.room
        for proposal in chosen:
            if room > 0:
                terms.append(proposal.take(room))
                room -= len(terms[-1])
        self.design.add(*terms)
        if room <= 0 and not self.rough:  # No later round can ask what is left.
            self._note_rough(found)

    def _note_rough(self, proposals: list[Proposal]) -> None:
        for proposal in proposals:
            for f in proposal.factors:
                self._roughness[f] += proposal.gain * self._discount
                self.rough |= self._roughness[f] > ROUGH_SHARE * self._material

    def _proposals(self, fit: Fit) -> list[Proposal]:
        """Return what the scans ask for, best first."""
        design, given = self.design, self.design.given
        freedom = (design.n - design.size) / self._discount
        if not len(scaled := _unit_variance(fit.residuals, fit.coordinates, freedom)):
            return []
        caution = self._discount * (SPARSE_CAUTION if design.sparse else 1.0)
        residuals = Residuals(scaled, caution, self._material / self._discount)
        found = self.curves.proposals(residuals)
        for k, proposal in enumerate(found):
            # A contrast is an estimate, and a curve in it is off by a function of its column too.
            if proposal.factors and proposal.factors[0] in given.parents:
                both = proposal.factors[0], given.parents[proposal.factors[0]]
                found[k] = proposal._replace(factors=both, rough=True)
        pairs = self._products.proposals(residuals)
        if pairs and len(pairs[0].factors) == 2 and pairs[0].gain > residuals.material:
            pairs[:1] = self.curves.slope_jumps(pairs[0], residuals) or pairs[:1]
        found += pairs
        if not (self.indexed or self.rough):
            found += triples(given, scaled[0])
        return sorted(found, key=lambda proposal: -proposal.gain)

    def extend_relevant(self, response: Floats, residual: Floats) -> None:
        """Where the core is quadratic, add two more functions of each column that clearly matters.

        An effect is seldom exactly a parabola, and what is left of several adds up.
        """
        design, given = self.design, self.design.given
        least = RELEVANT_SCORE * residual.dot(residual) / max(design.n - design.size, 1)
        terms: list[Floats] = []
        for f in given.scalars:
            if given.counts[f] == 2 and 2 * len(terms) + 2 <= self.room:
                scores = given.factors[f].leading[:2].dot(response)
                if scores.dot(scores) > least:
                    terms.append(self.curves.take_functions(f, 2))
        design.add(*terms)

    def add_index(self, fit: Fit, gain: float, starts: tuple[int, ...] = ()) -> bool:
        """Seek a linear index, once, if a ``gain`` hints at one. Tell whether it was added.

        A curve in it replaces the many products that it would expand into. The search starts
        from the additive fit, and from the first of ``starts`` if that is a contrast.
        """
        if self.indexed or gain <= self._material:
            return False
        design, given, self.indexed = self.design, self.design.given, True
        core = len(given.core)
        additive = fit.coordinates[0, :core].dot(given.core)
        rest = fit.residuals[0] + fit.coordinates[0, core:].dot(design.added)
        guesses = [
            additive,
            *(given.factors[f].leading[0] for f in starts[:1] if f in given.parents),
        ]
        if (found := single_index(given.directions, given.core, rest, guesses)) is None:
            return False
        index, size = len(self.curves.factors), design.size
        self.curves.append(derived_factor(found.values, LEADING))
        self.gains[index], self.rough = gain / self._discount, True
        link = self.curves.take_functions(index, min(INDEX_FUNCTIONS, design.room))
        design.add(link, found.derivatives[: design.room - len(link)])
        return design.size > size
