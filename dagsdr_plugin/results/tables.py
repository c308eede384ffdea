"""A result as tables and matrices in the user's columns."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..graph.drawn import ARROW, ENDS
from ..graph.graphs import Mark
from ..independence.result import Status
from .curves import TURNS
from .record import Record


def signs(record: Record) -> list[str]:
    """Return each edge's sign; empty where there were no rows to fit."""
    unfitted = "" if record.table is None else TURNS
    return [
        edge.sign or (curve.sign if curve else unfitted)
        for edge, curve in zip(record.edges, record.curves, strict=True)
    ]


def edge_table(record: Record) -> pd.DataFrame:
    """Return ``Discovery.edges``."""
    edges, nodes = record.edges, record.nodes

    def field(name: str, kind: type | None = float) -> "pd.Series[Any]":
        return pd.Series([getattr(edge, name) for edge in edges], dtype=kind)

    columns: dict[str, Any] = {
        "source": pd.Series([record.name(edge.a) for edge in edges]),
        "target": pd.Series([record.name(edge.b) for edge in edges]),
        "directed": np.array([edge.mark == ARROW for edge in edges], bool),
        "pvalue": field("pvalue"),
        "conditioning_set": pd.Series([record.variables(e.given) for e in edges], dtype=object),
        "basis": field("basis", str),
        "evidence": field("evidence"),
        "confidence": field("confidence"),
        "n": field("n", int),
        "strength": field("strength"),
        "sign": pd.Series(signs(record), dtype=str),
        "mark": field("mark", str),
    }
    if record.lags:
        columns["lag"] = np.array([nodes[edge.a].lag for edge in edges], int)
    if any(node.context for node in nodes):
        columns["condition"] = pd.Series([nodes[edge.a].condition for edge in edges], dtype=object)
    if record.shares is not None:
        columns |= {name: field(name) for name in ("stability", "direction_stability")}
    return pd.DataFrame(columns)


def marks(record: Record) -> Ints:
    """Return ``Discovery.marks``."""
    matrix = np.zeros((len(record.names), len(record.names)), int)
    for edge in record.edges:
        a, b = record.nodes[edge.a], record.nodes[edge.b]
        if not a.lag:
            matrix[b.column, a.column], matrix[a.column, b.column] = ENDS[edge.mark]
    return matrix


def adjacency(ends: Ints) -> Ints:
    """Return ``Discovery.adjacency``, from the marks."""
    return np.where((ends == Mark.TAIL) & (ends.T == Mark.HEAD), 0, ends > 0)


def stability(record: Record) -> pd.DataFrame | None:
    """Return ``Discovery.stability``."""
    if record.shares is None:
        return None
    matrix = np.zeros((len(record.names), len(record.names)))
    for ends, share in record.shares.items():
        matrix[ends] = share
    return pd.DataFrame(matrix, index=list(record.names), columns=list(record.names))


def moved(record: Record) -> dict[Any, list[Any]]:
    """Return ``Discovery.moved``."""
    conditions = {k: node for k, node in enumerate(record.nodes) if node.context}
    alone = len({node.column for node in conditions.values()}) == 1
    return {
        node.condition if alone and node.condition is not None else record.label(k): [
            record.name(edge.b) for edge in record.edges if edge.a == k
        ]
        for k, node in sorted(conditions.items(), key=lambda item: str(record.label(item[0])))
    }


def untested(record: Record) -> list[tuple[Any, Any]]:
    """Return ``Discovery.untested``."""
    pairs = [k for k, test in record.tests.items() if test.verdict.status is Status.TOO_FEW_ROWS]
    ordered = sorted(sorted((record.nodes[node][:2], node) for node in ends) for ends in pairs)
    return [(record.label(a), record.label(b)) for (_, a), (_, b) in ordered]
