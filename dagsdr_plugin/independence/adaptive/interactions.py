"""Products of two or three factors' functions: which to scan, and how to add them."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from .columns import Column
from .design import LEADING_DEGREE, Design
from .kernels import products
from .scans import JUMP_ENTRY_GAIN, SPARE_FUNCTIONS, scan_jumps, scan_products
from .splines import Basis

# The gain that admits a product, before the allowance for the number of candidates.
PRODUCT_ENTRY_GAIN = 3.0
# How many degrees beyond those in the fit are scanned, for products of two and three factors,
# and for a slope that varies.
LOOKAHEAD, SLOPE_LOOKAHEAD = {2: LEADING_DEGREE, 3: 1}, 10
# All triples are scanned up to this many columns; beyond it, those that extend a fitted pair.
ALL_TRIPLES = 8
# Categories with more levels than this enter additively only.
MAX_PRODUCT_LEVELS = 24
# A product's score is scaled by at least this share of its variance estimated from the rows, or
# noise that grows in the corners would buy terms there. A triple's first term is exempt: its own
# tails would hide it.
ROBUST_SHARE = 0.7
# A threshold's scan sees only the sign of the other factor, so its gain is scaled up by this.
THRESHOLD_PRIORITY = 3.0

# A gain, and the action that takes it.
Proposal = tuple[float, Callable[[], None]]


class Group(NamedTuple):
    """The factors of an interaction. In a *slope* the first enters only linearly."""

    factors: tuple[int, ...]
    slope: bool = False


@lru_cache(maxsize=1024)
def _groups(
    usable: tuple[int, ...], n_columns: int, fitted: frozenset[tuple[int, ...]]
) -> list[tuple[Group, int]]:
    columns = [f for f in usable if f < n_columns]
    pairs = list(combinations(usable, 2))
    triples: list[tuple[int, ...]]
    if len(columns) <= ALL_TRIPLES:
        triples = list(combinations(columns, 3))
    else:
        triples = sorted({tuple(sorted((*p, f))) for p in fitted for f in columns if f not in p})
    slopes = sorted({*fitted, *(pair[::-1] for pair in fitted)})
    groups = [(Group(factors), len(kind)) for kind in (pairs, triples) for factors in kind]
    return groups + [(Group(factors, slope=True), 1) for factors in slopes]


@cache
def _degrees(count: int, categorical: bool) -> Ints:
    return np.ones(count, np.int64) if categorical else np.arange(1, count + 1)


class Interactions:
    """A design's *factors*, and the degree to which it has each interaction among them.

    The factors are the conditioning columns, then any indices and thresholds derived from them.
    """

    def __init__(self, design: Design) -> None:
        self.factors = list(design.dictionary.bases)
        self.degrees: dict[Group, int] = {}
        # Each factor's functions so far evaluated, and storage that starts with them.
        self._leading = list(design.dictionary.leading)
        self._storage: dict[int, Floats] = {}
        self._n_columns = len(self.factors)
        self._thresholds: set[int] = set()

    def add_factor(self, column: Column) -> None:
        self.factors.append(Basis(column))
        self._leading.append(self.factors[-1].functions(0, LEADING_DEGREE))

    def release(self) -> None:
        """Drop the factors and their functions, but not the record of their interactions."""
        for held in (self.factors, self._leading, self._storage):
            held.clear()

    def columns(self) -> set[int]:
        """Return the conditioning columns that interact."""
        return {f for group in self.degrees for f in group.factors if f < self._n_columns}

    def proposals(
        self, design: Design, unit: Floats, leniency: Callable[[Sequence[int]], float]
    ) -> list[Proposal]:
        """Scan residuals of unit variance for the products that they need."""
        proposals: list[Proposal] = []
        for group, rivals in self._groups():
            have, order = self._degree(group), len(group.factors)
            ahead = SLOPE_LOOKAHEAD if group.slope else LOOKAHEAD[order] + (have > 0)
            robust = 0.0 if order == 3 and not have else ROBUST_SHARE
            divisor = leniency(group.factors)
            gain, more = scan_products(
                *self._terms(group, have + ahead), unit, have, robust, divisor
            )
            if gain > PRODUCT_ENTRY_GAIN + 2 * log(len(unit) * (1 if have else rivals)):
                degree = have + more + SPARE_FUNCTIONS * group.slope
                proposals.append((gain * divisor, partial(self._add, design, group, degree)))
            if group.slope and max(group.factors) < self._n_columns:
                proposals += self._threshold(design, unit, divisor, *group.factors)
        return proposals

    def _groups(self) -> list[tuple[Group, int]]:
        """Return each interaction to scan, with the number of its kind."""
        usable = [f for f, basis in enumerate(self.factors) if basis.count(1) < MAX_PRODUCT_LEVELS]
        fitted = [group.factors for group in self.degrees if len(group.factors) == 2]
        return _groups(tuple(usable), self._n_columns, frozenset(fitted))

    def _degree(self, group: Group) -> int:
        square = self.degrees.get(Group(tuple(sorted(group.factors))), 0) if group.slope else 0
        return max(self.degrees.get(group, 0), square)

    def _functions(self, f: int, degree: int) -> tuple[Floats, Ints]:
        """Return a factor's functions up to ``degree``, with their degrees."""
        basis = self.factors[f]
        count = basis.count(degree)
        if count > (have := len(self._leading[f])):
            if count > len(self._storage.get(f, ())):
                self._storage[f] = np.empty((count + 2 * SLOPE_LOOKAHEAD, len(basis.cells)))
                self._storage[f][:have] = self._leading[f]
            basis.functions(have, count, self._storage[f][have:])
            self._leading[f] = self._storage[f][:count]
        return self._leading[f][:count], _degrees(count, basis.column.categorical)

    def _terms(self, group: Group, degree: int) -> tuple[Floats, Ints, Floats, Ints]:
        """Return the products of all but the last factor's functions, and the last one's."""
        factors = group.factors
        rows, degrees = self._functions(factors[0], 1 if group.slope else degree)
        if len(factors) == 3:
            middle, middle_degrees = self._functions(factors[1], degree)
            rows = products(rows, middle)
            degrees = np.maximum.outer(degrees, middle_degrees).ravel()
        return rows, degrees, *self._functions(factors[-1], degree)

    def _threshold(
        self, design: Design, unit: Floats, leniency: float, first: int, f: int
    ) -> list[Proposal]:
        """Propose a threshold in ``f`` as a factor, if the slope on ``first`` jumps there."""
        if self.factors[first].column.categorical or f in self._thresholds:
            return []
        column, signed = self.factors[f].column, unit[:1] * np.sign(self._leading[first][0])
        least = leniency * (JUMP_ENTRY_GAIN + 2 * log(len(column.level)))
        gain, levels = scan_jumps(column.level, column.below, signed, least)

        def accept() -> None:
            self._thresholds.add(f)
            self.add_factor(Column(1.0 * (column.level >= levels[0])))
            # At once, for after splines have blurred the jump no scan would ask for it.
            self._add(design, Group((first, len(self.factors) - 1)), 1)

        return [(THRESHOLD_PRIORITY * gain, accept)] if gain else []

    def _add(self, design: Design, group: Group, degree: int) -> None:
        have = self._degree(group)
        self.degrees[group] = max(degree, have)
        first, first_degrees, last, last_degrees = self._terms(group, degree)
        degrees = np.maximum.outer(first_degrees, last_degrees)
        for shell in range(have + 1, degree + 1):
            i, j = np.nonzero(degrees == shell)
            if len(i) and (terms := design.offer(len(i))) is not None:
                for term, u, v in zip(terms, i.tolist(), j.tolist(), strict=True):
                    np.multiply(first[u], last[v], out=term)
