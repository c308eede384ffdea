"""The time from a graph to its answers, beside pgmpy's linear check of the same graph.

Run ``python -m comparisons.speed.answers``, or add ``small`` to try it without publishing.
"""

import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from dagsdr_plugin.analysis.check import check_graph
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.data.variables import Node, Variables
from dagsdr_plugin.graph.graphs import Graph
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.results.assemble import build_result
from dagsdr_plugin.search.problem import Found

from ..common import markdown, publish
from ..families import draw

# Rows and columns. The checks, which test every pair, are timed up to MOST_CELLS rows times pairs.
SIZES = [(1000, 10), (1000, 30), (1000, 100), (1000, 1000), (1_000_000, 10)]
MOST_CELLS = 5_000_000


def seconds(action):
    start = time.perf_counter()
    action()
    return float(f"{time.perf_counter() - start:.2g}")


def linear_check(frame, dag):
    """Run pgmpy's partial correlation on as many independences, as dagitty's localTests would."""
    from pgmpy.ci_tests import Pearsonr

    test = Pearsonr(frame)
    for a, b in combinations(nx.topological_sort(dag), 2):
        if not dag.has_edge(a, b):
            test(a, b, list(dag.pred[b]))


def measure(n, p, folder):
    data, dag = draw("monotone", n, p, 3)
    frame, graph = pd.DataFrame(data).add_prefix("x"), Graph(p)
    for a, b in np.argwhere(dag).tolist():
        graph.direct(a, b)
    table = Table.from_data(frame)
    variables = Variables(table, table, tuple(map(Node, range(p))))

    def build():
        return build_result(variables, Found(graph, {}, {}, graph), Knowledge(), None, 0.01, 0)

    result = build()
    cause, effect = max(graph.arrows(), key=lambda arrow: len(graph.ancestors(arrow)))
    times = {
        "result": seconds(build),
        "`edges`, with signs": seconds(lambda: result.edges),
        "`adjustment_set`": seconds(lambda: result.adjustment_set(f"x{cause}", f"x{effect}")),
        "JSON": seconds(result.to_json),
        "SVG": seconds(lambda: result.save(folder / "graph.svg")),
    }
    if n * p * (p - 1) // 2 <= MOST_CELLS:
        times["`check_graph`"] = seconds(lambda: check_graph(frame, dag, progress=False))
        times["pgmpy, linear"] = seconds(lambda: linear_check(frame, result.to_dag()))
    return times


def main():
    small = "small" in sys.argv
    with tempfile.TemporaryDirectory() as folder:
        measure(200, 5, Path(folder))  # Imports and compiled code load here.
        rows = {
            f"{n:,} x {p:,}": measure(n, p, Path(folder)) for n, p in SIZES[: 2 if small else None]
        }
    table = pd.DataFrame(rows).T.rename_axis("rows x columns")
    print(markdown(table)) if small else publish("speed of answers", table)


if __name__ == "__main__":
    main()
