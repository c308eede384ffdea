"""Runs a command, and turns a user's mistake into one line and a status."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

from .parser import build_parser

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    command = {"discover": _discover, "compare": _compare, "doctor": _doctor}[
        options.pop("command")
    ]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            return command(options)
    except (ValueError, OSError, ImportError) as error:
        _say("error", error)
        return 1
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return INTERRUPTED


def _say(kind: str, message: object) -> None:
    print(f"dagsdr: {kind}: {' '.join(str(message).split())}", file=sys.stderr)


def _read_data(options: dict[str, Any]) -> None:
    """Replace the file, and the options for reading it, by the table."""
    from ..data.reading import read_table

    names = ("exclude", "decimal", "header", "encoding")
    how = {name: options.pop(name) for name in names if name in options}
    if "data" in options:
        options["data"] = read_table(options["data"], options.get("categorical", ()), **how)


def _discover(options: dict[str, Any]) -> int:
    from ..analysis.discover import discover
    from ..results.export import check_destination

    outputs = [check_destination(path) for path in options.pop("out", ())]
    if any(path.exists() and path.samefile(options["data"]) for path in outputs):
        raise ValueError("--out would overwrite the table itself")
    _read_data(options)
    result = discover(**options)
    lines = str(result).splitlines()
    if "bootstrap" in options and result.stability is not None:
        shares = result.edges[["stability", "direction_stability"]].itertuples(index=False)
        lines = [
            f"{line}  (edge {edge:.2f}, direction {direction:.2f})"
            for line, (edge, direction) in zip(lines, shares, strict=False)
        ]
    if lines:
        print("\n".join(lines))
    else:
        _say("note", f"no edges at alpha {result.alpha}")
    for path in outputs:
        result.save(path)
    return 0


def _compare(options: dict[str, Any]) -> int:
    from ..data.reading import read_edges
    from ..harness.run import compare

    _read_data(options)
    if "edges" in options and "data" in options:
        options["edges"] = read_edges(options["edges"], list(options["data"].columns))
    if "methods" in options:
        options["methods"] = [name for item in options["methods"] for name in item.split(",")]
    print(compare(**options))
    return 0


def _doctor(options: dict[str, Any]) -> int:
    from ..r.doctor import examine

    for finding in examine():
        print(finding, flush=True)
    return 0
