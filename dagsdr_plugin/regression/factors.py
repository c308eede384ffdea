"""A regression's *factors*: the conditioning columns, and columns derived from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .columns import MAX_PRODUCT_LEVELS, Column
from .splines import Basis

# An interaction multiplies the first so many functions of two factors.
PRODUCT_DEGREE = 4
# A derived factor is itself an estimate, so it has at most so many splines, which is quicker.
DERIVED_SPLINES = 32


class Factors(NamedTuple):
    """Each factor's basis, and the *leading* functions of which interactions are made.

    Factor f has rows ``starts[f]`` to ``starts[f + 1]`` of ``leading``, each of unit length and
    with its entry in ``degrees``. It is ``scalar`` if it is a number or binary. Any other has its
    indicators, all of degree 1, so that the numbering of its levels cannot matter.
    """

    bases: tuple[Basis, ...]
    scalar: tuple[bool, ...]
    leading: Floats
    starts: Ints
    degrees: Ints

    def plus(self, derived: Sequence[Column]) -> "Factors":
        """Return these factors, and one for each derived column."""
        return _extended(self, [Basis(column, DERIVED_SPLINES) for column in derived])

    def linear(self, f: int) -> Floats:
        """Return the linear function of a scalar factor."""
        return np.asarray(self.leading[self.starts[f]])

    def all_linear(self) -> Floats:
        """Return the linear function of every scalar factor."""
        return self.leading.take(self.starts[:-1].compress(self.scalar), axis=0)

    def up_to(self, f: int, degree: int) -> slice:
        """Return the rows of a factor's leading functions up to a degree."""
        start, stop = self.starts[f : f + 2].tolist()
        return slice(start, min(stop, start + degree) if self.scalar[f] else stop)


def factors_of(bases: Sequence[Basis], n: int) -> Factors:
    """Return the factors that are a set's own columns."""
    none = Factors((), (), np.empty((0, n)), np.zeros(1, np.int64), np.empty(0, np.int64))
    return _extended(none, bases)


def _extended(factors: Factors, bases: Sequence[Basis]) -> Factors:
    if not bases:
        return factors
    scalar = [basis.count(1) == 1 for basis in bases]
    starts, degrees = factors.starts.tolist(), factors.degrees.tolist()
    for basis, is_scalar in zip(bases, scalar, strict=True):
        if is_scalar:
            degrees += range(1, basis.count(PRODUCT_DEGREE) + 1)
        elif basis.column.n_levels <= MAX_PRODUCT_LEVELS:
            degrees += [1] * basis.column.n_levels
        starts.append(len(degrees))
    leading = np.empty((len(degrees), factors.leading.shape[1]))
    leading[: len(factors.leading)] = factors.leading
    for f, (basis, is_scalar) in enumerate(zip(bases, scalar, strict=True), len(factors.bases)):
        if len(rows := leading[starts[f] : starts[f + 1]]) and is_scalar:
            basis.functions(0, len(rows), rows)
        elif len(rows):
            rows[:] = basis.column.indicators()
    return Factors(
        (*factors.bases, *bases),
        (*factors.scalar, *scalar),
        leading,
        np.array(starts),
        np.array(degrees, np.int64),
    )
