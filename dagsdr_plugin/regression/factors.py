"""A regression's *factors*: the conditioning columns, and columns derived from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .columns import MAX_PRODUCT_LEVELS
from .splines import Basis

# An interaction multiplies the first so many functions of two factors.
PRODUCT_DEGREE = 4


class Factors(NamedTuple):
    """Each factor's basis, and the *leading* functions of which interactions are made.

    Factor f has rows ``starts[f]`` to ``starts[f + 1]`` of ``leading``, each of unit length and
    with its entry in ``degrees``. A category has its indicators, all of degree 1, so that the
    numbering of its levels cannot matter.
    """

    bases: tuple[Basis, ...]
    leading: Floats
    starts: Ints
    degrees: Ints

    @staticmethod
    def of(bases: Sequence[Basis]) -> "Factors":
        nothing = np.empty((0, len(bases[0].cells) if bases else 0))
        return Factors((), nothing, np.zeros(1, np.int64), np.empty(0, np.int64)).plus(bases)

    def plus(self, bases: Sequence[Basis]) -> "Factors":
        """Return these factors and some more."""
        rows, starts, degrees = [self.leading], self.starts.tolist(), self.degrees.tolist()
        for basis in bases:
            if basis.count(1) == 1:
                rows.append(basis.functions(0, PRODUCT_DEGREE))
                degrees += range(1, len(rows[-1]) + 1)
            elif basis.column.n_levels <= MAX_PRODUCT_LEVELS:
                rows.append(basis.column.indicators())
                degrees += [1] * len(rows[-1])
            starts.append(len(degrees))
        return Factors(
            (*self.bases, *bases),
            np.concatenate(rows),
            np.array(starts),
            np.array(degrees, np.int64),
        )

    def linear(self, f: int) -> Floats:
        """Return the linear function of a factor that is a number or binary."""
        return np.asarray(self.leading[self.starts[f]])

    def products(self, f: int, g: int, have: int, degree: int) -> Floats:
        """Return the products of two factors whose larger degree is over ``have``, to ``degree``."""
        first, second = (slice(*self.starts[h : h + 2]) for h in (f, g))
        larger = np.maximum.outer(self.degrees[first], self.degrees[second])
        i, j = np.nonzero((larger > have) & (larger <= degree))
        out: Floats = self.leading[first][i]
        for term, row in zip(out, j.tolist(), strict=True):
            term *= self.leading[second.start + row]
        return out
