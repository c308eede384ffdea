"""Each variable's models given a set of parents, and what they cost."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...data.table import Table
from ...independence.blocks import bounded_features
from ...independence.memo import Memo
from ...numerics.algebra import inner, whiten
from ...numerics.kernels import products
from ...regression.columns import Column
from ...regression.splines import Basis
from .likelihood import fit_mean, fit_spread, noise_cost, robust_weights

# A node has four models: on its own scale or on normal scores, with a fixed spread or one that
# depends on the parents.
ADDITIVE, SPREAD, RANKED_ADDITIVE, RANKED_SPREAD = KINDS = range(4)
# A variable with fewer levels, or more of its rows on one, has no density to model.
LEAST_LEVELS, LARGEST_SHARE = 10, 0.25
# What normal scores must gain over the variable's own scale. A root pays it too, so that no
# parent is bought with it.
TRANSFORM_PRICE = 8.0
# Spline functions per parent, for few rows and for many.
FUNCTIONS, MANY_ROWS = (8, 14), 1000
# The prior variance of the k-th curved function falls as k to this power.
DECAY = 2.0
# Up to this many parents, each pair has an interaction.
INTERACTING_PARENTS = 4
# The spread model is refitted only if its first pass comes within this of the additive one.
SPREAD_MARGIN = 4.0
# A column whose chi-square score (3 degrees) on a node's residual passes this may be a parent.
SCREEN_SCORE = 10.0
# The bound on residuals kept for reuse.
RESIDUAL_BYTES = 128 * 2**20

Parents = frozenset[int]


class _Models(NamedTuple):
    """Each kind's cost, and its standardised residual on the node's own rows."""

    costs: Floats
    residuals: list[Floats]

    @property
    def nbytes(self) -> int:
        return sum(residual.nbytes for residual in self.residuals)


class _Variable(NamedTuple):
    """A column as a child (on its own rows) and as a parent (on all rows, 0 where missing)."""

    rows: Ints | slice
    scales: list[tuple[Floats, float]]
    quantiles: Floats
    mean_terms: Floats
    spread_terms: Floats
    categorical: bool


def _variable(table: Table, index: int) -> _Variable:
    values, n = table.observed(index), table.n_rows
    rows = np.flatnonzero(table.mask((index,))) if table.incomplete[index] else slice(None)
    column = Column(values, table.categorical[index])
    if column.n_levels < 2:
        return _Variable(rows, [], values, np.empty((0, n)), np.empty((0, n)), True)
    basis, bounded = Basis(column), bounded_features(column, 2)
    terms = []
    for own in (
        basis.functions(0, basis.count(FUNCTIONS[n >= MANY_ROWS])),
        whiten(bounded - bounded.mean(axis=1, keepdims=True)),
    ):
        terms.append(np.zeros((len(own), n)))
        terms[-1][:, rows] = own
    scales, quantiles = [], values
    if (
        not column.categorical
        and column.n_levels >= LEAST_LEVELS
        and column.largest_share <= LARGEST_SHARE
    ):
        column = _untied(column, table.digests[index])
        raw, scores = column.values(), column.scores()
        quantiles = np.sort(scores) / scores.std()
        scales = [(raw - raw.mean(), 0.0)]
        jacobian = TRANSFORM_PRICE - 2 * len(raw) * column.log_slope
        if len(raw) * np.log(scores.var() / raw.var()) + jacobian < 0:
            scales.append((scores, jacobian))
    return _Variable(rows, scales, quantiles, terms[0], terms[1], column.categorical)


def _untied(column: Column, digest: bytes) -> Column:
    """Spread rounded values over their rounding interval: ties would have infinite density."""
    if column.n_levels == len(column.level):
        return column
    widths = np.gradient(column.level_values).take(column.level)
    rng = np.random.default_rng(list(digest))
    return Column(column.values() + widths * rng.uniform(-0.5, 0.5, len(widths)))


@cache
def _prior(layout: tuple[tuple[int, bool], ...]) -> tuple[Floats, Ints]:
    """Return the terms' relative variances and groups, from each block's (size, is a curve).

    A curve's linear term is a group apart, so that a linear effect costs the same either way.
    """
    decay: list[float] = []
    groups: list[int] = []
    for size, curve in layout:
        start = len(groups)
        decay += [max(k, 1) ** -DECAY if curve else 1.0 for k in range(size)]
        groups += [start + (curve and k > 0) for k in range(size)]
    return np.array(decay), np.array(groups, np.int64)


class Nodes:
    """The costs of the four models for any node and parents, each computed once."""

    def __init__(self, table: Table) -> None:
        self._variables = [_variable(table, j) for j in range(table.n_columns)]
        self._any_missing = any(table.incomplete)
        self.modelled = [bool(variable.scales) for variable in self._variables]
        self._costs: dict[tuple[int, Parents], Floats] = {}
        self._screened: dict[tuple[int, Parents, int], set[int]] = {}
        self._memo = Memo(RESIDUAL_BYTES)
        # Each column's first terms, on which a residual is screened for a missing parent.
        self._screen = np.zeros((table.n_columns, 3, table.n_rows))
        for screen, variable in zip(self._screen, self._variables, strict=True):
            screen[: len(variable.mean_terms)] = variable.mean_terms[:3]

    def costs(self, node: int, parents: Parents) -> Floats:
        if (node, parents) not in self._costs:
            self._costs[node, parents] = self._memo(self._fit, node, parents).costs
            self._memo.trim()
        return self._costs[node, parents]

    def _fit(self, node: int, parents: Parents) -> _Models:
        child = self._variables[node]
        response, n = child.scales[0][0], len(child.quantiles)
        inputs = [self._variables[j] for j in sorted(parents) if len(self._variables[j].mean_terms)]
        if not inputs:
            cost = min(
                noise_cost(scale, child.quantiles)[0] + price for scale, price in child.scales
            )
            return _Models(np.full(len(KINDS), cost), [response] * len(KINDS))
        blocks = [(v.mean_terms, not v.categorical) for v in inputs]
        if len(inputs) <= INTERACTING_PARENTS:
            leading = [v.mean_terms[:2] for v in inputs if not v.categorical]
            blocks += [(products(*pair) * n**0.5, False) for pair in combinations(leading, 2)]
        decay, groups = _prior(tuple((len(rows), curve) for rows, curve in blocks))
        design = np.concatenate([rows for rows, _ in blocks])
        spread = np.concatenate([v.spread_terms for v in inputs])
        if self._any_missing or len(inputs) > 1:
            design, spread = (_centred(terms[:, child.rows]) for terms in (design, spread))
        costs, residuals, spread_gram = [], [], inner(spread, spread)
        for response, jacobian in child.scales:
            residual, price = fit_mean(design, response, decay, groups)
            cost, normal = noise_cost(residual, child.quantiles)
            if not normal:
                weights = robust_weights(residual)
                other, other_price = fit_mean(design, response, decay, groups, weights)
                other_cost = noise_cost(other / weights, child.quantiles)[0]
                if other_cost + other_price < cost + price:
                    residual, price, cost = other / weights, other_price, other_cost
            additive = cost + price
            weights, spread_price = fit_spread(spread, spread_gram, residual)
            weighted = residual * weights
            varying = noise_cost(weighted, child.quantiles)[0] + price + spread_price
            if varying < additive + SPREAD_MARGIN:
                other, price = fit_mean(design, response, decay, groups, weights)
                refitted = noise_cost(other, child.quantiles)[0] + price + spread_price
                if refitted < varying:
                    varying, weighted = refitted, other
            costs += [additive + jacobian, varying + jacobian]
            residuals += [residual, weighted]
        # A column that is normal already has one scale, which stands for both.
        return _Models(np.array((costs * 2)[:4]), (residuals * 2)[:4])

    def residual(self, node: int, parents: Parents, kind: int) -> Floats:
        return np.asarray(self._memo(self._fit, node, parents).residuals[kind])

    def screened(self, node: int, parents: Parents, kind: int) -> set[int]:
        """Return the columns that seem to explain part of a model's residual."""
        if (node, parents, kind) not in self._screened:
            residual = self.residual(node, parents, kind)
            padded = np.zeros(self._screen.shape[2])
            padded[self._variables[node].rows] = residual
            scores = self._screen.reshape(-1, len(padded)).dot(padded).reshape(-1, 3)
            least = SCREEN_SCORE * residual.dot(residual) / len(residual)
            passed = np.flatnonzero(np.square(scores).sum(axis=1) > least)
            self._screened[node, parents, kind] = set(passed.tolist())
        return self._screened[node, parents, kind]


def _centred(rows: Floats) -> Floats:
    return np.ascontiguousarray(rows - rows.sum(axis=1, keepdims=True) / rows.shape[1])
