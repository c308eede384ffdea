"""The test for DoWhy's ``falsify_graph`` and ``refute_causal_structure``."""

import warnings
from math import nan
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.inputs import chosen_columns
from ..independence.result import TooFewRowsError
from ..independence.single import ci_test
from .tester import keywords

ROLES = ("x", "y", "z")


def dowhy_test(
    x: Any,
    y: Any,
    z: Any = None,
    *,
    data: pd.DataFrame | None = None,
    categorical: Any = None,
    groups: Any = None,
    procedure: Literal["adaptive", "paper"] = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
) -> float:
    """Return a p-value. It is both ``independence_test`` and ``conditional_independence_test``.

    Set the options, which are ``ci_test``'s, with ``functools.partial``. DoWhy passes bare arrays,
    without names or types. Given ``data``, the frame that DoWhy has, the test knows its columns
    again by their values, so that ``categorical`` may name them and pandas categories stay such.

    With too few complete rows the p-value is NaN, which DoWhy does not count as a violation.
    """
    options = keywords(locals(), *ROLES, "data", "categorical")
    marked = [categorical] if isinstance(categorical, str) else categorical
    if data is not None:
        types = _categories(data, marked)
        x, y, z = (part if part is None else _typed(part, types) for part in (x, y, z))
        marked = None
    elif isinstance(x, np.ndarray) and np.iterable(marked):
        for name in (item for item in marked if isinstance(item, str) and item not in ROLES):
            raise ValueError(
                f"categorical: DoWhy passes no names, so {name!r} cannot be found. Give its frame "
                "too: partial(dowhy_test, data=frame, categorical=[...])"
            )
    try:
        return ci_test(x, y, z, categorical=marked, **options).pvalue
    except TooFewRowsError as error:
        warnings.warn(f"a test was skipped: {error}", stacklevel=2)
        return nan


def _categories(data: pd.DataFrame, marked: Any) -> list[pd.Series]:
    """Return the columns of a frame that are categories, ordered or not."""
    listed = chosen_columns(marked, list(data.columns), "categorical")
    return [
        column.astype(object).astype("category") if j in listed else column
        for j, (_, column) in enumerate(data.items())
        if j in listed or isinstance(column.dtype, pd.CategoricalDtype)
    ]


def _typed(part: Any, categories: list[pd.Series]) -> pd.DataFrame:
    """Return DoWhy's array as a frame, with each category that it holds in its own type."""
    frame = pd.DataFrame(part).reset_index(drop=True)
    for name, values in list(frame.items()):
        for column in categories:
            if _same(values, column):
                frame[name] = column.array
    return frame


def _same(first: pd.Series, second: pd.Series) -> bool:
    """Compare values, not types: whole numbers become floats in an array that has others."""
    present = first.notna().to_numpy()
    return np.array_equal(present, second.notna()) and np.array_equal(
        np.asarray(first[present], object), np.asarray(second[present], object)
    )
