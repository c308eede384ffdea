"""Runs a command, and turns a user's mistake, a signal or a lack of memory into one line."""

import signal
import warnings
from collections.abc import Sequence
from contextlib import nullcontext

from . import commands
from .messages import say
from .parser import build_parser
from .process import Terminated, prepare, unwinding_on_sigterm

# Shells report a process that a signal ended as this plus the signal's number.
SIGNALLED = 128


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default that of this process, and return its status."""
    options = vars(build_parser().parse_args(arguments))
    command = getattr(commands, options.pop("command"))
    has_workers = arguments is None and (command is commands.compare or "n_jobs" in options)
    try:
        if arguments is None:
            prepare(options.get("data"))
        with warnings.catch_warnings(), unwinding_on_sigterm() if has_workers else nullcontext():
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
