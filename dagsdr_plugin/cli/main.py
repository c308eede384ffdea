"""Runs a command, and turns a user's mistake, a signal or a lack of memory into one line."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from . import commands
from .commands import say
from .parser import build_parser

# Shells report a process that a signal ended as this plus the signal's number.
SIGNALLED = 128


class Terminated(KeyboardInterrupt):
    """SIGTERM. It unwinds as Ctrl-C does, so that workers and temporary files go too."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its status."""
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


def run() -> NoReturn:
    """Be the ``dagsdr`` process: ``main``, with the settings that are a whole process's."""

    def terminate(*_: object) -> None:
        raise Terminated

    signal.signal(signal.SIGTERM, terminate)
    # The tests use one thread each, and idle BLAS threads cost start-up time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a million objects that never die. Looking them over would take a tenth of a
    # small run, and again as the process ends.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)
