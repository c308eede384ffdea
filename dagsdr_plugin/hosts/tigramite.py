"""The test for tigramite's PCMCI, PCMCI+ and LPCMCI."""

from typing import Any, Literal

from ..independence.options import DEFAULT_MEMORY_MB
from .tester import keywords


def tigramite_test(
    *,
    mask_type: str | None = None,
    significance: Literal["analytic", "fixed_thres"] = "analytic",
    verbosity: int = 0,
    procedure: Literal["adaptive", "paper"] = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
    memory_mb: float = DEFAULT_MEMORY_MB,
) -> Any:
    """Return a ``cond_ind_test`` for tigramite. Its value is the test's strength, from 0 to 1.

    Missing values, masks, several data sets and vector variables are as tigramite's ``DataFrame``
    has them. A variable that its ``data_type`` calls discrete is an unordered category.

    Parameters
    ----------
    mask_type : str, optional
        Whose masked values drop a row: any of the letters x, y and z, as for tigramite's own tests.
    significance : {"analytic", "fixed_thres"}
        ``"fixed_thres"`` compares the strength with the threshold given in place of the level.
    verbosity : int
        As for tigramite's own tests.
    procedure, dim, n_clusters, n_permutations, seed, memory_mb
        As in ``SDRCCCO``.
    """
    options = keywords(locals(), "mask_type", "significance", "verbosity")
    from .time_series import SeriesTest

    return SeriesTest(options, mask_type, significance, verbosity)
