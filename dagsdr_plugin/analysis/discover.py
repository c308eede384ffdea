"""``discover``: the search from end to end."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Real
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.screening import screen
from ..data.table import Table
from ..data.variables import Node, Variables
from ..execution.runner import running
from ..graph.graphs import Graph
from ..graph.knowledge import Knowledge
from ..independence.tester import DEFAULT_MEMORY_MB, Options, Tester, check_integer, check_rows
from ..progress import progress_bar
from ..results.assemble import build_result
from ..results.discovery import Discovery
from ..search.order import order_search, refine
from ..search.pc import pc_search
from ..search.problem import Found, Problem

DEFAULT_ALPHA = 0.01
# A resample has as many distinct rows as a bootstrap sample would, 1 - 1/e, and no repeats.
RESAMPLE_SHARE = 0.632


def check_alpha(alpha: Any) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha must be a number between 0 and 1; got {alpha!r}")
    return float(alpha)


@dataclass(frozen=True)
class _Search:
    method: str
    alpha: float
    max_depth: int | None
    knowledge: Knowledge
    refine: bool
    n_jobs: int | None
    client: Any
    progress: bool

    def __call__(self, tester: Tester) -> Found:
        with running(tester, self.n_jobs, self.client, self.progress) as ask:
            table, knowledge = tester.table, self.knowledge
            problem = Problem(table, ask, self.alpha, self.max_depth, knowledge, self.refine)
            if self.method == "order" and table.n_columns > 1:
                return order_search(problem)
            found = pc_search(problem)
            if self.refine and table.n_columns > 1:
                found = refine(problem, found)
        return found


def discover(
    data: Any,
    alpha: float = DEFAULT_ALPHA,
    *,
    method: Literal["order", "pc"] = "order",
    hidden: bool = False,
    context: Hashable | Sequence[Hashable] | None = None,
    targets: Mapping[Any, Any] | None = None,
    lags: int | None = None,
    time: Hashable | None = None,
    groups: Any = None,
    refine: bool | None = None,
    max_depth: int | None = None,
    forbidden: Iterable[Sequence[Hashable]] | None = None,
    required: Iterable[Sequence[Hashable]] | None = None,
    tiers: Iterable[Any] | None = None,
    knowledge: str | PathLike[str] | None = None,
    bootstrap: int = 0,
    categorical: Any = None,
    n_jobs: int | None = None,
    client: Any = None,
    cache_path: str | PathLike[str] | None = None,
    progress: bool = True,
    procedure: Literal["adaptive", "paper"] = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
    memory_mb: float = DEFAULT_MEMORY_MB,
) -> Discovery:
    """Learn a causal graph from a table.

    Constant and identifier columns, and later copies of a column, are named in a warning and
    left out of the search.

    Parameters
    ----------
    data : DataFrame or array of shape (n, p)
        An array's columns are called X1, X2 and so on.
    alpha : float
        An edge goes when a test of its ends has a p-value above this.
    method : "order" or "pc"
        A search over causal orders, in which the test has the last word on each edge; or the
        paper's Algorithm 1.
    hidden : bool
        Allow for common causes that the table lacks, and return a PAG.
    context : column or list of columns, optional
        Which experiment, site or batch each row came from. A context causes and is never caused.
    targets : dict, optional
        For conditions of a context, the columns that each is known to act on, such as
        ``{"drug": ["mek"]}``.
    lags : int, optional
        The rows are a time series: search for effects that take up to this many steps. 0 says
        that the rows are independent.
    time : column, optional
        Each row's date or step. Without it, time comes from a date index or the row order.
    groups : column or array, optional
        Each row's person, school or site. With ``lags``, a group is one series.
    refine : bool, optional
        Direct edges by a model of each variable's noise, which finds more arrows and assumes
        more. On by default with ``method="order"``, and off with ``"pc"``.
    max_depth : int, optional
        The largest conditioning set.
    forbidden, required : list of (cause, effect), optional
        Arrows, by column name.
    tiers : list of lists, optional
        Column names, earliest first. No arrow points to an earlier tier.
    knowledge : path, optional
        A knowledge file in Tetrad's format.
    bootstrap : int
        The number of resamples that give each edge its stability.
    categorical : list, optional
        Numeric columns that are unordered categories.
    n_jobs : int, optional
        Worker processes, through joblib; -1 is all cores. The result does not depend on it.
    client : distributed.Client, optional
        Run on this Dask cluster.
    cache_path : path, optional
        A file of p-values, from which a run that was stopped resumes.
    progress : bool
        Show a bar on standard error when a step takes more than two seconds.
    procedure, dim, n_clusters, n_permutations, seed, memory_mb
        The test's options, as in ``SDRCCCO``. ``seed`` also draws the resamples.

    Returns
    -------
    Discovery

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from dagsdr_plugin import discover
    >>> sun, rain, noise = np.random.default_rng(0).normal(size=(3, 400))
    >>> table = pd.DataFrame({"sun": sun, "rain": rain, "crop": sun - rain**2 + noise})
    >>> print(discover(table))
    sun --> crop
    rain --> crop
    """
    alpha, bootstrap = check_alpha(alpha), check_integer("bootstrap", bootstrap, 0)
    if max_depth is not None:
        max_depth = check_integer("max_depth", max_depth, 0)
    if n_jobs is not None and not check_integer("n_jobs", n_jobs, -1):
        raise ValueError("n_jobs must be a number of workers, or -1 for all cores; got 0")
    if method not in ("order", "pc"):
        raise ValueError(f"method must be 'order' or 'pc'; got {method!r}")
    if hidden or lags or any(x is not None for x in (context, targets, time, groups, knowledge)):
        raise NotImplementedError("hidden, lags, time, groups, context, targets and knowledge")
    of_test = Options(procedure, dim, n_clusters, n_permutations, seed)
    of_test.check_reaches(alpha)
    options = {**asdict(of_test), "memory_mb": memory_mb}
    refine = method == "order" if refine is None else refine
    table = named_table(data, categorical)
    known = Knowledge.parse(table.names, forbidden, required, tiers)
    left_out, originals = screen(table)
    for j in sorted(left_out.keys() & {end for arrow in known.required for end in arrow}):
        raise ValueError(f"required: {table.label([j])} is {left_out[j]}, so it can have no arrow")
    if left_out:
        listed = "; ".join(f"{table.label([j])} is {why}" for j, why in left_out.items())
        warnings.warn(f"left out of the search: {listed}", stacklevel=2)
    # Searching in an order set by content is what makes the order of the columns irrelevant.
    columns = sorted(set(range(table.n_columns)) - set(left_out), key=table.digests.__getitem__)
    tester = Tester(table.select(columns), cache_path=cache_path, **options)
    search = _Search(
        method, alpha, max_depth, known.among(columns), refine, n_jobs, client, progress
    )
    found = search(tester)
    stability = _stability(search, tester, bootstrap, options) if bootstrap else None
    variables = Variables(table, tester.table, tuple(map(Node, columns)), left_out, originals)
    return build_result(
        variables, found, known, stability, alpha, len(tester.verdicts), options=asdict(of_test)
    )


def named_table(data: Any, categorical: Any = None) -> Table:
    """Read the data of a graph: at least two columns, each with a name of its own."""
    table = Table.from_data(data, categorical)
    if not isinstance(data, pd.DataFrame | Table):
        table.names = [f"X{j + 1}" for j in range(table.n_columns)]
    if table.n_columns < 2:
        raise ValueError(f"a graph needs two columns; the data have only {table.label([0])}")
    check_rows(table)
    names = pd.Index(map(str, table.names))
    if names.has_duplicates:
        raise ValueError(f"two columns are named {names[names.duplicated()][0]!r}; rename one")
    return table


def _stability(search: _Search, tester: Tester, resamples: int, options: Any) -> list[Graph]:
    """Return the graph of each resample."""
    table, rng = tester.table, np.random.default_rng(tester.options.seed)
    quiet, graphs = replace(search, progress=False), []
    for _ in progress_bar(range(resamples), resamples, "Resamples", search.progress):
        rows = rng.choice(table.n_rows, round(RESAMPLE_SHARE * table.n_rows), replace=False)
        graphs.append(quiet(Tester(table.select(range(table.n_columns), rows), **options)).graph)
    return graphs
