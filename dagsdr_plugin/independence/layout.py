"""Which cells each block of the CCCO has, given how many features the variables and S have.

A *cell* is the product of one feature of X, one of Y and one of S. The answer depends on counts
alone, so it is worked out once and then looked up.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .reduction import MEAN, SHAPE, SIZE

# A block that is conjoined with S is left out if it has more cells than this. Each cell costs a
# pass over the rows, and so many would share too little power.
MOST_CONJOINED_CELLS = 1024
# The roles that are features of a variable's residual, and not of the variable itself.
RESIDUAL_ROLES = (MEAN, SIZE, SHAPE)

# The columns of ``Layout.blocks``. START and STOP delimit the block's part of ``members``. RANK is
# that of its cells, and CORRELATIONS is its number of canonical correlations.
START, STOP, RANK, CORRELATIONS, EXCHANGEABLE, DEGREE, IS_LINEAR = range(7)


class Block(NamedTuple):
    """The roles of the two variables' features, the degree of the set's, and a Cauchy weight."""

    x: int
    y: int
    degree: int
    weight: float

    @property
    def is_linear(self) -> bool:
        return (self.x, self.y, self.degree) == (MEAN, MEAN, 0)


class Layout(NamedTuple):
    """The distinct blocks that apply to a test.

    Attributes
    ----------
    cells : for each distinct cell, the positions of its features in X, Y and S. Blocks overlap.
    members : the blocks' cells, as rows of ``cells``, one block after another.
    blocks : a row for each block.
    weights : the blocks' Cauchy weights. A category's roles share their features, so several
        kinds of block can be one block, which then has the sum of their weights.
    linear_weight : the part of the linear block's weight that is its own.
    """

    cells: Ints
    members: Ints
    blocks: Ints
    weights: Floats
    linear_weight: float


class Layouts:
    """Lays out some kinds of block. One whose roles differ also counts with X and Y exchanged."""

    def __init__(self, kinds: Iterable[Block]) -> None:
        kinds = list(kinds)
        self.kinds = kinds + [k._replace(x=k.y, y=k.x) for k in kinds if k.x != k.y]
        self.of = lru_cache(maxsize=256)(self._lay_out)

    def _lay_out(
        self, x_spans: bytes, x_homogeneous: bool, y_spans: bytes, y_homogeneous: bool,
        s_spans: bytes,
    ) -> Layout:  # fmt: skip
        """Return the layout for three tables of spans, as in ``Reduction``, given as bytes."""
        x, y, s = (
            [tuple(span) for span in np.frombuffer(spans, int).reshape(-1, 3).tolist()]
            for spans in (x_spans, y_spans, s_spans)
        )
        cells: dict[tuple[int, ...], int] = {}
        weights: dict[tuple[object, ...], float] = {}
        members: list[int] = []
        blocks = []
        for kind in self.kinds:
            spans = x[kind.x], y[kind.y], s[kind.degree]
            first, second, third = (range(low, high) for low, high, _ in spans)
            x_rank, y_rank, s_rank = (rank for _, _, rank in spans)
            too_wide = kind.degree and len(first) * len(second) * len(third) > MOST_CONJOINED_CELLS
            if too_wide or not (rank := x_rank * y_rank * s_rank):
                continue
            # A homogeneous residual can be permuted against anything, but not once it is tied to
            # its row's S.
            x_free = x_homogeneous and kind.x in RESIDUAL_ROLES
            y_free = y_homogeneous and kind.y in RESIDUAL_ROLES
            exchangeable = x_free and y_free if kind.degree else x_free or y_free
            if (key := (spans, exchangeable)) not in weights:
                start = len(members)
                members += [cells.setdefault(c, len(cells)) for c in product(first, second, third)]
                sizes = start, len(members), rank, min(x_rank, y_rank)
                blocks.append((*sizes, exchangeable, kind.degree, kind.is_linear))
            weights[key] = weights.get(key, 0.0) + kind.weight
        return Layout(
            np.array(list(cells), np.int64).reshape(-1, 3),
            np.array(members, np.int64),
            np.array(blocks, np.int64).reshape(-1, IS_LINEAR + 1),
            np.array(list(weights.values()), np.float64),
            sum(kind.weight for kind in self.kinds if kind.is_linear),
        )
