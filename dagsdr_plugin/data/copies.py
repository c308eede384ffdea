"""Columns that hold one variable twice: in other units, rounded, or under other labels."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..numerics.sorting import count_distinct
from .limits import FEW_LEVELS, MAX_LEVELS
from .table import Table

# Two roundings of one quantity never disagree on which of two rows is larger. They also keep this
# much correlation, which bands or a censored column do not: whole inches and centimetres of
# height pass the first, and the second is for ranks, where the relation is curved.
LINEAR_COPY, CURVED_COPY = 0.995, 0.9995
# Values that differ by less than this share of their size are equal but for the arithmetic.
EQUAL = 1e-13
# So many rows rule out nearly every pair that is not a copy, before any pair is read whole.
SAMPLE_ROWS = 128


def find_copies(
    table: Table, among: Collection[int] | None = None, preferred: Collection[int] = ()
) -> list[list[int]]:
    """Return the groups of copies ``among`` some columns, each led by its original.

    That is a ``preferred`` column, or else the one that says most: the most complete, and a
    category before numbers that stand for its levels. Of equals it is the first.
    """
    if table.n_columns < 2 or not table.n_rows:
        return []
    monotone, together = _suspects(table)
    if not (monotone | together).any():
        return []
    allowed = set(range(table.n_columns) if among is None else among)
    partners = defaultdict(set)
    for i, j in (*_renamings(table, together), *_roundings(table, monotone)):
        if {i, j} <= allowed:
            partners[i].add(j)
            partners[j].add(i)

    def precedence(j: int) -> tuple[bool, int, bool, int]:
        several_levels = table.categorical[j] and table.observed(j).max() > 1
        return j not in preferred, -len(table.observed(j)), not several_levels, j

    groups = []
    taken: set[int] = set()
    for head in sorted(partners, key=precedence):
        if head not in taken and (others := partners[head] - taken):
            groups.append([head, *sorted(others)])
            taken |= {head, *others}
    return sorted(groups)


def _suspects(table: Table) -> tuple[Bools, Bools]:
    """Mark the pairs that, on a sample of rows, never move apart, and that change together."""
    sample = table.values[:, :: max(1, table.n_rows // SAMPLE_ROWS)]
    before, after = sample[:, :-1], sample[:, 1:]
    slack = EQUAL * np.abs(before)
    signs = (after > before + slack).astype(np.float32) - (after < before - slack)
    sizes = signs * signs
    both = sizes @ sizes.T
    monotone, changes = np.abs(signs @ signs.T) == both, both.diagonal()
    categorical = np.array(table.categorical)
    together = (both == changes) & (monotone | categorical | categorical[:, None])
    for marks in (monotone, together):
        marks.flat[:: table.n_columns + 1] = False
    return monotone, together & together.T


def _renamings(table: Table, suspect: Bools) -> Iterator[tuple[int, int]]:
    """Yield the pairs with few levels that part the rows in just the same way."""
    alike = defaultdict(list)
    for j in np.flatnonzero(suspect.any(axis=0)).tolist():
        codes, levels = pd.factorize(table.values[j])
        if 1 < len(levels) <= min(MAX_LEVELS, len(table.observed(j)) / 2):
            alike[codes.astype(np.int16).tobytes()].append((j, levels))
    for columns in alike.values():
        for (i, first), (j, second) in combinations(columns, 2):
            # Two measurements of the same few sites are still two, unless they rise together.
            if table.categorical[i] or table.categorical[j] or _monotone(first, second):
                yield i, j


def _roundings(table: Table, suspect: Bools) -> Iterator[tuple[int, int]]:
    """Yield the pairs of measurements that are monotone in each other, up to their rounding."""
    for j in np.flatnonzero(suspect.any(axis=0)).tolist():
        if not suspect[j].any():
            continue
        levels = np.unique(table.observed(j))
        if table.categorical[j] or len(levels) <= FEW_LEVELS:
            suspect[j] = suspect[:, j] = False
        else:
            # In sparse columns the sample says little, but a copy differs at the two extremes.
            ends = table.values[:, (table.values[j] == levels[[0, -1], None]).argmax(axis=1)]
            equal = ends[:, 0] == ends[:, 1]
            suspect[j, equal] = suspect[equal, j] = False
    for i, j in np.argwhere(np.triu(suspect)).tolist():
        if _one_quantity(table.values[i], table.values[j]):
            yield i, j


def _one_quantity(first: Floats, second: Floats) -> bool:
    seen = first == first, second == second
    both = seen[0] & seen[1]
    if both.sum() < max(seen[0].sum(), seen[1].sum()) / 2:
        return False
    first, second = first[both], second[both]
    if min(count_distinct(first), count_distinct(second)) <= FEW_LEVELS:
        return False
    if not _monotone(first, second):
        return False
    scaled = [values / np.abs(values).max() for values in (first, second)]
    if abs(np.corrcoef(scaled)[0, 1]) >= LINEAR_COPY:
        return True
    ranks = [pd.Series(values).rank() for values in (first, second)]
    return bool(abs(np.corrcoef(ranks)[0, 1]) >= CURVED_COPY)


def _monotone(first: Floats, second: Floats) -> bool:
    """Whether no two rows are ordered one way by ``first`` and the other way by ±``second``."""
    for other in (second, -second):
        ordered = other[np.lexsort((other, first))]
        if (ordered[1:] >= ordered[:-1] - EQUAL * np.abs(ordered[:-1])).all():
            return True
    return False
