"""The test as a causal-learn plugin."""

from typing import Any

from causallearn.utils.cit import CIT_Base, register_ci_test

from ..independence.tester import Tester


class SDRCCCO(Tester, CIT_Base):  # type: ignore[misc]
    """The test on the columns of a table: ``pc(data, indep_test=SDRCCCO)``.

    ``SDRCCCO(data)(i, j, S)`` is the p-value of column i against column j given the columns S,
    and ``.test(i, j, S)`` the full result. Columns go by position, or by name in a DataFrame.

    Parameters
    ----------
    data : array-like or DataFrame of shape (n, p)
        Numbers, booleans, text and pandas categories, with NaN, None or NA where missing.
    procedure : {"adaptive", "paper"}
        The default chooses its dimension and has an analytic null. ``"paper"`` is the published
        procedure, with a permutation null; it takes at most 2,000 rows.
    categorical : list, optional
        Numeric columns that are unordered categories, by position or name, or as a mask.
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

    def __init__(self, data: Any, **options: Any) -> None:
        # CIT_Base's constructor is skipped: all that it sets up is a cache that is not safe.
        Tester.__init__(self, data, **options)
        self.sample_size, self.num_features = self.table.n_rows, self.table.n_columns


# causal-learn looks its `indep_test` argument up in this registry, and a class is a valid key.
register_ci_test(SDRCCCO, SDRCCCO)
register_ci_test(SDRCCCO.method, SDRCCCO)
