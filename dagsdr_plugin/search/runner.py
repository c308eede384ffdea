"""Answers the search's batches of tests: here, on joblib's workers, or on a Dask cluster."""

import pickle
import tempfile
import uuid
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from math import inf, nan
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import process_executor
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ..independence.table import Columns
from ..independence.tester import Question, Tester, TooFewRowsError
from ..progress import progress_bar
from .graphs import Pair
from .skeleton import Job

# A batch is about this many tests times rows: under a second's work, and little to lose to a kill.
BATCH_ROWS = 2_000_000
# Each worker gets at least this many batches of a depth, so that none waits long for the others.
BATCHES_PER_WORKER = 8
# The tests on one set share their regressions, so they are parted only into runs of this length.
RUN = 1024
# Under this alpha, p-values around 1e-10 must be told apart, so no test is cut short.
SHORTCUT_ALPHA = 1e-6

# Runs of tests, each on one conditioning set.
Batch = list[list[Question]]
# spread(stop, batches) yields each batch's answers, in order.
Spread = Callable[[float, Iterator[Batch]], Iterable[Iterable[float]]]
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


def answer(tester: Tester, batch: Batch, stop: float) -> Iterator[float]:
    """Yield a p-value for each test of a batch; NaN once its pair has had one above ``stop``."""
    separated = set()
    for questions in batch:
        # The empty set has many runs, and each needs the same columns.
        memo = tester.memo.offshoot() if questions and questions[0][2] else tester.memo
        for question in questions:
            pvalue, ends = nan, question[:2]
            if ends not in separated:
                try:
                    pvalue = tester.compute(question, memo, stop >= SHORTCUT_ALPHA).pvalue
                except TooFewRowsError:
                    if not question[2]:
                        raise
                if pvalue > stop:
                    separated.add(ends)
            yield pvalue


def answer_batch(token: str, stop: float, batch: Batch) -> list[float]:
    """Run on a worker. Without Dask the token is the file from which it loads the tester, once."""
    if token not in WORKER_TESTERS:
        allow_growth()
        WORKER_TESTERS.clear()
        WORKER_TESTERS[token] = pickle.loads(Path(token).read_bytes())
    tester = WORKER_TESTERS[token]
    with one_thread():
        return list(answer(tester, batch, stop))


@dataclass(frozen=True)
class Runner:
    """The search's ``Ask``. Every p-value ends up in ``tester``, and so in its cache file.

    Tests go set by set, so a regression is fitted once, by one worker, and then dropped. Workers
    may run ahead, but only what a single process would have computed counts.
    """

    tester: Tester
    progress: bool
    workers: int
    spread: Spread

    def __call__(
        self, jobs: Iterable[Job], stop: float, label: str
    ) -> Iterator[tuple[Pair, Columns, float]]:
        tester, by_set = self.tester, defaultdict(list)
        for edge, sets in jobs:
            for given in sets:
                by_set[given].append(edge)
        total = sum(map(len, by_set.values()))
        size = min(total // (BATCHES_PER_WORKER * self.workers), BATCH_ROWS // tester.table.n_rows)
        alone = [(j,) for j in range(tester.table.n_columns)]
        # Pairs with a p-value above `stop`: as far as batches are sent, and as they are read.
        closed: set[Pair] = set()
        separated: set[Pair] = set()
        sent: deque[tuple[list[tuple[Pair, Question]], int]] = deque()

        def batches() -> Iterator[Batch]:
            for runs in _batched(by_set, size):
                tests, batch = [], []
                for given, edges in runs:
                    batch.append(unknown := [])
                    for edge in edges:
                        if edge not in closed:
                            tests.append(
                                (edge, question := (alone[edge[0]], alone[edge[1]], given))
                            )
                            if question not in tester.pvalues:
                                unknown.append(question)
                            elif tester.pvalues[question] > stop:
                                closed.add(edge)
                sent.append((tests, sum(len(edges) for _, edges in runs)))
                yield batch

        with progress_bar(None, total, label, self.progress) as bar:
            for answers in map(iter, self.spread(stop, batches())):
                tests, count = sent.popleft()
                for edge, question in tests:
                    known = tester.pvalues.get(question)
                    pvalue = next(answers) if known is None else known
                    if edge not in separated:
                        if known is None and pvalue >= 0:
                            tester.record(question, pvalue)
                        if pvalue > stop:
                            separated.add(edge)
                            closed.add(edge)
                        yield edge, question[2], pvalue
                bar.update(count)


def _batched(
    by_set: dict[Columns, list[Pair]], size: int
) -> Iterator[list[tuple[Columns, list[Pair]]]]:
    """Yield runs of pairs on one set, until they hold ``size`` tests."""
    runs, count = [], 0
    for given, edges in by_set.items():
        for start in range(0, len(edges), RUN):
            runs.append((given, edges[start : start + RUN]))
            if (count := count + len(runs[-1][1])) >= size:
                yield runs
                runs, count = [], 0
    if runs:
        yield runs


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
            yield Runner(tester, progress, 1, partial(_here, tester))


def _here(tester: Tester, stop: float, batches: Iterator[Batch]) -> Iterator[Iterable[float]]:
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
