"""Batches of tests on a Dask cluster."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import WorkerPlugin

from ..independence.result import Verdict
from ..independence.tester import Tester
from . import runner
from .schedule import Batch, Spread

# Batches in flight per worker thread: enough to keep it busy, few to cancel on Ctrl-C.
IN_FLIGHT = 4


class TesterPlugin(WorkerPlugin):  # type: ignore[misc]
    """Gives the table to each worker once, also to one that starts after another has died."""

    def __init__(self, token: str, tester: Tester) -> None:
        self.token, self.tester = token, tester

    def setup(self, worker: Any) -> None:
        runner.WORKER_TESTERS[self.token] = self.tester

    def teardown(self, worker: Any) -> None:
        runner.WORKER_TESTERS.pop(self.token, None)


@contextmanager
def on_cluster(client: Any, tester: Tester, token: str, workers: int) -> Iterator[Spread]:
    """Yield a function that spreads batches over the client's workers."""
    pending: deque[Any] = deque()

    def spread(stop: float, batches: Iterator[Batch]) -> Iterator[list[Verdict | None]]:
        for batch in batches:
            # A partial keeps Dask from searching the batch's tuples for tasks.
            pending.append(
                client.submit(partial(runner.answer_batch, token, stop, batch), pure=False)
            )
            if len(pending) >= IN_FLIGHT * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    client.register_plugin(TesterPlugin(token, tester), name=token)
    try:
        yield spread
    finally:
        client.cancel(list(pending))
        client.unregister_worker_plugin(token)
