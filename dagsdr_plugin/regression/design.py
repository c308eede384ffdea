"""Least squares on a conditioning set: the terms that every fit has, and room for more."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import accumulate, combinations_of, inner, recombine, whiten, whitener
from ..numerics.jit import compiled
from .contrasts import contrasts
from .factors import Factors
from .splines import Basis

# (Rows per conditioning column, functions of each that every fit has.) Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = ((0, 1), (5, 2), (80, 4))
# Time grows with the square of the terms, so a design adds at most so many to the core.
MAX_TERMS = 90
# New terms that magnify rounding errors' variance this much are orthogonalised a second time.
CANCELLATION = 1e6


class Fit(NamedTuple):
    """Responses, one a row, as coordinates on a design's terms and residuals from them."""

    coordinates: Floats
    residuals: Floats

    def of(self, response: int) -> "Fit":
        """Return the fit of one response."""
        return Fit(*(part[response : response + 1] for part in self))


@compiled
def _less_leverage(freedom: Floats, terms: Floats) -> Floats:
    out = freedom.copy()
    for j in range(len(terms)):
        for a in range(len(out)):
            out[a] -= terms[j, a] * terms[j, a]
    return out


class ConditioningSet:
    """What every response shares for one set of columns.

    Attributes
    ----------
    core : the orthonormal terms that every fit has: the constant, and ``counts`` of each basis.
    freedom : one minus each row's leverage on the core.
    linear : the columns that are numbers or binary, centred and of unit length.
    """

    def __init__(self, bases: Sequence[Basis], n: int) -> None:
        self.bases, self.n = list(bases), n
        degree = max(degree for rows, degree in CORE_DEGREES if n >= rows * len(bases))
        self.counts = [basis.count(degree) for basis in bases]
        self.ones = np.ones(n)
        terms = [basis.functions(0, count) for basis, count in zip(bases, self.counts, strict=True)]
        self._numeric = [basis.column for basis in bases if basis.count(1) == 1]
        self._first = [rows[: basis.count(1)] for basis, rows in zip(bases, terms, strict=True)]
        self.linear = np.array([rows[0] for rows in self._first if len(rows) == 1]).reshape(-1, n)
        self.core = whiten(np.concatenate([self.ones[None], *terms]))
        self.freedom = _less_leverage(self.ones, self.core)

    @cached_property
    def factors(self) -> Factors:
        """The columns, then their contrasts."""
        found = contrasts(self._numeric, self.linear) if len(self.linear) > 1 else []
        return Factors.of(self.bases + [Basis(column) for column in found])

    @property
    def nbytes(self) -> int:
        held = sum(basis.nbytes + basis.column.nbytes for basis in self.factors.bases)
        return 2 * self.core.nbytes + self.factors.leading.nbytes + held

    def linear_share(self, standardised: Floats) -> float:
        """Return the share of a function's variance along each column's linear term, summed."""
        return sum(float((s := rows.dot(standardised)).dot(s)) for rows in self._first) / self.n


class Design:
    """A set's core and the terms added to it, all orthonormal. Only ``add`` changes it.

    Attributes
    ----------
    terms : one a row. The first is the constant.
    freedom : one minus each row's leverage.
    """

    def __init__(self, given: ConditioningSet) -> None:
        self.given, self.n = given, given.n
        self.terms, self.freedom = given.core, given.freedom
        # A fit leaves at least half of the rows' degrees of freedom to the test.
        self._limit = min(self.n // 2, len(given.core) + MAX_TERMS)
        self._storage: Floats | None = None

    @property
    def size(self) -> int:
        return len(self.terms)

    @property
    def room(self) -> int:
        """The number of terms that can still be added."""
        return max(self._limit - len(self.terms), 0)

    def add(self, *candidates: Floats) -> None:
        """Append the part of the candidates that the design lacks, by block Gram-Schmidt.

        Nothing is added if they do not all fit.
        """
        size, count = len(self.terms), sum(map(len, candidates))
        if not 0 < count <= self.room:
            return
        if self._storage is None:
            self._storage = np.empty((self._limit, self.n))
            self._storage[:size] = self.terms
        new = np.concatenate(candidates, out=self._storage[size : size + count])
        coordinates = _project_out(self.terms, new)
        transform, magnification = whitener(inner(new, new), coordinates)
        new = recombine(new, transform)
        if magnification > CANCELLATION:
            new = whiten(new, _project_out(self.terms, new))
        self.terms = self._storage[: size + len(new)]
        self.freedom = _less_leverage(self.freedom, new)

    def fit(self, responses: Floats) -> Fit:
        """Regress responses on the terms."""
        residuals = responses.copy()
        return Fit(_project_out(self.terms, residuals), residuals)

    def refit(self, fit: Fit) -> Fit:
        """Return an earlier fit, brought up to date with the terms added since."""
        if (known := fit.coordinates.shape[1]) == len(self.terms):
            return fit
        residuals = fit.residuals.copy()
        new = _project_out(self.terms[known:], residuals)
        return Fit(np.concatenate((fit.coordinates, new), axis=1), residuals)

    def fitted(self, coordinates: Floats) -> Floats:
        """Return the functions that have these coordinates."""
        return combinations_of(self.terms, coordinates)


def _project_out(terms: Floats, rows: Floats) -> Floats:
    """Overwrite rows with their residuals on orthonormal terms, and return their coordinates."""
    coordinates = inner(rows, terms)
    accumulate(rows, coordinates, terms, True, -1.0)
    return coordinates
