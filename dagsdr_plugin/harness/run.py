"""``compare``: every method on every data set, in parallel, saved as it goes."""

import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from math import nan
from os import PathLike
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from ..analysis.discover import check_alpha
from ..files import replacing
from ..graph.scores import score
from ..independence.options import check_integer
from ..progress import progress_bar
from ..r import MissingRError
from .datasets import DataSet, simulated, subsampled
from .folder import Folder, Row, Task, identity
from .methods import (
    PAPER_METHODS,
    PYTHON_ENGINE,
    R_ENGINE,
    Method,
    r_problem,
    resolve,
    timed,
    warm_up,
)
from .report import Comparison
from .workers import Worker

ALPHA_GRID = (0.001, 0.01, 0.05, 0.2)
ENGINES = {"auto": None, "r": R_ENGINE, "python": PYTHON_ENGINE}


def compare(
    model: str | Sequence[str] | None = None,
    n: int | Sequence[int] | None = None,
    p: int | Sequence[int] = 10,
    *,
    neighbours: float | Sequence[float] = 2,
    repeats: int = 10,
    methods: Any = PAPER_METHODS,
    engine: str = "auto",
    alpha: float = 0.05,
    alpha_grid: Sequence[float] = ALPHA_GRID,
    data: Any = None,
    edges: Any = None,
    categorical: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Comparison:
    """Run several methods on identical data sets, and score them against the true graph.

    Parameters
    ----------
    model, n, p, neighbours : a value or a list each
        The simulation: ``"gaussian"``, ``"cos"`` (the default) or ``"mixed"``; rows (200);
        columns; and expected neighbours a node. Every combination is run.
    repeats : int
        Data sets for each combination.
    methods : list or dict
        Names among ``A``, ``B``, ``C``, ``D``, ``D-paper``, ``RCIT``; ``order``, ``pc`` and
        ``pc-refined``, the searches of ``discover``; and, in R, ``C-hsic`` and ``kpc``. Or
        functions ``f(data, alpha)`` that return an adjacency matrix. A dict's keys are the labels.
    engine : {"auto", "r", "python"}
        By default R is used where pcalg and kpcalg are installed.
    alpha : float
        The level of every score but the ROC areas.
    alpha_grid : list of float
        The levels of the ROC areas. Each costs another run; ``()`` leaves the areas out.
    data, edges, categorical : optional
        Your own table in place of a model, and its reference graph: (cause, effect) pairs, or
        any form or file that ``check_graph`` reads. Each data set is then ``n`` of its rows.
    seed : int
        Seeds the data sets.
    n_jobs : int, optional
        Worker processes; -1 is all cores.
    time_limit : float, optional
        Seconds for one run. A run that passes it, or fails, is recorded as such.
    out : path, optional
        A folder for ``results.csv``, ``settings.json`` and ``shd.png``. A second call resumes,
        and may add methods or repeats; other settings are refused. Calls may share it at once.
    progress : bool
        Show a bar on standard error.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from dagsdr_plugin import compare
    >>> found = compare("cos", 200, 5, repeats=2, methods=["A", "D"], engine="python")
    >>> found.results["method"].tolist()
    ['A', 'D', 'A', 'D']
    """
    alpha, grid = check_alpha(alpha), sorted(set(map(check_alpha, alpha_grid)))
    repeats, seed = check_integer("repeats", repeats, 1), check_integer("seed", seed, 0)
    if time_limit is not None and not time_limit > 0:
        raise ValueError(f"time_limit must be a positive number of seconds; got {time_limit!r}")
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {', '.join(ENGINES)}; got {engine!r}")
    if data is None and edges is None:
        sets = list(
            simulated(model or "cos", 200 if n is None else n, p, neighbours, repeats, seed)
        )
    elif model is None and data is not None:
        sets = list(subsampled(data, edges, categorical, n, repeats, seed))
    else:
        raise ValueError("give either a model, or data with its edges")
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")  # It was replaced.
        workers = [stack.enter_context(Worker()) for _ in range(effective_n_jobs(n_jobs))]
        chosen = _engine(engine, workers[0])
        resolved = resolve(methods, chosen)
        tasks = [(data_set, method) for data_set in sets for method in resolved]
        settings = {"engine": chosen, "alpha": alpha, "alpha_grid": grid, "seed": seed}
        folder = Folder(out, settings | {"time_limit": time_limit}, tasks)
        todo = folder.missing()
        finished = stack.enter_context(closing(_run_all(todo, workers, alpha, grid, time_limit)))
        for row in progress_bar(finished, len(todo), "Runs", progress):
            folder.add(row)
    comparison = Comparison(folder.results())
    if out is not None:
        with replacing(Path(out) / "shd.png") as temporary:
            comparison.plot().savefig(temporary)
    return comparison


def _engine(engine: str, worker: Worker) -> str:
    """Choose the engine. R is tried in a worker, because a broken one can end its process."""
    if engine == "python":
        return PYTHON_ENGINE
    try:
        problem = worker.call(None, r_problem)
    except RuntimeError:
        problem = "R crashed as it started: run dagsdr doctor"
    if problem and engine == "r":
        raise MissingRError(problem)
    return PYTHON_ENGINE if problem else R_ENGINE


def _run_all(
    tasks: Sequence[Task],
    workers: Sequence[Worker],
    alpha: float,
    grid: Sequence[float],
    limit: float | None,
) -> Generator[Row, None, None]:
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(data_set: DataSet, method: Method) -> Row:
        worker = idle.get()
        try:
            return _run_one(worker, data_set, method, alpha, grid, limit)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        for future in as_completed([threads.submit(run, *task) for task in tasks]):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _run_one(
    worker: Worker,
    data_set: DataSet,
    method: Method,
    alpha: float,
    grid: Sequence[float],
    limit: float | None,
) -> Row:
    row = identity(data_set, method)
    row |= {"alpha": alpha, "status": "ok"} | dict.fromkeys(score(data_set.dag, data_set.dag), nan)
    row |= {"seconds": nan, "n_tests": nan, "error": ""}
    arguments = (method, data_set.table)
    seed = data_set.label["repeat"]
    try:
        worker.call(None, warm_up, method)
        estimate, tests, seconds = worker.call(limit, timed, *arguments, alpha, seed)
        row |= score(estimate, data_set.dag) | {"seconds": seconds, "n_tests": tests}
        others = [
            estimate if a == alpha else worker.call(limit, timed, *arguments, a, seed)[0]
            for a in grid
        ]
        row |= score(estimate, data_set.dag, others)
    except Exception as error:
        late = isinstance(error, TimeoutError)
        reason = f"over {limit} s" if late else " ".join(f"{type(error).__name__}: {error}".split())
        if np.isnan(row["seconds"]):
            row |= {"status": "timeout" if late else "failed", "error": reason}
        else:
            row["error"] = f"on the alpha grid: {reason}"
    return {name: round(float(v), 6) if isinstance(v, float) else v for name, v in row.items()}
