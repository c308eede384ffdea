"""Near-exact relations, such as a rounded total, by which columns explain each other away.

If total = a + b, then y is independent of a and b given the total, and of the total given a and b.
Both cannot remove edges, or y would have none, though it depends on all three.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement

import numpy as np

from ..data.table import Table
from ..graph.graphs import Pair, pair
from .problem import Problem, Tested

# A relation is near exact if it leaves less than this share of the variance: rounding to a tenth
# of a standard deviation leaves a quarter as much.
LEFT_OVER = 0.005
# So plain a relation shows in this many rows.
ROWS = 2000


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
