"""The default search beside andrey's linear BOSS, R's CAM and bnlearn's tabu.

    python -m comparisons.search FOLDER [--methods dagsdr BOSS CAM tabu]

FOLDER holds tiers.json and its tables. Rows already in results/search.csv are kept; delete a
method's rows to run it again. No seed here was used for tuning.
"""

import argparse
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from comparisons import networks, real_tables
from comparisons.common import RESULTS, publish, save_figure
from comparisons.families import FAMILIES, FRESH, NONLINEAR, draw, draw_mixed
from dagsdr_plugin import discover
from dagsdr_plugin.graph.scores import cpdag, shd
from dagsdr_plugin.harness.models import simulate

OURS = "dagsdr"
# Rows, neighbours and hubs, at 30 columns. CAM runs on the one marked.
DESIGNS = [
    (200, 2, False), (200, 4, True), (1000, 2, True), (1000, 4, False), FOR_CAM := (1000, 4, True),
    (1000, 8, False), (1000, 8, True), (5000, 4, True),
]  # fmt: skip
PAPER = {
    "cosine, 2 neighbours": ("cos", 2),
    "cosine, 4 neighbours": ("cos", 4),
    "mixed": ("mixed", 2),
}
BANDS = [0, 0.6, 0.7, 0.8, 0.9, 0.95, 1]


def boss(data):
    """Text becomes codes for the linear score, unless all columns are categories."""
    import andrey

    frame, options = pd.DataFrame(data).rename(columns=str), {}
    if any(dtype.kind in "if" for dtype in frame.dtypes):
        frame = frame.apply(lambda c: c if c.dtype.kind in "if" else c.astype("category").cat.codes)
        frame, options = frame.dropna(), {"score_func": "local_score_BIC_from_cov"}
    names = list(frame)
    varied = frame.loc[:, frame.nunique() > 1]
    if options:  # The linear score refuses a column that earlier ones add up to.
        triangle = np.linalg.qr((varied - varied.mean()) / varied.std(), mode="r")
        varied = varied.loc[:, np.abs(triangle.diagonal()) > 1e-6]
    matrix = np.zeros((len(names),) * 2, int)
    for a, b, kind in andrey.boss(varied, lambda_value=2.0, **options).structure.oriented_edges():
        i, j = names.index(a), names.index(b)
        matrix[i, j], matrix[j, i] = 1, kind != "directed"
    return matrix


def cam(data):
    with tempfile.NamedTemporaryFile() as file:
        np.savetxt(file.name, data)
        script = (
            f"x <- as.matrix(read.table('{file.name}')); invisible(capture.output(fit <- CAM::CAM("
            "x, variableSel = TRUE, pruning = TRUE, pruneMethodPars = list(cutOffPVal = 0.001, "
            f"numBasisFcts = 10)))); write.table(1 * as.matrix(fit$Adj), '{file.name}', "
            "row.names = FALSE, col.names = FALSE)"
        )
        subprocess.run(
            ["Rscript", "-e", f"library(CAM); {script}"], check=True, capture_output=True
        )
        return np.loadtxt(file.name).astype(int)


def cases(folder):
    """Yield each case's group, name and design, its methods, and a function that makes it."""
    for family in FAMILIES | FRESH:
        for n, k, hubs in DESIGNS:
            peers = ["BOSS"] + ["CAM"] * (family in NONLINEAR and (n, k, hubs) == FOR_CAM)
            design = f"n = {n}, {k} neighbours{', hubs' * hubs}"
            yield "family", family, design, peers, partial(draw, family, n, 30, k, hubs)
    for family in FAMILIES:
        yield "types", family, "mixed types", ["BOSS"], partial(draw_mixed, family, 1000, 30, 4, 0)
    for name, (model, k) in PAPER.items():
        for seed in range(10):
            yield "paper", name, seed, [], partial(simulate, model, 200, 50, k, seed)
    for name in networks.NETWORKS:
        yield "network", name, 0, ["BOSS", "tabu"], partial(networks.network, name)
    for group, tables in (
        ("folder", real_tables.from_folder(folder)),
        ("packages", real_tables.from_packages()),
    ):
        for name, *table in tables:
            yield group, name, 0, ["BOSS"], table.copy


def measure(group, name, method, data, truth):
    """Return a run's scores. For our search they include its arrows by confidence."""
    if method == OURS:
        result = discover(data, progress=False)
        found = result.adjacency
    else:
        found = (
            cpdag(networks.tabu(name))
            if method == "tabu"
            else {"BOSS": boss, "CAM": cam}[method](data)
        )
    if truth.ndim == 1:
        return dict(zip(("right", "wrong"), real_tables.between_tiers(found, truth), strict=True))
    row = {"shd": shd(found, cpdag(truth) if group == "network" else truth), "edges": truth.sum()}
    if method == OURS:
        arrows = result.edges[result.edges.directed].dropna(subset="confidence")
        ends = (arrows[end].map(result.names.index) for end in ("source", "target"))
        arrows = arrows.assign(right=truth[tuple(np.array(end, int) for end in ends)])
        bands = arrows.groupby(pd.cut(arrows.confidence, BANDS, labels=False))
        for k, band in bands:
            row |= {f"arrows {k:.0f}": len(band), f"right {k:.0f}": band.right.sum()}
            row[f"stated {k:.0f}"] = round(band.confidence.sum(), 2)
    return row


def plot_confidence(results):
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    ax = figure.subplots()
    totals = results.sum(numeric_only=True)
    parts = ("arrows", "right", "stated")
    simulated = pd.DataFrame(
        {p: [totals.get(f"{p} {k}", 0) for k in range(len(BANDS) - 1)] for p in parts}
    )
    real = pd.read_csv(RESULTS / "arrows_left_out.csv")
    real = real.groupby(pd.cut(real.confidence, BANDS, labels=False)).agg(
        arrows=("right", "size"), right=("right", "sum"), stated=("confidence", "sum")
    )
    table = {}
    for label, bands in (("simulated", simulated[simulated.arrows > 0]), ("real", real)):
        share = bands.right / bands.arrows
        error = np.sqrt(share * (1 - share) / bands.arrows)
        ax.errorbar(bands.stated / bands.arrows, share, error, fmt="o-", capsize=2, label=label)
        table[f"{label}: arrows"], table[f"{label}: right"] = (
            bands.arrows.map("{:.0f}".format),
            share.round(2),
        )
    ax.plot([0.3, 1], [0.3, 1], color="grey", lw=0.8)
    ax.set(xlabel="mean confidence", ylabel="share right, with its standard error")
    ax.legend(frameon=False)
    save_figure(figure, "confidence.png")
    table = pd.DataFrame(table).rename(lambda k: f"{BANDS[int(k)]} to {BANDS[int(k) + 1]}")
    publish("confidence", table.rename_axis("confidence"))


def report(results):
    def totals(rows, by, value="shd"):
        table = rows.pivot_table(value, by, "method", aggfunc="sum", sort=False)
        return table.astype(int).rename_axis(columns=None)

    def with_ratio(table, peer="BOSS"):
        return table.assign(ratio=(table[OURS] / table[peer]).round(2))

    family = results[results.group == "family"]
    table = totals(family[family.method != "CAM"], "name")
    table.loc["**five nonlinear**"] = table.loc[NONLINEAR].sum()
    table.loc["**four fresh**"] = table.loc[list(FRESH)].sum()
    publish("search families", with_ratio(table).rename_axis("family"))
    nonlinear = family[family.name.isin(NONLINEAR)]
    publish("search designs", with_ratio(totals(nonlinear[nonlinear.method != "CAM"], "design")))
    table = totals(nonlinear[nonlinear.design.isin(family.design[family.method == "CAM"])], "name")
    table.loc["**sum**"] = table.sum()
    publish("search cam", table.rename_axis("family"))
    publish("search types", totals(results[results.group == "types"], "name").rename_axis("family"))
    paper = results[results.group == "paper"].groupby("name", sort=False).shd.mean().round(1)
    publish("search paper", paper.rename("SHD").rename_axis("model").to_frame())
    publish(
        "search networks",
        totals(results[results.group == "network"], "name").rename_axis("network"),
    )
    real = results[results.group.isin(["folder", "packages"])]
    real = real.assign(table=real.name.where(real.group == "folder", "**24 from packages**"))
    real = pd.concat(
        [
            real[real.group == "folder"],
            real.assign(table=real.table.where(real.group != "folder", "**these eight**")),
        ]
    )
    right, wrong = (totals(real, "table", side).astype(str) for side in ("right", "wrong"))
    publish("search real", right + " and " + wrong)
    plot_confidence(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="*", default=[OURS, "BOSS", "CAM", "tabu"])
    options, path = parser.parse_args(), RESULTS / "search.csv"
    rows = pd.read_csv(path, dtype={"design": str}).to_dict("records") if path.exists() else []
    done = {(row["name"], row["design"], row["method"]) for row in rows}
    warnings.simplefilter("ignore")
    for group, name, design, peers, make in cases(options.folder):
        for method in (OURS, *peers):
            if method in options.methods and (name, str(design), method) not in done:
                keys = {"group": group, "name": name, "design": str(design), "method": method}
                rows.append(keys | measure(group, name, method, *make()))
                pd.DataFrame(rows).to_csv(path, index=False)
    if OURS in options.methods:
        report(pd.read_csv(path))


if __name__ == "__main__":
    main()
