"""How often ``check_graph`` rejects a true graph, and how often it names a removed edge first.

Run ``python -m comparisons.checking``. The choice of conditioning sets was made on seeds from 1000.
"""

import sys

import numpy as np
import pandas as pd

from dagsdr_plugin.analysis.check import check_graph
from dagsdr_plugin.harness.models import simulate

from .common import RESULTS, publish
from .families import FAMILIES, FRESH, draw

LEVEL = 0.05
# Rows, columns, neighbours, hidden columns, and graphs for each model.
SETTINGS = [(200, 6, 2, 0, 25), (1000, 10, 3, 0, 25), (1000, 12, 3, 2, 10), (5000, 20, 4, 0, 3)]
MODELS = [*FAMILIES, *FRESH, "cos", "mixed"]


def table_and_edges(model, n, p, neighbours, seed):
    if model in FAMILIES | FRESH:
        data, dag = draw(model, n, p, neighbours, seed % 2 == 1, seed)
    else:
        data, dag = simulate(model, n, p, neighbours, seed)
    return pd.DataFrame(data), [tuple(edge) for edge in np.argwhere(dag).tolist()]


def trial(model, n, p, neighbours, hidden, seed):
    """Check a true graph, and the same without one edge between two of its observed nodes."""
    rng = np.random.default_rng(seed)
    table, edges = table_and_edges(model, n, p, neighbours, seed)
    unseen = rng.choice(p, hidden, replace=False).tolist()
    table = table.drop(columns=unseen)
    true = check_graph(table, [*table.columns, *edges], progress=False)
    row = {"rejected": float(true.pvalue <= LEVEL)}
    if seen := [edge for edge in edges if not set(edge) & set(unseen)]:
        removed = seen[rng.integers(len(seen))]
        kept = [edge for edge in edges if edge != removed]
        check = check_graph(table, [*table.columns, *kept], progress=False)
        row["found"] = float(check.pvalue <= LEVEL)
        row["first"] = float(set(check.tests[["x", "y"]].head(1).to_numpy().ravel()) == {*removed})
    return row


def summary(results, by):
    shares = results.groupby(by, sort=False)[["rejected", "found", "first"]].mean()
    shares.columns = ["true graph rejected", "graph without an edge rejected", "that pair first"]
    return shares.map("{:.1%}".format).assign(graphs=results.groupby(by, sort=False).size())


def main():
    rows = []
    for n, p, neighbours, hidden, graphs in SETTINGS:
        setting = f"n = {n}, p = {p - hidden}" + f", {hidden} hidden" * bool(hidden)
        for model in MODELS:
            for seed in range(graphs):
                row = trial(model, n, p, neighbours, hidden, seed)
                rows.append({"setting": setting, "model": model, "seed": seed} | row)
        print(setting, file=sys.stderr)
    results = pd.DataFrame(rows)
    results.to_csv(RESULTS / "checking.csv", index=False)
    publish("checking", summary(pd.concat([results, results.assign(setting="all")]), "setting"))
    publish("checking by model", summary(results, "model"))


if __name__ == "__main__":
    main()
