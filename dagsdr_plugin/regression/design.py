"""Least squares on a conditioning set: the terms that every fit has, and room for more."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import accumulate, combinations_of, cross, recombine, whiten, whitener
from ..numerics.jit import compiled
from .columns import Column
from .contrasts import contrasts
from .factors import factors_of
from .splines import Basis

# (Rows per conditioning column, functions of each that every fit has.) Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = ((0, 1), (5, 2), (80, 4))
# Time grows with the square of the terms, so a design adds at most so many to the core, and
# a few more for each column that a set has beyond ``MANY_COLUMNS``.
MAX_TERMS, TERMS_PER_COLUMN, MANY_COLUMNS = 45, 12, 10
# Where most rows have one value, each further term needs this many of the others.
EVENTS_PER_TERM = 4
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
    core : the orthonormal terms that every fit has: the constant, and ``counts`` per factor.
    freedom : one minus each row's leverage on the core.
    linear : the columns that are numbers or binary, centred and of unit length.
    factors : the columns, then their contrasts.
    parents : for each contrast's factor, that of the column whose residual it is.
    """

    def __init__(self, bases: Sequence[Basis], n: int) -> None:
        self.bases, self.n = list(bases), n
        degree = max(degree for rows, degree in CORE_DEGREES if n >= rows * len(bases))
        self.counts = [basis.count(degree) for basis in bases]
        columns = factors_of(bases, n)
        self.linear = columns.all_linear()
        scalar = [f for f in range(len(bases)) if columns.scalar[f]]
        found = contrasts([bases[f].column for f in scalar], self.linear)
        self.factors = factors = columns.plus([column for column, _ in found])
        self.parents = {len(bases) + k: scalar[j] for k, (_, j) in enumerate(found)}
        self.counts += [1] * len(found)
        terms = [
            factors.leading[factors.up_to(f, count)]
            if factors.scalar[f]
            else bases[f].functions(0, count)
            for f, count in enumerate(self.counts)
        ]
        self.core = whiten(np.concatenate([np.ones((1, n)), *terms]))
        self.freedom = _less_leverage(np.ones(n), self.core)

    @property
    def nbytes(self) -> int:
        held = sum(basis.nbytes + basis.column.nbytes for basis in self.factors.bases)
        return self.core.nbytes + self.linear.nbytes + self.factors.leading.nbytes + held


class Design:
    """A set's core and the terms added to it, all orthonormal. Only ``add`` changes it.

    Attributes
    ----------
    terms : one a row. The first is the constant.
    freedom : one minus each row's leverage.
    """

    def __init__(self, given: ConditioningSet, response: Column) -> None:
        self.given, self.n = given, given.n
        self.terms, self.freedom = given.core, given.freedom
        most = MAX_TERMS + TERMS_PER_COLUMN * max(len(given.bases) - MANY_COLUMNS, 0)
        if response.largest_share > 0.5:
            most = min(most, round(self.n * (1 - response.largest_share)) // EVENTS_PER_TERM)
        # A fit leaves at least half of the rows' degrees of freedom to the test.
        self._limit = min(self.n // 2, len(given.core) + most)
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
        transform, magnification = whitener(cross(new, new), coordinates)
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
    coordinates = cross(rows, terms)
    accumulate(rows, coordinates, terms, True, -1.0)
    return coordinates
