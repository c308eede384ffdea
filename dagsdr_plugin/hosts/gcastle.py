"""The test for gCastle's ``PC``."""

import pickle
from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np

from ..data.inputs import NamedColumns
from ..independence.options import DEFAULT_MEMORY_MB
from .tester import HostTester, keywords


class _Kept(NamedTuple):
    values: Any
    settings: bytes
    tester: HostTester


# gCastle passes the data with every call. This is a copy of the last table, with its tester.
_last: _Kept | None = None


def gcastle_test(
    data: Any,
    x: int,
    y: int,
    z: Iterable[int],
    *,
    categorical: Any = None,
    groups: Any = None,
    procedure: Literal["adaptive", "paper"] = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
    cache_path: str | PathLike[str] | None = None,
    memory_mb: float = DEFAULT_MEMORY_MB,
) -> tuple[None, None, float]:
    """Return ``(None, None, p-value)``; pass it as ``PC(ci_test=gcastle_test)``.

    Set the options, which are ``SDRCCCO``'s, with ``functools.partial``. ``categorical`` may name
    the columns of the DataFrame given to ``learn``.
    """
    global _last
    options = keywords(locals(), "data", "x", "y", "z")
    values, last, given = np.asarray(data), _last, list(z)
    names = list(getattr(data, "columns", range(values.shape[1])))
    settings = pickle.dumps((names, options))
    if last is None or last.settings != settings or _changed(last.values, values, [x, y, *given]):
        tester = HostTester(NamedColumns(zip(names, values.T, strict=True)), **options)
        last = _last = _Kept(np.array(values, order="F"), settings, tester)
    if last.tester.options.smallest_pvalue:
        last.tester.check_callers_alpha("castle", removes_at_alpha=True)
    question = last.tester.question(x, y, given, by_position=True)
    return None, None, last.tester.for_search(question).pvalue


def _changed(old: Any, new: Any, used: list[int]) -> bool:
    """Only the columns that a test reads need to be unchanged, and comparing those is cheap."""
    return old.shape != new.shape or not all(
        0 <= j < new.shape[1] and old[:, j].tobytes() == new[:, j].tobytes() for j in used
    )
