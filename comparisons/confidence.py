"""Fits the coefficients of an arrow's confidence, for ``search/order/confidence.py``.

    python -m comparisons.confidence FOLDER

FOLDER holds tiers.json and its tables. Simulations use the tuning seeds. To show what to expect on
a new real table, each real table's graph is also drawn by coefficients fitted without it.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from comparisons import real_tables
from comparisons.common import RESULTS, publish
from comparisons.families import FAMILIES, draw, draw_mixed
from comparisons.networks import network
from dagsdr_plugin.data.repeats import count_once
from dagsdr_plugin.data.screening import screen
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.execution.runner import running
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.harness.models import simulate
from dagsdr_plugin.independence.tester import Tester
from dagsdr_plugin.search.order.confidence import SURE, Signs, chances, weigh_arrows
from dagsdr_plugin.search.order.drawing import best_drawing
from dagsdr_plugin.search.order.search import tested_dag
from dagsdr_plugin.search.problem import Problem

ARROWS = RESULTS / "arrows.csv"
# The signs that each set of coefficients may use. No simulation should teach the last four.
OF_FINE = list(Signs._fields[:-4])
OF_COARSE = [sign for sign in Signs._fields if sign != "misfit"]


def arrows(kind, name, data, right):
    """Return a row for each arrow of a table's best DAG. ``right[a, b]`` is 1, 0 or NaN."""
    table = Table.from_data(data)
    kept = [j for j in range(table.n_columns) if j not in screen(table)[0]]
    table = count_once(table.select(kept))
    order = table.canonical_order()
    table, columns = table.select(order, table.canonical_rows()), np.array(kept)[order]
    with running(Tester(table), None, None, False) as ask:
        scores, ordering, _ = tested_dag(Problem(table, ask, 0.01, None, Knowledge()))
    return [
        {"kind": kind, "table": name, "a": ordering.place[a], "b": ordering.place[b]}
        | {"right": right[columns[a], columns[b]], "tied": arrow.tied, "coarse": arrow.coarse}
        | {sign: round(float(value), 3) for sign, value in arrow.signs._asdict().items()}
        for (a, b), arrow in weigh_arrows(scores, ordering).items()
    ]


def tables(folder):
    for kind, found in (
        ("folder", real_tables.from_folder(folder)),
        ("packages", real_tables.from_packages()),
    ):
        for name, frame, tier in found:
            step = tier - tier[:, None]
            yield kind, name, frame, np.where(np.abs(step) > 0, step > 0, np.nan)
    for family in FAMILIES:
        for seed, (n, neighbours) in enumerate([(1000, 4), (200, 4), (300, 2)], 1020):
            yield "simulated", f"{family} {seed}", *draw(family, n, 24, neighbours, seed % 2, seed)
        data, dag = draw(family, 1000, 24, 4, False, 1030)
        yield "simulated", f"{family}, hidden", data[:, 4:], dag[4:, 4:]
        yield "simulated", f"{family}, mixed", *draw_mixed(family, 1000, 24, 3, 1040)
    yield from rounded()
    for model in ("cos", "mixed"):
        for seed in (1000, 1001):
            yield "simulated", f"{model} {seed}", *simulate(model, 200, 50, 2, seed)
    for name in ("alarm", "insurance"):
        yield "simulated", name, *network(name, part=1)


def rounded():
    """Coarse tables on which the models do hold, so that a likelihood ratio keeps some weight."""
    for seed, family in enumerate(FAMILIES, 1050):
        data, dag = draw(family, 600, 12, 3, False, seed)
        yield "rounded", f"{family}, rounded", data.round(1), dag


def fit(rows, signs):
    """Return the coefficients of all signs; those not listed are 0."""
    rows = rows[rows.right.notna()]
    model = LogisticRegression(C=0.5, fit_intercept=False, max_iter=1000)
    found = dict(zip(signs, model.fit(rows[signs], rows.right).coef_[0], strict=True))
    return Signs(*(round(float(found.get(sign, 0)), 2) for sign in Signs._fields))


def left_out(rows, fine):
    """Draw each real table's graph by the fit to all other tables; return the arrows drawn."""
    drawn = []
    for (kind, name), own in rows[rows.kind != "rounded"].groupby(["kind", "table"]):
        signs, coarse = own[list(Signs._fields)], fit(rows[rows.table != name], OF_COARSE)
        odds = (1 - own.coarse) * ~own.tied * (signs @ np.array(fine))
        odds += own.coarse * (signs @ np.array(coarse))
        both = {}
        for row, confidence in zip(own.itertuples(), expit(odds), strict=True):
            chance, reverse = chances(confidence, row.tied)
            both[row.a, row.b], both[row.b, row.a] = (chance, row.right), (reverse, 1 - row.right)
        order = list(range(own.b.max() + 1))
        graph = best_drawing(order, {arrow: p - SURE for arrow, (p, _) in both.items()})[0]
        drawn += [(kind, name, *both[arrow]) for arrow in graph.arrows()]
    return pd.DataFrame(drawn, columns=["kind", "table", "confidence", "right"]).dropna()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not ARROWS.exists():
        with warnings.catch_warnings(action="ignore"):
            rows = [row for table in tables(folder) for row in arrows(*table)]
        pd.DataFrame(rows).round(3).to_csv(ARROWS, index=False)
    rows = pd.read_csv(ARROWS)
    simulated, coarse = rows[rows.kind == "simulated"], rows[rows.kind != "simulated"]
    fine = fit(simulated[~simulated.tied], OF_FINE)
    print("FINE", fine, "\nCOARSE", fit(coarse, OF_COARSE))
    drawn = left_out(coarse, fine)
    drawn.round(3).to_csv(RESULTS / "arrows_left_out.csv", index=False)
    counts = drawn.groupby("kind").right.agg(right="sum", wrong=lambda right: (1 - right).sum())
    publish("left out", counts.astype(int).rename_axis("tables"))


if __name__ == "__main__":
    main()
