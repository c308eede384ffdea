"""pcalg's ``pc`` and ``fci`` and kpcalg's ``kpc``, with this test or the hosts' own."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np

from ..analysis.discover import DEFAULT_ALPHA, check_alpha
from ..data.repeats import count_once
from ..data.table import Table
from ..hosts.causal_learn import SDRCCCO
from ..hosts.tester import keeping_edge
from ..independence.correlation import correlation_matrix
from .result import RGraph
from .session import Callbacks, driver, interface, require

KERNEL_METHODS = ("dcc.gamma", "hsic.gamma", "dcc.perm", "hsic.perm", "hsic.clust")


def pc(
    data: Any,
    alpha: float = DEFAULT_ALPHA,
    indep_test: Any = SDRCCCO,
    *,
    r_options: Mapping[str, Any] | None = None,
    categorical: Any = None,
    groups: Any = None,
    procedure: Literal["adaptive", "paper"] | None = None,
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int | None = None,
    cache_path: str | PathLike[str] | None = None,
    memory_mb: float | None = None,
    correlation: Literal["pearson", "rank"] | None = None,
    ic_method: str | None = None,
) -> RGraph:
    """Run ``pcalg::pc`` on a DataFrame or an array.

    Parameters
    ----------
    data : DataFrame or array of shape (n, p)
    alpha : float
        An edge goes when some p-value reaches this.
    indep_test : SDRCCCO, "gaussCItest" or "kernelCItest"
        Any class that is built from the data and called like ``SDRCCCO`` will do.
    r_options : dict, optional
        Further arguments of the R function, such as ``{"m.max": 2}``. None is R's ``NULL``.
    categorical, groups, procedure, dim, n_clusters, n_permutations, seed, cache_path, memory_mb
        As in ``SDRCCCO``.
    correlation : "pearson" or "rank"
        For ``gaussCItest``; Pearson's by default.
    ic_method : str
        For ``kernelCItest``; ``"dcc.gamma"`` by default.

    Returns
    -------
    RGraph
    """
    return _run("pc", **locals())


def fci(
    data: Any,
    alpha: float = DEFAULT_ALPHA,
    indep_test: Any = SDRCCCO,
    *,
    r_options: Mapping[str, Any] | None = None,
    categorical: Any = None,
    groups: Any = None,
    procedure: Literal["adaptive", "paper"] | None = None,
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int | None = None,
    cache_path: str | PathLike[str] | None = None,
    memory_mb: float | None = None,
    correlation: Literal["pearson", "rank"] | None = None,
    ic_method: str | None = None,
) -> RGraph:
    """Run ``pcalg::fci``, with the arguments of ``pc``."""
    return _run("fci", **locals())


def kpc(
    data: Any,
    alpha: float = DEFAULT_ALPHA,
    indep_test: Any = SDRCCCO,
    *,
    r_options: Mapping[str, Any] | None = None,
    categorical: Any = None,
    groups: Any = None,
    procedure: Literal["adaptive", "paper"] | None = None,
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int | None = None,
    cache_path: str | PathLike[str] | None = None,
    memory_mb: float | None = None,
    correlation: Literal["pearson", "rank"] | None = None,
    ic_method: str | None = None,
) -> RGraph:
    """Run ``kpcalg::kpc``, with the arguments of ``pc``. Its regressions need numeric columns."""
    return _run("kpc", **locals())


def _run(
    algorithm: str,
    data: Any,
    alpha: float,
    indep_test: Any,
    r_options: Mapping[str, Any] | None,
    categorical: Any,
    groups: Any,
    **options: Any,
) -> RGraph:
    options = {name: value for name, value in options.items() if value is not None}
    arguments = {name: value for name, value in (r_options or {}).items() if value is not None}
    arguments["alpha"] = alpha = check_alpha(arguments.get("alpha", alpha))
    if arguments.get("numCores", 1) != 1:
        raise ValueError("numCores must be 1: R cannot call Python from several threads")
    table, callbacks = Table.from_data(data, categorical, groups, named=True), Callbacks()
    if table.n_columns < 2:
        raise ValueError(f"a graph needs two columns; the data have only {table.label([0])}")
    labels = _labels(table.names)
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
        table = count_once(table)
        statistics, test = {}, python_test(table, indep_test, options, callbacks, alpha)
    values = [algorithm, table.values.ravel(), labels, test, statistics, arguments]
    found, calls, fit = callbacks.call(driver()["run"], *map(to_r, values))
    matrix = np.array(list(found)).reshape(table.n_columns, -1).T
    return RGraph.from_pcalg(table.names, matrix, algorithm == "fci", int(calls[0]), fit)


def _labels(names: list[Any]) -> list[str]:
    """Return the names as R's package graph takes them: not empty, and without its separator."""
    labels = [str(name).replace("|", "\N{BROKEN BAR}") or " " for name in names]
    for label in (label for label in labels if labels.count(label) > 1):
        raise ValueError(f"two columns are named {label!r}; rename one")
    return labels


def python_test(
    table: Table, test_class: Any, options: dict[str, Any], callbacks: Callbacks, alpha: float
) -> dict[str, Any]:
    """Return the two callbacks of the driver's ``python_test``."""
    ours = isinstance(test_class, type) and issubclass(test_class, SDRCCCO)
    tester = test_class(table if ours else table.values.T, **options)
    if ours:
        tester.check_alpha(alpha, removes_at_alpha=True)
        tester.warn_of_copies()
    # Residuals are other data, which the user's cache file must not receive.
    swapped_options = {name: value for name, value in options.items() if name != "cache_path"}
    if table.groups is not None:
        swapped_options["groups"] = table.groups

    def ask(indices: Any) -> float:
        x, y, *given = (index - 1 for index in indices[:])
        if type(tester) is SDRCCCO:
            return keeping_edge(tester.for_search(tester.question(x, y, tuple(given))).pvalue)
        return keeping_edge(float(tester(x, y, tuple(given))))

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
