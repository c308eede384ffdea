"""Causal discovery, and a conditional-independence test, for data that are not linear."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analysis.check import check_graph
    from .analysis.discover import discover
    from .harness.models import simulate
    from .harness.report import Comparison
    from .harness.run import compare
    from .hosts.causal_learn import SDRCCCO
    from .independence.result import CITestResult
    from .independence.single import ci_test
    from .results.checked import GraphCheck
    from .results.discovery import Discovery

__version__ = "0.2.0"
__all__ = [
    "SDRCCCO",
    "CITestResult",
    "Comparison",
    "Discovery",
    "GraphCheck",
    "check_graph",
    "ci_test",
    "compare",
    "discover",
    "simulate",
]

# Each name loads on first use, so that the command line starts at once.
_HOMES = {
    "SDRCCCO": ".hosts.causal_learn",
    "CITestResult": ".independence.result",
    "Comparison": ".harness.report",
    "Discovery": ".results.discovery",
    "GraphCheck": ".results.checked",
    "check_graph": ".analysis.check",
    "ci_test": ".independence.single",
    "compare": ".harness.run",
    "simulate": ".harness.models",
    "discover": ".analysis.discover",
}


def __getattr__(name: str) -> Any:
    if name in ("hosts", "r"):
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
