"""Lost rows are no evidence: the tests that show whether a set, or its gaps, hid a dependence.

A large p-value shows independence only if the dependence is plain on the same rows without each
conditioning column that costs rows. In a conditioning set, ``~c`` keeps the rows where c is
observed but does not condition on it.
"""

from math import sqrt

from ..data.table import Columns, Table
from .questions import Question

# A dependence this plain, or with half of the log p-value that it has on all rows, is not lost by
# chance when a column is added. One that is barely significant often is.
PLAIN_P = 1e-6


def controls(table: Table, question: Question) -> list[Question]:
    """Return the test on its own rows, less each column that costs rows, the costliest first."""
    x, y, given = question
    gappy = sorted(j for j in x + y + given if table.incomplete[j])

    def regained(columns: list[int]) -> int:
        return table.count(tuple(j for j in gappy if j not in columns)) - rows

    rows = table.count(tuple(gappy))
    costs = {c: regained([c]) for c in given if c in gappy}
    groups = [[c] for c in sorted(costs, key=lambda c: -costs[c]) if costs[c]]
    # Columns with the same gaps cost no rows one by one, so they go together.
    if (shared := [c for c in costs if not costs[c]]) and regained(shared):
        groups.append(shared)
    return [(x, y, tuple(sorted(~c if c in group else c for c in given))) for group in groups]


def on_all_rows(given: Columns) -> Columns:
    """Return a control's conditioning set without its limits on the rows."""
    return tuple(c for c in given if c >= 0)


def still_shows(control: float, whole: float, alpha: float) -> bool:
    """Tell from a control's p-value, and that ``on_all_rows``, if the dependence is left."""
    return control <= min(alpha, max(PLAIN_P, sqrt(whole)))
