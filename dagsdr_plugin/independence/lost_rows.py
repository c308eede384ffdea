"""Lost rows are no evidence: the tests that show whether a set, or its gaps, hid a dependence."""

from ..data.table import Table
from .tester import Question


def controls(table: Table, question: Question) -> list[Question]:
    """Return the test again, on its own rows, without each conditioning column that costs rows.

    A large p-value shows independence only if all of these find dependence. Otherwise the
    dependence was gone before that column was added. The costliest column comes first. In a
    conditioning set ``~c`` keeps the rows where c is observed, and does not condition on it.
    """
    x, y, given = question
    gappy = sorted(j for j in x + y + given if table.incomplete[j])
    rows = table.count(tuple(gappy))
    without = {c: table.count(tuple(j for j in gappy if j != c)) for c in given if c in gappy}
    costly = sorted((c for c in without if without[c] > rows), key=lambda c: -without[c])
    # Columns with the same gaps cost no rows one by one, so they go together.
    groups = [[c] for c in costly]
    shared = [c for c in without if c not in costly]
    if shared and table.count(tuple(j for j in gappy if j not in shared)) > rows:
        groups.append(shared)
    return [(x, y, tuple(sorted(~c if c in group else c for c in given))) for group in groups]
