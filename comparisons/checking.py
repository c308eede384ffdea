"""How often ``check_graph`` rejects a true graph, and how often it names a removed edge first.

Run ``python -m comparisons.checking``, or name some of the settings by number, from 0. The choice
of conditioning sets was made on seeds from 1000.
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
SETTINGS = [(200, 6, 2, 0, 25), (1000, 10, 3, 0, 20), (1000, 12, 3, 2, 10), (1000, 20, 4, 0, 4)]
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


def main(chosen):
    path = RESULTS / "checking.csv"
    results = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["setting"])
    for n, p, neighbours, hidden, graphs in map(SETTINGS.__getitem__, chosen):
        setting = f"n = {n}, p = {p - hidden}" + f", {hidden} hidden" * bool(hidden)
        rows = [
            {"setting": setting, "model": model, "seed": seed}
            | trial(model, n, p, neighbours, hidden, seed)
            for model in MODELS
            for seed in range(graphs)
        ]
        results = pd.concat([results[results.setting != setting], pd.DataFrame(rows)])
        results.to_csv(path, index=False)
    publish("checking", summary(pd.concat([results, results.assign(setting="all")]), "setting"))
    publish("checking by model", summary(results, "model"))


if __name__ == "__main__":
    main(map(int, sys.argv[1:]) if sys.argv[1:] else range(len(SETTINGS)))
