"""``discover``: the search from end to end."""

import warnings
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..data.screening import screen
from ..data.table import Table
from ..execution.runner import running
from ..graph.knowledge import Knowledge
from ..independence.tester import Options, Tester, check_integer, check_rows
from ..progress import progress_bar
from ..results.discovery import Discovery, build_result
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
            found = pc_search(Problem(table, ask, self.alpha, self.max_depth, knowledge))
            if self.refine and table.n_columns > 1:
                from ..search.refine.decide import refine

                graph, support = refine(table, found.graph, found.support, knowledge)
                found = replace(found, graph=graph, support=support)
        return found


def discover(
    data: Any,
    alpha: float = DEFAULT_ALPHA,
    *,
    max_depth: int | None = None,
    forbidden: Any = None,
    required: Any = None,
    tiers: Any = None,
    refine: bool = False,
    bootstrap: int = 0,
    categorical: Any = None,
    n_jobs: int | None = None,
    client: Any = None,
    cache_path: str | PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> Discovery:
    """Learn a causal graph from a table by DAG-PC.

    Constant and identifier columns, and later copies of a column, are named in a warning and
    left out of the search.

    Parameters
    ----------
    data : DataFrame or array of shape (n, p)
        An array's columns are called X1, X2 and so on.
    alpha : float
        An edge goes when some test of its ends has a p-value above this.
    max_depth : int, optional
        The largest conditioning set.
    forbidden, required : list of (cause, effect), optional
        Arrows, by column name. A pair forbidden in both directions is never tested.
    tiers : list of lists, optional
        Column names, earliest first. No arrow points to an earlier tier.
    refine : bool
        Improve the graph by a model of each variable's noise. It finds more arrows, and assumes
        more.
    bootstrap : int
        The number of resamples that give each edge its stability.
    categorical : list, optional
        Numeric columns that are unordered categories.
    n_jobs : int, optional
        Worker processes, through joblib; -1 is all cores. The result does not depend on it.
    client : distributed.Client, optional
        Run the tests on this Dask cluster.
    cache_path : path, optional
        A file of p-values, from which a run that was stopped resumes.
    progress : bool
        Show a bar on standard error when a step takes more than two seconds.
    **options
        ``procedure``, ``dim``, ``n_clusters``, ``n_permutations``, ``seed`` and ``memory_mb``,
        as in ``SDRCCCO``.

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
    of_test = {name: value for name, value in options.items() if name != "memory_mb"}
    Options.parse(of_test).check_reaches(alpha)
    table = named_table(data, categorical)
    knowledge = Knowledge.parse(table.names, forbidden, required, tiers)
    left_out, originals = screen(table)
    for j in sorted(left_out.keys() & {end for arrow in knowledge.required for end in arrow}):
        raise ValueError(f"required: {table.label([j])} is {left_out[j]}, so it can have no arrow")
    if left_out:
        listed = "; ".join(f"{table.label([j])} is {why}" for j, why in left_out.items())
        warnings.warn(f"left out of the search: {listed}", stacklevel=2)
    # Searching in an order set by content is what makes the order of the columns irrelevant.
    columns = sorted(set(range(table.n_columns)) - set(left_out), key=table.digests.__getitem__)
    tester = Tester(table.select(columns), cache_path=cache_path, **options)
    search = _Search(alpha, max_depth, knowledge.among(columns), refine, n_jobs, client, progress)
    found = search(tester)
    stability = _stability(search, tester, bootstrap, options) if bootstrap else None
    return build_result(
        table.names, columns, found, stability, left_out, originals, knowledge,
        alpha, len(tester.verdicts),
    )  # fmt: skip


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


def _stability(search: _Search, tester: Tester, resamples: int, options: Any) -> Floats:
    """Return the share of resamples with i -> j at [0, i, j], and with i --- j at [1, i, j]."""
    table, rng = tester.table, np.random.default_rng(tester.options.seed)
    counts = np.zeros((2, table.n_columns, table.n_columns))
    quiet = replace(search, progress=False)
    for _ in progress_bar(range(resamples), resamples, "Resamples", search.progress):
        rows = rng.choice(table.n_rows, round(RESAMPLE_SHARE * table.n_rows), replace=False)
        matrix = quiet(
            Tester(table.select(range(table.n_columns), rows), **options)
        ).graph.adjacency()
        counts += matrix > matrix.T, matrix & matrix.T
    return counts / resamples
