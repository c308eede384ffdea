"""Reading a user's graph in any of its forms, and a file of knowledge."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .dot import OPENING, read_dot
from .drawn import ARROW, ENDS, LINE, Drawn, lagged
from .tetrad import NODES, parse_knowledge, read_tetrad

# The spellings of an edge in a list of edges.
_SPELLINGS = {mark: mark for mark in ENDS} | {"->": ARROW, "<-": "<--", "--": LINE}
_MARK = re.compile(rf"\s+({'|'.join(_SPELLINGS)})\s+")
_HEADERS = (("source", "target"), ("from", "to"), ("cause", "effect"), ("parent", "child"))


def read_knowledge(path: str | PathLike[str], columns: Sequence[Any] = ()) -> dict[str, list[Any]]:
    """Return the ``tiers``, ``forbidden`` and ``required`` of a Tetrad knowledge file."""
    return parse_knowledge(Path(path).read_text("utf-8-sig"), list(map(str, columns)))


def read_graph(graph: Any, columns: Sequence[Any] = ()) -> Drawn:
    """Read a graph, and give its nodes the names of the ``columns`` that print the same.

    It may be a list of ``(a, b)``, ``(a, "<->", b)`` or ``"a --> b"``; a table of edges; an
    adjacency matrix; a networkx graph; a ``Discovery``; DOT, dagitty or Tetrad text; or a file of
    one of these, or of GraphML.
    """
    named = {str(name): name for name in columns}
    drawn = _any_form(graph, list(named))

    def column(node: Any) -> Any:
        return named.get(str(node), node)

    edges = [(column(a), mark, column(b)) for a, mark, b in drawn.edges]
    return Drawn.of(edges, map(column, drawn.nodes), map(column, drawn.latent))


def _any_form(graph: Any, columns: list[str]) -> Drawn:
    if isinstance(graph, str) and (OPENING.search(graph) or _MARK.search(graph) or "\n" in graph):
        return _text(graph, columns)
    if isinstance(graph, str | PathLike):
        return _file(Path(graph), columns)
    if isinstance(graph, pd.DataFrame):
        if (
            len(graph)
            and list(graph.index) == list(graph.columns)
            and graph.isin([0, 1]).all(axis=None)
        ):
            return _matrix(graph.to_numpy(), list(graph.columns))
        return _table([list(graph.columns), *graph.to_numpy(object).tolist()], None)
    if isinstance(graph, np.ndarray) and graph.dtype.kind in "biuf":
        return _matrix(graph, columns)
    if isinstance(getattr(graph, "edges", None), pd.DataFrame):
        return _records(graph.edges.to_dict("records"), graph.names)
    if hasattr(graph, "is_directed"):
        return _networkx(graph)
    if isinstance(graph, Mapping) or not isinstance(graph, Iterable):
        raise ValueError(
            "graph must be a list of edges, a networkx graph, a Discovery or a file; "
            f"got {type(graph).__name__}"
        )
    return _listed(graph)


def _file(path: Path, columns: list[str]) -> Drawn:
    if path.suffix.lower() == ".graphml":
        import networkx as nx

        return _networkx(nx.read_graphml(path))
    try:
        return _text(path.read_text("utf-8-sig"), columns)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{str(path)!r}: {error}") from error


def _text(text: str, columns: list[str]) -> Drawn:
    if text.lstrip().startswith("{"):
        stored = json.loads(text)
        if not {"edges", "names"} <= stored.keys():
            raise ValueError("this JSON is not a saved result")
        return _records(stored["edges"], stored["names"])
    if text.lstrip().startswith(NODES):
        return read_tetrad(text)
    if OPENING.search(text):
        return read_dot(text, set(columns))
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines or _MARK.search(lines[0]):
        return _listed(lines)
    separator = next((mark for mark in "\t,;" if mark in lines[0]), " ")
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return _table([row for row in rows if any(row)], columns)


def _listed(items: Iterable[Any]) -> Drawn:
    """Read pairs, triples and lines such as ``a --> b``. A lone name is a node without edges."""
    nodes, edges = list[Any](), list[tuple[Any, str, Any]]()
    for item in items:
        if isinstance(item, str):
            parts = _MARK.split(item.strip())
        else:
            parts = list(item) if isinstance(item, Iterable) else [item]
        if len(parts) == 2 or (len(parts) == 3 and isinstance(parts[2], Mapping)):
            parts = [parts[0], ARROW, parts[1]]
        if len(parts) % 2 == 0 or not all(str(mark) in _SPELLINGS for mark in parts[1::2]):
            raise ValueError(f"an edge must be like (a, b) or (a, '<->', b); got {item!r}")
        nodes += parts[::2]
        edges += zip(
            parts[::2], map(_SPELLINGS.__getitem__, parts[1::2]), parts[2::2], strict=False
        )
    return Drawn.of(edges, nodes)


def _table(rows: list[list[Any]], columns: list[str] | None) -> Drawn:
    """Read rows of edges. ``columns`` tell a file's header from an edge; a frame always has one."""
    header = [str(cell).strip().lower() for cell in rows[0]]
    if len(header) < 2:
        raise ValueError("cannot read the graph: it is not DOT, dagitty, Tetrad or a list of edges")
    for ends in _HEADERS:
        if set(ends) <= set(header) and not (len(header) == 2 and set(ends) <= set(columns or ())):
            keys = [dict(zip(ends, _HEADERS[0], strict=True)).get(key, key) for key in header]
            if columns is not None and "directed" in keys:  # Undo what keeps a name text in a CSV.
                rows = [[cell.removeprefix("'") for cell in row] for row in rows]
            return _records([dict(zip(keys, row, strict=False)) for row in rows[1:]], ())
    if columns is None or (columns and set(rows[0]).isdisjoint(columns)):
        rows = rows[1:]
    return _listed(row[:3] if len(row) > 2 and row[1] in _SPELLINGS else row[:2] for row in rows)


def _records(edges: Iterable[Mapping[Any, Any]], nodes: Iterable[Any]) -> Drawn:
    """Read rows like those of ``Discovery.edges``. A lagged source is named like ``a[t-1]``."""
    found = []
    for edge in edges:
        undirected = str(edge.get("directed")).lower() in ("false", "0")
        mark = _SPELLINGS.get(edge.get("mark") or (LINE if undirected else ARROW))
        if mark is None or not {"source", "target"} <= edge.keys():
            raise ValueError(f"cannot read the edge {' '.join(map(str, edge.values()))!r}")
        found.append((lagged(edge["source"], int(edge.get("lag") or 0)), mark, edge["target"]))
    return Drawn.of(found, nodes)


def _matrix(matrix: Any, names: Sequence[Any]) -> Drawn:
    if matrix.shape != (len(names),) * 2 or not np.isin(matrix, (0, 1)).all():
        raise ValueError(f"an adjacency matrix must hold 0 and 1, for all {len(names)} columns")
    arcs = [(a, b) for a, b in np.argwhere(matrix).tolist() if a <= b or not matrix[b, a]]
    return Drawn.of(((names[a], LINE if matrix[b, a] else ARROW, names[b]) for a, b in arcs), names)


def _networkx(graph: Any) -> Drawn:
    """Read a graph of networkx or pgmpy, or one that ``to_networkx`` made."""
    plain = {"directed": graph.is_directed()}
    arcs = [plain | said | {"source": a, "target": b} for a, b, said in graph.edges(data=True)]
    latent = [node for node, observed in graph.nodes(data="observed") if observed == "no"]
    drawn = _records(arcs, graph.nodes)
    return drawn._replace(latent=frozenset([*latent, *getattr(graph, "latents", ())]))
