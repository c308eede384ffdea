"""The test as a causal-learn plugin."""

from os import PathLike
from typing import Any, Literal

from causallearn.utils.cit import CIT_Base, register_ci_test

from ..independence.options import DEFAULT_MEMORY_MB
from .tester import HostTester, callers, keywords


class SDRCCCO(HostTester, CIT_Base):  # type: ignore[misc]
    """The test on the columns of a table: ``pc(data, indep_test=SDRCCCO)``.

    ``SDRCCCO(data)(i, j, S)`` is the p-value of column i against column j given the columns S,
    and ``.test(i, j, S)`` the full result. Columns go by position, or by name in a DataFrame.
    The p-value is NaN where too few rows are complete. causal-learn's searches then keep the edge,
    as they do where S only costs rows, or fixes one of the pair.

    Parameters
    ----------
    data : array-like or DataFrame of shape (n, p)
        Numbers, booleans, text and pandas categories, with NaN, None or NA where missing.
    procedure : {"adaptive", "paper"}
        The default chooses its dimension and has an analytic null. ``"paper"`` is the published
        procedure, with a permutation null; it takes at most 2,000 rows.
    categorical : list, optional
        Numeric columns that are unordered categories, by position or name, or as a mask.
    groups : column name or array-like, optional
        Each row's person, school or site, where the rows of one are not independent.
    dim, n_clusters, n_permutations : int, optional
        For ``procedure="paper"``: the number of sufficient predictors (2), of K-means clusters
        (n / 10) and of permutations (199).
    seed : int
        Seeds the paper's K-means and permutations. The default procedure draws nothing.
    cache_path : path, optional
        A file that receives each p-value as it is computed, and supplies them to a later run.
        One written for other data or options is refused with a ``ValueError``.
    memory_mb : float
        The bound on reused intermediate results, 512 MiB by default.

    Examples
    --------
    >>> import numpy as np
    >>> from causallearn.search.ConstraintBased.PC import pc
    >>> from dagsdr_plugin import SDRCCCO
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 400))
    >>> data = np.column_stack([a, b, a**2 + np.cos(2 * b) + noise / 2])
    >>> graph = pc(data, 0.01, SDRCCCO, show_progress=False).G
    >>> [str(edge) for edge in graph.get_graph_edges()]
    ['X1 --> X3', 'X2 --> X3']
    """

    method = "sdrccco"

    def __init__(
        self,
        data: Any,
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
    ) -> None:
        options = keywords(locals(), "self", "data")
        for frame in callers("causallearn"):
            if (search := frame.f_code.co_name) in ("mvpc_alg", "mvcdnod_alg"):
                raise ValueError(
                    f"with {search.removesuffix('_alg')}=True, causal-learn tests every edge again "
                    "by Fisher-z, which drops the nonlinear ones. Leave that option out: this test "
                    "takes missing values as they are"
                )
        # CIT_Base's constructor is skipped: all that it sets up is a cache that is not safe.
        HostTester.__init__(self, data, **options)
        self.check_callers_alpha("causallearn")
        self.sample_size, self.num_features = self.table.n_rows, self.table.n_columns
        self.data, self.cache_path = data, cache_path

    def __call__(self, X: Any, Y: Any, condition_set: Any = None) -> float:
        """Return the p-value of column(s) X against Y given a set."""
        question = self.question(X, Y, condition_set)
        verdict = self.plain(question)
        if self.in_doubt(question, verdict) and any(callers("causallearn")):
            verdict = self.for_search(question)
        return verdict.pvalue

    def save_to_local_cache(self) -> None:
        """Do nothing: ``cache_path`` received each p-value as it was computed."""


# causal-learn looks its `indep_test` argument up in this registry, and a class is a valid key.
register_ci_test(SDRCCCO, SDRCCCO)
register_ci_test(SDRCCCO.method, SDRCCCO)
