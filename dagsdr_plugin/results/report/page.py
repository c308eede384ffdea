"""The report's sections, and the page around them."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from math import comb, isnan
from typing import Any

import pandas as pd

from ...graph.drawn import ARROW
from .. import tables, verdicts
from ..checking import Findings, examine_record
from ..figures.panels import curve_panel
from ..figures.scene import MARKS, scene
from ..figures.sketch import note, sketch
from ..record import Record
from .svg import panel_svg, scene_svg, text

# A report checks a graph of up to this many pairs, about 140 columns: each pair costs a test.
MOST_PAIRS = 10_000
# It lists this many of the worst tests.
MOST_TESTS = 25
# What a column of the edge table means, where its name does not say.
MEANINGS = {
    "strength": "From 0 to 1, and comparable between edges",
    "sign": "+ rises, - falls, ~ turns or has no direction",
    "confidence": "The chance that the arrow points the right way",
    "basis": "What the arrow rests on",
    "n": "The rows that the test used",
    "stability": "The share of resamples that have the edge",
    "direction_stability": "The share of resamples that have the edge as it is here",
}


def page(subject: Record | Findings, focus: Any = None) -> str:
    """Return a page whose policy lets it load nothing, and run no script but its own."""
    learned = isinstance(subject, Record)
    title = "A learned causal graph" if learned else "A check of a causal graph"
    body = _learned(subject, focus) if isinstance(subject, Record) else _checked(subject, focus)
    style, script = (
        files(__package__).joinpath(f"report.{x}").read_text("utf-8") for x in ("css", "js")
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{style}</style></head><body><h1>{title}</h1>",
            *body,
            f"<script>{script}</script></body></html>\n",
        ]
    )


def _learned(record: Record, focus: Any) -> Iterator[str]:
    titles = list(map(record.line, record.edges))
    picture = scene_svg(scene(sketch(record, focus)), titles)
    edges = tables.edge_table(record)
    edges = edges.drop(
        columns=["source", "target", "directed", "mark", "lag", "condition"], errors="ignore"
    )
    edges = edges[[*(first := ["strength", "sign", "confidence"]), *edges.columns.drop(first)]]
    rows = "" if record.table is None else f"{record.table.n_rows:,} rows, "
    level = "" if isnan(record.alpha) else f" at alpha {record.alpha}"
    assumed = "allows for" if record.hidden else "assumes that there are no"
    yield (
        f"<p>{rows}{len(record.names)} columns and {len(titles)} edges{level}. "
        f"The search {assumed} hidden common causes.</p>"
    )
    yield f'<div class="split"><div class="picture">{picture}</div><aside aria-live="polite">'
    yield '<p id="hint">Click an edge, or a row of the table, to see its curve and evidence.</p>'
    for row, facts in enumerate(edges.to_dict("records")):
        curve, mark = record.curves[row], record.edges[row].mark
        yield f'<section class="detail" id="edge-{row}" hidden><h3>{text(titles[row])}</h3>'
        yield f"<p>{MARKS[mark].capitalize()}.</p>" if mark != ARROW and mark in MARKS else ""
        if curve:
            panel = curve_panel(record, curve)
            yield f"<figure>{panel_svg(panel)}<figcaption>{text(panel.title)}</figcaption></figure>"
        said = {name: cell for name, value in facts.items() if (cell := _cell(value))}
        yield f"<dl>{''.join(f'<dt>{_heading(k)}</dt><dd>{v}</dd>' for k, v in said.items())}</dl>"
        yield "</section>"
    yield "</aside></div><h2>Do the data contradict the graph?</h2>"
    yield from _own_check(record)
    yield "<h2>Edges</h2>"
    yield _table(pd.concat([pd.Series(titles, name="edge"), edges], axis=1), clickable=True)
    if moved := tables.moved(record):
        yield "<h2>What each condition moves</h2>"
        yield _list(f"{k}: {', '.join(map(str, names)) or 'nothing'}" for k, names in moved.items())
    yield "<h2>Left out</h2>"
    pairs = [f"{a} with {b}" for a, b in tables.untested(record)]
    reasons = [f"{record.names[j]} is {why}." for j, why in record.left_out.items()]
    yield _list([*reasons, *note("Too few rows together for a test", pairs)] or ["Nothing."])


def _own_check(record: Record) -> Iterator[str]:
    if record.table is None:
        yield "<p>Not checked: this result has no rows. Give it and the data to check_graph.</p>"
    elif (pairs := comb(len(record.nodes), 2) - comb(len(record.exogenous), 2)) > MOST_PAIRS:
        yield f"<p>Not checked: that takes about {pairs:,} tests. check_graph runs them.</p>"
    else:
        yield from _findings(examine_record(record))
        yield "<p>The graph was learned from these rows, so new rows would be a sterner check.</p>"


def _checked(found: Findings, focus: Any) -> Iterator[str]:
    yield f'<div class="picture">{scene_svg(scene(verdicts.sketch(found, focus)))}</div>'
    yield from _findings(found)


def _findings(found: Findings) -> Iterator[str]:
    headline, *rest = verdicts.sentences(found)
    yield f'<p id="verdict"><strong>{text(headline)}</strong></p>{_list(rest)}'
    if worst := found.implied[:MOST_TESTS]:
        yield f"<details><summary>The {len(worst)} worst implied independences</summary>"
        yield f"{_table(verdicts.table(found, worst))}</details>"


def _list(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{text(line)}</li>' for line in lines)}</ul>"


def _heading(name: Any) -> str:
    words = {"pvalue": "p-value", "conditioning_set": "given"}.get(name, name.replace("_", " "))
    return f'<abbr title="{MEANINGS[name]}">{words}</abbr>' if name in MEANINGS else str(words)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:.2g}" if abs(value) < 0.01 else f"{value:.2f}"
    return text(", ".join(map(str, value)) if isinstance(value, tuple) else value)


def _table(frame: pd.DataFrame, clickable: bool = False) -> str:
    def cells(values: Sequence[Any]) -> str:
        return "".join(f"<td>{_cell(value)}</td>" for value in values)

    head = "".join(f"<th>{_heading(name)}</th>" for name in frame.columns)
    rows = (
        (f'<tr tabindex="0" data-rows="{row}">' if clickable else "<tr>") + cells(values) + "</tr>"
        for row, values in enumerate(frame.itertuples(index=False))
    )
    inside = f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody>"
    return f'<div class="wide"><table>{inside}</table></div>'
