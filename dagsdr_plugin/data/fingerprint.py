"""How stored results name the data that they belong to.

Files written by release 0.1 must stay readable, so these rules are that release's and never change,
whatever becomes of the way in which a table is read, screened or ordered.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .encoding import encode, holds_numbers
from .table import Source, Table, column_digest

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|index|key|row|no|nr)|unnamed: \d+)|.*[a-z]I[Dd]")
_TIME = re.compile(r"(?i)(.*[\W_])?(year|month|week|day|date|time|age|dose|t)s?([\W_].*)?")


def table_fingerprint(table: Table, rows: Any = slice(None)) -> str:
    """Return the hash of the input that a table came from, or of some rows of that input."""
    if (source := table.source) is None:
        return table.select(range(table.n_columns), rows).digest
    columns = (_column(source, j) for j in range(len(source.columns)))
    return _joined(column_digest(_numbered(v, kind)[rows], kind) for v, kind in columns)


def search_fingerprint(source: Source) -> str:
    """Return the hash that release 0.1's ``discover`` wrote: of the columns that it kept."""
    kept: list[tuple[Floats, bool]] = []
    groups: dict[frozenset[int], list[list[Any]]] = {}
    for j, (name, _) in enumerate(source.columns):
        values, kind = _column(source, j)
        values = _numbered(values, kind)
        seen = values[~np.isnan(values)]
        if not len(seen):
            continue
        # Each group of copies is its first column, and whether one of them has been kept.
        suspects = groups.setdefault(frozenset((int(seen.argmin()), int(seen.argmax()))), [])
        group = next((group for group in suspects if _copies(group[0], values)), None)
        if group is None:
            suspects.append(group := [values, False])
        if not group[1] and not _useless(str(name), seen, kind):
            group[1] = True
            kept.append((values, kind))
    return _joined(sorted(column_digest(*column) for column in kept))


def _joined(digests: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _column(source: Source, j: int) -> tuple[Floats, bool]:
    """Return a column in which every object but a number, a date too, makes a category."""
    name, column = source.columns[j]
    if name in source.columns.numbers:
        column = np.array(source.columns.numbers[name], float)
    objects = column.dtype.kind not in "biufmM" and column.dtype != "category"
    text = objects and not holds_numbers(np.asarray(column, dtype=object))
    return encode(name, column, text or j in source.marked)[:2]


def _numbered(values: Floats, categorical: bool) -> Floats:
    """Number a category's levels by their first appearance."""
    if not categorical:
        return values
    codes = pd.factorize(values)[0]
    return np.where(codes < 0, np.nan, codes)


def _useless(name: str, seen: Floats, categorical: bool) -> bool:
    distinct = len(np.unique(seen))
    if len(seen) < 10 or distinct == 1:
        return True
    if categorical:
        return distinct > 0.9 * len(seen)
    counts_rows = (np.diff(seen) == 1).all() and not _TIME.fullmatch(name)
    whole = distinct == len(seen) and (seen % 1 == 0).all()
    return bool(whole and (counts_rows or _IDENTIFIER.fullmatch(name)))


def _copies(first: Floats, second: Floats) -> bool:
    if not np.array_equal(seen := ~np.isnan(first), ~np.isnan(second)):
        return False
    first, second = first[seen], second[seen]
    counts = len(np.unique(first)), len(np.unique(second))
    return min(counts) >= 0.99 * max(counts) and any(
        (np.diff(other[np.lexsort((other, first))]) >= 0).all() for other in (second, -second)
    )
