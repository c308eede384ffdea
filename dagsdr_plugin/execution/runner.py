"""Gives a search the means to run its tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..independence.tester import Tester
from .pool import pooled
from .schedule import Schedule


@contextmanager
def running(
    tester: Tester, n_jobs: int | None = 1, client: Any = None, progress: bool = False
) -> Iterator[Schedule]:
    """Yield a schedule of this tester's tests. Workers get its table, but not its p-values."""
    with pooled(tester, n_jobs, client, Tester.blank) as pool:
        yield Schedule(tester, pool, progress)
