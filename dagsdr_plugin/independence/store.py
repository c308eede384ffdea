"""The file behind ``cache_path``: a header line, then one appended JSON line per p-value."""

import json
import os
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from ..data.table import Columns
from ..files import replacing

FORMAT, FORMAT_VERSION = "dagsdr p-values", 1
# Raised whenever a change to a procedure changes its p-values. A file records the version that
# began it, and stays usable: an earlier version's p-values are as valid as today's.
STATISTIC_VERSION = 2


class Store:
    """An append-only record of p-values for one table and one set of options."""

    def __init__(self, path: str | PathLike[str], identity: dict[str, Any]) -> None:
        self.path = Path(path).absolute()
        self.header = {"format": FORMAT, "version": FORMAT_VERSION, "statistic": STATISTIC_VERSION}
        self.header |= identity
        if self.path.is_dir():
            raise ValueError(f"cache_path {str(path)!r} is a folder; name a file")
        if not self.path.exists() or not self.path.stat().st_size:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path) as temporary:
                temporary.write_text(json.dumps(self.header), encoding="utf-8")

    def read(self) -> dict[tuple[Columns, Columns, Columns], float]:
        """Return the stored p-values, or refuse a file that belongs to something else."""
        pvalues = {}
        with self.path.open("rb") as file:
            self._check(file.readline(65536))
            for line in file:
                with suppress(ValueError, TypeError):  # A line that a kill cut short.
                    x, y, given, pvalue = json.loads(line)
                    if 0 <= pvalue <= 1:
                        pvalues[tuple(x), tuple(y), tuple(given)] = float(pvalue)
        return pvalues

    def append(self, question: tuple[Columns, Columns, Columns], pvalue: float) -> None:
        """Write one p-value at once. It starts its own line, whatever a kill left before it."""
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(descriptor, b"\n" + json.dumps([*question, pvalue]).encode())
        finally:
            os.close(descriptor)

    def _check(self, line: bytes) -> None:
        try:
            found = dict(json.loads(line))
        except (ValueError, TypeError):
            found = {}
        problems = {
            "format": "is not a dagsdr cache",
            "version": "was written by another version of dagsdr",
            "data": "was written for other data",
            "options": f"was written with other options ({found.get('options')})",
        }
        for key, problem in problems.items():
            if found.get(key) != self.header[key]:
                raise ValueError(f"cache_path {str(self.path)!r} {problem}; choose another path")
