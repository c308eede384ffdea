"""One test on loose arrays."""

from typing import Any

import pandas as pd

from ..data.table import NamedColumns, as_array, split_columns
from .result import CITestResult
from .tester import Tester


def ci_test(
    x: Any, y: Any, z: Any = None, *, categorical: Any = None, **options: Any
) -> CITestResult:
    """Test whether ``x`` and ``y`` are independent given ``z``.

    Parameters
    ----------
    x, y : array-like, Series or DataFrame of shape (n,) or (n, k)
        Rows are matched by position. Rows with a missing value are left out.
    z : array-like, Series or DataFrame of shape (n,) or (n, k), optional
        The conditioning variables.
    categorical : list, optional
        Numeric columns that are unordered categories: positions among the columns of x, y and z
        side by side, column names, or ``"x"``, ``"y"`` and ``"z"`` for a whole argument.
    **options
        ``procedure``, ``dim``, ``n_clusters``, ``n_permutations`` and ``seed``, as in ``SDRCCCO``.

    Returns
    -------
    CITestResult

    References
    ----------
    Solea, Li and Kim, "Learning causal graphs via nonlinear sufficient dimension reduction".

    Examples
    --------
    >>> import numpy as np
    >>> from dagsdr_plugin import ci_test
    >>> z, u, v = np.random.default_rng(1).normal(size=(3, 500))
    >>> x, y = z**2 + u, z**2 + v
    >>> ci_test(x, y).pvalue < 0.001
    True
    >>> result = ci_test(x, y, z)
    >>> result.pvalue > 0.05, result.dims
    (True, (1, 1))
    """
    if isinstance(z, list | tuple) and not z:
        z = None
    parts = {"x": _named("x", x), "y": _named("y", y), "z": [] if z is None else _named("z", z)}
    lengths = {role: len(part[0][1]) for role, part in parts.items() if part}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{role} has {length}" for role, length in lengths.items())
        raise ValueError(f"unequal lengths: {listed} rows")
    columns: list[tuple[Any, Any]] = []
    positions = {}
    for role, part in parts.items():
        positions[role] = list(range(len(columns), len(columns) + len(part)))
        columns += part
    if isinstance(categorical, str):
        categorical = [categorical]
    if pd.api.types.is_list_like(categorical):
        names = [name for name, _ in columns]
        categorical = [
            j
            for item in categorical
            for j in ([item] if item in names else positions.get(item, [item]))
        ]
    return Tester(NamedColumns(columns), categorical=categorical, **options).test(
        *positions.values()
    )


def _named(role: str, data: Any) -> list[tuple[Any, Any]]:
    if isinstance(data, pd.DataFrame):
        return [
            (name if isinstance(name, str) else f"{role}[{name}]", v) for name, v in data.items()
        ]
    if isinstance(data, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        name = getattr(data, "name", None)
        return [(name if isinstance(name, str) else role, data)]
    array = as_array(data)
    if array.ndim not in (1, 2):
        raise ValueError(f"{role} must have one or two dimensions; got {array.ndim}")
    if array.ndim == 1:
        return [(role, array)]
    return [(f"{role}[{j}]", column) for j, column in split_columns(array)]
