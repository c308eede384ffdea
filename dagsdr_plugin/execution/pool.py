"""Maps tasks that share one table: in this process, on joblib's workers, or on a Dask cluster."""

import os
import pickle
import sys
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import worker

# Tasks in flight per Dask thread: enough to keep it busy, few to cancel on Ctrl-C.
IN_FLIGHT = 4

Function = Callable[[Any, Any], Any]


class Pool(NamedTuple):
    """Workers that hold the shared data.

    ``map(function, tasks)`` yields ``function(shared, task)`` for each task, in order. It reads
    only a few tasks ahead, and one map must end before the next begins.
    """

    map: Callable[[Function, Iterable[Any]], Iterator[Any]]
    workers: int = 1
    remote: bool = False


def pooled(
    shared: Any,
    n_jobs: int | None = 1,
    client: Any = None,
    to_send: Callable[[Any], Any] = lambda shared: shared,
) -> AbstractContextManager[Pool]:
    """Open a pool whose workers each get ``to_send(shared)`` once; ``n_jobs`` is as in joblib."""
    # Until joblib is imported, no `parallel_config` can have asked for workers.
    if client is None and n_jobs != 1 and (n_jobs is not None or "joblib" in sys.modules):
        from joblib import effective_n_jobs
        from joblib.parallel import get_active_backend

        client = getattr(get_active_backend()[0], "client", None)
        if client is None and (workers := effective_n_jobs(n_jobs)) > 1:
            return _on_joblib(to_send(shared), workers)
    return _here(shared) if client is None else _on_dask(to_send(shared), client)


@contextmanager
def _here(shared: Any) -> Iterator[Pool]:
    with worker.one_thread():
        yield Pool(lambda function, tasks: (function(shared, task) for task in tasks))


@contextmanager
def _on_joblib(shared: Any, workers: int) -> Iterator[Pool]:
    from joblib import Parallel, delayed

    # joblib writes an array to a file once, hands each task its name, and deletes the file when
    # the last process has ended, even by a signal.
    token, pickled = uuid.uuid4().hex, np.frombuffer(pickle.dumps(shared), np.uint8)
    parallel = Parallel(
        workers, return_as="generator", batch_size=1, max_nbytes=0,
        initializer=worker.tie_to_parent, initargs=(os.getpid(),),
    )  # fmt: skip

    def spread(function: Function, tasks: Iterable[Any]) -> Any:
        return parallel(delayed(worker.run)(function, task, token, pickled) for task in tasks)

    with warnings.catch_warnings(), parallel, worker.one_thread():
        # joblib replaces a worker that has grown by 300 MB, and loses nothing by it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        # After Ctrl-C, tasks that were cancelled are no news.
        warnings.filterwarnings("ignore", ".*(tasks.*(cancelled|not used))")
        try:
            yield Pool(spread, workers, remote=True)
        finally:
            worker.SHARED.pop(token, None)


@contextmanager
def _on_dask(shared: Any, client: Any) -> Iterator[Pool]:
    from .cluster import SharedData

    token, workers = uuid.uuid4().hex, max(sum(client.nthreads().values()), 1)
    pending: deque[Any] = deque()

    def spread(function: Function, tasks: Iterable[Any]) -> Iterator[Any]:
        for task in tasks:
            # A partial keeps Dask from searching the task's tuples for tasks of its own.
            pending.append(client.submit(partial(worker.run, function, task, token), pure=False))
            if len(pending) >= IN_FLIGHT * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    client.register_plugin(SharedData(token, shared), name=token)
    try:
        with worker.one_thread():
            yield Pool(spread, workers, remote=True)
    finally:
        client.cancel(list(pending))
        client.unregister_worker_plugin(token)
