"""What belongs to the command's process as a whole: its settings, SIGTERM, and caps on memory."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Python's own 700 spends a tenth of a small run on collecting nothing.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
# The address space that the libraries reserve. Short of it, OpenBLAS retries for ever.
LIBRARIES = 800 * 2**20
# Parsing a file takes up to this many times its size. Short of that, Arrow aborts.
READING = 3


class Terminated(KeyboardInterrupt):
    """SIGTERM."""


def prepare(table: Path | None) -> None:
    """Make the settings that only a process of our own may have."""
    # The tests use one thread each, and idle BLAS threads cost start-up time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that never die. The collector would look them over again
    # and again, and once more as the process ends.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if sys.platform == "linux":
        _prepare_for_cap(table)


def _prepare_for_cap(table: Path | None) -> None:
    """Under ``ulimit -v``, make room first for the libraries that cannot report a lack of it."""
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap == resource.RLIM_INFINITY:
        return
    needed = LIBRARIES + (READING * table.stat().st_size if table else 0)
    if cap < needed:
        raise OSError(
            f"memory is capped at {cap >> 20} MiB, and this run needs at least {needed >> 20}"
        )
    # Arrow's own allocator reserves 1 GiB, however little it uses.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    import numpy as np
    from scipy.linalg.blas import dgemm

    # Each BLAS takes its buffer at its first large product, so that comes before the data.
    square = np.eye(300)
    dgemm(1.0, square @ square, square)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, so that workers and temporary files go too.

    Where there are none it is better left alone: it then ends even compiled code at once.
    """

    def terminate(*_: object) -> None:
        raise Terminated

    previous = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
