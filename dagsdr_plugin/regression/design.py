"""Least squares on a conditioning set: the terms that every fit has, and room for more."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..numerics.algebra import (
    accumulate,
    column_squares,
    combinations_of,
    cross,
    recombine,
    whiten,
    whitener,
)
from .columns import Column
from .conditioning import ConditioningSet

# Time grows with the square of the terms, so a design adds at most so many to the core, and
# a few more for each column that a set has beyond ``MANY_COLUMNS``.
MAX_TERMS, TERMS_PER_COLUMN, MANY_COLUMNS = 30, 12, 10
# Where most rows have one value, each further term needs this many of the others.
EVENTS_PER_TERM = 4
# New terms that magnify rounding errors' variance this much are orthogonalised a second time.
CANCELLATION = 1e6


class Fit(NamedTuple):
    """Responses, one a row, as coordinates on a design's terms and residuals from them."""

    coordinates: Floats
    residuals: Floats

    def of(self, start: int, count: int = 1) -> "Fit":
        """Return the fit of one response, or of so many from that one on."""
        return Fit(self.coordinates[start : start + count], self.residuals[start : start + count])


class Design:
    """A set's core and the terms added to it, all orthonormal. Only ``add`` changes it.

    Attributes
    ----------
    added : the terms beyond the core, one a row.
    size : the number of all terms. The first is the constant.
    room : the number that can still be added.
    freedom : one minus each row's leverage.
    sparse : whether most rows of the response have one value.
    """

    def __init__(self, given: ConditioningSet, response: Column) -> None:
        self.given, self.n = given, given.n
        self.size, self.freedom = len(given.core), given.freedom
        most = MAX_TERMS + TERMS_PER_COLUMN * max(len(given.columns) - MANY_COLUMNS, 0)
        self.sparse = response.largest_share > 0.5
        if self.sparse:
            most = min(most, round(self.n * (1 - response.largest_share)) // EVENTS_PER_TERM)
        # A fit leaves at least half of the rows' degrees of freedom to the test.
        self.room = max(min(self.n // 2 - self.size, most), 0)
        self._storage = self.added = given.core[:0]

    @property
    def terms(self) -> Floats:
        """A copy of all the terms."""
        return np.concatenate((self.given.core, self.added))

    def add(self, *candidates: Floats) -> None:
        """Append the part of the candidates that the design lacks, by block Gram-Schmidt.

        Nothing is added if they do not all fit.
        """
        start, count = len(self.added), sum(map(len, candidates))
        if not 0 < count <= self.room:
            return
        if not start:
            self._storage = np.empty((self.room, self.n))
        new = np.concatenate(candidates, out=self._storage[start : start + count])
        coordinates = self._project_out(new)
        transform, magnification = whitener(cross(new, new), coordinates)
        new = recombine(new, transform)
        if magnification > CANCELLATION:
            new = whiten(new, self._project_out(new))
        self.added = self._storage[: start + len(new)]
        self.size, self.room = self.size + len(new), self.room - len(new)
        self.freedom = self.freedom - column_squares(new)

    def fit(self, responses: Floats) -> Fit:
        """Regress responses on the terms. They are overwritten with their residuals."""
        return Fit(self._project_out(responses), responses)

    def refit(self, fit: Fit) -> Fit:
        """Bring a fit up to date with the terms added since. Its residuals are overwritten."""
        if not (missing := self.size - fit.coordinates.shape[1]):
            return fit
        new = _project_out(self.added[-missing:], fit.residuals)
        return Fit(np.concatenate((fit.coordinates, new), axis=1), fit.residuals)

    def fitted(self, coordinates: Floats) -> Floats:
        """Return the functions that have these coordinates."""
        core = self.given.core
        if not len(self.added):
            return combinations_of(core, coordinates)
        out = combinations_of(core, coordinates[:, : len(core)].copy())
        accumulate(out, coordinates[:, len(core) :].copy(), self.added, True, 1.0)
        return out

    def _project_out(self, rows: Floats) -> Floats:
        on_core = _project_out(self.given.core, rows)
        if not len(self.added):
            return on_core
        return np.concatenate((on_core, _project_out(self.added, rows)), axis=1)


def _project_out(terms: Floats, rows: Floats) -> Floats:
    """Overwrite rows with their residuals on orthonormal terms, and return their coordinates."""
    coordinates = cross(rows, terms)
    accumulate(rows, coordinates, terms, True, -1.0)
    return coordinates
