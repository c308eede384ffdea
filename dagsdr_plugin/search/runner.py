"""Answers the search's batches of tests: here, on joblib's workers, or on a Dask cluster."""

import pickle
import tempfile
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import islice
from math import inf, nan
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import process_executor
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ..independence.tester import Tester, TooFewRowsError
from ..progress import progress_bar
from .skeleton import Job

# A batch is about this many tests times rows: under a second's work, and little to lose to a kill.
BATCH_ROWS = 2_000_000
# Each worker gets at least this many batches of a depth, so that none waits long for the others.
BATCHES_PER_WORKER = 8

Batch = list[Job]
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


def answer(tester: Tester, job: Job, stop: float) -> list[float]:
    """Return the p-values of a job's sets, up to the first one above ``stop``."""
    a, b, sets = job
    pvalues = []
    for given in sets:
        try:
            pvalues.append(tester.pvalue(((a,), (b,), given)))
        except TooFewRowsError:
            if not given:
                raise
            pvalues.append(nan)
        if pvalues[-1] > stop:
            break
    return pvalues


def answer_batch(token: str, stop: float, batch: Batch) -> list[list[float]]:
    """Run on a worker. Without Dask the token is the file from which it loads the tester, once."""
    if token not in WORKER_TESTERS:
        allow_growth()
        WORKER_TESTERS.clear()
        WORKER_TESTERS[token] = pickle.loads(Path(token).read_bytes())
    tester = WORKER_TESTERS[token]
    with one_thread():
        return [answer(tester, job, stop) for job in batch]


class Runner:
    """The search's ``Ask``. Every p-value ends up in ``tester``, and so in its cache file."""

    def __init__(
        self, tester: Tester, progress: bool, workers: int = 1, spread: "Spread | None" = None
    ) -> None:
        self.tester, self.progress, self.workers, self.spread = tester, progress, workers, spread

    def __call__(
        self, jobs: Iterable[Job], total: int, stop: float, label: str
    ) -> Iterator[tuple[Job, Sequence[float]]]:
        if self.spread is not None:
            size = min(
                total // (BATCHES_PER_WORKER * self.workers),
                BATCH_ROWS // self.tester.table.n_rows,
            )
            jobs = self._prefetch(self.spread, iter(jobs), max(size, 1), stop)
        with progress_bar(jobs, total, label, self.progress) as bar:
            for job in bar:
                yield job, answer(self.tester, job, stop)

    def _prefetch(
        self, spread: "Spread", jobs: Iterator[Job], size: int, stop: float
    ) -> Iterator[Job]:
        """Yield the jobs in order, each once the workers have supplied the p-values it lacks."""
        sent: deque[tuple[Batch, Batch]] = deque()

        def batches() -> Iterator[Batch]:
            while batch := list(islice(jobs, size)):
                sent.append((batch, [self._unknown(job, stop) for job in batch]))
                yield sent[-1][1]

        for answers in spread(stop, batches()):
            batch, asked = sent.popleft()
            for (a, b, sets), pvalues in zip(asked, answers, strict=True):
                for given, pvalue in zip(sets, pvalues, strict=False):
                    if pvalue >= 0:
                        self.tester.record(((a,), (b,), given), pvalue)
            yield from batch

    def _unknown(self, job: Job, stop: float) -> Job:
        a, b, sets = job
        unknown = []
        for given in sets:
            pvalue = self.tester.pvalues.get(((a,), (b,), given))
            if pvalue is None:
                unknown.append(given)
            elif pvalue > stop:
                break
        return a, b, unknown


# spread(stop, batches) yields each batch's answers, in order.
Spread = Callable[[float, Iterator[Batch]], Iterable[list[list[float]]]]


@contextmanager
def running(tester: Tester, n_jobs: int | None, client: Any, progress: bool) -> Iterator[Runner]:
    """Yield a runner, after giving the table to its workers."""
    client = client or getattr(get_active_backend()[0], "client", None)
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        if client is not None:
            from .cluster import on_cluster

            workers = max(sum(client.nthreads().values()), 1)
            token = uuid.uuid4().hex
            spread = stack.enter_context(on_cluster(client, tester.blank(), token, workers))
            yield Runner(tester, progress, workers, spread)
        elif (workers := effective_n_jobs(n_jobs)) > 1:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "tester"
            path.write_bytes(pickle.dumps(tester.blank()))
            stack.callback(WORKER_TESTERS.pop, str(path), None)
            yield Runner(tester, progress, workers, partial(_with_joblib, str(path), workers))
        else:
            yield Runner(tester, progress)


def _with_joblib(token: str, workers: int, stop: float, batches: Iterator[Batch]) -> Any:
    parallel = Parallel(workers, return_as="generator", batch_size=1)
    answers = parallel(delayed(answer_batch)(token, stop, batch) for batch in batches)
    try:
        for answered in answers:  # noqa: UP028 - `yield from` would close it outside the filter.
            yield answered
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, unused results are no news.
            answers.close()
