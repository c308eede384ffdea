"""Fits the confidence of a PAG's marks: ``python -m comparisons.hidden_fit FOLDER``.

It prints the ``WEIGHTS`` of ``search/hidden/colliders.py`` and ``search.py``. FOLDER holds real
tables and their tiers. Between tiers, a mark counts as right if it fits an arrow to the later one.
"""

import sys
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from dagsdr_plugin.data.screening import screen
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.execution.runner import running
from dagsdr_plugin.graph.graphs import Mark
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.independence.tester import Tester
from dagsdr_plugin.search.hidden import colliders, search
from dagsdr_plugin.search.order import order_search
from dagsdr_plugin.search.problem import Problem

from .common import publish
from .families import FAMILIES
from .hidden import calibration, hide
from .real_tables import from_folder, from_packages

# Rows, columns with the hidden ones, neighbours, and the number of graphs a family.
SIZES = [
    (1000, 24, 3, 4),
    (1000, 24, 4, 2),
    (400, 18, 2, 2),
    (2500, 12, 2, 6),
    (1500, 7, 2, 12),
    (2000, 6, 2, 40),
]
# Real marks are few, and each counts as this many simulated ones.
REAL_WEIGHT = 3


def started(table):
    with running(Tester(table)) as ask:
        problem = Problem(table, ask, 0.01, None, Knowledge(), refine=True)
        return problem, order_search(problem)


def simulated():
    """Yield a name, a problem, its first search, and who is whose ancestor; NaN if unknown."""
    for family, (*size, graphs) in product(FAMILIES, SIZES):
        for seed in range(1000, 1000 + graphs):
            data, _, ancestor = hide(family, *size, seed)
            yield "", *started(Table.from_data(data)), ancestor


def real(folder):
    for name, frame, tier in chain(from_folder(folder), from_packages()):
        table = Table.from_data(frame)
        left_out = screen(table)[0]
        kept = [j for j in table.canonical_order() if j not in left_out]
        steps = tier[kept] - tier[kept, None]
        ancestor = np.where(np.abs(steps) > 0, steps > 0, np.nan)
        yield name, *started(table.select(kept, table.canonical_rows())), ancestor


def fitted(rows):
    """Return the weights of each kind, from rows of (table, kind, features, outcome)."""
    weights = {}
    for kind, own in rows.groupby("kind"):
        model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000)
        model.fit(own.x.tolist(), own.y, np.where(own.table == "", 1, REAL_WEIGHT))
        weights[kind] = tuple(model.coef_[0].round(2).tolist())
    return weights


def triples(name, problem, start, ancestor):
    for (a, m, b), known in search.draft(problem, start).colliders.features.items():
        yield name, *known, not ancestor[m, a] and not ancestor[m, b]


def marks(name, problem, start, ancestor):
    draft = search.draft(problem, start)
    for a, b in draft.levels:
        if not np.isnan(ancestor[b, a]):
            right = bool(ancestor[b, a]) == (draft.graph.ends[a][b] is Mark.TAIL)
            kind, known = draft.features(a, b)[0]
            # Tiers cannot tell an arrow from a hidden cause, so they cannot judge a rival head.
            if not name or kind != "rival head":
                yield name, kind, known, right


def collected(function, cases):
    rows = [row for case in cases for row in function(*case)]
    return pd.DataFrame(rows, columns=["table", "kind", "x", "y"])


def main(made, found):
    colliders.WEIGHTS.update(fitted(collected(triples, made)))
    rows = collected(marks, made + found)
    print(colliders.WEIGHTS, fitted(rows), sep="\n")
    held_out = []
    for name, own in rows[rows.table != ""].groupby("table"):
        weights = fitted(rows[rows.table != name])
        odds = np.exp([np.dot(weights[row.kind], row.x) for row in own.itertuples()])
        held_out += zip(odds / (1 + odds), own.y, strict=True)
    publish("hidden-real", calibration(held_out))
    return rows


if __name__ == "__main__":
    main(list(simulated()), list(real(Path(sys.argv[1]))))
