"""The test for DoWhy's ``falsify_graph`` and ``refute_causal_structure``."""

from typing import Any

from ..independence.single import ci_test


def dowhy_test(x: Any, y: Any, z: Any = None, **options: Any) -> float:
    """Return a p-value. It is both ``independence_test`` and ``conditional_independence_test``.

    Set the options of ``ci_test`` with ``functools.partial``.
    """
    return ci_test(x, y, z, **options).pvalue
