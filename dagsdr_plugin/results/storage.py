"""A whole result as JSON text. docs/answers.md describes the format."""

import json
from math import isfinite, isnan, nan
from typing import Any

import numpy as np

from ..data.variables import Node
from ..independence.result import Status, Verdict
from ..search.problem import Tested
from . import tables
from .curves import Curve
from .record import Edge, Record

FORMAT, VERSION = "dagsdr result", 1
# A curve is only ever drawn, so it keeps this many digits.
DIGITS = 7
_PLAIN = (
    "names",
    "hidden",
    "alpha",
    "n_tests",
    "dag",
    "lags",
    "controls",
    "tiers",
)
_BY_COLUMN = ("left_out", "originals", "baselines")
_NUMBERS = (
    "alpha",
    "pvalue",
    "evidence",
    "confidence",
    "strength",
    "stability",
    "direction_stability",
)
_ARRAYS = ("grid", "fit", "error", "points")


def to_json(record: Record) -> str:
    edges = [
        {
            "source": record.name(edge.a),
            "target": record.name(edge.b),
            "lag": record.nodes[edge.a].lag,
        }
        | edge._replace(sign=sign)._asdict()
        | {"curve": curve and curve._asdict()}
        for edge, sign, curve in zip(record.edges, tables.signs(record), record.curves, strict=True)
    ]
    shares = record.shares
    stored = {
        "format": FORMAT,
        "version": VERSION,
        **{name: getattr(record, name) for name in _PLAIN},
        **{name: list(getattr(record, name).items()) for name in _BY_COLUMN},
        "options": dict(record.options),
        "nodes": [node._asdict() for node in record.nodes],
        "edges": edges,
        "tests": [
            (a, b, given, verdict.pvalue, verdict.status, verdict.strength, verdict.n)
            for (a, b), (verdict, given) in sorted(record.tests.items())
        ],
        "barred": sorted(record.barred),
        "shares": None if shares is None else sorted(shares.items()),
    }
    return json.dumps(_strict(stored), allow_nan=False, separators=(",", ":")) + "\n"


def _strict(value: Any) -> Any:
    """Keep to what JSON has: NaN is null, and infinity and names such as dates are text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if isfinite(value) else None if isnan(value) else str(value)
    if isinstance(value, np.ndarray):
        rounded = [float(f"{number:.{DIGITS}g}") for number in value.ravel().tolist()]
        return np.reshape(rounded, value.shape).tolist()
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return value if isinstance(value, str | int | None) else str(value)


def from_json(text: str) -> Record:
    try:
        stored = json.loads(text)
        version = stored["version"] if stored["format"] == FORMAT else None
        if version == VERSION:
            return _record(stored)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise ValueError(f"this is not a whole saved result ({error!r})") from None
    if version is None:
        raise ValueError("this is not a saved result")
    raise ValueError(
        f"this result has format {version}, and this dagsdr reads {VERSION}: upgrade it"
    )


def _record(stored: dict[str, Any]) -> Record:
    edges = stored["edges"]
    tests = {
        (a, b): Tested(Verdict(_number(pvalue), Status(status), _number(strength), n), tuple(given))
        for a, b, given, pvalue, status, strength, n in stored["tests"]
    }
    return Record(
        **_fields(stored, _PLAIN + _BY_COLUMN),
        options=stored["options"],
        nodes=tuple(Node(**_fields(node, Node._fields)) for node in stored["nodes"]),
        edges=tuple(Edge(**_fields(edge, Edge._fields)) for edge in edges),
        kept_curves=tuple(
            e["curve"] and Curve(**_fields(e["curve"], Curve._fields)) for e in edges
        ),
        tests=tests,
        barred=frozenset(_fixed(stored["barred"])),
        shares=None if stored["shares"] is None else dict(_fixed(stored["shares"])),
    )


def _fields(stored: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Give back to each field the type that JSON lacks."""

    def read(name: str, value: Any) -> Any:
        if name in _NUMBERS:
            return _number(value)
        if name in _ARRAYS:
            return np.array(value, float)
        return dict(_fixed(value)) if name in _BY_COLUMN else _fixed(value)

    return {name: read(name, stored[name]) for name in names}


def _number(value: Any) -> float:
    return nan if value is None else float(value)


def _fixed(value: Any) -> Any:
    return tuple(map(_fixed, value)) if isinstance(value, list) else value
