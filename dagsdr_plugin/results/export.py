"""A learned graph as a file: CSV, DOT, GraphML, PNG or SVG."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files import FORMULA_STARTS, replacing

if TYPE_CHECKING:
    from .discovery import Discovery


def _joined(names: tuple[Any, ...]) -> str:
    return "; ".join(map(str, names))


def _csv(result: "Discovery", path: Path) -> None:
    edges = result.edges.assign(conditioning_set=result.edges["conditioning_set"].map(_joined))
    for column in ("source", "target", "conditioning_set"):
        texts = map(str, edges[column])
        edges[column] = ["'" + text if text.startswith(FORMULA_STARTS) else text for text in texts]
    edges.to_csv(path, index=False)


def _dot(result: "Discovery", path: Path) -> None:
    def quoted(name: Any) -> str:
        return '"' + str(name).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    lines = [f"  {quoted(name)};" for name in result.names]
    for a, b, directed in result.edges[["source", "target", "directed"]].itertuples(index=False):
        lines.append(f"  {quoted(a)} -> {quoted(b)}{'' if directed else ' [dir=none]'};")
    path.write_text("\n".join(["digraph {", *lines, "}\n"]), encoding="utf-8")


def _graphml(result: "Discovery", path: Path) -> None:
    import networkx as nx

    graph = result.to_networkx()
    for _, _, edge in graph.edges(data=True):
        edge["conditioning_set"] = _joined(edge["conditioning_set"])
    nx.write_graphml(graph, path)


def _picture(result: "Discovery", path: Path) -> None:
    result.plot().savefig(path)


WRITERS: dict[str, Callable[["Discovery", Path], None]] = {
    ".csv": _csv,
    ".dot": _dot,
    ".graphml": _graphml,
    ".png": _picture,
    ".svg": _picture,
}


def check_destination(path: str | PathLike[str]) -> Path:
    """Refuse a file that could not be written, so that no search is run in vain."""
    path = Path(path)
    if path.suffix.lower() not in WRITERS:
        raise ValueError(f"cannot write {str(path)!r}: its name must end in {', '.join(WRITERS)}")
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"cannot write {str(path)!r}: it is not a file in an existing folder")
    return path


def save(result: "Discovery", path: str | PathLike[str]) -> None:
    path = check_destination(path)
    with replacing(path) as temporary:
        WRITERS[path.suffix.lower()](result, temporary)
