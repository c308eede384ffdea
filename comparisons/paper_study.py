"""Tables 1 to 6 and Figures 1 to 6 of the paper, with pcalg and kpcalg.

    python -m comparisons.paper_study

It resumes from results/paper; delete that folder to start afresh.
"""

import argparse

import pandas as pd

from comparisons.common import HERE, RESULTS, publish, save_figure
from dagsdr_plugin import compare
from dagsdr_plugin.harness.report import Comparison

SIZES, WIDTHS, NEIGHBOURS, REPEATS = [100, 150, 200], [5, 10, 50], [2, 4], 10
# Method C takes up to two minutes a graph at p = 50.
SLOW_REPEATS = 2
MODELS = ["gaussian", "cos", "mixed"]
METHODS = ["A", "B", "C", "D", "D-paper"]


def run(model, p, n_jobs):
    options = {"neighbours": NEIGHBOURS, "engine": "r", "alpha_grid": (), "time_limit": 600}
    options |= {"n_jobs": n_jobs, "out": RESULTS / "paper" / f"{model}-p{p}"}
    # On the widest Gaussian graphs the paper's procedure removes so few edges that a search can
    # pass 30,000 tests, so it is left out there.
    left_out = ["C", "D-paper"] if (model, p) == ("gaussian", 50) else ["C"]
    fast = [method for method in METHODS if method not in left_out]
    return pd.concat(
        compare(model, SIZES, p, repeats=repeats, methods=methods, **options).results
        for methods, repeats in ((fast, REPEATS), (["C"], SLOW_REPEATS if p == 50 else REPEATS))
    )


def table(results, published, measure):
    """Lay out one of the paper's tables, each cell as ours (sd) / published."""
    keys = ["n", "method", "neighbours", "p"]
    cells = (
        results.groupby(keys)[measure]
        .agg(["mean", "std", "count"])
        .join(published.set_index(keys).auc)
    )
    text = cells.apply(
        lambda cell: (
            f"{cell['mean']:.2f} ({cell['std']:.2f})"
            + (f" [{cell['count']:.0f}]" if cell["count"] < REPEATS else "")
            + (f" / {cell.auc:.2f}" if cell.auc > 0 else "")
        ),
        axis=1,
    ).unstack(["neighbours", "p"])
    return text.set_axis([f"N = {int(k)}, p = {p}" for k, p in text.columns], axis=1)


def paired(results):
    """D less each other method on the same data sets, over all cells of a model."""
    wide = results.pivot(
        index=["model", "n", "p", "neighbours", "repeat"],
        columns="method",
        values=["skeleton_auc", "shd"],
    )
    columns = {}
    for measure, digits in (("skeleton_auc", 3), ("shd", 1)):
        gaps = (
            wide[measure]
            .drop(columns="D")
            .rsub(wide[measure]["D"], axis=0)
            .groupby("model", sort=False)
        )
        both = gaps.mean().map(f"{{:+.{digits}f}}".format) + gaps.sem().map(
            f" ({{:.{digits}f}})".format
        )
        columns[measure] = both.rename(columns="D less {}".format)
    return pd.concat(columns, names=["measure"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n-jobs", type=int)
    n_jobs = parser.parse_args().n_jobs
    results = pd.concat(run(model, p, n_jobs) for model in MODELS for p in WIDTHS)
    results = results.sort_values(["n", "p", "method"])
    published = pd.read_csv(HERE / "published.csv")
    for k, model in enumerate(MODELS):
        ours = results[results.model == model]
        for number, measure in ((k + 1, "cpdag_auc"), (k + 4, "skeleton_auc")):
            publish(f"table {number}", table(ours, published[published.table == number], measure))
        for j, neighbours in enumerate(NEIGHBOURS):
            figure = Comparison(ours[ours.neighbours == neighbours]).plot()
            save_figure(figure, f"figure{2 * k + j + 1}.png")
    publish("paired", paired(results))


if __name__ == "__main__":
    main()
