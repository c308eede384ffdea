"""Runs a command, and turns a user's mistake, a signal or a lack of memory into one line."""

import atexit
import gc
import os
import signal
import warnings
from collections.abc import Sequence

from . import commands
from .commands import say
from .parser import build_parser

# Shells report a process that a signal ended as this plus the signal's number.
SIGNALLED = 128
# Python's own 700 spends a tenth of a small run on collecting nothing.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


class Terminated(KeyboardInterrupt):
    """SIGTERM. It unwinds as Ctrl-C does, so that workers and temporary files go too."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default that of this process, and return its status."""
    if arguments is None:
        _own_the_process()
    options = vars(build_parser().parse_args(arguments))
    command = getattr(commands, options.pop("command"))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say("warning", message)
            command(options)
    except KeyboardInterrupt as stop:
        terminated = isinstance(stop, Terminated)
        say("error", "terminated" if terminated else "interrupted")
        return SIGNALLED + (signal.SIGTERM if terminated else signal.SIGINT)
    except MemoryError:
        say("error", "out of memory. Use fewer rows or columns, or lower --memory-mb or --n-jobs")
        return 1
    except (ValueError, OSError, ImportError) as error:
        say("error", error)
        return 1
    return 0


def _own_the_process() -> None:
    """Make the settings that belong to a whole process."""

    def terminate(*_: object) -> None:
        raise Terminated

    signal.signal(signal.SIGTERM, terminate)
    # The tests use one thread each, and idle BLAS threads cost start-up time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that never die. The collector would look them over again
    # and again, and once more as the process ends.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
