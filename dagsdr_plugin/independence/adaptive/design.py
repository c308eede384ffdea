"""The orthonormal design of a regression on a conditioning set, and its linear algebra."""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from ...arrays import Floats
from .kernels import accumulate, whiten, whitener
from .splines import Basis

# (Rows per conditioning column, functions of each that every fit has.) Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = ((0, 1), (5, 2), (80, 4))
# The functions of each column that are kept evaluated, for scanning products.
LEADING_DEGREE = 3
# A fit uses at most half of the rows' degrees of freedom. Time grows with the square of its
# terms, so it adds to the core at most the first number plus sqrt(n), and at most the second.
BASE_TERMS, MAX_TERMS = 70, 200
# A design of more values than this is kept in blocks rather than copied whole.
JOINED_VALUES = 200_000
# New terms that magnify rounding errors' variance this much are orthogonalised a second time.
CANCELLATION = 1e4


class Dictionary:
    """What every response shares for one conditioning set: its bases and the core design."""

    def __init__(self, bases: Sequence[Basis], n: int) -> None:
        self.bases, self.n = list(bases), n
        degree = max(degree for rows, degree in CORE_DEGREES if n >= rows * len(bases))
        self.counts = [basis.count(degree) for basis in bases]
        self.leading = [b.functions(0, b.count(max(degree, LEADING_DEGREE))) for b in bases]
        core = [rows[:count] for rows, count in zip(self.leading, self.counts, strict=True)]
        self.core = whiten(np.concatenate([np.ones((1, n)), *core]))
        self.freedom: Floats = 1 - np.einsum("ij,ij->j", self.core, self.core)

    @property
    def nbytes(self) -> int:
        held = sum(basis.nbytes + basis.column.nbytes for basis in self.bases)
        return self.core.nbytes + sum(rows.nbytes for rows in self.leading) + held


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
        self._blocks, self.size = [dictionary.core], len(dictionary.core)
        self.freedom = dictionary.freedom
        self._limit = min(self.n // 2, self.size + min(BASE_TERMS + isqrt(self.n), MAX_TERMS))
        self.saturated = False

    @property
    def room(self) -> int:
        """How many more terms fit."""
        return max(self._limit - self.size, 0)

    def coordinates(self, responses: Floats) -> Floats:
        """Return the responses' coordinates on the design."""
        if len(self._blocks) == 1:
            return np.asarray(responses.dot(self._blocks[0].T))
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
        if len(terms) > self.room:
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
