"""The correlation matrices of the two linear tests that this one is compared with."""

import numpy as np
from scipy.stats import rankdata

from ..arrays import Floats
from ..data.table import Table


def correlation_matrix(table: Table, kind: str) -> Floats:
    """Return Pearson's correlations, or for ``"rank"`` 2 sin(pi / 6 Spearman's)."""
    if kind not in ("pearson", "rank"):
        raise ValueError(f"correlation must be 'pearson' or 'rank'; got {kind!r}")
    for j, values in enumerate(table.values):
        if not values.min() < values.max():
            raise ValueError(f"column {table.label([j])} is constant or has missing values")
    if kind == "pearson":
        return np.asarray(np.corrcoef(table.values))
    matrix: Floats = 2 * np.sin(np.pi / 6 * np.corrcoef(rankdata(table.values, axis=1)))
    np.fill_diagonal(matrix, 1)
    return matrix
