"""Answers the search's batches of tests: here, on joblib's workers, or on a Dask cluster."""

import pickle
import tempfile
import uuid
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from math import inf
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import process_executor
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ..independence.result import Verdict
from ..independence.tester import Tester
from .schedule import Batch, Schedule, answer

# On a worker: the tester of the search that it serves, by that search's token.
WORKER_TESTERS: dict[str, Tester] = {}


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """Limit BLAS to one thread: on these small matrices more threads only cost time."""
    return _blas().limit(limits=1, user_api="blas")


def allow_growth() -> None:
    """Stop loky from restarting this worker after 300 MB, which it would take for a leak."""
    process_executor._MAX_MEMORY_LEAK_SIZE = inf


def answer_batch(token: str, stop: float, batch: Batch) -> list[Verdict | None]:
    """Run on a worker. Without Dask the token is the file from which it loads the tester, once."""
    if token not in WORKER_TESTERS:
        allow_growth()
        WORKER_TESTERS.clear()
        WORKER_TESTERS[token] = pickle.loads(Path(token).read_bytes())
    tester = WORKER_TESTERS[token]
    with one_thread():
        return list(answer(tester, batch, stop))


@contextmanager
def running(tester: Tester, n_jobs: int | None, client: Any, progress: bool) -> Iterator[Schedule]:
    """Yield a schedule, after giving the table to its workers."""
    client = client or getattr(get_active_backend()[0], "client", None)
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        if client is not None:
            from .cluster import on_cluster

            workers = max(sum(client.nthreads().values()), 1)
            token = uuid.uuid4().hex
            spread = stack.enter_context(on_cluster(client, tester.blank(), token, workers))
            yield Schedule(tester, progress, workers, spread)
        elif (workers := effective_n_jobs(n_jobs)) > 1:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "tester"
            path.write_bytes(pickle.dumps(tester.blank()))
            stack.callback(WORKER_TESTERS.pop, str(path), None)
            yield Schedule(tester, progress, workers, partial(_with_joblib, str(path), workers))
        else:
            yield Schedule(tester, progress, 1, partial(_here, tester))


def _here(
    tester: Tester, stop: float, batches: Iterator[Batch]
) -> Iterator[Iterable[Verdict | None]]:
    return (answer(tester, batch, stop) for batch in batches)


def _with_joblib(token: str, workers: int, stop: float, batches: Iterator[Batch]) -> Any:
    parallel = Parallel(workers, return_as="generator", batch_size=1)
    answers = parallel(delayed(answer_batch)(token, stop, batch) for batch in batches)
    try:
        for answered in answers:  # noqa: UP028 - `yield from` would close it outside the filter.
            yield answered
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, unused results are no news.
            answers.close()
