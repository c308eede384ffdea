"""What each command does with its options. Each imports only what it needs."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files import replacing
from .messages import say
from .process import unwinding_on_sigterm

if TYPE_CHECKING:
    from ..results.discovery import Discovery

Options = dict[str, Any]

READING = ("exclude", "missing", "decimal", "dayfirst", "header", "sheet", "encoding")
# The options that name a file which must not be lost.
INPUTS = {
    "data": "the table itself",
    "graph": "the graph",
    "result": "the saved result",
    "score": "the reference graph",
    "knowledge": "the knowledge file",
    "cache_path": "the file of p-values",
}


def discover(options: Options) -> None:
    from ..analysis.discover import discover as search

    outputs, focus = _outputs(options), options.pop("focus", [])
    _read_data(options)
    for name in (name for name in focus if name not in options["data"].columns):
        raise ValueError(f"--focus: there is no column {name!r}")
    if "targets" in options:
        options["targets"] = _targets(options["targets"])
    result = search(**options)
    _print_edges(result, focus)
    _save(result, outputs, focus)


def check(options: Options) -> None:
    from ..analysis.check import check_graph
    from ..results.export import CHECK_WRITERS

    outputs, focus = _outputs(options, CHECK_WRITERS), options.pop("focus", [])
    _read_data(options)
    result = check_graph(**options)
    _print([result])
    _save(result, outputs, focus)


def show(options: Options) -> None:
    from ..results.discovery import Discovery
    from ..results.export import PICTURES

    if "plot_edge" in options and "out" not in options:
        raise ValueError("--plot-edge needs --out, to name the picture")
    outputs = _outputs(options, dict.fromkeys(PICTURES) if "plot_edge" in options else None)
    result = Discovery.load(options["result"])
    lag = {"lag": options["lag"]} if "lag" in options else {}
    for name in options.keys() & {"adjustment_set", "plot_edge"}:
        options[name] = [_named(result, column) for column in options[name]]
    if "to_dag" in options:
        from ..hosts.adjacency import one_dag

        result = one_dag(result)
    focus = [_named(result, column) for column in options.get("focus", ())]
    if "plot_edge" in options:
        figure = result.plot_edge(*options["plot_edge"], **lag)
        for path in outputs:
            with unwinding_on_sigterm(), replacing(path) as temporary:
                figure.savefig(temporary)
        return
    if "adjustment_set" in options:
        found = result.adjustment_set(*options["adjustment_set"], **lag)
        _print(sorted(map(str, found)))
        if not found:
            say("note", "the effect needs no adjustment")
    elif "score" in options:
        _print(f"{name} {value:.4g}" for name, value in result.score(options["score"]).items())
    else:
        _print_edges(result, focus)
    _save(result, outputs, focus)


def compare(options: Options) -> None:
    from ..harness.run import compare as run

    _read_data(options)
    if "methods" in options:
        options["methods"] = [name for item in options["methods"] for name in item.split(",")]
    _print([run(**options)])


def doctor(options: Options) -> None:
    from ..r.doctor import examine

    _print(examine())


def _outputs(options: Options, writers: Any = None) -> list[Path]:
    """Take out the files to write, refusing before any work those that cannot or must not be."""
    if "out" not in options:
        return []
    from ..results.export import WRITERS, check_destination

    outputs = [check_destination(path, writers or WRITERS) for path in options.pop("out")]
    for name in INPUTS.keys() & options.keys():
        source = options[name]
        for path in outputs:
            linked = path.exists() and source.exists() and path.samefile(source)
            if linked or path.resolve() == source.resolve():
                raise ValueError(f"--out would overwrite {INPUTS[name]}")
    return outputs


def _read_data(options: Options) -> None:
    """Replace the file, and the options for reading it, by the table."""
    from ..data.reading import read_table

    how = {name: options.pop(name) for name in READING if name in options}
    if "data" in options:
        # Groups and conditions are names, even those that look like quantities, such as 10 mg.
        named = set(options.get("context", ()))
        if "groups" in options:
            named.add(options["groups"])
        table = read_table(options["data"], {*options.get("categorical", ()), *named}, **how)
        options["data"] = table.astype(dict.fromkeys(named & {*table.columns}, "category"))


def _targets(listed: list[list[str]]) -> dict[str, list[str]]:
    targets: dict[str, list[str]] = {}
    for condition, *columns in listed:
        if not columns:
            raise ValueError(f"--targets {condition}: name the columns that the condition acts on")
        targets.setdefault(condition, []).extend(columns)
    return targets


def _named(result: "Discovery", text: str) -> Any:
    """Find a column of a saved result. One that was made in Python may have a number for a name."""
    for name in result.names:
        if str(name) == text:
            return name
    raise ValueError(f"the result has no column {text!r}")


def _print_edges(result: "Discovery", focus: list[Any]) -> None:
    lines = []
    for line, edge in zip(result.lines(), result.edges.to_dict("records"), strict=True):
        if "stability" in edge:
            line += "  (edge {stability:.2f}, direction {direction_stability:.2f})".format(**edge)
        if not focus or edge["source"] in focus or edge["target"] in focus:
            lines.append(line)
    _print(lines)
    if not lines:
        where = " of " + ", ".join(map(repr, focus)) if focus else ""
        say("note", f"no edges{where}")


def _save(result: Any, outputs: list[Path], focus: list[Any]) -> None:
    for path in outputs:
        with unwinding_on_sigterm():
            result.save(path, focus or None)


def _print(lines: Iterable[object]) -> None:
    try:
        for line in lines:
            print(line, flush=True)
    except BrokenPipeError:  # A reader such as `head` has had enough. The files are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
