"""What the R package calls. Arguments arrive as plain vectors, with R's one-based indices."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..data.table import NamedColumns, Table
from ..independence.tester import Tester


def _table(columns: dict[str, Any]) -> Table:
    """Read what the R function ``as_columns`` made."""
    names, flags = np.atleast_1d(columns["names"]).tolist(), np.atleast_1d(columns["categorical"])
    return Table.from_data(
        NamedColumns(zip(names, np.asarray(columns["values"]).T, strict=True)), flags
    )


def check_text(name: str, values: list[str]) -> None:
    """Refuse a column of text that is really numbers."""
    Table.from_data(NamedColumns([(name, np.array(values, dtype=object))]))


def _with_warnings(function: Callable[[], Any]) -> dict[str, Any]:
    """Return a value with its warnings, for R to raise as its own."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        value = function()
    return {"value": value, "warnings": [str(warning.message) for warning in caught]}


def _tester(columns: dict[str, Any], options: dict[str, Any]) -> Tester:
    tester = Tester(_table(columns), **options)
    tester.warn_of_copies()
    return tester


def make_tester(columns: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Return two functions of the indices c(x, y, S): the p-value, and the statistic with it."""

    def make() -> dict[str, Any]:
        tester = _tester(columns, options)

        def pvalue(indices: Sequence[int]) -> float:
            return tester(indices[0] - 1, indices[1] - 1, tuple(j - 1 for j in indices[2:]))

        def both(indices: Sequence[int]) -> list[float]:
            x, y, *given = (j - 1 for j in indices)
            result = tester.test(x, y, given)
            return [result.statistic, result.pvalue]

        return {"pvalue": pvalue, "both": both}

    return _with_warnings(make)


def single_test(
    columns: dict[str, Any], widths: Sequence[int], options: dict[str, Any]
) -> dict[str, Any]:
    """Test the first ``widths[0]`` columns against the next ``widths[1]``, given the rest."""

    def run() -> dict[str, Any]:
        tester = _tester(columns, options)
        result = tester.test(*np.split(np.arange(tester.table.n_columns), np.cumsum(widths)))
        fields = {name: getattr(result, name) for name in ("statistic", "pvalue", "n", "procedure")}
        return fields | {"predictors": [np.array(part) for part in result.sufficient_predictors]}

    return _with_warnings(run)


def discover(columns: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Return a search's result as plain values, with the layout of its plot."""
    from ..analysis.discover import discover as search
    from ..results.layout import STYLES, geometry

    def run() -> dict[str, Any]:
        result = search(_table(columns), **options)
        rows = [(basis, *style) for basis, style in STYLES.items()]
        styles = dict(
            zip(
                ("basis", "legend", "colour", "line"),
                map(list, zip(*rows, strict=True)),
                strict=True,
            )
        )
        return {
            "adjacency": result.adjacency.astype(float),
            "edges": result.edges.to_dict("list"),
            "left_out": result.left_out,
            "alpha": result.alpha,
            "layout": geometry(result)._asdict() | {"styles": styles},
        }

    return _with_warnings(run)
