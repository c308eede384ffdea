"""The default test, KCI, the paper's procedure and Fisher-z inside causal-learn's PC.

    python -m comparisons.graphs [--n-jobs 2]

Rows already in results/graphs.csv are kept; delete a test's rows to run it again.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from joblib import Parallel, delayed

from comparisons.common import RESULTS, publish
from dagsdr_plugin import SDRCCCO, discover
from dagsdr_plugin.graph.scores import score
from dagsdr_plugin.harness.methods import Counted, from_causal_learn
from dagsdr_plugin.harness.models import simulate

ALPHAS, GRAPHS = (0.05, 0.01, 0.001), 10
TESTS = {
    "cos": ["dagsdr", "discover", "KCI", "paper"],
    "mixed": ["dagsdr", "discover", "KCI", "paper"],
    "gaussian": ["dagsdr", "discover", "Fisher-z"],
}
# Each tester serves all three alphas, so that a p-value is computed once.
TESTERS = {
    "dagsdr": SDRCCCO,
    "KCI": lambda data: CIT(data, "kci"),
    "Fisher-z": lambda data: CIT(data, "fisherz"),
    "paper": lambda data: SDRCCCO(data, procedure="paper", dim=1, n_permutations=999),
}
KEYS = ["model", "n", "p", "seed", "test"]


def run(model, n, p, seed, test):
    data, dag = simulate(model, n, p, 2, seed)
    tester, rows = TESTERS[test](data) if test in TESTERS else None, []
    np.random.seed(seed)  # noqa: NPY002 - KCI may draw from the global state.
    for alpha in ALPHAS:
        if tester is None:
            found = discover(data, alpha, method="pc", progress=False).adjacency
        else:
            graph = pc(data, alpha, Counted, show_progress=False, test=tester, calls=[0])
            found = from_causal_learn(graph.G.graph)
        scores = score(found, dag)
        kept = {name: round(scores[name], 4) for name in ("missed", "extra", "shd", "skeleton_auc")}
        rows.append(
            dict(zip(KEYS, (model, n, p, seed, test), strict=True)) | {"alpha": alpha} | kept
        )
    return rows


def report(results):
    means = results.groupby(["model", "n", "p", "test", "alpha"]).mean()
    tests = means.drop(index="discover", level="test")
    text = tests.missed.map("{:.1f} + ".format) + tests.extra.map("{:.1f}".format)
    table = text.unstack("alpha")[list(ALPHAS)].rename(columns="alpha {}".format)
    table["best sum"] = (tests.missed + tests.extra).unstack("alpha").min(axis=1).round(1)
    publish("graph errors", table.drop(index="gaussian"))
    auc = (
        tests.loc["gaussian"]
        .skeleton_auc.unstack(["alpha", "test"])
        .sort_index(axis=1, ascending=False)
    )
    publish(
        "gaussian auc",
        auc.set_axis([f"{t}, {a}" for a, t in auc.columns], axis=1).map("{:.3f}".format),
    )
    shd = means.shd.xs((200, 50), level=["n", "p"]).unstack("test").drop(columns="paper")
    shd = shd.rename(columns=lambda name: name if name == "discover" else f"pc with {name}")
    publish("search shd", shd.round(1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n-jobs", type=int)
    parser.add_argument("--tests", nargs="*", default=[*TESTERS, "discover"], help="run only these")
    options, path = parser.parse_args(), RESULTS / "graphs.csv"
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    done = {tuple(row[key] for key in KEYS) for row in rows}
    todo = [
        (model, n, p, seed, test)
        for model, n, p, seed in product(TESTS, (100, 200), (10, 50), range(GRAPHS))
        for test in TESTS[model]
        if test in options.tests and (model, n, p, seed, test) not in done
    ]
    for found in Parallel(options.n_jobs, return_as="generator_unordered")(
        delayed(run)(*job) for job in todo
    ):
        rows += found
        pd.DataFrame(rows).sort_values([*KEYS, "alpha"]).to_csv(path, index=False)
    report(pd.read_csv(path))


if __name__ == "__main__":
    main()
