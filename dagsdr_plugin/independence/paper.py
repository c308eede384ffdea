"""The published procedure: sections 4.2 to 4.5 of Solea, Li and Kim.

Gram matrices are held by their eigenpairs, which turns each equation into small products.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.linalg.lapack import dpstrf
from scipy.spatial.distance import cdist

from ..arrays import Floats, Ints
from ..data.table import Columns, Rows, Table
from .discrete import DiscreteProcedure
from .memo import Memo
from .result import Outcome, Status

# Time and memory grow with the square of the rows.
MAX_ROWS = 2000
# With dimension 1 the procedure rejects most true nulls on a linear fork.
DEFAULT_DIM = 2
# The smallest p-value is 1 / (1 + permutations), here 0.005.
DEFAULT_PERMUTATIONS = 199
# kpcalg's choice for the same kind of permutation.
ROWS_PER_CLUSTER = 10
# The grid of GCV, relative to the largest eigenvalue.
RIDGES = np.logspace(-4, 1, 11)
# Equations 20 and 21.
VARIATION_KEPT = 0.99
# A Gram matrix is factored to this error in each entry, far under the smallest ridge.
GRAM_TOLERANCE = 1e-6
# Permuted values gathered at once, so that they stay in the processor's cache.
GATHER_VALUES = 100_000


class Spectrum(NamedTuple):
    """A centred Gram matrix's eigenvalues, largest first, its eigenvectors, and its trace."""

    values: Floats
    vectors: Floats
    trace: float

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes

    def leading(self) -> int:
        """Return the rank of equation 20."""
        return int(np.searchsorted(np.cumsum(self.values), VARIATION_KEPT * self.trace)) + 1

    def features(self) -> Floats:
        """Return the rank-reduced coordinates of proposition 6."""
        rank = self.leading()
        return np.asarray(self.vectors[:, :rank] * np.sqrt(self.values[:rank]))


def spectrum(points: Floats) -> Spectrum:
    """Decompose the centred Gaussian Gram matrix (4) of ``points``, with the bandwidth (19)."""
    n = len(points)
    gram = cdist(points, points)
    gram *= n * (n - 1) / gram.sum()
    np.exp(-np.square(gram, out=gram), out=gram)
    trace = n - gram.sum() / n
    triangle, pivots, rank, _ = dpstrf(gram.T, tol=GRAM_TOLERANCE, lower=1, overwrite_a=1)
    factor = np.empty((n, rank))
    factor[pivots - 1] = np.tril(triangle[:, :rank])
    factor -= factor.mean(axis=0)
    values, rotation = np.linalg.eigh(factor.T @ factor)
    kept = np.flatnonzero(values > GRAM_TOLERANCE)[::-1]
    return Spectrum(values[kept], factor @ (rotation[:, kept] / np.sqrt(values[kept])), trace)


def gcv_shrinkage(predictor: Spectrum, response: Spectrum, overlap: Floats) -> Floats:
    """Return the eigenvalues of ``G (G + ridge I)^-1`` at the ridge that minimises GCV.

    ``overlap`` holds the inner products of the predictor's eigenvectors with the response's.
    """
    shrinkage = predictor.values / (predictor.values + RIDGES[:, None] * predictor.values[0])
    along = np.square(overlap) @ np.square(response.values)
    error = np.square(response.values).sum() - (shrinkage * (2 - shrinkage)) @ along
    gcv = np.sqrt(np.maximum(error, 0)) / (1 - shrinkage.sum(axis=1) / len(predictor.vectors))
    return np.asarray(shrinkage[gcv.argmin()])


def gsir(given: Spectrum, pair: Spectrum, dim: int) -> Floats:
    """Return the standardised sufficient predictors of equations 14 and 15, one a column."""
    overlap = given.vectors.T @ pair.vectors
    smooth = gcv_shrinkage(given, pair, overlap)
    root = smooth[:, None] * overlap * np.sqrt(gcv_shrinkage(pair, given, overlap.T))
    directions = np.linalg.eigh(root @ root.T)[1][:, ::-1][:, :dim]
    predictors = given.vectors @ (smooth[:, None] * directions)
    return np.asarray(predictors / predictors.std(axis=0))


def ccco_norms(first: Floats, second: Floats, permutations: Ints) -> Floats:
    """Return the squared norm (18) with ``second``'s rows in each of the given orders."""
    n, width = second.shape
    step, norms = max(1, GATHER_VALUES // (n * width)), []
    for start in range(0, len(permutations), step):
        gathered = second.take(permutations[start : start + step].T, axis=0)
        operators = first.T @ gathered.reshape(n, -1)
        norms.append(np.einsum("ij,ij->j", operators, operators).reshape(-1, width).sum(axis=1))
    return np.asarray(np.concatenate(norms) / n**2)


class PaperProcedure:
    """GSIR for the pair, the rank-reduced CCCO, and permutations within K-means clusters."""

    def __init__(
        self,
        table: Table,
        memo: Memo,
        dim: int | None,
        n_clusters: int | None,
        n_permutations: int | None,
        seed: int,
    ) -> None:
        if table.groups is not None:
            raise ValueError(
                "procedure='paper' permutes single rows, so it cannot take groups. Use the "
                "default, procedure='adaptive'"
            )
        if table.n_rows > MAX_ROWS:
            raise ValueError(
                f"procedure='paper' takes at most {MAX_ROWS} rows and the data have "
                f"{table.n_rows}. Use the default, procedure='adaptive', which is linear in them"
            )
        if n_clusters is not None and 2 * n_clusters > table.n_rows:
            raise ValueError(f"n_clusters must be at most half of the {table.n_rows} rows")
        self.table, self.memo, self.n_clusters, self.seed = table, memo, n_clusters, seed
        self._default = DiscreteProcedure(table, memo)
        self.dim = dim or DEFAULT_DIM
        self.n_permutations = n_permutations or DEFAULT_PERMUTATIONS

    def __call__(
        self, x: Columns, y: Columns, given: Columns, rows: Rows, memo: Memo, of_columns: Memo
    ) -> Outcome:
        n = self.table.count(rows)
        predictors = np.empty((n, 0))
        x_points, y_points = of_columns(self._points, x, rows), of_columns(self._points, y, rows)
        if not x_points.size or not y_points.size:
            return Outcome(0.0, 1.0, predictors.T, predictors.T, Status.CONSTANT, 0.0)
        # Random numbers are dealt to the rows in an order that their content sets.
        dealt = self.table.select(x + y + given, self.table.mask(rows)).canonical_rows()
        orders = self.memo(self._orders, n)
        if of_columns(self._points, given, rows).size:
            both = of_columns(self._spectrum, x + y, rows)
            predictors = gsir(memo(self._spectrum, given, rows), both, self.dim)
            first, second = (
                spectrum(np.c_[p, predictors]).features() for p in (x_points, y_points)
            )
            reduced = spectrum(predictors)
            removed = reduced.vectors[:, : reduced.leading()]  # Equation 21.
            first -= removed @ (removed.T @ first)  # Equation 17.
            orders = self.within_clusters(predictors[dealt], orders)
        else:
            first, second = (of_columns(self._spectrum, part, rows).features() for part in (x, y))
        norms = ccco_norms(first[dealt], second[dealt], orders)
        # The first order is the observed one. Equal norms count, whatever their last digits.
        pvalue = np.count_nonzero(norms >= norms[0] * (1 - 1e-9)) / len(norms)
        # The paper's norm has no scale, so the status and the strength are the default's.
        default = self._default(x, y, given, rows, memo, of_columns)
        return Outcome(
            float(norms[0]), float(pvalue), predictors.T, predictors.T, default.status,
            default.strength,
        )  # fmt: skip

    def within_clusters(self, predictors: Floats, orders: Ints) -> Ints:
        """Restrict each order so that rows move only within their K-means cluster."""
        n = len(predictors)
        count = min(self.n_clusters or max(n // ROWS_PER_CLUSTER, 1), n // 2)
        # The start is the first distinct rows of a random order.
        shuffled = predictors[orders[-1]]
        distinct = np.unique(shuffled.round(8), axis=0, return_index=True)[1]
        with warnings.catch_warnings(action="ignore"):  # An empty cluster does no harm.
            labels = kmeans2(predictors, shuffled[np.sort(distinct)[:count]], minit="matrix")[1]
        by_cluster = labels.astype(np.int16)[orders].argsort(axis=1, kind="stable")
        grouped = np.take_along_axis(orders, by_cluster, axis=1)
        return np.asarray(grouped[:, grouped[0].argsort()])

    def _orders(self, n: int) -> Ints:
        orders = np.tile(np.arange(n), (1 + self.n_permutations, 1))
        orders[1:] = np.random.default_rng(self.seed).permuted(orders[1:], axis=1)
        return orders

    def _points(self, columns: Columns, rows: Rows) -> Floats:
        """Return the standardised columns, a category as indicators, a constant not at all."""
        parts = [np.empty((self.table.count(rows), 0))]
        for index in columns:
            values = self.table.column(index, rows)
            if values.min() == values.max():
                continue
            if self.table.categorical[index]:
                part = (values[:, None] == np.unique(values)).astype(float)
            else:
                part = values[:, None] / np.abs(values).max()
            parts.append((part - part.mean(axis=0)) / np.sqrt(part.var(axis=0).sum()))
        return np.concatenate(parts, axis=1)

    def _spectrum(self, columns: Columns, rows: Rows) -> Spectrum:
        return spectrum(self._points(columns, rows))
