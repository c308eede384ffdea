"""The data sets of a comparison: simulated, or subsampled from the user's table."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..analysis.inputs import named_table
from ..arrays import Ints
from ..data.fingerprint import table_fingerprint
from ..data.inputs import column_index
from ..data.limits import MIN_ROWS, check_size
from ..data.table import Table
from ..graph.drawn import ARROW, LINE
from ..graph.formats import read_graph
from ..graph.graphs import Graph
from ..independence.options import check_integer
from .models import simulate

CELL = ["model", "n", "p", "neighbours"]


class DataSet(NamedTuple):
    """A table, its true graph, its hash, and the columns of ``results.csv`` that identify it."""

    label: dict[str, Any]
    table: Table
    dag: Ints
    digest: str


def _data_set(cell: tuple[Any, ...], repeat: int, table: Table, dag: Ints, digest: str) -> DataSet:
    label = dict(zip(CELL, cell, strict=True)) | {"repeat": repeat, "data_hash": digest[:16]}
    return DataSet(label, table, dag, digest)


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
        check_size(cell[1], cell[2])
        for repeat in range(repeats):
            data, dag = simulate(cell[0], cell[1], cell[2], cell[3], seed * 2**20 + repeat)
            table = Table.from_data(data)
            yield _data_set(cell, repeat, table, dag, table_fingerprint(table))


def subsampled(
    data: Any, edges: Any, categorical: Any, n: Any, repeats: int, seed: int
) -> Iterator[DataSet]:
    """Yield subsamples of ``n`` rows without replacement; the whole table once if n is None."""
    table = named_table(data, categorical)
    dag = _reference(edges, table)
    neighbours = round(int((dag | dag.T).sum()) / len(dag), 2)
    for size in listed(table.n_rows if n is None else n):
        if check_integer("n", size, MIN_ROWS) > table.n_rows:
            raise ValueError(f"n is {size}, but the table has {table.n_rows} rows")
        for repeat in range(1 if size == table.n_rows else repeats):
            rng = np.random.default_rng([seed, size, repeat])
            rows = np.sort(rng.choice(table.n_rows, size, replace=False))
            sample = table.select(range(table.n_columns), rows)
            cell = "table", size, len(dag), neighbours
            yield _data_set(cell, repeat, sample, dag, table_fingerprint(table, rows))


def _reference(edges: Any, table: Table) -> Ints:
    """Return the adjacency matrix of the user's graph, with both entries set if undirected."""
    if edges is None:
        raise ValueError("edges: give the reference graph as (cause, effect) pairs")
    arrows, lines = Graph(table.n_columns), np.zeros((table.n_columns,) * 2, int)
    for first, mark, second in read_graph(edges, table.names).edges:
        a, b = (column_index(end, table.names, "edges") for end in (first, second))
        if mark not in (ARROW, LINE):
            raise ValueError(f"edges: cannot score {first} {mark} {second}, only --> and ---")
        if a == b or (mark == ARROW and (b in arrows.parents[a] or not arrows.direct(a, b))):
            raise ValueError(
                f"edges: {first!r} -> {second!r} closes a cycle; the scores need a DAG"
            )
        lines[a, b] = lines[b, a] = mark == LINE
    return arrows.adjacency() | lines
