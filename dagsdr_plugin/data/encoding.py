"""One column of any type as floats: numbers, seconds, ranks or the codes of a category."""

from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .inputs import as_array, as_pandas
from .text import read_text

# Arithmetic that should give one number, such as (a + 0.3) - a, leaves a few values that differ by
# less than this share of their size.
ROUNDING, ROUNDING_LEVELS = 1e-9, 32
# Where the number is zero they are this small and, being powers of two, have this few bits.
RESIDUE, RESIDUE_BITS = 1e-12, 8


class Encoded(NamedTuple):
    """A column's values, whether they are unordered codes, and the name of each code or rank."""

    values: Floats
    categorical: bool = False
    labels: list[Any] | None = None


def encode(name: Any, column: Any, marked: bool = False) -> Encoded:
    """Read a column by its type; a ``marked`` one is an unordered category whatever that is."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        if marked or not dtype.ordered:
            return _category(name, column)
        ranks = pd.Categorical(column).codes
        return Encoded(np.where(ranks < 0, np.nan, ranks), False, list(dtype.categories))
    if dtype.kind == "c":
        raise ValueError(f"column {name!r} holds complex numbers")
    if dtype.kind not in "biufmM":
        return _category(name, column) if marked else _objects(name, column)
    values = _numbers(name, column)
    if marked:
        return _category(name, column)
    return Encoded(values, False, [False, True] if dtype.kind == "b" else None)


def holds_numbers(objects: Any) -> bool:
    """Whether the objects that are present are all numbers."""
    kinds = set(map(type, objects[~pd.isna(objects)]))
    return all(issubclass(kind, Real | np.bool_ | Decimal) for kind in kinds)


def group_codes(groups: Any, n_rows: int) -> Ints:
    """Number each row's person, school or site from 0."""
    labels = as_pandas(groups)
    labels = labels if isinstance(labels, pd.Series) else as_array(labels)
    if labels.shape != (n_rows,):
        raise ValueError(
            f"groups must be a column's name, or a label for each of the {n_rows} rows; "
            f"got shape {labels.shape}"
        )
    codes = _category("groups", labels).values
    if (missing := np.isnan(codes)).any():
        raise ValueError(
            f"groups is missing in {missing.sum()} row(s), first at row position "
            f"{missing.argmax()}. Give each of them a label, or leave them out"
        )
    if not codes.any():
        raise ValueError("groups puts every row in one group, which leaves nothing independent")
    return codes.astype(np.intp)


def is_rounding_error(values: Floats, low: float, high: float) -> bool:
    """Whether a column from ``low`` to ``high`` varies only by the rounding of arithmetic."""
    size = max(abs(low), abs(high))
    if not low < high or (size > RESIDUE and high / 2 - low / 2 > ROUNDING * size):
        return False
    present = values[~np.isnan(values)]
    if high - low > ROUNDING * size:
        bits = np.frexp(present[present != 0])[0] * 2**RESIDUE_BITS
        return bool(np.mean(bits % 1 == 0) > 0.5)
    few = len(np.unique(present)) <= min(ROUNDING_LEVELS, len(present) / 2)
    return bool(few and (present % 1).any())


def _numbers(name: Any, column: Any) -> Floats:
    if column.dtype.kind in "mM":
        column = pd.Series(column)
        column = (column - column.min()).dt.total_seconds()
    if isinstance(column.dtype, np.dtype):
        values = np.asarray(getattr(column, "values", column), dtype=float)
    else:
        values = pd.Series(column).to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        row = np.isinf(values).argmax()
        raise ValueError(f"column {name!r} has an infinite value, at row position {row}")
    return values


def _objects(name: Any, column: Any) -> Encoded:
    """Read Python's numbers, dates and times, or text."""
    kind = pd.api.types.infer_dtype(column)
    if kind != "string":
        column = np.asarray(column, dtype=object)
        if holds_numbers(column):
            values = _numbers(name, np.where(pd.isna(column), np.nan, column))
            return Encoded(values, False, [False, True] if kind == "boolean" else None)
        kind = pd.api.types.infer_dtype(column[~pd.isna(column)])
    if kind in ("date", "datetime", "datetime64"):
        return Encoded(_numbers(name, pd.to_datetime(column, utc=True)))
    if kind == "period":
        return Encoded(_numbers(name, pd.PeriodIndex(column).to_timestamp()))
    if kind in ("timedelta", "timedelta64"):
        return Encoded(_numbers(name, pd.to_timedelta(column)))
    if kind == "time":
        return Encoded(_numbers(name, pd.to_timedelta(pd.Series(column).astype("string"))))
    category = _category(name, column)
    quantities = read_text(name, category.labels or [], category.values)
    return category if quantities is None else Encoded(quantities)


def _category(name: Any, column: Any) -> Encoded:
    """Number the levels in the order of their names, which ``Table`` replaces by their content."""
    if not isinstance(column.dtype, np.dtype):  # Text is numbered faster without its index.
        column = getattr(column, "array", column)
    try:
        codes, levels = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise ValueError(
            f"column {name!r} holds lists or records, not one value a row. Leave it out"
        ) from None
    labels = levels.tolist()
    order = sorted(range(len(labels)), key=[str(label) for label in labels].__getitem__)
    by_name = np.append(np.argsort(order), np.nan)  # A missing value's code is -1.
    return Encoded(by_name[codes], True, [labels[k] for k in order])
