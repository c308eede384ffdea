"""The one place where Numba is configured."""

import gc
import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[1]
NOTICE = "dagsdr is compiling its inner loops. This takes some seconds, once after an install."
# The dots, module and names of an import. Parsing each file whole would slow every start.
_IMPORT = re.compile(
    r"^[ \t]*(?:from (\.*)([\w.]*) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE
)


def compiled(function: F) -> F:
    """Compile on first use, letting sums be reordered so that they vectorise.

    Every user waits for this once, so see "Compiled loops" in ``docs/development.md``.
    """
    options: dict[str, Any] = {
        "fastmath": {"reassoc", "contract", "nsz", "arcp"},
        "error_model": "numpy",
        # A callee becomes part of its caller. Left as a call it would be compiled twice, and be
        # optimised differently when fresh and when cached, which shows in a p-value's last digits.
        "inline": "always",
        "no_cfunc_wrapper": True,
    }
    try:
        # Numba builds callees and constants into a function, yet watches only the function's own
        # file. It files the code under the qualified name, so that name carries the rest.
        function.__qualname__ += "_" + source_key(Path(function.__code__.co_filename))
        return cast(F, numba.njit(cache=True, **options)(function))
    except (OSError, RuntimeError):  # There is no source file, or no folder that can be written.
        return cast(F, numba.njit(**options)(function))


class _Compiling(event.Listener):  # type: ignore[misc]
    """Says once that this package's loops are being compiled, and makes that quicker.

    Compiling makes so many objects that collecting garbage meanwhile takes a sixth of its time.
    """

    def __init__(self) -> None:
        self.said = self.was_collecting = False

    def on_start(self, compilation: Any) -> None:
        if self._is_ours(compilation):
            self.was_collecting = gc.isenabled()
            gc.disable()
            if not self.said and sys.stderr:
                print(NOTICE, file=sys.stderr)
            self.said = True

    def on_end(self, compilation: Any) -> None:
        if self._is_ours(compilation) and self.was_collecting:
            gc.enable()

    @staticmethod
    def _is_ours(compilation: Any) -> bool:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        return bool(module.partition(".")[0] == PACKAGE.name)


event.register("numba:compile", _Compiling())


@cache
def source_key(module: Path) -> str:
    """Return a hash of a module's source and of all that it imports from its package."""
    reached, waiting = {module}, [module]
    while waiting:
        new = _read(waiting.pop())[1] - reached
        reached |= new
        waiting += new
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in reached))).hexdigest()[:12]


@cache
def _read(module: Path) -> tuple[bytes, set[Path]]:
    """Return the hash of a module's source, and the package's files that it imports directly."""
    source = module.read_bytes()
    targets = []
    for dots, origin, names, plain in _IMPORT.findall(source.decode()):
        parts = (origin or plain).split(".")
        if dots or parts[0] == PACKAGE.name:
            target = (module.parents[len(dots) - 1] if dots else PACKAGE.parent).joinpath(*parts)
            targets.append(target)
            if target.is_dir():  # The names may be modules themselves.
                targets += [target / name for name in re.findall(r"\w+", names)]
    files = (t / "__init__.py" if t.is_dir() else t.with_suffix(".py") for t in targets)
    return hashlib.sha256(source).digest(), {file for file in files if file.is_file()}


def interruptible(function: F) -> F:
    """Let Ctrl-C out as itself. While it returns a tuple, Numba wraps it in a SystemError."""

    @wraps(function)
    def wrapper(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    return cast(F, wrapper)
