"""What every regression on one conditioning set shares: its factors, and the core of its terms."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..numerics.algebra import column_squares, whiten
from .columns import Column
from .contrasts import contrasts
from .factors import Factor, derived_factor
from .landmarks import Landmarks

# (Rows per conditioning column, functions of each that every fit has.) Effects too weak to be
# selected still add up to a bias when both variables share them.
CORE_DEGREES = ((0, 1), (5, 2), (80, 4))
# A contrast interacts through so many of its functions.
CONTRAST_LEADING = 2
# The fewest columns of a set that has kernel terms. With fewer, products and neighbours suffice.
WIDE_SET = 5
# The fine kernel fit has a term for so many of the rows that the core leaves.
ROWS_PER_KERNEL_TERM = 3
# Its terms hold at most this many values, which bounds its time. In a long table neighbours are
# near enough to do its work.
KERNEL_VALUES = 250_000
# The coarse fit has half as many terms, up to the most. With under the fewest there is none.
FEWEST_COARSE_TERMS = 8
MOST_COARSE_TERMS = 64


class ConditioningSet:
    """Columns that vary, each with its factor, on ``n`` rows.

    Attributes
    ----------
    factors : those of the columns, then those of their contrasts.
    parents : for each contrast's factor, that of the column whose residual it is.
    linear : the columns that are numbers or binary, centred and of unit length.
    directions : those, and the contrasts that are not linear in them. An index combines these.
    core : the orthonormal terms that every fit has: the constant, and ``counts`` per factor.
    freedom : one minus each row's leverage on the core.
    leading : all factors' leading functions, in single precision. Factor f's start at
        ``starts[f]``, and each has one of the ``degrees``.
    kernel_sizes : the numbers of terms of the coarse and the fine kernel fit, if the set has any.
    """

    def __init__(self, columns: Sequence[Column], factors: Sequence[Factor], n: int) -> None:
        self.columns, self.factors, self.n = list(columns), list(factors), n
        degree = max(degree for rows, degree in CORE_DEGREES if n >= rows * len(columns))
        terms = [
            factor.leading[:degree] if factor.scalar else column.indicators()[1:]
            for column, factor in zip(columns, factors, strict=True)
        ]
        self.counts = list(map(len, terms))
        self.scalars = [f for f, factor in enumerate(factors) if factor.scalar]
        self.linear = [factors[f].leading[0] for f in self.scalars]
        self.directions = self.linear.copy()
        self.parents: dict[int, int] = {}
        for contrast in contrasts(
            [columns[f] for f in self.scalars], [factors[f] for f in self.scalars]
        ):
            self.parents[len(self.factors)] = self.scalars[contrast.column]
            self.factors.append(derived_factor(contrast.values, CONTRAST_LEADING))
            self.counts.append(1)
            if not contrast.linear:
                terms.append(self.factors[-1].leading[:1])
                self.directions.extend(terms[-1])
        self.core = whiten(np.concatenate([np.ones((1, n)), *terms]))
        self.freedom = 1 - column_squares(self.core)
        # A single factor has nothing to interact with.
        leading = [factor.leading for factor in self.factors if len(self.factors) > 1]
        self.leading = np.concatenate([np.empty((0, n)), *leading], dtype=np.float32)
        self.starts = np.array([0, *accumulate(map(len, leading))])
        self.degrees = np.array(
            [j * f.scalar + 1 for f in self.factors for j in range(len(f.leading))], np.int64
        )
        self.bins = np.array([factor.bins for factor in self.factors])
        self.tables = np.array([factor.table for factor in self.factors])
        spare = n - len(self.core) if len(columns) >= WIDE_SET else 0
        fine = min(spare // ROWS_PER_KERNEL_TERM, KERNEL_VALUES // n)
        coarse = min(fine // 2, MOST_COARSE_TERMS)
        self.kernel_sizes: tuple[int, ...] = (coarse, fine) if coarse >= FEWEST_COARSE_TERMS else ()

    @cached_property
    def landmarks(self) -> Landmarks:
        """The rows on which the kernel fits' terms are centred."""
        return Landmarks(self.columns, self.core, max(self.kernel_sizes))

    @property
    def nbytes(self) -> int:
        held = self.core, self.freedom, self.leading, self.bins, self.tables
        kernels = sum(8 * count * (self.n + count) for count in self.kernel_sizes)  # If needed.
        return kernels + sum(part.nbytes for part in held) + sum(f.nbytes for f in self.factors)
