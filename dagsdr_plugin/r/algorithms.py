"""pcalg's ``pc`` and ``fci`` and kpcalg's ``kpc``, with this test or the hosts' own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.discover import DEFAULT_ALPHA, check_alpha, named_table
from ..arrays import Ints
from ..data.table import Table
from ..hosts.causal_learn import SDRCCCO
from ..independence.correlation import correlation_matrix
from .session import Callbacks, driver, interface, require

KERNEL_METHODS = ("dcc.gamma", "hsic.gamma", "dcc.perm", "hsic.perm", "hsic.clust")
ARROWHEAD = 2


@dataclass(frozen=True, eq=False)
class RGraph:
    """A graph that R found.

    Attributes
    ----------
    adjacency : ndarray of shape (p, p)
        ``[i, j] = 1`` and ``[j, i] = 0`` is i -> j, and for ``fci`` i o-> j too. Both 1 is any
        other edge.
    names : list
        The columns.
    marks : ndarray or None
        For ``fci``, the mark at j of the edge between i and j: 1 circle, 2 arrowhead, 3 tail.
    n_tests : int
        How many tests the host asked for, repeats included.
    fit : rpy2 object
        The host's own result.
    """

    adjacency: Ints
    names: list[Any]
    marks: Ints | None
    n_tests: int
    fit: Any = field(repr=False)


def pc(
    data: Any, alpha: float = DEFAULT_ALPHA, indep_test: Any = SDRCCCO, **options: Any
) -> RGraph:
    """Run ``pcalg::pc`` on a DataFrame or an array.

    Parameters
    ----------
    data : DataFrame or array of shape (n, p)
    alpha : float
        An edge goes when some p-value reaches this.
    indep_test : SDRCCCO, "gaussCItest" or "kernelCItest"
        Any class that is built from the data and called like ``SDRCCCO`` will do.
    **options
        ``r_options``, a dict of further arguments for the R function, such as
        ``{"m.max": 2, "skel.method": "stable.fast"}``. The rest go to the test: those of
        ``SDRCCCO``; ``correlation="pearson"`` or ``"rank"`` for ``gaussCItest``; ``ic_method``,
        by default ``"dcc.gamma"``, for ``kernelCItest``.

    Returns
    -------
    RGraph
    """
    return _run("pc", data, alpha, indep_test, **options)


def fci(
    data: Any, alpha: float = DEFAULT_ALPHA, indep_test: Any = SDRCCCO, **options: Any
) -> RGraph:
    """Run ``pcalg::fci``, with the arguments of ``pc``."""
    return _run("fci", data, alpha, indep_test, **options)


def kpc(
    data: Any, alpha: float = DEFAULT_ALPHA, indep_test: Any = SDRCCCO, **options: Any
) -> RGraph:
    """Run ``kpcalg::kpc``, with the arguments of ``pc``. Its regressions need numeric columns."""
    return _run("kpc", data, alpha, indep_test, **options)


def _run(
    algorithm: str,
    data: Any,
    alpha: float,
    indep_test: Any,
    *,
    categorical: Any = None,
    r_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> RGraph:
    arguments = {"alpha": check_alpha(alpha), **(r_options or {})}
    if arguments.get("numCores", 1) != 1:
        raise ValueError("numCores must be 1: R cannot call Python from several threads")
    table, callbacks = named_table(data, categorical), Callbacks()
    require("pcalg")
    if algorithm == "kpc" or indep_test == "kernelCItest":
        require("kpcalg")
    if algorithm == "kpc" or isinstance(indep_test, str):
        _check_numeric(table, "kpc" if algorithm == "kpc" else indep_test)
    if isinstance(indep_test, str):
        if algorithm == "kpc" and indep_test == "gaussCItest":
            raise ValueError("kpc tests residuals, which gaussCItest's fixed correlations cannot")
        statistics = _host_statistics(table, indep_test, options)
        test = {"name": indep_test, "poll": callbacks.wrap(lambda: 0)}
    else:
        statistics, test = {}, python_test(table, indep_test, options, callbacks)
    values = [algorithm, table.values.ravel(), [str(name) for name in table.names], test]
    marks, calls, fit = callbacks.call(
        driver()["run"], *map(to_r, [*values, statistics, arguments])
    )
    matrix = np.array(list(marks)).reshape(table.n_columns, -1).T
    adjacency = matrix != 0
    if algorithm == "fci":
        adjacency &= (matrix.T != ARROWHEAD) | (matrix == ARROWHEAD)
    pag = matrix if algorithm == "fci" else None
    return RGraph(adjacency.astype(int), table.names, pag, int(calls[0]), fit)


def python_test(
    table: Table, test_class: Any, options: dict[str, Any], callbacks: Callbacks
) -> dict[str, Any]:
    """Return the two callbacks of the driver's ``python_test``."""
    ours = isinstance(test_class, type) and issubclass(test_class, SDRCCCO)
    tester = test_class(table if ours else table.values.T, **options)
    if ours:
        tester.warn_of_copies()
    # Residuals are other data, which the user's cache file must not receive.
    swapped_options = {name: value for name, value in options.items() if name != "cache_path"}

    def ask(indices: Any) -> float:
        x, y, *given = (index - 1 for index in indices[:])
        return float(tester(x, y, tuple(given)))

    def swap(values: Any) -> float:
        nonlocal tester
        tester = test_class(np.array(values).reshape(-1, table.n_rows).T, **swapped_options)
        return 0

    return {"ask": callbacks.wrap(ask), "swap": callbacks.wrap(swap)}


def _check_numeric(table: Table, user: str) -> None:
    for j in range(table.n_columns):
        if table.incomplete[j] or (table.categorical[j] and table.values[j].max() > 1):
            raise ValueError(
                f"{user} needs complete numeric columns, and {table.label([j])} is not one"
            )


def _host_statistics(table: Table, name: str, options: dict[str, Any]) -> dict[str, Any]:
    statistics: dict[str, Any]
    if name == "gaussCItest":
        matrix = correlation_matrix(table, options.pop("correlation", "pearson"))
        statistics = {"C": matrix.ravel(), "n": table.n_rows}
    elif name == "kernelCItest":
        statistics = {"ic.method": options.pop("ic_method", KERNEL_METHODS[0])}
        if statistics["ic.method"] not in KERNEL_METHODS:
            raise ValueError(f"ic_method must be one of {', '.join(KERNEL_METHODS)}")
    else:
        raise ValueError(
            f"indep_test must be SDRCCCO, 'gaussCItest' or 'kernelCItest'; got {name!r}"
        )
    if options:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    return statistics


def to_r(value: Any) -> Any:
    """Convert a dict, a string, numbers or a matrix to an R value."""
    r = interface()
    if isinstance(value, r.Sexp):
        return value
    if isinstance(value, dict):
        return r.baseenv["list"](**{name: to_r(item) for name, item in value.items()})
    array = np.asarray(value)
    kind = {"b": r.BoolSexpVector, "U": r.StrSexpVector}.get(array.dtype.kind)
    if kind:
        vector = kind(array.ravel("F").tolist())
    else:
        vector = r.FloatSexpVector.from_memoryview(array.astype(float).ravel("F").data)
    return r.baseenv["matrix"](vector, len(array)) if array.ndim == 2 else vector
