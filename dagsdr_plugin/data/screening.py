"""Columns that the search leaves out: constants, identifiers and copies."""

import re

import numpy as np

from .table import MIN_ROWS, Table

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|index|key|row|no|nr)|unnamed: \d+)|.*[a-z]I[Dd]")
_TIME = re.compile(r"(?i)(.*[\W_])?(year|month|week|day|date|time|age|dose|t)s?([\W_].*)?")
# Text that is distinct in more than this share of the rows names them rather than groups them.
DISTINCT_SHARE = 0.9


def screen(table: Table) -> tuple[dict[int, str], dict[int, int]]:
    """Return the reason for leaving out each such column, and the original of each copy."""
    reasons = {j: reason for j in range(table.n_columns) if (reason := _useless(table, j))}
    originals = {}
    for group in table.copies():
        kept = [j for j in group if j not in reasons]
        for j in kept[1:]:
            originals[j] = kept[0]
            reasons[j] = f"a copy of {table.label(kept[:1])}"
    return dict(sorted(reasons.items())), originals


def _useless(table: Table, index: int) -> str | None:
    values, name = table.observed(index), str(table.names[index])
    distinct = len(np.unique(values))
    if len(values) < MIN_ROWS:
        return "almost empty" if len(values) else "empty"
    if distinct == 1:
        return "constant"
    if table.categorical[index]:
        return "an identifier" if distinct > DISTINCT_SHARE * len(values) else None
    if distinct == len(values) and (values % 1 == 0).all():
        counts_rows = (np.diff(values) == 1).all() and not _TIME.fullmatch(name)
        if counts_rows or _IDENTIFIER.fullmatch(name):
            return "an identifier"
    return None
