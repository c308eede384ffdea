"""One test on loose arrays."""

from typing import Any

import pandas as pd

from ..data.inputs import NamedColumns, as_array, as_pandas, split_columns
from .result import CITestResult
from .tester import Tester


def ci_test(
    x: Any,
    y: Any,
    z: Any = None,
    *,
    categorical: Any = None,
    groups: Any = None,
    procedure: str = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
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
    groups : array-like of shape (n,), or str, optional
        Each row's person, school or site, where the rows of one may depend on each other. A name
        is that of a column of ``z``, which is then not conditioned on.
    procedure, dim, n_clusters, n_permutations, seed
        As in ``SDRCCCO``.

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
    names = [name for name, _ in columns]
    if isinstance(groups, str):
        positions["z"] = [j for j in positions["z"] if names[j] != groups]
    if isinstance(categorical, str):
        categorical = [categorical]
    if pd.api.types.is_list_like(categorical):
        categorical = [
            j
            for item in categorical
            for j in ([item] if item in names else positions.get(item, [item]))
        ]
    tester = Tester(
        NamedColumns(columns), categorical=categorical, groups=groups, procedure=procedure,
        dim=dim, n_clusters=n_clusters, n_permutations=n_permutations, seed=seed,
    )  # fmt: skip
    return tester.test(*positions.values())


def _named(role: str, data: Any) -> list[tuple[Any, Any]]:
    data = as_pandas(data)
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
