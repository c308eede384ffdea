"""What belongs to the command's process as a whole: its settings, SIGTERM, and caps on memory."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Python's own 700 spends a tenth of a small run on collecting nothing.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
# The address space that the libraries reserve, in MiB. Short of it, OpenBLAS waits for ever.
LEAST_ADDRESS_SPACE = 800


class Terminated(KeyboardInterrupt):
    """SIGTERM."""


def prepare() -> None:
    """Make the settings that only a process of our own may have."""
    # The tests use one thread each, and idle BLAS threads cost start-up time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that never die. The collector would look them over again
    # and again, and once more as the process ends.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if sys.platform == "linux":
        _prepare_for_cap()


def _prepare_for_cap() -> None:
    """Under ``ulimit -v``, let libraries that cannot report a lack of memory take theirs first."""
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap == resource.RLIM_INFINITY:
        return
    if cap < LEAST_ADDRESS_SPACE * 2**20:
        raise OSError(
            f"memory is capped at {cap // 2**20} MiB, and the libraries need {LEAST_ADDRESS_SPACE}"
        )
    # Arrow's own allocator reserves 1 GiB, however little it uses.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    import numpy as np
    from scipy.linalg.blas import dgemm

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
