"""What ``dagsdr doctor`` checks. Each check has a process of its own, in case R crashes."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from .session import REMEDIES

SECONDS_PER_CHECK = 120
_RPY2 = """
from importlib.metadata import version
from dagsdr_plugin.r.session import interface
interface().baseenv["sum"](1)
print(version("rpy2"))
"""
_PACKAGE = "p <- commandArgs(TRUE)[1]; invisible(loadNamespace(p)); cat(format(packageVersion(p)))"
# reticulate works only if it can start this Python and hand it a matrix.
_RETICULATE = (
    "reticulate::use_python(commandArgs(TRUE)[1], required = TRUE);"
    'stopifnot(reticulate::import("numpy")$sum(diag(2)) == 2);'
    'cat(format(packageVersion("reticulate")))'
)


class Finding(NamedTuple):
    name: str
    works: bool
    detail: str

    def __str__(self) -> str:
        if self.works:
            return f"{self.name:<11} ok, {self.detail}"
        return f"{self.name:<11} not working: {self.detail}\n{'':<11} remedy: {REMEDIES[self.name]}"


def examine() -> Iterator[Finding]:
    """Try R, rpy2, reticulate, pcalg and kpcalg in turn."""
    rscript = shutil.which("Rscript")
    commands: dict[str, list[str | None]] = {
        "R": [rscript, "-e", 'cat(format(getRversion()), "in", R.home())'],
        "rpy2": [sys.executable, "-c", _RPY2],
        "reticulate": [rscript, "-e", _RETICULATE, sys.executable],
        "pcalg": [rscript, "-e", _PACKAGE, "pcalg"],
        "kpcalg": [rscript, "-e", _PACKAGE, "kpcalg"],
    }
    for name, command in commands.items():
        if command[0] is None:
            yield Finding(name, False, "Rscript is not on PATH")
        else:
            yield _try(name, list(map(str, command)))


def _try(name: str, command: list[str]) -> Finding:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=SECONDS_PER_CHECK
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Finding(name, False, str(error))
    if done.returncode == 0:
        return Finding(name, True, done.stdout.strip())
    noise = ("Execution halted", "Calls:")
    lines = [line.strip() for line in done.stderr.splitlines() if not line.startswith(noise)]
    return Finding(name, False, next(filter(None, reversed(lines)), f"status {done.returncode}"))
