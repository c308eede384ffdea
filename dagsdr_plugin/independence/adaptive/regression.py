"""Regression on a conditioning set, with the terms that each response asks for."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import combinations
from math import log

import numpy as np

from ...arrays import Floats, Ints
from .columns import Column
from .indices import single_index
from .jit import compiled
from .kernels import products, whiten
from .scans import scan_functions, scan_jumps, scan_products
from .splines import Basis

# Every fit has this many functions of each column, rows permitting. Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = (2, 4)
ROWS_PER_CORE_TERM = 30
# A fit uses at most half of the rows' degrees of freedom, and a bounded amount of memory.
MAX_TERMS, MAX_DESIGN_VALUES = 400, 100_000_000
MAX_ROUNDS = 40
# The gain that admits a term, before the allowance for the number of candidates.
ENTRY_GAIN, PRODUCT_ENTRY_GAIN, JUMP_ENTRY_GAIN = 2.5, 3.0, 6.0
# A round leaves out proposals under this share of its best: they may be the best one's echo.
ROUND_SHARE = 0.3
# A jump goes before the smooth terms that would imitate it, if it has this share of their gain.
JUMP_SHARE = 0.4
# Functions added beyond the last that paid, again to undersmooth.
SPARE_FUNCTIONS = 2
# A run this long marks a rough function. It is doubled, for harmonics too weak to be seen.
ROUGH_RUN = 14
# How many degrees beyond those in the fit are scanned, for products of two and three factors.
LOOKAHEAD = {2: 3, 3: 1}
# All triples are scanned up to this many factors; beyond it, those that extend a fitted pair.
ALL_TRIPLES = 8
# Categories with more levels than this enter additively only.
MAX_PRODUCT_LEVELS = 24
# A residual under this share of the response's sum of squares is rounding error.
EXACT = 1e-24

Proposal = tuple[float, Callable[[], None]]


class Dictionary:
    """What every response shares for one conditioning set: its bases and the core design."""

    def __init__(self, bases: Sequence[Basis], n: int) -> None:
        self.bases, self.n = list(bases), n
        per_column = n // (ROWS_PER_CORE_TERM * max(len(bases), 1))
        degree = min(max(per_column, CORE_DEGREES[0]), CORE_DEGREES[1])
        if n < 5 * len(bases):
            degree = 1
        self.counts = [basis.count(degree) for basis in bases]
        leading = [b.functions(0, max(b.count(LOOKAHEAD[2]), b.count(degree))) for b in bases]
        core = [rows[:count] for rows, count in zip(leading, self.counts, strict=True)]
        self.core = np.concatenate([np.full((1, n), n**-0.5), *core])
        if len(bases) > 1:
            self.core = whiten(self.core)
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
    """

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, self.n = dictionary, dictionary.n
        self.design = dictionary.core
        self.factors = list(dictionary.bases)
        self.counts = list(dictionary.counts)
        self.interactions: dict[tuple[int, ...], int] = {}
        self._leading = list(dictionary.leading)
        self._jumps: set[tuple[int, int]] = set()
        self._limit = min(self.n // 2, MAX_TERMS, MAX_DESIGN_VALUES // self.n)
        self._buffer: Floats | None = None
        self.saturated = False

    def project(self, responses: Floats) -> tuple[Floats, Floats]:
        """Return the responses' coordinates on the design, and their residuals."""
        coordinates = responses.dot(self.design.T)
        fitted = coordinates.dot(self.design)
        return coordinates, np.subtract(responses, fitted, out=fitted)

    def leverage(self) -> Floats:
        """Return the diagonal of the hat matrix."""
        return np.asarray(np.einsum("ij,ij->j", self.design, self.design))

    def add(self, terms: Floats) -> None:
        """Append the part of ``terms`` that the design lacks, as far as there is room."""
        size = len(self.design)
        if size + len(terms) > self._limit:
            self.saturated = True
            return
        coordinates, residuals = self.project(terms)
        new = whiten(residuals, coordinates)
        if self._buffer is None:
            self._buffer = np.empty((self._limit, self.n))
            self._buffer[:size] = self.design
        self._buffer[size : size + len(new)] = new
        self.design = self._buffer[: size + len(new)]

    def grow(self, responses: Floats) -> tuple[Floats, Floats]:
        """Add terms until no response asks for more, and return the final projection."""
        indexed = len(self.factors) > len(self.dictionary.bases)
        for _ in range(MAX_ROUNDS):
            coordinates, residuals = self.project(responses)
            if not self.factors or len(self.design) >= self._limit:
                return coordinates, residuals
            unit = _unit_variance(residuals, coordinates, self.n - len(self.design))
            if not len(unit):
                return coordinates, residuals
            proposals = self._main_effects(unit)
            if len(self.factors) > 1:
                pairs = list(combinations(range(len(self.factors)), 2))
                proposals += self._products(unit, pairs)
                proposals = proposals or self._products(unit, self._triples())
            if proposals:
                proposals.sort(key=lambda proposal: -proposal[0])
                for gain, accept in proposals:
                    if gain >= ROUND_SHARE * proposals[0][0]:
                        accept()
            elif self.interactions and not indexed and len(responses) == 1:
                indexed = True
                self.add_indices(responses[0])
            else:
                return coordinates, residuals
        return self.project(responses)

    def add_indices(self, response: Floats) -> None:
        """Offer two more factors: the best linear index, and the additive fit.

        A curve in one of them replaces the many high-order products that it would expand into.
        """
        bases = self.dictionary.bases
        linear = np.concatenate([basis.functions(0, basis.count(1)) for basis in bases])
        core = self.dictionary.core
        for index in (single_index(linear, response), core.dot(response).dot(core)):
            # Rounding keeps rows tied that differ only by the order of a sum.
            column = Column(np.round(index / max(np.abs(index).max(), 1e-300), 10))
            if column.n_levels > 2:
                basis = Basis(column)
                self.factors.append(basis)
                self.counts.append(0)
                self._leading.append(_graded(basis, basis.functions(0, LOOKAHEAD[2])))

    def _main_effects(self, unit: Floats) -> list[Proposal]:
        proposals: list[Proposal] = []
        allowance = 2 * log(len(self.factors) * len(unit))
        for f, basis in enumerate(self.factors):
            if self.counts[f] == basis.size:
                continue
            unused = basis.coefficients[self.counts[f] :]
            gain, length = scan_functions(unused, basis.cells, basis.weights, unit)
            least = JUMP_ENTRY_GAIN + allowance + 2 * log(self.n)
            jump, levels = scan_jumps(basis.column.level, basis.column.below, unit, least)
            if jump > JUMP_SHARE * gain and (f, levels[0]) not in self._jumps:
                proposals.append((max(jump, gain), partial(self._add_jumps, f, levels[:1])))
            elif gain > ENTRY_GAIN + allowance:
                proposals.append((gain, partial(self._add_functions, f, length, levels)))
        return proposals

    def _add_jumps(self, f: int, levels: Ints) -> None:
        self._jumps.update((f, level) for level in levels)
        self.add((self.factors[f].column.level >= levels[:, None]).astype(float))

    def _add_functions(self, f: int, length: int, jumps: Ints) -> None:
        basis, start = self.factors[f], self.counts[f]
        if length >= ROUGH_RUN:
            # Several jumps look like an oscillation, and once splines blur them they are lost.
            if len(jumps):
                self._add_jumps(f, jumps)
            length *= 2
        room = max(self._limit - len(self.design), 0)
        self.counts[f] = min(start + min(length + SPARE_FUNCTIONS, room), basis.size)
        self.saturated |= length >= room or self.counts[f] > 0.75 * basis.size > 8
        # In slices, so that a long run is never held twice beside the design.
        for low in range(start, self.counts[f], 16):
            self.add(basis.functions(low, min(low + 16, self.counts[f])))

    def _triples(self) -> list[tuple[int, ...]]:
        columns = range(len(self.dictionary.bases))
        if len(columns) <= ALL_TRIPLES:
            return list(combinations(columns, 3))
        pairs = [group for group in self.interactions if len(group) == 2]
        return sorted({tuple(sorted({*p, f})) for p in pairs for f in columns if f not in p})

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

    def _products(self, unit: Floats, groups: Sequence[tuple[int, ...]]) -> list[Proposal]:
        proposals: list[Proposal] = []
        for group in groups:
            if any(len(self._leading[f][0]) >= MAX_PRODUCT_LEVELS for f in group):
                continue
            have = self.interactions.get(group, 0)
            degree = have + LOOKAHEAD[len(group)] + (have > 0)
            gain, more = scan_products(
                *self._tensor(group[:-1], degree), *self._tensor(group[-1:], degree), unit, have
            )
            candidates = len(unit) * (1 if have else len(groups))
            if gain > PRODUCT_ENTRY_GAIN + 2 * log(candidates):
                proposals.append((gain, partial(self._add_products, group, have, have + more)))
        return proposals

    def _add_products(self, group: tuple[int, ...], have: int, degree: int) -> None:
        self.interactions[group] = degree
        first, first_degrees = self._tensor(group[:-1], degree)
        last, last_degrees = self._tensor(group[-1:], degree)
        degrees = np.maximum.outer(first_degrees, last_degrees)
        for shell in range(have + 1, degree + 1):
            i, j = np.nonzero(degrees == shell)
            if len(self.design) + len(i) > self._limit:
                self.saturated = True
            elif len(i):
                self.add(first[i] * last[j])
