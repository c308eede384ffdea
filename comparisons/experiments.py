"""Experiments: ``context`` beside pooling, the baseline rows alone, and pcalg's ``gies``.

    python -m comparisons.experiments [FOLDER]

FOLDER holds sachs.tsv, sachs_conditions.tsv and sachs_edges.tsv (Sachs and others 2005).
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from comparisons.common import publish
from comparisons.design_models import experiment
from dagsdr_plugin import discover
from dagsdr_plugin.graph.scores import shd
from dagsdr_plugin.r import session

GRAPHS = 3
FAMILIES, KINDS = ("linear", "monotone", "network"), ("shift", "mechanism", "set")
GIES = """function(values, condition, targets) {
  targets <- lapply(targets, function(j) sort(as.integer(j)))
  distinct <- unique(targets)
  score <- methods::new("GaussL0penIntScore", matrix(values, length(condition)), distinct,
                        match(targets, distinct)[condition], intercept = TRUE)
  as.integer(methods::as(pcalg::gies(score)$essgraph, "matrix"))
}"""
# What each reagent is meant to inhibit or activate, as Sachs and others list them.
SACHS_TARGETS = {
    "cd3_cd28": [],
    "cd3_cd28+aktinhib": ["akt"],
    "cd3_cd28+g0076": ["pkc"],
    "cd3_cd28+psitect": ["pip2"],
    "cd3_cd28+u0126": ["mek"],
    "cd3_cd28+ly": ["akt"],
    "pma": ["pkc"],
    "b2camp": ["pka"],
}


def gies(table, condition, targets):
    """Return the adjacency matrix of GIES (Hauser and Buehlmann 2012), which needs the targets."""
    session.require("pcalg")
    from rpy2 import robjects

    codes, levels = pd.factorize(condition)
    acted_on = [table.columns.get_indexer(targets.get(level, [])) + 1 for level in levels]
    found = robjects.r(GIES)(
        robjects.FloatVector(table.to_numpy().ravel("F")),
        robjects.IntVector(codes + 1),
        robjects.r.list(*map(robjects.IntVector, acted_on)),
    )
    return np.reshape(found, (table.shape[1],) * 2, order="F")


def graphs(table, condition, targets, baseline):
    """Return each method's graph on the table's columns."""

    def found(data, **options):
        size = table.shape[1]
        return discover(data, lags=0, progress=False, **options).adjacency[:size, :size]

    labelled = table.assign(condition=condition)
    return {
        "context": found(labelled, context="condition"),
        "context and targets": found(labelled, context="condition", targets=targets),
        "pooled": found(table),
        "baseline rows": found(table[condition == baseline]),
        "gies, with targets": gies(table, condition, targets),
    }


def simulated(family):
    rows = []
    for kind, seed in product(KINDS, range(GRAPHS)):
        table, dag, targets = experiment(family, kind, seed)
        condition = table.pop("condition")
        for method, graph in graphs(table, condition, targets, "control").items():
            extra = ((graph | graph.T) > (dag | dag.T)).sum() // 2
            rows.append((f"{family}, {kind}", method, shd(graph, dag), extra))
    return pd.DataFrame(rows, columns=["model", "method", "shd", "extra"])


def report(runs):
    sums = runs.groupby(["model", "method"], sort=False).sum().astype(str)
    cells = (sums.shd + " (" + sums.extra + ")").unstack()
    publish("experiments", cells.loc[runs.model.unique(), runs.method.unique()])


def sachs(folder):
    table = pd.read_csv(folder / "sachs.tsv", sep="\t")
    condition = pd.read_csv(folder / "sachs_conditions.tsv", sep="\t").condition
    dag = np.zeros((table.shape[1],) * 2, bool)
    for ends in pd.read_csv(folder / "sachs_edges.tsv", sep="\t").to_numpy():
        dag[tuple(table.columns.get_indexer(ends))] = True
    found = graphs(table, condition, SACHS_TARGETS, "cd3_cd28")
    found["gies, on logarithms"] = gies(np.log(table), condition, SACHS_TARGETS)
    rows = {
        method: {
            "right": ((graph > graph.T) & dag).sum(),
            "reversed": ((graph < graph.T) & dag).sum(),
            "undirected": ((graph & graph.T) & dag).sum(),
            "extra": ((graph | graph.T) > (dag | dag.T)).sum() // 2,
        }
        for method, graph in found.items()
    }
    publish("sachs conditions", pd.DataFrame(rows).T.rename_axis("method"))


if __name__ == "__main__":
    report(pd.concat(map(simulated, FAMILIES)))
    if sys.argv[1:]:
        sachs(Path(sys.argv[1]))
