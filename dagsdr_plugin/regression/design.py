"""The orthonormal design of a regression on a conditioning set, and its linear algebra."""

from collections.abc import Hashable, Sequence
from math import isqrt
from typing import Any

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import accumulate, inner, recombine, whiten, whitener
from ..numerics.jit import compiled
from .splines import Basis

# (Rows per conditioning column, functions of each that every fit has.) Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = ((0, 1), (5, 2), (80, 4))
# The functions of each column that are kept evaluated, for scanning products.
LEADING_DEGREE = 3
# A fit uses at most half of the rows' degrees of freedom. Time grows with the square of its
# terms, so it adds to the core at most the first number plus sqrt(n), and at most the second.
BASE_TERMS, MAX_TERMS = 70, 200
# Storage is reserved in pieces of this many values, which the allocator reuses, or this many terms.
STORAGE_VALUES, STORAGE_TERMS = 4_000_000, 32
# New terms that magnify rounding errors' variance this much are orthogonalised a second time.
CANCELLATION = 1e6


@compiled
def _less_leverage(freedom: Floats, terms: Floats) -> Floats:
    out = freedom.copy()
    for j in range(len(terms)):
        for a in range(len(out)):
            out[a] -= terms[j, a] * terms[j, a]
    return out


class Dictionary:
    """What every response shares for one conditioning set: its bases and the core design."""

    def __init__(self, bases: Sequence[Basis], n: int) -> None:
        self.bases, self.n = list(bases), n
        degree = max(degree for rows, degree in CORE_DEGREES if n >= rows * len(bases))
        self.counts = [basis.count(degree) for basis in bases]
        self.leading = [b.functions(0, b.count(max(degree, LEADING_DEGREE))) for b in bases]
        core = [rows[:count] for rows, count in zip(self.leading, self.counts, strict=True)]
        self.ones = np.ones(n)
        self.core = whiten(np.concatenate([self.ones[None], *core]))
        self.freedom = _less_leverage(self.ones, self.core)
        # The arguments of the scans for products with which every fit begins.
        self.first_scans: dict[Hashable, tuple[Any, ...]] = {}
        self.limit = min(n // 2, len(self.core) + min(BASE_TERMS + isqrt(n), MAX_TERMS))

    @property
    def nbytes(self) -> int:
        held = sum(basis.nbytes + basis.column.nbytes for basis in self.bases)
        return self.core.nbytes + sum(rows.nbytes for rows in self.leading) + held

    def linear_share(self, standardised: Floats) -> float:
        """Return the share of a function's variance along each column's linear term, summed."""
        total = 0.0
        for basis, rows in zip(self.bases, self.leading, strict=True):
            scores = rows[: basis.count(1)].dot(standardised)
            total += float(scores.dot(scores))
        return total / self.n


class Design:
    """A dictionary's core, and the terms added to it. The first term is the constant.

    Attributes
    ----------
    size : the number of terms.
    freedom : one minus each row's leverage.
    saturated : whether more was asked for than the design or a basis could give.
    """

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, self.n = dictionary, dictionary.n
        # The terms, in runs that start at these positions, and room for the last run to grow.
        self._runs, self._storage = [(0, dictionary.core)], dictionary.core
        self.size, self.freedom = len(dictionary.core), dictionary.freedom
        self.saturated = False
        self._n_waiting = 0

    def room(self, wanted: int) -> int:
        """Return how many of so many more terms fit."""
        if self.size + self._n_waiting + wanted <= self.dictionary.limit:
            return wanted
        self.settle()  # Those that add nothing take no room.
        return min(wanted, max(self.dictionary.limit - self.size, 0))

    def fits(self, count: int) -> bool:
        return self.room(count) == count

    def coordinates(self, responses: Floats) -> Floats:
        """Return the responses' coordinates on the design."""
        return np.concatenate([inner(responses, terms) for _, terms in self._runs], axis=1)

    def fitted(self, coordinates: Floats) -> Floats:
        """Return the functions that have these coordinates."""
        out = np.empty((len(coordinates), self.n))
        for start, terms in self._runs:
            accumulate(out, np.ascontiguousarray(coordinates[:, start:]), terms, start > 0, 1.0)
        return out

    def remove(self, responses: Floats, known: Floats | None = None) -> Floats:
        """Overwrite the responses with their residuals, and return their coordinates.

        ``known`` is what an earlier call on them returned: then only newer terms are removed.
        """
        for start, terms in self._runs:
            if known is not None:
                terms = terms[known.shape[1] - start :]
            if len(terms):
                new = inner(responses, terms)
                accumulate(responses, new, terms, True, -1.0)
                known = new if known is None else np.concatenate((known, new), axis=1)
        assert known is not None
        return known

    def offer(self, count: int) -> Floats | None:
        """Return so many rows to fill with terms for ``settle``, or None if there is no room."""
        if not self.fits(count):
            self.saturated = True
            return None
        start, terms = self._runs[-1]
        if len(terms) + self._n_waiting + count > len(self._storage):
            self.settle()
            piece = max(STORAGE_VALUES // self.n, STORAGE_TERMS, count)
            rows = min(piece, self.dictionary.limit)
            self._storage = np.empty((rows, self.n))
            if rows == self.dictionary.limit:  # One run is quicker than two.
                self._storage[: self.size] = terms
            else:
                start = self.size
                self._runs.append((start, self._storage[:0]))
        self._n_waiting += count
        return self._storage[self.size - start + self._n_waiting - count :][:count]

    def settle(self) -> None:
        """Append the part of the offered terms that the design lacks, in one pass over it."""
        if not self._n_waiting:
            return
        start = self._runs[-1][0]
        new, self._n_waiting = self._storage[self.size - start :][: self._n_waiting], 0
        coordinates = self.remove(new)
        transform, magnification = whitener(inner(new, new), coordinates)
        new = recombine(new, transform)
        if magnification > CANCELLATION:
            new = whiten(new, self.remove(new))
        self.size, self.freedom = self.size + len(new), _less_leverage(self.freedom, new)
        self._runs[-1] = start, self._storage[: self.size - start]
