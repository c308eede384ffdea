"""Nulls built from real tables.

Some of a table's columns are the conditioning set. Two others are regressed on them by a flexible
model, and x and y are those fitted means plus residuals that are drawn independently.
"""

import zlib
from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

TABLES = (
    "adult", "airfoil", "auto_mpg", "chickenpox", "covertype", "forest_fires", "infarction",
    "pulsars", "sachs", "student", "yacht",
)  # fmt: skip
# By name, the number of conditioning columns and the model of the means.
MEANS = {
    "forest": (2, lambda: RandomForestRegressor(20, min_samples_leaf=0.02, random_state=0)),
    "boosting": (3, lambda: HistGradientBoostingRegressor(max_depth=3, random_state=0)),
    "kernel": (5, lambda: make_pipeline(
        QuantileTransformer(n_quantiles=20), Nystroem(gamma=2, random_state=0), Ridge(0.1)
    )),
}  # fmt: skip


@cache
def read(folder, table):
    """Return a table's complete rows, without the columns that have many gaps or never vary."""
    frame = pd.read_csv(folder / f"{table}.tsv", sep="\t", na_values="*")
    frame = frame.loc[:, frame.isna().mean() < 0.02].dropna()
    return frame.loc[:, frame.nunique() > 1]


def coded(frame):
    """Return a table as numbers, with each category as its codes."""
    columns = [c if c.dtype.kind in "if" else pd.factorize(c)[0] for _, c in frame.items()]
    return np.array(columns, float).T


@cache
def fitted(folder, table, means, seed, wide):
    """Return a null's conditioning columns, and the two variables' means and residuals."""
    frame, (k, model) = read(folder, table), MEANS[means]
    rng = np.random.default_rng([seed, zlib.crc32(f"{table} {means}".encode())])
    k = rng.integers(5, 9) if wide else k
    values, order = coded(frame), rng.permutation(frame.shape[1])
    numbers = [j for j in order if frame.dtypes.iloc[j].kind in "if"]
    pair = sorted(numbers, key=lambda j: frame.iloc[:, j].nunique() < 10)[:2]
    given = [j for j in order if j not in pair][:k]
    z = values[:, given]
    mean = np.array([model().fit(z, values[:, j]).predict(z) for j in pair])
    text = frame.dtypes.iloc[given].map(lambda dtype: dtype.kind not in "if").any()
    return frame.iloc[:, given].to_numpy() if text else z, mean, values.T[pair] - mean


def real_null(folder, table, means, seed, wide=False):
    """Return a model like those of `scenarios`. Rows repeat only if the table is too short.

    A `wide` one has 5 to 8 conditioning columns, or as many as the table has left.
    """

    def draw(rng, n):
        z, mean, residuals = fitted(folder, table, means, seed, wide)
        rows = rng.choice(len(z), n, replace=n > len(z))
        x, y = (m[rows] + rng.choice(e, n) for m, e in zip(mean, residuals, strict=True))
        return x, y, z[rows]

    return draw


def real_nulls(folder, seed=0, wide=False):
    """Return every table's nulls, by name."""
    return {f"{t}, {m}": real_null(folder, t, m, seed, wide) for t in TABLES for m in MEANS}
