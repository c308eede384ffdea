"""Columns that the search leaves out: constants, identifiers and copies."""

import re
from collections.abc import Collection

import numpy as np

from .copies import find_copies
from .limits import MIN_ROWS
from .table import Table

# Distinct whole numbers are an identifier under one of these names.
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|unnamed: \d+)|.*[a-z]I[Dd]")
# Under one of these, or a name that says nothing, they must also look like a numbering.
_NUMBERING = re.compile(
    r"(?i)(.*[\W_])?(no|nr|num|number|key|row)\.?|(row[\W_]?)?(index|idx|names?)|rownum"
    r"|subject|patient|participant|respondent|person|case|sample|record|obs|observation"
    r"|serial|seq|counter|[a-z]?\d+|column_?\d+|[xn#]?"
)
# A numbering fills at least this share of its range. Measurements that dense would have ties.
NUMBERING_DENSITY = 0.1
# Text that is distinct in more than this share of the rows names them rather than groups them.
DISTINCT_SHARE = 0.9


def screen(table: Table, keep: Collection[int] = ()) -> tuple[dict[int, str], dict[int, int]]:
    """Return the reason for leaving out each such column, and the original of each copy.

    A column in ``keep`` is never taken for an identifier, and is the original of its copies.
    """
    reasons, numberings = {}, []
    for j in range(table.n_columns):
        values = table.observed(j)
        if len(values) < MIN_ROWS:
            reasons[j] = "almost empty" if len(values) else "empty"
        elif values.min() == values.max():
            reasons[j] = "constant"
        elif table.categorical[j]:
            if j not in keep and len(np.unique(values)) > DISTINCT_SHARE * len(values):
                reasons[j] = "an identifier"
        elif (values == values.round()).all() and len(np.unique(values)) == len(values):
            if j not in keep and _IDENTIFIER.fullmatch(str(table.names[j])):
                reasons[j] = "an identifier"
            elif len(values) >= NUMBERING_DENSITY * (values.max() - values.min()):
                numberings.append(j)
    named = [j for j in numberings if _NUMBERING.fullmatch(str(table.names[j]))]
    if len(named) == 1 and named[0] not in keep:  # Several such columns are ranks.
        reasons[named[0]] = "an identifier"
    useful = [j for j in range(table.n_columns) if j not in reasons]
    originals = {}
    for head, *others in find_copies(table, useful, keep):
        for j in others:
            originals[j] = head
            reasons[j] = f"a copy of {table.label([head])}"
    return dict(sorted(reasons.items())), originals
