"""Results as files, whose format is chosen by their extension."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import FORMULA_STARTS, check_writable, replacing
from ..graph.dot import write_dagitty, write_dot
from ..graph.tetrad import write_tetrad
from . import conversions, onward, tables, verdicts
from .checking import Findings
from .figures.sketch import Sketch, sketch
from .record import Record
from .storage import to_json

# writer(subject, path, focus). Only pictures have a focus.
Writer = Callable[[Any, Path, Any], None]
PICTURES = (".png", ".svg", ".pdf")


def _joined(names: Any) -> str:
    return "; ".join(map(str, names)) if isinstance(names, tuple) else str(names)


def _csv(table: pd.DataFrame, path: Path, named: list[str]) -> None:
    """Put an apostrophe before a name that a spreadsheet would run, or that has one already."""
    for column in table.columns.intersection(named):
        texts = ("" if name is None else _joined(name) for name in table[column])
        table[column] = ["'" * text.startswith((*FORMULA_STARTS, "'")) + text for text in texts]
    table.to_csv(path, index=False)


def _edges(record: Record, path: Path, _: Any) -> None:
    _csv(tables.edge_table(record), path, ["source", "target", "conditioning_set", "condition"])


def _tests(found: Findings, path: Path, _: Any) -> None:
    _csv(verdicts.table(found, found.implied), path, ["x", "y", "given"])


def _graphml(record: Record, path: Path, _: Any) -> None:
    import networkx as nx

    graph = conversions.networkx(record)
    for *_, edge in graph.edges(data=True):
        for name in edge.keys() & {"conditioning_set", "condition"}:
            edge[name] = "" if edge[name] is None else _joined(edge[name])
    nx.write_graphml(graph, path)


def _text(make: Callable[[Record], str]) -> Writer:
    def write(record: Record, path: Path, _: Any) -> None:
        path.write_text(make(record), encoding="utf-8")

    return write


def _picture(sketched: Callable[[Any, Any], Sketch]) -> Writer:
    def write(subject: Any, path: Path, focus: Any) -> None:
        from .figures.plot import draw_scene
        from .figures.scene import scene

        draw_scene(scene(sketched(subject, focus))).savefig(path)

    return write


def _report(subject: Record | Findings, path: Path, focus: Any) -> None:
    from .report.page import page

    path.write_text(page(subject, focus), encoding="utf-8")


WRITERS: dict[str, Writer] = {
    ".csv": _edges,
    ".json": _text(to_json),
    ".dot": _text(lambda record: write_dot(onward.drawn(record))),
    ".dagitty": _text(lambda record: write_dagitty(onward.drawn(record), record.hidden)),
    ".txt": _text(lambda record: write_tetrad(onward.drawn(record))),
    ".graphml": _graphml,
    **dict.fromkeys(PICTURES, _picture(sketch)),
    ".html": _report,
}
CHECK_WRITERS: dict[str, Writer] = {
    ".csv": _tests,
    **dict.fromkeys(PICTURES, _picture(verdicts.sketch)),
    ".html": _report,
}


def check_destination(path: str | PathLike[str], writers: Mapping[str, Any] = WRITERS) -> Path:
    """Refuse a file that could not be written, so that no search is run in vain."""
    path = Path(path)
    if path.suffix.lower() not in writers:
        raise ValueError(f"cannot write {str(path)!r}: its name must end in {', '.join(writers)}")
    check_writable(path)
    return path


def save(
    subject: Any, path: str | PathLike[str], focus: Any, writers: Mapping[str, Writer] = WRITERS
) -> None:
    """Write a file whole or not at all."""
    path = check_destination(path, writers)
    with replacing(path) as temporary:
        writers[path.suffix.lower()](subject, temporary, focus)
