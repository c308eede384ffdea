"""The embedded R: starting it, and calling back from it safely."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

REMEDIES = {
    "R": "create the environment in environment.yml, or install R 4.4 or newer and put it on PATH",
    "rpy2": 'in the repository, run: pip install ".[r]"',
    "reticulate": 'in R, run: install.packages("reticulate")',
    "pcalg": 'in R, run: install.packages("BiocManager"); '
    'BiocManager::install(c("graph", "RBGL", "pcalg"))',
    "kpcalg": 'after pcalg, in R, run: install.packages("remotes"); '
    'remotes::install_version("kpcalg", "1.0.1")',
}


class MissingRError(ImportError):
    """R, rpy2 or an R package is missing. The message says how to get it."""


@cache
def interface() -> Any:
    """Start R, and return rpy2's low-level interface."""
    try:
        import rpy2.situation
    except ImportError as error:
        raise MissingRError(f"rpy2 is missing: {REMEDIES['rpy2']}") from error
    try:
        if not rpy2.situation.get_r_home():
            raise RuntimeError("it is not on PATH")
        from rpy2 import rinterface

        with _signal_kept():
            rinterface.initr()
    except Exception as error:
        raise MissingRError(f"rpy2 cannot start R ({error}): {REMEDIES['R']}") from error
    return rinterface


@cache
def driver() -> Any:
    """Return the R environment that holds the functions of driver.R."""
    base = interface().baseenv
    environment = base["new.env"](parent=base)
    source = files(__package__).joinpath("driver.R").read_text(encoding="utf-8")
    base["eval"](interface().parse(source), envir=environment)
    return environment


def require(package: str) -> None:
    """Load an R package's namespace, or say how to install it."""
    if not interface().baseenv["requireNamespace"](package, quietly=True)[0]:
        raise MissingRError(f"the R package {package} is missing: {REMEDIES[package]}")


@contextmanager
def _signal_kept(handler: Callable[..., None] | None = None) -> Iterator[None]:
    """Restore Python's Ctrl-C handler afterwards; R and rpy2 both replace it as they start."""
    previous = signal.getsignal(signal.SIGINT)
    usable = previous is not None and threading.current_thread() is threading.main_thread()
    if usable and handler:
        signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        if usable:
            signal.signal(signal.SIGINT, previous)


class Callbacks:
    """Carries an exception, or Ctrl-C, out of the R code that called back into Python.

    rpy2 would log and swallow it. Here a failed callback answers -1, on which the driver stops,
    and ``call`` raises the exception again.
    """

    def __init__(self) -> None:
        self.error: BaseException | None = None

    def wrap(self, function: Callable[..., float]) -> Any:
        def guarded(*args: Any) -> float:
            try:
                return -1.0 if self.error else float(function(*args))
            except BaseException as error:
                self.error = error
                return -1.0

        return interface().rternalize(guarded)

    def call(self, function: Any, *args: Any) -> Any:
        def interrupted(*_: Any) -> None:
            # Raising here could land inside rpy2's own code, where it would be swallowed.
            self.error = KeyboardInterrupt()

        try:
            with _signal_kept(interrupted):
                result = function(*args)
        except Exception:
            if self.error is None:
                raise
        if self.error is not None:
            raise self.error
        return result
