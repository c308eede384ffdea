"""Regression on a conditioning set, with the terms that each response asks for."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import combinations
from math import isqrt, log
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from .columns import Column
from .indices import single_index
from .jit import compiled
from .kernels import accumulate, products, whiten, whitener
from .neighbours import MAX_DIMENSIONS
from .scans import deviance, scan_functions, scan_jumps, scan_products
from .splines import Basis

# (Rows per conditioning column, functions of each that every fit has.) Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = ((0, 1), (5, 2), (80, 4))
# A fit uses at most half of the rows' degrees of freedom. Time grows with the square of its
# terms, so it adds to the core at most the first number plus sqrt(n), and at most the second.
BASE_TERMS, MAX_TERMS = 70, 200
MAX_ROUNDS = 40
# From this many columns on, their next functions are also scanned together.
MANY_COLUMNS = 4
# There, a column's score counts up to this, so that one strong effect does not speak for all.
POOLED_CLIP = 7.0
# A design of more values than this is kept in blocks rather than copied whole.
JOINED_VALUES = 200_000
# A run of functions is added in slices of at most this many values.
SLICE_VALUES = 16_000_000
# The gain that admits a term, before the allowance for the number of candidates.
ENTRY_GAIN, PRODUCT_ENTRY_GAIN, JUMP_ENTRY_GAIN = 2.5, 3.0, 6.0
# Products that gain this much together may be the expansion of a curve along an index.
INDEX_GAIN = 10.0
# Over many columns the linear index enters with a run of this length at once: a link fitted along a cruder index
# leaves an error that is too spread out to be found, and that both variables share.
INDEX_FUNCTIONS = 3
# A product's score is scaled by at least this share of its variance estimated from the rows, or
# noise that grows in the corners would buy terms there. A triple's first term is exempt: its own
# tails would hide it.
ROBUST_SHARE = 0.7
# A round leaves out proposals under this share of its best: they may be the best one's echo.
ROUND_SHARE = 0.3
# A jump goes before the smooth terms that would imitate it, if it has this share of their gain.
JUMP_SHARE = 0.4
# Functions added beyond the last that paid, again to undersmooth.
SPARE_FUNCTIONS = 2
# A run this long marks a rough function. It is doubled, by at most so many functions, for
# harmonics too weak to be seen.
ROUGH_RUN, ROUGH_SPARE = 14, 32
# A fit that asks for this share of a basis, or for more room than it has, is saturated.
FULL_BASIS = 0.8
# How many degrees beyond those in the fit are scanned, for products of two and three factors,
# and for a slope that varies.
LOOKAHEAD, SLOPE_LOOKAHEAD = {2: 3, 3: 1}, 10
# All triples are scanned up to this many factors; beyond it, those that extend a fitted pair.
ALL_TRIPLES = 8
# Categories with more levels than this enter additively only.
MAX_PRODUCT_LEVELS = 24
# A residual under this share of the response's sum of squares is rounding error.
EXACT = 1e-24
# New terms that magnify rounding errors' variance this much are orthogonalised a second time.
CANCELLATION = 1e4

Proposal = tuple[float, Callable[[], None]]


class Group(NamedTuple):
    """The factors of an interaction. In a *slope* the first enters only linearly."""

    factors: tuple[int, ...]
    slope: bool = False


class Dictionary:
    """What every response shares for one conditioning set: its bases and the core design."""

    def __init__(self, bases: Sequence[Basis], n: int) -> None:
        self.bases, self.n = list(bases), n
        degree = max(degree for rows, degree in CORE_DEGREES if n >= rows * len(bases))
        self.counts = [basis.count(degree) for basis in bases]
        leading = [b.functions(0, max(b.count(LOOKAHEAD[2]), b.count(degree))) for b in bases]
        core = [rows[:count] for rows, count in zip(leading, self.counts, strict=True)]
        self.core = np.concatenate([np.full((1, n), n**-0.5), *core])
        if bases:
            self.core = whiten(self.core)
        self.freedom = 1 - np.einsum("ij,ij->j", self.core, self.core)
        self.leading = [
            _graded(basis, rows[: basis.count(LOOKAHEAD[2])])
            for basis, rows in zip(bases, leading, strict=True)
        ]

    @property
    def nbytes(self) -> int:
        held = sum(basis.nbytes + basis.column.nbytes for basis in self.bases)
        return 2 * self.core.nbytes + held


def _graded(basis: Basis, rows: Floats) -> tuple[Floats, Ints]:
    """Pair a basis's leading functions with their degrees."""
    if basis.column.categorical:
        return rows, np.ones(len(rows), np.int64)
    return rows, np.arange(1, len(rows) + 1)


@compiled
def _unit_variance(residuals: Floats, coordinates: Floats, freedom: int) -> Floats:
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


class Fit:
    """An orthonormal design that starts as the dictionary's core and grows by score tests.

    Its *factors* are the conditioning columns, and any indices derived from them. Its terms are
    functions of one factor, jumps in one, and products of functions of two or three.
    ``size`` is the number of terms, and ``freedom`` one minus each row's leverage.
    """

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, self.n = dictionary, dictionary.n
        self._blocks, self.size = [dictionary.core], len(dictionary.core)
        self.freedom = dictionary.freedom
        self.factors = list(dictionary.bases)
        self.counts = list(dictionary.counts)
        self.interactions: dict[Group, int] = {}
        self._leading = list(dictionary.leading)
        self._rough: set[int] = set()
        self._thresholds: set[int] = set()
        self._jumps: set[tuple[int, int]] = set()
        self._limit = min(self.n // 2, self.size + min(BASE_TERMS + isqrt(self.n), MAX_TERMS))
        self.saturated = self.indexed = False

    def coordinates(self, responses: Floats) -> Floats:
        """Return the responses' coordinates on the design."""
        if len(self._blocks) == 1:
            return responses.dot(self._blocks[0].T)
        return np.concatenate([responses.dot(block.T) for block in self._blocks], axis=1)

    def fitted(self, coordinates: Floats) -> Floats:
        """Return the functions that have these coordinates."""
        return self._accumulate(np.zeros((len(coordinates), self.n)), coordinates, 1.0)

    def _accumulate(self, out: Floats, coordinates: Floats, sign: float) -> Floats:
        for block in self._blocks:
            accumulate(out, np.ascontiguousarray(coordinates[:, : len(block)]), block, sign)
            coordinates = coordinates[:, len(block) :]
        return out

    def project(self, responses: Floats) -> tuple[Floats, Floats]:
        """Return the responses' coordinates on the design, and their residuals."""
        return self.remove(responses.copy())

    def remove(self, responses: Floats) -> tuple[Floats, Floats]:
        """Like ``project``, but overwrite the responses with their residuals."""
        coordinates = self.coordinates(responses)
        return coordinates, self._accumulate(responses, coordinates, -1.0)

    def add(self, terms: Floats) -> None:
        """Append the part of ``terms`` that the design lacks, if there is room. Overwrites them."""
        if self.size + len(terms) > self._limit:
            self.saturated = True
            return
        coordinates, residuals = self.remove(terms)
        transform = whitener(residuals.dot(residuals.T), coordinates)
        new = transform.dot(residuals)
        if np.square(np.abs(transform).dot(np.abs(coordinates))).sum() > CANCELLATION:
            coordinates, residuals = self.remove(new)
            new = whiten(residuals, coordinates)
        self.size += len(new)
        self.freedom = self.freedom - np.einsum("ij,ij->j", new, new)
        self._blocks.append(new)
        if self.size * self.n <= JOINED_VALUES:
            self._blocks = [np.concatenate(self._blocks)]

    def grow(self, responses: Floats) -> tuple[Floats, Floats]:
        """Add terms until no response asks for more, and return the final projection."""
        for _ in range(MAX_ROUNDS):
            coordinates, residuals = self.project(responses)
            if not self.factors or self.size >= self._limit:
                return coordinates, residuals
            unit = _unit_variance(residuals, coordinates, self.n - self.size)
            if not len(unit):
                return coordinates, residuals
            proposals = self._main_effects(unit)
            if len(self.factors) > 1:
                joint = self._products(unit)
                if joint and not self.interactions:
                    # One product often explains the rest, and is cheaper than an index.
                    joint = [max(joint, key=lambda proposal: proposal[0])]
                elif (
                    len(responses) == 1
                    and not self.indexed
                    and sum(g for g, _ in joint) > INDEX_GAIN
                ):
                    self.add_indices(responses[0])
                    continue
                proposals += joint
            if not proposals:
                return coordinates, residuals
            proposals.sort(key=lambda proposal: -proposal[0])
            for gain, accept in proposals:
                if gain >= ROUND_SHARE * proposals[0][0]:
                    accept()
        return self.project(responses)

    def add_indices(self, response: Floats) -> None:
        """Offer two more factors: the best linear index, and the additive fit.

        A curve in one of them replaces the many high-order products that it would expand into.
        """
        bases, self.indexed = self.dictionary.bases, True
        linear = np.concatenate([basis.functions(0, basis.count(1)) for basis in bases])
        core = self.dictionary.core
        for index, taken in (
            (single_index(linear, response), INDEX_FUNCTIONS),
            (core.dot(response).dot(core), 0),
        ):
            # Rounding keeps rows tied that differ only by the order of a sum.
            column = Column(np.round(index / max(np.abs(index).max(), 1e-300), 10))
            if column.n_levels > 2:
                self._add_factor(column)
                if taken and len(bases) > MAX_DIMENSIONS:
                    self._add_functions(len(self.factors) - 1, taken, np.empty(0, np.int64))

    def _add_factor(self, column: Column) -> None:
        basis = Basis(column)
        self.factors.append(basis)
        self.counts.append(0)
        self._leading.append(_graded(basis, basis.functions(0, LOOKAHEAD[2])))

    def rough_columns(self) -> list[Column]:
        """Return the columns in which the fit has needed so many terms that it may lack more."""
        bases = self.dictionary.bases
        joint = {f for group in self.interactions for f in group.factors if f < len(bases)}
        if self.indexed and len(bases) <= MAX_DIMENSIONS:
            joint = set(range(len(bases)))
        elif sum(self.interactions.values()) <= 1:  # One bilinear term is fitted exactly.
            joint.clear()
        return [bases[f].column for f in sorted(joint | self._rough) if f < len(bases)]

    def _main_effects(self, unit: Floats) -> list[Proposal]:
        proposals: list[Proposal] = []
        following: dict[int, float] = {}
        allowance = 2 * log(len(self.factors) * len(unit))
        for f, basis in enumerate(self.factors):
            if self.counts[f] == basis.size:
                continue
            unused = basis.coefficients[self.counts[f] :]
            gain, length, following[f] = scan_functions(unused, basis.cells, basis.weights, unit)
            least = JUMP_ENTRY_GAIN + allowance + 2 * log(self.n)
            jump, levels = scan_jumps(basis.column.level, basis.column.below, unit, least)
            if jump > JUMP_SHARE * gain and (f, levels[0]) not in self._jumps:
                proposals.append((max(jump, gain), partial(self._add_jumps, f, levels[:1])))
            elif gain > ENTRY_GAIN + allowance:
                proposals.append((gain, partial(self._add_functions, f, length, levels)))
        if len(following) >= MANY_COLUMNS:
            # Effects too weak to be seen in any one column can still be seen in all together.
            gain = deviance(sum(min(score, POOLED_CLIP) for score in following.values()), 2.0 * len(following))
            if gain > ENTRY_GAIN and self.size + 2 * len(following) <= self._limit:
                gain = max([gain, *(other for other, _ in proposals)])
                proposals.insert(0, (gain, partial(self._add_to_all, list(following))))
        return proposals

    def _add_to_all(self, factors: Sequence[int]) -> None:
        terms, more = [], min(2 + SPARE_FUNCTIONS, (self._limit - self.size) // len(factors))
        for f in factors:
            terms.append(self.factors[f].functions(self.counts[f], self.counts[f] + more))
            self.counts[f] += len(terms[-1])
        self.add(np.concatenate(terms))

    def _add_jumps(self, f: int, levels: Ints) -> None:
        self._jumps.update((f, level) for level in levels)
        self.add((self.factors[f].column.level >= levels[:, None]).astype(float))

    def _add_functions(self, f: int, length: int, jumps: Ints) -> None:
        basis, start = self.factors[f], self.counts[f]
        self.saturated |= (
            self.size + length > self._limit or start + length > FULL_BASIS * basis.size > 8
        )
        if length >= ROUGH_RUN:
            self._rough.add(f)
            # Several jumps look like an oscillation, and once splines blur them they are lost.
            if len(jumps):
                self._add_jumps(f, jumps)
            length += min(length, ROUGH_SPARE)
        room = max(self._limit - self.size, 0)
        self.counts[f] = min(start + min(length + SPARE_FUNCTIONS, room), basis.size)
        # In slices on long tables, so that a run is never held three times beside the design.
        step = max(SLICE_VALUES // self.n, 1)
        for low in range(start, self.counts[f], step):
            self.add(basis.functions(low, min(low + step, self.counts[f])))

    def _groups(self) -> Iterator[tuple[Group, int]]:
        """Yield each interaction to scan, with the number of its kind."""
        usable = [f for f, basis in enumerate(self.factors) if basis.count(1) < MAX_PRODUCT_LEVELS]
        columns = [f for f in usable if f < len(self.dictionary.bases)]
        fitted = [group.factors for group in self.interactions if len(group.factors) == 2]
        pairs = list(combinations(usable, 2))
        triples: list[tuple[int, ...]]
        if len(columns) <= ALL_TRIPLES:
            triples = list(combinations(columns, 3))
        else:
            triples = sorted(
                {tuple(sorted((*p, f))) for p in fitted for f in columns if f not in p}
            )
        yield from ((Group(factors), len(pairs)) for factors in pairs)
        yield from ((Group(factors), len(triples)) for factors in triples)
        for factors in sorted({*fitted, *(pair[::-1] for pair in fitted)}):
            yield Group(factors, slope=True), 1

    def _tensor(self, group: tuple[int, ...], degree: int) -> tuple[Floats, Ints]:
        """Return the products of the group's functions up to ``degree``, with their degrees."""
        if len(group) > 1:
            parts = [self._tensor((f,), degree) for f in group]
            degrees = reduce(np.maximum.outer, [part[1] for part in parts]).ravel()
            return reduce(products, [part[0] for part in parts]), degrees
        basis = self.factors[group[0]]
        count = basis.count(degree)
        if count > len(self._leading[group[0]][0]):
            self._leading[group[0]] = _graded(basis, basis.functions(0, count))
        rows, degrees = self._leading[group[0]]
        return rows[:count], degrees[:count]

    def _degree(self, group: Group) -> int:
        """Return the degree up to which the design has an interaction."""
        square = self.interactions.get(Group(tuple(sorted(group.factors))), 0) if group.slope else 0
        return max(self.interactions.get(group, 0), square)

    def _terms(self, group: Group, degree: int) -> tuple[Floats, Ints, Floats, Ints]:
        head = self._tensor(group.factors[:-1], 1 if group.slope else degree)
        return *head, *self._tensor(group.factors[-1:], degree)

    def _products(self, unit: Floats) -> list[Proposal]:
        proposals: list[Proposal] = []
        for group, rivals in self._groups():
            have, triple = self._degree(group), len(group.factors) == 3
            ahead = SLOPE_LOOKAHEAD if group.slope else LOOKAHEAD[len(group.factors)] + (have > 0)
            robust = 0.0 if triple and not have else ROBUST_SHARE
            gain, more = scan_products(*self._terms(group, have + ahead), unit, have, robust)
            if gain > PRODUCT_ENTRY_GAIN + 2 * log(len(unit) * (1 if have else rivals)):
                degree = have + more + SPARE_FUNCTIONS * group.slope
                proposals.append((gain, partial(self._add_products, group, degree)))
            if group.slope and max(group.factors) < len(self.dictionary.bases):
                proposals += self._slope_jump(unit, *group.factors)
        return proposals

    def _slope_jump(self, unit: Floats, first: int, f: int) -> list[Proposal]:
        """Propose a threshold in ``f`` as a factor, if the slope on ``first`` jumps there."""
        column = self.factors[f].column
        signed = unit[:1] * np.sign(self._leading[first][0][0])
        gain, levels = scan_jumps(
            column.level, column.below, signed, JUMP_ENTRY_GAIN + 2 * log(self.n)
        )
        if not gain or self.factors[first].size == 1 or f in self._thresholds:
            return []

        def accept() -> None:
            self._thresholds.add(f)
            self._add_factor(Column(1.0 * (column.level >= levels[0])))

        return [(gain / ROUND_SHARE, accept)]

    def _add_products(self, group: Group, degree: int) -> None:
        have = self._degree(group)
        self.interactions[group] = max(degree, have)
        first, first_degrees, last, last_degrees = self._terms(group, degree)
        degrees = np.maximum.outer(first_degrees, last_degrees)
        for shell in range(have + 1, degree + 1):
            i, j = np.nonzero(degrees == shell)
            if self.size + len(i) > self._limit:
                self.saturated = True
            elif len(i):
                self.add(first[i] * last[j])
