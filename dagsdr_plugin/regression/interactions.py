"""Products of two or three factors' functions: which to scan, and how to add them."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, combinations
from math import log
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .columns import Column
from .design import LEADING_DEGREE, Design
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
) -> list[tuple[Group, float]]:
    columns = [f for f in usable if f < n_columns]
    pairs = list(combinations(usable, 2))
    triples: list[tuple[int, ...]]
    if len(columns) <= ALL_TRIPLES:
        triples = list(combinations(columns, 3))
    else:
        triples = sorted({tuple(sorted((*p, f))) for p in fitted for f in columns if f not in p})
    slopes = sorted({*fitted, *(pair[::-1] for pair in fitted)})
    groups = [
        (Group(factors), PRODUCT_ENTRY_GAIN + 2 * log(len(kind)))
        for kind in (pairs, triples)
        for factors in kind
    ]
    return groups + [(Group(factors, slope=True), PRODUCT_ENTRY_GAIN) for factors in slopes]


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
        self._n_columns, self._ones = len(self.factors), design.dictionary.ones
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
        shared, allowance = design.dictionary.first_scans, 2 * log(len(unit))
        for group, entry in self._groups():
            have = self._degree(group) if self.degrees else 0
            if have or (scan := shared.get(group)) is None:
                scan = self._scan(group, have)
                if not have and not group.slope and group.factors[-1] < self._n_columns:
                    shared[group] = scan
            divisor = leniency(group.factors)
            gain, more = scan_products(unit, divisor, *scan)
            if gain > (PRODUCT_ENTRY_GAIN if have else entry) + allowance:
                degree = have + more + SPARE_FUNCTIONS * group.slope
                proposals.append((gain * divisor, partial(self._add, design, group, degree)))
            if group.slope and max(group.factors) < self._n_columns:
                proposals += self._threshold(design, unit, divisor, *group.factors)
        return proposals

    def _scan(self, group: Group, have: int) -> tuple[Any, ...]:
        """Return the arguments with which ``scan_products`` looks past degree ``have``."""
        order = len(group.factors)
        ahead = SLOPE_LOOKAHEAD if group.slope else LOOKAHEAD[order] + (have > 0)
        robust = 0.0 if order == 3 and not have else ROBUST_SHARE
        return *chain(*self._parts(group, have + ahead)), have, robust

    def _groups(self) -> list[tuple[Group, float]]:
        """Return each interaction to scan, with the gain that admits one of so many."""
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

    def _parts(self, group: Group, degree: int) -> list[tuple[Floats, Ints]]:
        """Return three factors' functions and their degrees. A pair's middle one is constant."""
        first, *middle, last = group.factors
        return [
            self._functions(first, 1 if group.slope else degree),
            self._functions(middle[0], degree) if middle else (self._ones[None], _degrees(1, True)),
            self._functions(last, degree),
        ]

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
        (first, a), (middle, b), (last, c) = self._parts(group, degree)
        degrees = np.maximum(np.maximum(a[:, None, None], b[:, None]), c)
        for shell in range(have + 1, degree + 1):
            cells = np.argwhere(degrees == shell).tolist()
            if cells and (terms := design.offer(len(cells))) is not None:
                for term, (i, j, k) in zip(terms, cells, strict=True):
                    np.multiply(first[i], last[k], out=term)
                    if len(group.factors) == 3:
                        term *= middle[j]
