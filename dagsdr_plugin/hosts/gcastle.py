"""The test for gCastle's ``PC``."""

from typing import Any

import numpy as np

from ..independence.tester import Tester

# gCastle passes the data with every call. This is a copy of the last table, and its tester.
_last: tuple[Any, dict[str, Any], Tester] | None = None


def gcastle_test(data: Any, x: int, y: int, z: Any, **options: Any) -> tuple[None, None, float]:
    """Return ``(None, None, p-value)``; pass it as ``PC(ci_test=gcastle_test)``.

    Set the options of ``SDRCCCO`` with ``functools.partial``.
    """
    global _last
    data, last = np.asarray(data), _last
    # Only the columns that this test reads need to be unchanged, and comparing them is cheap.
    used = [x, y, *z]
    if (
        last is None
        or last[1] != options
        or last[0].shape != data.shape
        or not all(
            0 <= j < data.shape[1] and last[0][:, j].tobytes() == data[:, j].tobytes() for j in used
        )
    ):
        last = _last = np.array(data, order="F"), options, Tester(data, **options)
    return None, None, last[2](x, y, z)
