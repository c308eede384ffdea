"""What a check found: in words, as tables and as a sketch."""

from collections.abc import Sequence
from difflib import get_close_matches
from math import isnan, nan
from typing import Any

import pandas as pd

from ..graph.drawn import LINE, written
from .checking import MOST_MISSING, Findings, Local
from .figures.sketch import COLUMN, HIDDEN, MISSING, UNSUPPORTED, Box, Link, Sketch, focused, note


def p_text(pvalue: float) -> str:
    return "p < 1e-16" if pvalue < 1e-16 else f"p = {pvalue:.2g}"


def headline(found: Findings) -> str:
    tested = [test for test in found.implied if not isnan(test.adjusted)]
    if not tested:
        return "The graph implies no independence that these data can test."
    failed = sum(test.adjusted <= found.alpha for test in tested)
    return (
        f"The data {'' if failed else 'do not '}contradict the graph ({p_text(found.pvalue)}). "
        f"Implied independences that fail at {found.alpha}: {failed} of {len(tested)}."
    )


def sentences(found: Findings) -> list[str]:
    """Return the headline, and a line for each finding."""
    names, lines = found.names, [headline(found)]

    def given(test: Local) -> str:
        return f" given {', '.join(map(str, _given(found, test)))}" * bool(test.given)

    for test in found.missing:
        lines.append(
            f"An edge seems to be missing between {names[test.a]} and {names[test.b]}: they are "
            f"dependent{given(test)} (strength {test.verdict.strength:.2f}, adjusted "
            f"{p_text(test.adjusted)})."
        )
    if len(found.missing) == MOST_MISSING:
        lines.append(f"These are the worst {MOST_MISSING}; more may be missing.")
    for test in found.unsupported:
        lines.append(
            f"The edge {found.line(test.a, test.b)} has no support: its ends show no "
            f"dependence{given(test)} ({p_text(test.verdict.pvalue)})."
        )
    if void := sum(isnan(test.adjusted) for test in found.implied):
        lines.append(f"Independences with too few rows, or a fixed column, to be tested: {void}.")
    hidden = []
    for name in (str(names[node]) for node in found.hidden):
        close = get_close_matches(name, list(map(str, found.ignored)), 1)
        hidden.append(f"{name} (did you mean {close[0]}?)" if close else name)
    return [
        *lines,
        *note("Hidden", hidden),
        *note("Not in the graph, so not checked", found.ignored),
    ]


def _given(found: Findings, test: Local) -> tuple[Any, ...]:
    return tuple(sorted((found.names[node] for node in test.given), key=str))


def table(found: Findings, tests: Sequence[Local]) -> pd.DataFrame:
    """Return ``GraphCheck.tests``."""
    names = found.names
    rows = [
        (names[t.a], names[t.b], _given(found, t), v.pvalue, t.adjusted, v.strength, v.n)
        for t, v in ((test, test.verdict) for test in tests)
    ]
    numbers = {"pvalue": float, "adjusted": float, "strength": float, "n": int}
    return pd.DataFrame(rows, columns=["x", "y", "given", *numbers]).astype(numbers)


def sketch(found: Findings, focus: Any = None) -> Sketch:
    """Show the graph with its missing and unsupported edges."""
    boxes = [
        Box(str(n), HIDDEN if k in found.hidden else COLUMN) for k, n in enumerate(found.names)
    ]
    strength = {test[:2]: test.verdict.strength for test in found.drawn}
    idle = {test[:2] for test in found.unsupported}
    links = [
        Link(*written(found.graph, *ends), UNSUPPORTED)
        if ends in idle
        else Link(*written(found.graph, *ends), strength=strength.get(ends, nan))
        for ends in found.graph.pairs()
    ]
    links += [Link(test.a, LINE, test.b, MISSING, test.verdict.strength) for test in found.missing]
    return Sketch(boxes, links, [headline(found)]).trimmed(focused(focus, found.names))
