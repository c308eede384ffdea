"""Each column as a parent, which is a few functions of it, and as a child."""

from copy import copy
from dataclasses import dataclass
from math import log

import numpy as np

from ...arrays import Floats, Ints
from ...data.table import Table
from ...numerics.algebra import whiten
from ...numerics.kernels import features_of
from ...numerics.sorting import mid_ranks
from ...regression.columns import Column
from ...regression.splines import Basis
from .density import shape_gain

# A numeric parent acts through at most so many functions, in order of frequency.
FUNCTIONS = 8
# On wide tables there are fewer, so that the Gram matrix has at most this side.
GRAM_SIDE = 10_000
# A category's rarer levels are pooled, since time grows with the square of their number.
MOST_LEVELS = 32
# A column with no more levels than this, or this share of its rows on one, has no density.
DISCRETE_LEVELS, DISCRETE_SHARE = 10, 0.25
# A column that correlates less than this with its normal scores acts through those first.
HEAVY_TAILED = 0.9
# The bandwidth, in standard deviations, of the bounded functions in products and spreads.
BANDWIDTH = 3.0


@dataclass(frozen=True)
class Child:
    """A column as a response, on the rows that have it.

    Attributes
    ----------
    responses : centred, of unit length, and 0 on other rows. A continuous column has its values
        and, unless they are normal, its normal scores. An ordinal one has its scores. A category
        has each level's contrast with the rarer levels.
    handicaps : for a continuous column, how much better its own density fits it than a normal
        one on each scale. A parent's gain is measured against that density, or a skewed or
        uniform cause would be rewarded for becoming an effect.
    untied : the responses with each rounded value spread over its interval, if there are ties. The
        first of ``responses`` is then the mean of that spreading, and falls short of unit length.
    entropy : for a discrete column, the cost of its levels' shares, which no gain can pass.
    """

    rows: Ints
    responses: Floats
    handicaps: Floats
    entropy: float = 0.0
    categorical: bool = False
    untied: Floats | None = None

    @property
    def continuous(self) -> bool:
        return len(self.handicaps) > 0


class Terms:
    """The functions of a table's columns, on at most ``limit`` evenly spaced rows.

    A function is 0 where its column is missing, which stands for the column's average effect.

    Attributes
    ----------
    functions : column j's are rows ``starts[j]`` to ``starts[j + 1]``, and are orthonormal.
    unordered : whether a column's functions enter all together, as a category's do.
    straight : whether a function is a slope or a category's contrast, and not a curve.
    bounded : shape (p, 2, n). A slope and a bend of each column, with unit variance.
    distinct, largest_share : how finely an ordered column is recorded, as its number of values
        and its commonest one's share. Any category counts as two equal halves.
    levels : a discrete column's level in each row. ``n_levels[j]`` marks a missing value.
    """

    def __init__(self, table: Table, limit: int) -> None:
        self.n, size = min(table.n_rows, limit), table.n_columns
        rows = np.arange(self.n) * table.n_rows // self.n
        self.bounded, self.levels = np.zeros((size, 2, self.n)), np.zeros((size, self.n), np.uint8)
        self.n_levels, self.unordered = np.zeros(size, int), np.zeros(size, bool)
        self.distinct, self.largest_share = np.full(size, 2), np.full(size, 0.5)
        self.children: list[Child] = []
        self._count = min(FUNCTIONS, max(GRAM_SIDE // max(size, 1), 2))
        blocks = [self._add(j, table.values[j, rows], table.categorical[j]) for j in range(size)]
        self.starts = np.cumsum([0, *map(len, blocks)])
        self.functions = np.concatenate([np.empty((0, self.n)), *blocks])
        owner = np.repeat(np.arange(size), np.diff(self.starts))
        self.straight = self.unordered[owner] | (np.arange(len(owner)) == self.starts[owner])

    def of(self, j: int) -> Floats:
        return self.functions[self.starts[j] : self.starts[j + 1]]

    def linear(self) -> "Terms":
        """Return terms in which each column is its first response, as a parent and as a child."""
        terms = copy(self)
        terms.children = [
            Child(child.rows, child.responses[:1], np.zeros(1)) for child in self.children
        ]
        terms.functions = np.concatenate([child.responses for child in terms.children])
        terms.starts = np.cumsum([0, *(len(child.responses) for child in terms.children)])
        return terms

    def _add(self, j: int, values: Floats, categorical: bool) -> Floats:
        """Record column j as a child, and return its functions as a parent."""
        rows = np.flatnonzero(~np.isnan(values))
        values = values[rows]
        if not len(rows) or values.min() == values.max():
            self.children.append(Child(rows, np.empty((0, self.n)), np.empty(0)))
            return np.empty((0, self.n))
        column = Column(values, categorical)
        self.unordered[j] = column.categorical
        if not column.categorical:
            self.distinct[j], self.largest_share[j] = column.n_levels, column.largest_share
        if column.categorical:
            level = _by_frequency(column)
            functions = responses = _contrasts(level)
            bounded = functions[:2]
        else:
            scores = _unit(column.scores()[None])
            functions, bounded = self._curves(column, scores), bounded_functions(column, 2)
            level, responses = _grouped(column), scores
        handicaps, entropy, untied = np.empty(0), 0.0, None
        if column.categorical or _is_discrete(column):
            counts = np.bincount(level)
            entropy = 2 * (len(rows) * log(len(rows)) - counts.dot(np.log(counts)))
            self.levels[j], self.n_levels[j] = len(counts), len(counts)
            self.levels[j, rows] = level
        else:
            values, rounding = _untied(column, seed=j)
            responses, handicaps = _scales(Column(values) if rounding else column)
            if rounding:
                untied = self._padded(responses.copy(), rows)
                responses[0] = _unit(column.values()[None])[0] / (1 + rounding) ** 0.5
        self.bounded[j, : len(bounded)] = self._padded(bounded, rows) * len(rows) ** 0.5
        responses = self._padded(responses, rows)
        self.children.append(Child(rows, responses, handicaps, entropy, column.categorical, untied))
        return self._padded(functions, rows)

    def _curves(self, column: Column, scores: Floats) -> Floats:
        basis = Basis(column)
        functions = basis.functions(0, basis.count(self._count))
        if abs(functions[0].dot(scores[0])) < HEAVY_TAILED:
            functions = np.concatenate([scores, functions])
        return whiten(functions)[: self._count]

    def _padded(self, functions: Floats, rows: Ints) -> Floats:
        if len(rows) == self.n:
            return functions
        out = np.zeros((len(functions), self.n))
        out[:, rows] = functions
        return out


def _is_discrete(column: Column) -> bool:
    return column.n_levels <= DISCRETE_LEVELS or column.largest_share > DISCRETE_SHARE


def _unit(rows: Floats) -> Floats:
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def orthonormal(functions: Floats) -> Floats:
    """Centre functions, and make them orthonormal in order."""
    return whiten(functions - functions.mean(axis=1, keepdims=True))


def bounded_functions(column: Column, count: int) -> Floats:
    """Return the first kernel features of a column's normal scores, orthonormal."""
    return orthonormal(features_of(column.scores(), BANDWIDTH, count))


def _by_frequency(column: Column) -> Ints:
    """Number a category's levels from the commonest."""
    rank = np.argsort(-np.diff(column.below), kind="stable").argsort()
    return np.asarray(np.minimum(rank, MOST_LEVELS - 1)[column.level])


def _contrasts(level: Ints) -> Floats:
    """Return Helmert's orthonormal contrasts of each level with all later ones."""
    counts, k = np.bincount(level), np.arange(level.max())[:, None]
    later = len(level) - counts.cumsum()
    return _unit((level == k) / counts[k] - (level > k) / later[k])


def _grouped(column: Column) -> Ints:
    """Return an ordered column's levels, joined by their mid-ranks if there are many."""
    if column.n_levels <= DISCRETE_LEVELS:
        return column.level
    middle = mid_ranks(column.below)
    group = np.unique((DISCRETE_LEVELS * middle).astype(int), return_inverse=True)[1]
    return np.asarray(group[column.level])


def _untied(column: Column, seed: int) -> tuple[Floats, float]:
    """Spread rounded values over their rounding interval, since a tie has infinite density.

    Return them, and the variance that this adds, as a share of the column's.
    """
    values = column.values()
    if column.n_levels == len(values):
        return values, 0.0
    interval = np.quantile(np.diff(column.level_values), 0.1)
    noise = np.random.default_rng(seed).uniform(-interval / 2, interval / 2, len(values))
    # The sign lets a column and its negative be spread alike.
    sign = np.sign(values[np.abs(values) > interval / 4][0])
    return values + sign * noise, interval**2 / 12 / values.var()


def _scales(column: Column) -> tuple[Floats, Floats]:
    """Return a continuous column's responses and handicaps: see ``Child``."""
    responses = _unit(np.array([column.values(), column.scores()]))
    handicap = shape_gain(responses[0])
    return (responses, np.array([handicap, 0.0])) if handicap > 0 else (responses[:1], np.zeros(1))
