"""The file behind ``cache_path``: a header line, then one appended JSON line per test.

A line is ``[x, y, given, p-value, status, strength, n]``. It belongs to the statistic and the table
that the header names, unless it ends in another such pair. Nothing is ever removed: lines of
another statistic, and release 0.1's, which hold a p-value alone, are passed over.
"""

import json
import os
from contextlib import suppress
from math import isnan, nan
from os import PathLike
from pathlib import Path
from typing import Any

from ..data.fingerprint import search_fingerprint, table_fingerprint
from ..data.table import Table
from .questions import Question
from .result import Status, Verdict

FORMAT, FORMAT_VERSION = "dagsdr p-values", 1
# Raised whenever a change to a procedure changes its p-values.
STATISTIC_VERSION = 5
# No header is longer, so a large file of another kind is not read whole.
HEADER_BYTES = 65536


def _first_value(line: bytes) -> Any:
    """Read the start of a line. The header of a writer that came late may follow it."""
    return json.JSONDecoder().raw_decode(line.decode())[0]


class Store:
    """An append-only record of verdicts for one user's table and one set of options."""

    def __init__(self, path: str | PathLike[str], table: Table, options: dict[str, Any]) -> None:
        self.path = Path(path).absolute()
        if self.path.is_dir():
            raise ValueError(f"cache_path {str(path)!r} is a folder; name a file")
        # The table that is tested may be some rows and columns of the user's, in any order.
        ours = {"statistic": STATISTIC_VERSION, "table": table.digest[:16]}
        header = {"format": FORMAT, "version": FORMAT_VERSION, **ours}
        header |= {"data": table_fingerprint(table), "options": options}
        if not self.path.exists() or not self.path.stat().st_size:
            # Of several writers that start at once, each appends a header, and the first counts.
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._write(json.dumps(header), os.O_CREAT)
        found = self._checked_header(header, table)
        self._owner = list(ours.values())
        self._header_owner = [found.get(key) for key in ours]

    def read(self) -> dict[Question, Verdict]:
        """Return the stored verdicts of this statistic on this table."""
        verdicts = {}
        with self.path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):  # A header, or a line that a kill cut short.
                    x, y, given, pvalue, status, strength, n, *owner = _first_value(line)
                    if (owner or self._header_owner) == self._owner and 0 <= pvalue <= 1:
                        strength = nan if strength is None else float(strength)
                        verdict = Verdict(float(pvalue), Status(status), strength, int(n))
                        verdicts[tuple(x), tuple(y), tuple(given)] = verdict
        return verdicts

    def append(self, question: Question, verdict: Verdict) -> None:
        """Write one verdict at once. It starts its own line, whatever a kill left before it."""
        strength = None if isnan(verdict.strength) else verdict.strength
        owner = [] if self._owner == self._header_owner else self._owner
        line = [*question, verdict.pvalue, verdict.status, strength, verdict.n, *owner]
        self._write("\n" + json.dumps(line))

    def _write(self, text: str, flags: int = 0) -> None:
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | flags, 0o666)
        try:
            os.write(descriptor, text.encode())
        finally:
            os.close(descriptor)

    def _checked_header(self, header: dict[str, Any], table: Table) -> dict[str, Any]:
        """Return the file's header, or refuse a file that belongs to something else."""
        found: dict[str, Any] = {}
        with self.path.open("rb") as file, suppress(ValueError, TypeError):
            found = dict(_first_value(file.readline(HEADER_BYTES)))
        if found.get("format") != FORMAT:
            problem = "is not a dagsdr cache"
        elif found.get("version") != FORMAT_VERSION:
            problem = "was written by another version of dagsdr"
        elif not (
            found.get("data") == header["data"]
            or found.get("table") == header["table"]
            or (table.source and found.get("data") == search_fingerprint(table.source))
        ):
            problem = "was written for other data"
        elif found.get("options") != header["options"]:
            problem = f"was written with other options ({found.get('options')})"
        else:
            return found
        raise ValueError(f"cache_path {str(self.path)!r} {problem}; choose another path")
