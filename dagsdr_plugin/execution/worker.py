"""What runs inside a worker: its copy of the shared data, and limits on its life and threads."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

# Seconds between a worker's looks at whether its parent still lives.
WATCH_INTERVAL = 0.2

# The data that tasks share, by the token of the pool that sent them.
SHARED: dict[str, Any] = {}


@lru_cache(1)
def _blas(n_modules: int) -> Any:
    """Find the BLAS libraries, again after any import, which may have loaded another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread() -> Any:
    """Limit BLAS to one thread: on these small matrices more threads only cost time."""
    return _blas(len(sys.modules)).limit(limits=1, user_api="blas")


def tie_to_parent(parent: int) -> None:
    """Make this worker end when its parent does, however that ends, and leave Ctrl-C to it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH_INTERVAL)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere an orphan keeps its parent's number.
        threading.Thread(target=watch, daemon=True).start()


def run(function: Callable[[Any, Any], Any], task: Any, token: str, pickled: Any = None) -> Any:
    """Return ``function(shared, task)``. The shared data are read from ``pickled`` only once."""
    shared = SHARED.get(token)
    if shared is None:
        if pickled is None:
            raise RuntimeError("the search that sent this task has ended")
        SHARED.clear()
        shared = SHARED[token] = pickle.loads(pickled)
    with one_thread():
        return function(shared, task)
