"""The data sets of a comparison: simulated, or subsampled from the user's table."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..analysis.discover import named_table
from ..arrays import Ints
from ..data.table import MIN_ROWS, Table, column_index
from ..graph.graphs import Graph
from ..independence.tester import check_integer
from .models import simulate

CELL = ["model", "n", "p", "neighbours"]


class DataSet(NamedTuple):
    """A table, its true DAG, and the columns of ``results.csv`` that identify it."""

    label: dict[str, Any]
    table: Table
    dag: Ints


def _data_set(cell: tuple[Any, ...], repeat: int, table: Table, dag: Ints) -> DataSet:
    label = dict(zip(CELL, cell, strict=True)) | {"repeat": repeat, "data_hash": table.digest[:16]}
    return DataSet(label, table, dag)


def listed(value: Any) -> list[Any]:
    return list(dict.fromkeys(np.atleast_1d(value).tolist()))


def simulated(
    model: Any, n: Any, p: Any, neighbours: Any, repeats: int, seed: int
) -> Iterator[DataSet]:
    """Yield ``repeats`` data sets for every combination of the values given."""
    sizes = [check_integer("n", size, MIN_ROWS) for size in listed(n)]
    widths = [check_integer("p", width, 2) for width in listed(p)]
    for cell in product(listed(model), sizes, widths, map(float, listed(neighbours))):
        if not 0 < cell[3] <= cell[2] - 1:
            raise ValueError(f"neighbours must be above 0 and at most p - 1; got {cell[3]:g}")
        for repeat in range(repeats):
            data, dag = simulate(cell[0], cell[1], cell[2], cell[3], seed * 2**20 + repeat)
            yield _data_set(cell, repeat, Table.from_data(data), dag)


def subsampled(
    data: Any, edges: Any, categorical: Any, n: Any, repeats: int, seed: int
) -> Iterator[DataSet]:
    """Yield subsamples of ``n`` rows without replacement; the whole table once if n is None."""
    table = named_table(data, categorical)
    dag = _reference(edges, table)
    neighbours = round(2 * int(dag.sum()) / len(dag), 2)
    for size in listed(table.n_rows if n is None else n):
        if check_integer("n", size, MIN_ROWS) > table.n_rows:
            raise ValueError(f"n is {size}, but the table has {table.n_rows} rows")
        for repeat in range(1 if size == table.n_rows else repeats):
            rng = np.random.default_rng([seed, size, repeat])
            rows = np.sort(rng.choice(table.n_rows, size, replace=False))
            sample = table.select(range(table.n_columns), rows)
            yield _data_set(("table", size, len(dag), neighbours), repeat, sample, dag)


def _reference(edges: Any, table: Table) -> Ints:
    if edges is None:
        raise ValueError("edges: give the reference graph as (cause, effect) pairs")
    graph = Graph(table.n_columns)
    for edge in edges.to_numpy()[:, :2].tolist() if isinstance(edges, pd.DataFrame) else edges:
        if isinstance(edge, str) or len(edge) != 2:
            raise ValueError(f"edges must be (cause, effect) pairs; got {edge!r}")
        a, b = (column_index(end, table.names, "edges") for end in edge)
        if a == b or b in graph.parents[a] or not graph.direct(a, b):
            raise ValueError(
                f"edges: {edge[0]!r} -> {edge[1]!r} closes a cycle; the scores need a DAG"
            )
    return graph.adjacency()
