"""Signs that the rows are not independent, looked for when the user has not said."""

import re
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from ..arrays import Floats, Ints
from ..data.table import Table
from ..data.timeline import seconds
from .inputs import Inputs
from .selection import MANY_GROUPS, Selection

# Dependence is plain at this correlation of neighbouring rows, if it is also so many standard
# errors from zero. Two columns with this much inflate a correlation's variance by 13 percent.
PLAIN, STANDARD_ERRORS = 0.25, 4.0
# Most stretches of this many rows lie within one condition of a stacked table.
STRETCH = 24
# A column is sorted if this share of its changes from row to row go one way, and dates if that
# share do: a panel's dates fall back at each new series.
SORTED, IN_ORDER = 0.9, 0.7
# A column that changes between fewer than this share of the rows labels stacks of rows.
STACKED = 0.05
# Cosines that fit what depends smoothly on a sorted column.
COSINES = 12
# The first rows and columns show enough, and bound the cost.
MOST_ROWS, MOST_TERMS = 20_000, 200
# An identifier of repeated measures has at least this many values. Rows with the same value share
# this much of some column's variance, at this level of significance.
FEWEST_GROUPS, SHARED, SIGNIFICANCE = 10, 0.1, 1e-6
_UNIT = re.compile(
    r"(?i:(.*[\W_])?(id|subject|subj|person|patient|participant|individual|user|household|animal"
    r"|family|school|class|clinic|hospital|centre|center|cluster|firm)([\W_]?(id|no|nr|number|code))?)|.*[a-z]I[Dd]"
)
_REMEDY = (
    "Pass lags=1 or more for a time series, groups= for repeated measures, or lags=0 to say that "
    "the rows are independent"
)


def check_independent_rows(inputs: Inputs, selection: Selection) -> None:
    """Stop where rows in the order of their dates depend on each other; else warn of any sign."""
    first = selection.rows[:MOST_ROWS]
    table = inputs.table.select(range(inputs.table.n_columns), first)
    columns, contexts = selection.columns, [context.column for context in inputs.contexts]
    if inputs.table.groups is not None:
        if inputs.table.groups.max() + 1 >= MANY_GROUPS:
            return None  # The test allows for any dependence within a group.
        values = np.vstack([table.values, inputs.table.groups[first]])
        contexts.append(table.n_columns)
        table = Table([*table.names, "groups"], values, [*table.categorical, True])
    for when in (dates[first] for dates in inputs.dates):
        in_order = _one_way(np.diff(seconds(when))) >= IN_ORDER
        rows = np.arange(table.n_rows) if in_order else np.argsort(seconds(when), kind="stable")
        if found := _dependent(table, columns, contexts, rows, when):
            seen = f"column {table.label(found[:1])} depends on its value in the row before"
            if in_order:
                raise ValueError(
                    f"the rows are in the order of their dates, and {seen}, which would give false "
                    f"edges. {_REMEDY}"
                )
            return _warn(f"with the rows in the order of their dates, {seen}")
    if (unit := _identifier(table, selection.columns)) is not None:
        name = table.label([unit])
        return _warn(
            f"column {name} looks like the identifier of repeated measures (groups={name})"
        )
    found = _dependent(table, columns, contexts, np.arange(table.n_rows), None)
    # A correlation's variance grows only if both columns are autocorrelated (Bartlett 1935).
    if len(found) > 1:
        _warn(f"columns {table.label(found[:2])} depend on their values in the row before")


def _warn(sign: str) -> None:
    warnings.warn(
        f"the rows may not be independent, which gives false edges: {sign}. {_REMEDY}", stacklevel=4
    )


def _scores(table: Table) -> Floats:
    """Return each column's normal scores, with 0 for a missing value."""
    ranks = pd.DataFrame(table.values.T).rank()
    return np.asarray(np.nan_to_num(ndtri(((ranks - 0.5) / ranks.count()).to_numpy(float).T)))


def _one_way(changes: Floats) -> float:
    """Return the share of changes that go the commoner way."""
    up, down = (changes > 0).sum(), (changes < 0).sum()
    return float(max(up, down) / max(up + down, 1))


def _dependent(
    table: Table,
    columns: list[int],
    contexts: list[int],
    rows: Ints,
    dates: pd.DatetimeIndex | None,
) -> list[int]:
    """Return the columns whose residuals are plainly autocorrelated, the plainest first.

    The residuals are from the contexts, the columns by which the table is laid out, and those that
    only restate the date.
    """
    if len(rows) < STRETCH:
        return []
    part = table.select(columns + contexts, rows)
    ordering = _ordering(part, None if dates is None else dates[rows])
    ordering = sorted({*ordering, *range(len(columns), part.n_columns)})
    rest = [j for j in range(part.n_columns) if j not in ordering]
    if not rest:
        return []
    terms = [np.ones(len(rows)), *(term for j in ordering for term in _terms(part, j))]
    design = np.array(terms[: min(MOST_TERMS, len(rows) // 4)]).T
    values = _scores(part.select(rest)).T
    residuals = values - design @ np.linalg.lstsq(design, values, rcond=1e-8)[0]
    # A slow drift is dependence too, unless it may come from unlabelled stacks or from a curve of
    # a sorted column. The median over short stretches does not see those.
    curves = any(len(np.unique(part.observed(j))) > 4 * COSINES for j in ordering)
    length = STRETCH if dates is None or curves else len(rows)
    stretches = residuals[: len(rows) // length * length].reshape(len(rows) // length, length, -1)
    stretches = stretches - stretches.mean(axis=1, keepdims=True)
    products = (stretches[:, 1:] * stretches[:, :-1]).sum(axis=1)
    correlations = np.median(products / ((stretches**2).sum(axis=1) + 1e-6), axis=0) + 1 / length
    # Columns with few rows off their commonest value, or few seen at all, give rough estimates.
    kurtosis = (values**4).mean(axis=0) / ((values**2).mean(axis=0) ** 2 + 1e-300)
    least = np.maximum(PLAIN, STANDARD_ERRORS * np.sqrt(np.maximum(kurtosis / 3, 1) / len(rows)))
    plain = np.flatnonzero(np.abs(correlations) > least)
    return [columns[rest[k]] for k in plain[np.argsort(-np.abs(correlations[plain]))]]


def _ordering(table: Table, dates: pd.DatetimeIndex | None) -> list[int]:
    """Return the columns that stack, cycle or sort the rows, or that restate their dates."""
    stacks, rising = [], []
    for j in range(table.n_columns):
        changes = np.diff(values := table.observed(j))
        count = np.count_nonzero(changes)
        in_runs = table.categorical[j] and count < len(set(values))
        if count <= STACKED * len(changes) or in_runs or _cycles(values):
            stacks.append(j)
        elif not table.categorical[j] and _one_way(changes) >= SORTED:
            rising.append(j)
    if dates is None:
        return stacks + rising
    elapsed = seconds(dates)
    fields = (dates.month, dates.day, dates.day_of_week, dates.hour, dates.isocalendar().week)
    clocks = [j for j in rising if _is_linear(table.values[j], elapsed)]
    for field in fields:
        _, first, at = np.unique(np.asarray(field, float), return_index=True, return_inverse=True)
        clocks += np.flatnonzero((table.values == table.values[:, first[at]]).all(axis=1)).tolist()
    # One column that only rises may be the key of a sort; several are totals over time.
    rising = [j for j in rising if j not in clocks]
    return sorted({*stacks, *clocks, *(rising if len(rising) == 1 else ())})


def _cycles(values: Floats) -> bool:
    """Tell whether a column repeats one pattern, as a factor of a designed experiment does."""
    returns = np.flatnonzero((values[1:] == values[0]) & (values[:-1] != values[0])) + 1
    return any(np.array_equal(values[k:], values[:-k]) for k in returns[:1] if k < len(values) / 2)


def _is_linear(values: Floats, elapsed: Floats) -> bool:
    return bool(np.nanstd(elapsed) and abs(pd.Series(values).corr(pd.Series(elapsed))) > 1 - 1e-6)


def _terms(table: Table, j: int) -> Iterator[Floats]:
    levels, codes = np.unique(table.values[j], return_inverse=True)
    if table.categorical[j] or len(levels) <= 4 * COSINES:
        return ((codes == k).astype(float) for k in range(1, min(len(levels), MOST_TERMS)))
    share = codes / len(levels)
    return iter([share, *(np.cos(np.pi * k * share) for k in range(1, COSINES))])


def _identifier(table: Table, columns: Sequence[int]) -> int | None:
    """Return a column of labels, each on several rows, whose rows are alike in other columns."""
    for j in columns:
        values = table.values[j]
        if table.incomplete[j] or (values % 1).any():
            continue
        _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if len(sizes) < FEWEST_GROUPS or sizes.mean() < 1.5:
            continue
        # Without a telling name, the labels must be many and either equally common or in runs.
        laid_out = sizes.min() == sizes.max() or (np.diff(codes) != 0).sum() < len(sizes)
        many = len(sizes) >= 2 * FEWEST_GROUPS and len(sizes) >= sizes.mean() / 2
        if _UNIT.fullmatch(str(table.names[j])) or (laid_out and many):
            others = table.select([k for k in columns if k != j])
            if any(
                _alike(column, codes, sizes, table.categorical[j]) for column in _scores(others)
            ):
                return j
    return None


def _alike(values: Floats, codes: Ints, sizes: Ints, unordered: bool) -> bool:
    """Tell by one-way analysis of variance whether the labels' means differ, beyond a smooth curve.

    Differences of successive means cancel the curve, which is what a quantity such as age gives.
    """
    means = np.bincount(codes, values) / sizes
    freedom = len(values) - len(sizes)
    within = ((values - means[codes]) ** 2).sum() / freedom + 1e-12
    if unordered:
        between = (sizes * (means - values.mean()) ** 2).sum() / (len(sizes) - 1)
    else:
        weights = 1 / (1 / sizes[:-2] + 4 / sizes[1:-1] + 1 / sizes[2:])
        between = (weights * np.diff(means, 2) ** 2).mean()
    share = (between - within) / (between + (sizes.mean() - 1) * within)
    return bool(share > SHARED and fdtrc(len(sizes) / 2, freedom, between / within) < SIGNIFICANCE)
