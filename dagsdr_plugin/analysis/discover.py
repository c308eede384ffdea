"""``discover``: the search from end to end."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from numbers import Real
from os import PathLike
from typing import Any, Literal

import numpy as np

from ..data.contexts import read_targets
from ..data.inputs import chosen_columns
from ..execution.runner import running
from ..graph.knowledge import Knowledge
from ..independence.options import DEFAULT_MEMORY_MB, Options, check_integer
from ..independence.tester import Tester
from ..results.assemble import build_result
from ..results.discovery import Discovery
from .dependence import check_independent_rows
from .design import make_design
from .inputs import Inputs, read_inputs
from .searching import Search
from .selection import select
from .stability import Resampling

DEFAULT_ALPHA = 0.01
# A warning lists this many pairs; the result has them all.
MOST_LISTED = 5


def check_alpha(alpha: Any) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha must be a number between 0 and 1; got {alpha!r}")
    return float(alpha)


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
    keep: Hashable | Sequence[Hashable] | None = None,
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
    keep : list, optional
        Columns to search although they look like identifiers.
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
    search = _search(method, hidden, refine, alpha, max_depth)
    bootstrap = check_integer("bootstrap", bootstrap, 0)
    lags = None if lags is None else check_integer("lags", lags, 0)
    n_jobs = _check_jobs(n_jobs)
    options = Options(procedure, dim, n_clusters, n_permutations, seed)
    options.check_reaches(search.alpha)

    inputs = read_inputs(data, categorical, context, lags, time, groups)
    table = inputs.table
    known = _knowledge(inputs, forbidden, required, tiers, knowledge)
    acted_on = read_targets(targets, inputs.contexts, table.names)
    needed = {"required": set(chain(*known.required)), "targets": set(chain(*acted_on.values()))}
    selection = select(inputs, chosen_columns(keep, table.names, "keep").union(*needed.values()))
    left_out = {**selection.left_out, **inputs.roles}
    for option, columns in needed.items():
        for j in sorted(columns & left_out.keys()):
            raise ValueError(
                f"{option}: {table.label([j])} is {left_out[j]}, so it can have no arrow"
            )
    if lags is None:
        check_independent_rows(inputs, selection)
    if selection.left_out:
        listed = "; ".join(f"{table.label([j])} is {why}" for j, why in selection.left_out.items())
        warnings.warn(f"left out of the search: {listed}", stacklevel=2)
    design = make_design(inputs, selection, lags or 0, known, acted_on)
    resampling = Resampling(design, search, options, memory_mb)
    if bootstrap:
        resampling.check()

    searched = design.variables.searched
    tester = Tester(searched, cache_path=cache_path, memory_mb=memory_mb, **asdict(options))
    with running(tester, n_jobs, client, progress) as ask:
        found = search(design, ask, progress)
    resamples = resampling.graphs(bootstrap, n_jobs, client, progress) if bootstrap else None
    result = build_result(
        design.variables, found, known, resamples, search.alpha, len(tester.verdicts),
        hidden=search.hidden, options=asdict(options),
    )  # fmt: skip
    if untested := result.untested:
        listed = "; ".join(f"{a!r} and {b!r}" for a, b in untested[:MOST_LISTED])
        more = f"; `untested` lists all {len(untested)}" * (len(untested) > MOST_LISTED)
        warnings.warn(f"seen together on too few rows to test: {listed}{more}", stacklevel=2)
    return result


def _search(method: Any, hidden: Any, refine: Any, alpha: Any, max_depth: Any) -> Search:
    if method not in ("order", "pc"):
        raise ValueError(f"method must be 'order' or 'pc'; got {method!r}")
    refine = method == "order" if refine is None else refine
    for name, flag in (("hidden", hidden), ("refine", refine)):
        if not np.isscalar(flag) or flag not in (False, True):
            raise ValueError(f"{name} must be True or False; got {flag!r}")
    if max_depth is not None:
        max_depth = check_integer("max_depth", max_depth, 0)
    return Search(method, bool(hidden), bool(refine), check_alpha(alpha), max_depth)


def _check_jobs(n_jobs: Any) -> int | None:
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, Real) or not float(n_jobs).is_integer() or not n_jobs:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all cores; got {n_jobs!r}")
    return int(float(n_jobs))


def _knowledge(inputs: Inputs, forbidden: Any, required: Any, tiers: Any, path: Any) -> Knowledge:
    """Join the options' knowledge of the user's columns to that of a file."""
    names, contexts = inputs.table.names, [context.column for context in inputs.contexts]
    known = Knowledge.parse(names, forbidden, required, tiers, contexts)
    if path is None:
        return known
    if not isinstance(path, str | PathLike):
        raise ValueError(f"knowledge must be the path of a file in Tetrad's format; got {path!r}")
    from ..graph.formats import read_knowledge

    written = [str(name) for name in names]
    read = Knowledge.parse(written, **read_knowledge(path, columns=written), exogenous=contexts)
    if known.tiers and read.tiers:
        raise ValueError("tiers are given twice: by the option, and in the knowledge file")
    known = replace(
        known,
        forbidden=known.forbidden | read.forbidden,
        required=known.required | read.required,
        tiers=known.tiers or read.tiers,
    )
    known.check(names)
    return known
