"""What the R package calls. R keeps a result as its JSON text, and sends that back to ask more."""

import multiprocessing
import pickle
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from inspect import signature
from math import isnan, nan
from typing import TYPE_CHECKING, Any

import numpy as np

from ..independence.questions import Question
from ..independence.result import Verdict
from ..independence.single import ci_test
from . import r_values
from .tester import HostTester, keeping_edge

if TYPE_CHECKING:
    from ..results.discovery import Discovery

Values = dict[str, Any]


def call(function: Callable[..., Any], *arguments: Any) -> Values:
    """Return a value or a complaint about the input, with the warnings, for R to raise."""
    outcome: Values = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            outcome["value"] = function(*arguments)
        except (ValueError, OSError) as error:
            outcome["error"] = str(error)
    return outcome | {"warnings": [str(warning.message) for warning in caught]}


def stop_workers() -> None:
    """End joblib's workers as R ends. R does not run Python's own exit, which would do it."""
    if "joblib" in sys.modules and multiprocessing.active_children():
        from joblib.externals.loky import get_reusable_executor

        executor = get_reusable_executor(reuse=True)
        # joblib's own kind of executor also has temporary folders to remove.
        getattr(executor, "terminate", executor.shutdown)(kill_workers=True)


def tester(columns: Values, options: Values) -> Values:
    """Return the functions by which R's hosts ask, with one-based indices c(x, y, S)."""
    known = [name for name in signature(HostTester).parameters if name != "data"]
    for name in options.keys() - known:
        raise ValueError(f"unknown option {name!r}; the options are {', '.join(map(repr, known))}")
    test = HostTester(_frame(columns, options), **r_values.options(options))
    gaps = any(test.table.incomplete)

    def question(indices: Sequence[int]) -> Question:
        return test.question(indices[0] - 1, indices[1] - 1, tuple(j - 1 for j in indices[2:]))

    def numbers(verdict: Verdict, pvalue: float) -> list[float]:
        return [0.0 if isnan(verdict.strength) else verdict.strength, pvalue]

    def quick(indices: Sequence[int]) -> list[float]:
        asked = question(indices)
        if gaps and not asked[2] and asked not in test.verdicts:
            return [nan, nan]  # It may warn, and only `call` brings that to R.
        verdict = test.plain(asked)
        return numbers(verdict, nan if test.in_doubt(asked, verdict) else verdict.pvalue)

    def careful(indices: Sequence[int], in_search: bool) -> list[float]:
        verdict = (test.for_search if in_search else test.plain)(question(indices))
        return numbers(verdict, keeping_edge(verdict.pvalue) if in_search else verdict.pvalue)

    def check_alpha(alpha: float | None) -> None:
        if alpha is not None:
            test.check_alpha(alpha, removes_at_alpha=True)

    functions = {"quick": quick, "careful": careful, "check_alpha": check_alpha}
    return functions | {"has_floor": test.options.smallest_pvalue > 0}


def test(columns: Values, roles: list[str], options: Values) -> Values:
    """Run ``ci_test``. Each column's role is x, y or z."""
    frame = r_values.frame(columns)
    parts = (frame.loc[:, np.equal(roles, role)] if role in roles else None for role in "xyz")
    result = ci_test(*parts, **r_values.options(options))
    fields = ("statistic", "pvalue", "n", "procedure", "strength")
    return {name: getattr(result, name) for name in fields} | {
        "status": result.status.value,
        "predictors": [np.array(part) for part in result.sufficient_predictors],
    }


def discover(columns: Values, options: Values) -> Values:
    from ..analysis.discover import discover as search

    return _graph(search(_frame(columns, options), **r_values.options(options)))


def check(columns: Values, graph: Values, options: Values) -> Values:
    from ..analysis.check import check_graph

    found = check_graph(r_values.frame(columns), _drawn(graph), **r_values.options(options))
    return {
        "pvalue": found.pvalue,
        "tests": r_values.table(found.tests),
        "missing": r_values.pairs(found.missing),
        "unsupported": r_values.pairs(found.unsupported),
        "hidden": list(map(str, found.hidden)),
        "text": str(found),
        "names": list(columns["names"]),
        "state": bytearray(pickle.dumps(found)),
    }


def save(kept: Values, path: str, focus: list[str] | None) -> None:
    _restored(kept).save(path, focus)


def load(path: str) -> Values:
    from ..results.discovery import Discovery

    return _graph(Discovery.load(path))


def scene(kept: Values, focus: list[str] | None) -> Any:
    return r_values.plain(_restored(kept).scene(focus))


def panels(kept: Values, a: str, b: str, lag: int | None) -> list[Values]:
    from ..results.figures.panels import BAND, CURVE, DOTS

    style = {"dots": DOTS, "curve": CURVE, "opacity": BAND}
    return [
        panel._asdict() | {"limits": panel.limits, "style": style}
        for panel in _restored(kept).panels(a, b, lag)
    ]


def adjustment_set(json: str, cause: str, effect: str, lag: int) -> list[str]:
    return sorted(map(str, _result(json).adjustment_set(cause, effect, lag)))


def separating_set(json: str, a: str, b: str, lag: int) -> list[str] | None:
    found = _result(json).separating_set(a, b, lag)
    return None if found is None else list(map(str, found))


def to_dag(json: str) -> Values:
    from .adjacency import one_dag

    return _graph(one_dag(_result(json)))


def to_dagitty(json: str) -> str:
    return _result(json).to_dagitty()


def score(json: str, reference: Values) -> dict[str, float]:
    return {name: float(value) for name, value in _result(json).score(_drawn(reference)).items()}


def _frame(columns: Values, options: Values) -> Any:
    frame = r_values.frame(columns)
    if "cache_path" in options:
        frame.attrs["numbers"] = r_values.stored_numbers(columns)
    return frame


@lru_cache(maxsize=1)
def _result(json: str) -> "Discovery":
    from ..results.discovery import Discovery

    return Discovery.from_json(json)


def _restored(kept: Values) -> Any:
    """Return a check from the bytes that ``check`` gave to R, or a result with its rows."""
    if "state" in kept:
        return pickle.loads(kept["state"])
    result = _result(kept["json"])
    if kept.get("rows") is None:
        return result
    return replace(
        result, record=replace(result.record, table=r_values.searched_table(kept["rows"]))
    )


def _drawn(graph: Values) -> Any:
    """Read what the R function ``as_drawn`` made."""
    from ..results.discovery import Discovery
    from .adjacency import from_adjacency

    if "json" in graph:
        return _result(graph["json"])
    if "marks" in graph:
        return Discovery.from_marks(graph["names"], graph["marks"])
    if "arcs" in graph:
        return from_adjacency(graph["names"], graph["arcs"])
    return graph["text"] if "text" in graph else list(map(tuple, graph["edges"]))


def _graph(result: "Discovery") -> Values:
    stability, searched = result.stability, result.record.table
    return {
        "names": list(map(str, result.names)),
        "edges": r_values.table(result.edges),
        "adjacency": result.adjacency.astype(float),
        "marks": result.marks.astype(float),
        "stability": None if stability is None else np.array(stability, float),
        "left_out": {str(name): why for name, why in result.left_out.items()},
        "untested": r_values.pairs(result.untested),
        "moved": {str(key): list(map(str, names)) for key, names in result.moved.items()},
        "hidden": result.hidden,
        "alpha": result.alpha,
        "n_tests": result.n_tests,
        "lines": result.lines(),
        "json": result.to_json(),
        "rows": None if searched is None else r_values.rows(searched),
    }
