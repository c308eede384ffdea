"""Level and power of the default test, beside KCI, RCIT and the paper's procedure.

    python -m comparisons.level_power [--tables FOLDER] [--n-jobs 2]

FOLDER holds the tables that `real_nulls` names, whose columns become conditioning sets.
Rates already in results/level_power.csv are kept; delete a test's rows to run it again.
"""

import argparse
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.utils.cit import CIT
from joblib import Parallel, delayed
from matplotlib.figure import Figure

from comparisons.common import RESULTS, publish, save_figure
from comparisons.real_nulls import real_nulls
from comparisons.scenarios import ALTERNATIVES, MODIFIED, NULLS, from_table
from dagsdr_plugin import ci_test
from dagsdr_plugin.data.table import Table

ALPHAS = (0.05, 0.01, 0.001)
OURS = "dagsdr"
# Repeats by test and size. The peers take the first data sets of the same sequence.
LEVEL = {
    OURS: {200: 500, 1000: 400, 5000: 200},
    "KCI": {200: 200},
    "RCIT": {200: 200, 1000: 200},
    "paper": {200: 200},
}
# The peers are not run on these groups.
OURS_ONLY = ("correlated", "real", "wide")
POWER = {OURS: 1000, "KCI": 400, "RCIT": 400, "paper": 400}
# The other two peers take seconds a test at these models' sizes.
MODIFIED_POWER = {OURS: 500, "RCIT": 200}
REAL_COLUMNS = {"sachs": [0, 3, 7], "auto_mpg": [2, 3, 4], "airfoil": [0, 1, 4]}
KEYS = ["kind", "group", "scenario", "n", "test"]


def pvalue(test, x, y, z):
    if test in (OURS, "paper"):
        return ci_test(x, y, z, **({} if test == OURS else {"procedure": "paper", "dim": 1})).pvalue
    # The peers take numbers only, so they get a category's codes.
    data = Table.from_data(np.c_[x, y, z]).values.T
    try:
        return CIT(data, test.lower())(0, 1, list(range(2, data.shape[1])))
    except (ValueError, np.linalg.LinAlgError, ArithmeticError, AssertionError):
        return np.nan


def rates(key, model, repeats):
    _, _, scenario, n, test = key
    rng = np.random.default_rng([2027, zlib.crc32(scenario.encode()), n])
    np.random.seed(0)  # noqa: NPY002 - RCIT draws from the global state.
    with warnings.catch_warnings(action="ignore"):
        found = pd.Series([pvalue(test, *model(rng, n)) for _ in range(repeats)]).dropna()
    row = dict(zip(KEYS, key, strict=True)) | {"repeats": len(found)}
    row |= {str(alpha): round((found < alpha).mean(), 4) for alpha in ALPHAS}
    return row | {"smallest": float(f"{found.min():.1e}")}


def jobs(tables):
    nulls = {group: dict(models) for group, models in NULLS.items()}
    for name, columns in REAL_COLUMNS.items() if tables else ():
        values = pd.read_csv(tables / f"{name}.tsv", sep="\t").to_numpy()[:, columns]
        nulls["hard"][f"S from {name}"] = from_table(values)
    if tables:
        nulls["real"], nulls["wide"] = real_nulls(tables), real_nulls(tables, wide=True)
    for kind, groups, plan in (
        ("power", ALTERNATIVES, {test: {200: repeats} for test, repeats in POWER.items()}),
        ("level", nulls, LEVEL),
    ):
        for test, sizes in plan.items():
            for n, repeats in sizes.items():
                for group, models in groups.items():
                    if test == OURS or group not in OURS_ONLY:
                        for name, model in models.items():
                            yield (kind, group, name, n, test), model, repeats
    for test, repeats in MODIFIED_POWER.items():
        for name, (n, model) in MODIFIED.items():
            yield ("power", "modified", name, n, test), model, repeats


def report(results):
    level, power = (results[results.kind == kind] for kind in ("level", "power"))
    ours = level[level.test == OURS]
    shown = level.sort_values("n", kind="stable")
    shown = shown.sort_values("test", key=lambda tests: tests != OURS, kind="stable")
    shown = shown.assign(column=shown.test + ", " + shown.n.astype(str))
    for group, rows in shown.groupby("group"):
        table = rows.pivot_table("0.05", "scenario", "column", sort=False)
        table.loc["**mean**"] = table.mean()
        smallest = ours[ours.group == group].groupby("scenario").smallest.min()
        table = table.map("{:.3f}".format).assign(**{"smallest p": smallest.map("{:.0e}".format)})
        publish(f"level {group}", table)
    summary = ours.groupby(["group", "n"]).agg(**{
        "mean at 0.05": ("0.05", "mean"), "worst at 0.05": ("0.05", "max"),
        "mean at 0.01": ("0.01", "mean"), "worst at 0.01": ("0.01", "max"),
        "pooled at 0.001": ("0.001", "mean"), "smallest p": ("smallest", "min"),
    })  # fmt: skip
    smallest = summary["smallest p"].map("{:.0e}".format)
    summary = summary.round(4).assign(**{"smallest p": smallest})
    publish("level summary", summary.loc[list(dict.fromkeys(level.group))])
    means = power.pivot_table("0.05", "group", "test", sort=False)
    publish("power summary", means.map("{:.3f}".format, na_action="ignore"))
    for group, rows in power.groupby("group"):
        table = rows.pivot_table("0.05", "scenario", "test", sort=False)
        table.loc["**mean**"] = table.mean()
        table = table.map("{:.3f}".format)
        if group == "modified":
            table.insert(0, "n", rows.groupby("scenario").n.first().astype(str))
        publish(f"power {group}", table)
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    titles = ("True nulls rejected (should be 0.05)", "Alternatives detected")
    for ax, rows, title in zip(figure.subplots(1, 2), (level, power), titles, strict=True):
        everyone = ~rows.group.isin(OURS_ONLY)
        for k, test in enumerate(POWER):
            values = rows.loc[(rows.test == test) & (rows.n == 200) & everyone, "0.05"]
            ax.plot(values, k + np.linspace(-0.25, 0.25, len(values)), "o", ms=3.5, alpha=0.7)
        ax.set(yticks=range(len(POWER)), yticklabels=list(POWER), xlim=(-0.02, 1.02), title=title)
        ax.set_xlabel("rate at alpha 0.05, n = 200; a dot for each model")
        ax.invert_yaxis()
    figure.axes[0].axvline(0.05, color="black", lw=0.8)
    save_figure(figure, "level_power.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--n-jobs", type=int)
    parser.add_argument("--tests", nargs="*", default=list(POWER), help="run only these")
    options, path = parser.parse_args(), RESULTS / "level_power.csv"
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    done, planned = (
        {tuple(row[key] for key in KEYS): row for row in rows},
        list(jobs(options.tables)),
    )
    order = [job[0] for job in planned]
    todo = [job for job in planned if job[0] not in done and job[0][-1] in options.tests]
    for row in Parallel(options.n_jobs, return_as="generator_unordered")(
        delayed(rates)(*job) for job in todo
    ):
        done[tuple(row[key] for key in KEYS)] = row
        keys = dict.fromkeys([*order, *done])
        pd.DataFrame([done[key] for key in keys if key in done]).to_csv(path, index=False)
    report(pd.read_csv(path))


if __name__ == "__main__":
    main()
