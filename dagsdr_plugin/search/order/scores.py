"""The two scores of a node given its parents: a quick one, and its likelihood in full."""

from collections.abc import Iterable
from functools import cache
from math import inf, log

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...graph.graphs import Pair
from .additive import NEAR_MISS, TERM_PRICE, Additive, Regression, fitted
from .continuous import Model, Prices, fit_continuous
from .discrete import logit_gain, table_gain
from .ordering import Fit, Parents

# A child is fitted apart in the levels of its contexts if each has at least so many rows.
STRATUM_ROWS = 20
# The likelihood tries dropping a parent if that loses the quick score under this share of its gain.
MINOR_SHARE = 0.05
# A fit is exact if it leaves under the first share of the variance, or so many rounding errors,
# unless those come to more than the last share.
EXACT, ROUNDING_ERRORS, NEARLY_EXACT = 1e-10, 12, 0.02
# Prices in units of log n. A logit's term pays what BIC asks, and so what a table's cell pays.
LOGIT_PRICE = 1.0
# A step in frequency and a product are one of many that could have been chosen. A term of the
# spread costs most, since a varying spread can imitate a reversed effect on the mean.
PRICES = Prices(TERM_PRICE, frequency=0.2, product=1.2, spread=2.4)


class Scores:
    """Costs of nodes with sets of parents, each computed once.

    Attributes
    ----------
    allowed : ``[b, a]`` tells whether a may be a parent of b.
    fixed : the neighbours that each node must keep.
    suspects : the columns that the likelihood always tries as each node's parents.
    """

    def __init__(self, additive: Additive, allowed: Bools, contexts: frozenset[int]) -> None:
        self.additive, self.terms, self.contexts = additive, additive.terms, contexts
        self.allowed = np.ascontiguousarray(allowed.T)
        self.fixed: list[set[int]] = [set() for _ in allowed]
        self.suspects: list[set[int]] = [set(contexts) for _ in allowed]
        self.prices = Prices(*(price * log(self.terms.n) for price in PRICES))
        self.regression = cache(self._regression)
        self.quick, self.full = cache(self._quick), cache(self._full)
        self.likelihood = cache(self._likelihood)

    def suspect(self, pairs: Iterable[Pair]) -> None:
        """Have the likelihood try an edge between each of these pairs."""
        for a, b in pairs:
            self.suspects[a].add(b)
            self.suspects[b].add(a)
        self.full.cache_clear()

    def decide(self, joined: Iterable[Pair], apart: Iterable[Pair]) -> None:
        """Keep an edge, in either direction, between some pairs, and none between others."""
        for a, b in joined:
            self.fixed[a].add(b)
            self.fixed[b].add(a)
        for a, b in apart:
            self.allowed[a, b] = self.allowed[b, a] = False
        self.quick.cache_clear()
        self.full.cache_clear()

    def release(self) -> None:
        """Drop the stored costs. They refer back to this object, and would keep its Gram matrix."""
        del self.regression, self.quick, self.full, self.likelihood

    def _regression(self, node: int, parents: Parents) -> tuple[Regression, list[int]]:
        """Return the additive fit, with ``changes`` cut to the listed columns."""
        fit = self.additive(node, parents)
        columns = fit.ranked(-inf)
        return fit._replace(changes=fit.changes[columns]), columns.tolist()

    def _quick(self, node: int, parents: Parents) -> Fit:
        # Least squares says too little of a discrete child's likelihood.
        if not self.terms.children[node].continuous:
            return self.full(node, parents)
        fit, columns = self.regression(node, parents)
        return self.restricted(
            node, parents, fit.cost, columns[: np.count_nonzero(fit.changes > 0)]
        )

    def _full(self, node: int, parents: Parents) -> Fit:
        fit, columns = self.regression(node, parents)
        near = -NEAR_MISS * self.additive.parent_price
        minor = min(near, MINOR_SHARE * fit.cost)
        tried = [
            u
            for u, change in zip(columns, fit.changes.tolist(), strict=True)
            if change > (minor if u in parents else near)
        ]
        if not self.terms.children[node].continuous:
            tried = columns
        tried = [*tried[:1], *sorted(self.suspects[node] - {*tried}), *tried[1:]]
        return self.restricted(node, parents, self.likelihood(node, parents), tried)

    def restricted(self, node: int, parents: Parents, cost: float, changes: list[int]) -> Fit:
        """Return a fit with those of the changes that are permitted."""
        allowed, kept = self.allowed[node], self.fixed[node] & parents
        return Fit(parents, cost, tuple(u for u in changes if allowed[u] and u not in kept))

    def _likelihood(self, node: int, parents: Parents) -> float:
        child = self.terms.children[node]
        if not parents or not len(child.responses):
            return 0.0
        if not child.continuous:
            return self._discrete(node, parents) + self.additive.parent_price * len(parents)
        # Rounding error has no shape that could tell which column of a relation is the effect.
        if self.exact(node, parents):
            return self.regression(node, parents)[0].cost
        cost = self.continuous(node, parents).cost
        return cost + self.additive.parent_price * len(parents)

    def exact(self, node: int, parents: Parents) -> bool:
        """Tell whether a sum of curves of the parents leaves nothing but rounding error."""
        response = self.terms.children[node].responses[0]
        limit = EXACT + ROUNDING_ERRORS * (1 - response @ response)
        return bool(self.regression(node, parents)[0].left < limit < NEARLY_EXACT)

    def _discrete(self, node: int, parents: Parents) -> float:
        """Return the lesser cost of a logit model and, if the parents are discrete, a table."""
        terms, additive, child = self.terms, self.additive, self.terms.children[node]
        listed, chosen = np.array(sorted(parents)), self.regression(node, parents)[0].terms
        # Least squares also asks for curves that only imitate the link, so try it without any.
        straight, cost = chosen[terms.straight[chosen]], inf
        for used in (chosen, straight) if len(straight) < len(chosen) else (chosen,):
            indices = fitted(additive.gram, additive.cross[node], terms.functions, used)
            gain = logit_gain(terms.levels[node], terms.n_levels[node], indices, child.categorical)
            cost = min(cost, LOGIT_PRICE * log(terms.n) * len(indices) * len(used) - gain)
        if terms.n_levels[listed].all():
            cost = min(cost, -table_gain(terms.levels, terms.n_levels, node, listed))
        return cost

    def continuous(self, node: int, parents: Parents) -> Model:
        """Return a continuous child's model, on the better of its scales."""
        terms, child = self.terms, self.terms.children[node]
        splits: list[tuple[Parents, list[Ints]]] = [(parents, [child.rows])]
        if contexts := sorted(parents & self.contexts):
            cells = np.unique(terms.levels[contexts][:, child.rows], axis=1, return_inverse=True)[1]
            if np.bincount(cells).min() >= STRATUM_ROWS:
                strata = [child.rows[cells == k] for k in range(cells.max() + 1)]
                splits.append((parents - self.contexts, strata))
        models, responses = [], child.responses if child.untied is None else child.untied
        for inputs, strata in splits:
            parts = [self._inputs(inputs, rows) for rows in strata]
            for response, handicap in zip(responses, child.handicaps, strict=True):
                # Each further stratum has a mean and a spread of its own.
                cost = handicap + 2 * self.additive.term_price * (len(strata) - 1)
                cost += len(child.rows) * log(len(child.rows))
                noise = np.zeros(terms.n)
                for rows, part in zip(strata, parts, strict=True):
                    own = fit_continuous(response[rows], *part, self.prices)
                    cost, noise[rows] = cost + own.cost, own.noise
                    if len(strata) > 1:
                        noise[rows] /= own.noise.std() + 1e-300
                models.append(Model(cost, noise))
        return min(models, key=lambda model: model.cost)

    def _inputs(self, parents: Parents, rows: Ints) -> tuple[Floats, Ints, Floats]:
        """Return ``fit_continuous``'s curves, their frequencies, and its factors."""
        terms, listed = self.terms, sorted(parents)
        spans = [range(terms.starts[u], terms.starts[u + 1]) for u in listed]
        frequency = [
            0 if terms.unordered[u] else f - span.start
            for u, span in zip(listed, spans, strict=True)
            for f in span
        ]
        curves = terms.functions[[f for span in spans for f in span]]
        factors = terms.bounded[listed].reshape(-1, terms.n)
        if len(rows) < terms.n:
            curves, factors = curves.take(rows, axis=1), factors.take(rows, axis=1)
        return curves, np.array(frequency, np.int64), factors
