"""The methods of a comparison, each a function from a table and an alpha to a graph."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from math import nan
from typing import Any, NamedTuple

import numpy as np
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT, CIT_Base, register_ci_test

from .. import r
from ..analysis.discover import discover
from ..arrays import Ints
from ..data.table import Table
from ..execution.worker import one_thread
from ..files import FORMULA_STARTS
from ..hosts.causal_learn import SDRCCCO
from ..independence.correlation import correlation_matrix
from ..independence.paper import DEFAULT_PERMUTATIONS
from ..r import session
from .models import simulate

PAPER_METHODS = ("A", "B", "C", "D", "D-paper")
R_ENGINE, PYTHON_ENGINE, OWN_ENGINE = "pcalg", "causal-learn", "dagsdr"
# The `test` of every method that uses this package's starts with this.
OWN_TEST = "sdrccco"

# The adjacency matrix, and the number of tests asked for.
Estimate = tuple[Ints, float]


class Method(NamedTuple):
    name: str
    engine: str
    test: str
    run: Callable[[Table, float], Estimate]


class Counted(CIT_Base):  # type: ignore[misc]
    """Hands causal-learn a test that is already built, and counts its calls."""

    method = "counted"

    def __init__(self, data: Any, test: Any, calls: list[int]) -> None:
        self.test, self.calls = test, calls

    def __call__(self, *question: Any) -> Any:
        self.calls[0] += 1
        return self.test(*question)

    def __deepcopy__(self, memo: Any) -> "Counted":
        return self


register_ci_test(Counted, Counted)


def from_causal_learn(marks: Ints) -> Ints:
    """Convert ``G.graph`` to this project's adjacency; a bidirected edge becomes undirected."""
    return np.asarray((marks == -1) | (marks == 1) & (marks.T == 1), dtype=int)


def _paper_options(alpha: float) -> dict[str, Any]:
    """Dimension 1 as published, and permutations enough for a p-value to fall well under alpha."""
    count = max(DEFAULT_PERMUTATIONS, round(2 / alpha) - 1)
    return {"procedure": "paper", "dim": 1, "n_permutations": count}


def _causal_learn(name: str, table: Table, alpha: float) -> Estimate:
    data, calls = table.values.T, [0]
    if name in ("D", "D-paper"):
        test = SDRCCCO(table, **(_paper_options(alpha) if name == "D-paper" else {}))
    else:
        test = CIT(data, {"C": "kci", "RCIT": "rcit"}.get(name, "fisherz"))
        if name == "B":
            test.correlation_matrix = correlation_matrix(table, "rank")
    graph = pc(data, alpha, Counted, show_progress=False, test=test, calls=calls)
    return from_causal_learn(graph.G.graph), calls[0]


def _in_r(host: str, options: dict[str, Any] | None, table: Table, alpha: float) -> Estimate:
    graph = getattr(r, host)(
        table, alpha, **(_paper_options(alpha) if options is None else options)
    )
    return graph.adjacency, graph.n_tests


def _discover(options: dict[str, Any], table: Table, alpha: float) -> Estimate:
    result = discover(table, alpha, progress=False, **options)
    return result.adjacency, result.n_tests


def _users(function: Callable[..., Any], table: Table, alpha: float) -> Estimate:
    result = function(table.values.T.copy(), alpha)
    matrix = np.asarray(getattr(result, "adjacency", result))
    if matrix.shape != (table.n_columns,) * 2 or not np.isin(matrix, (0, 1)).all():
        raise ValueError(f"expected a 0/1 adjacency matrix of shape {(table.n_columns,) * 2}")
    return matrix.astype(int), nan


def _known(engine: str) -> dict[str, Method]:
    tests = {"A": "fisherz", "B": "fisherz on ranks", "C": "kci", "RCIT": "rcit"}
    tests |= {"D": OWN_TEST, "D-paper": f"{OWN_TEST} paper dim=1"}
    methods = [Method(n, PYTHON_ENGINE, t, partial(_causal_learn, n)) for n, t in tests.items()]
    searches: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {
        ("order", "discover"): ("order search", {}),
        ("pc",): ("PC", {"method": "pc"}),
        ("pc-refined", "refine"): ("refined PC", {"method": "pc", "refine": True}),
    }
    methods += [
        Method(name, OWN_ENGINE, f"{OWN_TEST} {search}", partial(_discover, options))
        for names, (search, options) in searches.items()
        for name in names
    ]
    if engine == R_ENGINE:
        gauss, kernel = {"indep_test": "gaussCItest"}, {"indep_test": "kernelCItest"}
        in_r: dict[str, tuple[str, dict[str, Any] | None]] = {
            "A": ("gaussCItest", gauss),
            "B": ("gaussCItest on ranks", gauss | {"correlation": "rank"}),
            "C": ("kpcalg dcc.gamma", kernel),
            "C-hsic": ("kpcalg hsic.gamma", kernel | {"ic_method": "hsic.gamma"}),
            "D": (tests["D"], {}),
            "D-paper": (tests["D-paper"], None),
        }
        methods += [Method(n, engine, t, partial(_in_r, "pc", o)) for n, (t, o) in in_r.items()]
        methods.append(Method("kpc", "kpcalg", "kpcalg dcc.gamma", partial(_in_r, "kpc", kernel)))
    return {method.name.lower(): method for method in methods}


def resolve(methods: Any, engine: str) -> list[Method]:
    """Turn names and functions, in a list or a dict by label, into methods."""
    known = _known(engine)
    if isinstance(methods, str) or callable(methods):
        methods = [methods]
    items = methods.items() if isinstance(methods, Mapping) else [(None, item) for item in methods]
    resolved = []
    for label, item in items:
        if callable(item):
            name = getattr(item, "__name__", type(item).__name__)
            method = Method(name, "user", name, partial(_users, item))
        elif str(item).lower() in known:
            method = known[item.lower()]
        else:
            listed = ", ".join(method.name for method in known.values())
            raise ValueError(f"methods: {item!r} is unknown; with {engine} there are {listed}")
        resolved.append(method._replace(name=str(label or method.name)))
    if any(method.name.startswith(FORMULA_STARTS) for method in resolved):
        raise ValueError("methods: a label must not start with =, +, - or @, like a formula")
    if not resolved or len({method.name for method in resolved}) < len(resolved):
        raise ValueError("methods: give at least one, and each a name of its own")
    return resolved


def r_problem() -> str | None:
    """Return what stops the R engine from working, if anything does."""
    try:
        session.require("pcalg")
        session.require("kpcalg")
    except r.MissingRError as error:
        return str(error)
    return None


_warm: set[tuple[str, str]] = set()


def warm_up(method: Method) -> None:
    """Run one of our own methods on a toy table, so that loading and compiling are not timed."""
    if method.engine != "user" and (method.name, method.engine) not in _warm:
        _warm.add((method.name, method.engine))
        method.run(Table.from_data(simulate("gaussian", 60, 4, 3)[0]), 0.05)


def timed(method: Method, table: Table, alpha: float, seed: int) -> tuple[Ints, float, float]:
    """Return a method's graph, number of tests and seconds. Runs in a worker process."""
    warm_up(method)  # joblib replaces a worker that has grown, and the new one is cold.
    np.random.seed(seed)  # noqa: NPY002 - KCI and RCIT draw from the global state.
    with one_thread():
        start = time.perf_counter()
        adjacency, tests = method.run(table, alpha)
        return adjacency, tests, time.perf_counter() - start
