"""Worker processes that can be killed when a method passes its time limit.

A search's pool cannot serve here: joblib ends all of its workers when one of them dies.
"""

import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any, Self, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from ..execution.worker import tie_to_parent

T = TypeVar("T")


class Worker:
    """One process, started on first use and again after a crash or a timeout."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._closed = False

    def call(self, limit: float | None, function: Callable[..., T], *args: Any) -> T:
        """Return ``function(*args)`` from the process, or raise what it raised."""
        if self._closed:
            raise KeyboardInterrupt
        self._executor = self._executor or ProcessPoolExecutor(
            1, initializer=tie_to_parent, initargs=(os.getpid(),)
        )
        future = self._executor.submit(function, *args)
        try:
            result: T = future.result(limit)
        except (TimeoutError, BrokenExecutor):
            self._kill()
            raise
        return result

    def _kill(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._kill()
