"""Near-exact relations, such as a rounded total, by which columns explain each other away.

If total = a + b, then y is independent of a and b given the total, and of the total given a and b.
Both cannot remove edges, or y would have none, though it depends on all three.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.table import Columns, Table
from ..graph.graphs import Pair, pair
from .problem import Problem, Tested

# A relation is near exact if it leaves less than this share of the variance: rounding to a tenth
# of a standard deviation leaves a quarter as much.
LEFT_OVER = 0.005
# So plain a relation shows in this many rows.
ROWS = 2000

# For each table, the level numbers of the columns met so far; None if most values are distinct.
_LEVELS: WeakKeyDictionary[Table, dict[int, Ints | None]] = WeakKeyDictionary()


def explained_away(
    problem: Problem, tests: dict[Pair, Tested], new: Iterable[Pair]
) -> Iterator[tuple[Pair, set[int]]]:
    """Yield each newly separated pair that owes it to stand-ins for one end, and those columns.

    A stand-in for x helps to fix x, and has itself lost its edge to the other end because of x.
    Of two new separations that undo each other, that with the larger p-value holds.
    """

    def separated(edge: Pair) -> bool:
        return edge in tests and tests[edge].verdict.pvalue > problem.alpha

    waiting = set(filter(separated, new))
    for edge in sorted(waiting, key=lambda edge: (-tests[edge].verdict.pvalue, edge)):
        given = tests[edge].given
        for x, y in (edge, edge[::-1]):
            lost = {c: pair(c, y) for c in given if pair(c, y) not in waiting}
            standins = {c for c, e in lost.items() if separated(e) and x in tests[e].given}
            if standins and any(
                nearly_fixed(problem.table, c, {x, *given} - {c}) for c in (x, *standins)
            ):
                yield edge, standins
                break
        waiting.remove(edge)


def nearly_fixed(table: Table, x: int, given: Iterable[int]) -> bool:
    """Tell whether a quadratic in the ``given`` columns leaves next to nothing of x."""
    columns = [j for j in (x, *sorted(given)) if not table.categorical[j]]
    values = table.values[columns][:, ~np.isnan(table.values[columns]).any(axis=0)][:, :ROWS]
    if table.categorical[x] or not values.size:
        return False
    spread = values.std(axis=1, keepdims=True)
    own, *others = (values - values.mean(axis=1, keepdims=True)) / np.where(spread, spread, 1)
    factors = combinations_with_replacement([np.ones(len(own)), *others], 2)
    terms = np.column_stack([u * v for u, v in factors])
    residual = own - terms @ np.linalg.lstsq(terms, own, rcond=None)[0]
    return bool(residual @ residual < LEFT_OVER * (len(own) - terms.shape[1]))


def identifies(table: Table, given: Columns, x: int) -> bool:
    """Tell whether most rows lie in runs that agree on ``given``, and on x too.

    In a designed experiment a measurement can name the run, and with it every setting. No smooth
    curve shows that, so the test does not see it, though those rows hold no evidence.
    """
    if (own := _levels(table, x)) is None:
        return False
    tied = [levels for c in given if (levels := _levels(table, c)) is not None]
    # A further column can split the runs into single rows, so each is also tried alone.
    parts = [[levels] for levels in tied] + ([tied] if len(tied) > 1 else [])
    return any(_agrees(own, part) for part in parts)


def _agrees(own: Ints, tied: list[Ints]) -> bool:
    rows = np.min([own, *tied], axis=0) >= 0
    runs = np.zeros(rows.sum(), int)
    for levels in tied:
        runs = pd.factorize(runs * len(levels) + levels[rows])[0]
    values, first = own[rows], np.unique(runs, return_index=True)[1]
    if not len(values):
        return False
    fixed = np.bincount(runs, values != values[first][runs])[runs] == 0
    fixed[first] = False  # A run's first row agrees with itself in any case.
    # Where one value is common, its runs agree by chance, so the other values must agree too.
    rarer = values != np.bincount(values).argmax()
    return bool(2 * fixed.sum() > len(fixed) and 2 * fixed[rarer].sum() > rarer.sum())


def _levels(table: Table, column: int) -> Ints | None:
    known = _LEVELS.setdefault(table, {})
    if column not in known:
        levels, values = pd.factorize(table.values[column, :ROWS])
        known[column] = levels if 2 * len(values) <= (levels >= 0).sum() else None
    return known[column]
