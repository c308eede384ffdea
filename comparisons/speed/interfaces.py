"""The test in each host beside that host's own, R beside Python, and the command's start.

    python -m comparisons.speed.interfaces [PART ...]

The parts are hosts, series, r and start; the default is all. The part r needs the R package,
pcalg and kpcalg.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from comparisons.common import publish
from dagsdr_plugin import discover
from dagsdr_plugin.execution.worker import one_thread
from dagsdr_plugin.harness.models import simulate

ALPHA = 0.01
search = partial(discover, progress=False)


def cosine(n, p, seed=0):
    return pd.DataFrame(simulate("cos", n, p, 2, seed)[0]).add_prefix("x")


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def race(host, n, p, graphs, run, ours, peers):
    """Return a row for each peer's test. Every run builds its tester afresh; other data warm it."""
    times = {}
    for name, test in {"ours": ours, **peers}.items():
        run(cosine(n, min(p, 10), 99), test)
        times[name] = np.mean([seconds(run, cosine(n, p, seed), test) for seed in range(graphs)])
    size = f"n = {n:,}, p = {p}"
    return [row(host, size, graphs, times["ours"], peer, times[peer]) for peer in peers]


def row(host, size, graphs, ours, peer, theirs):
    return {
        "host": host, "size": size, "graphs": graphs, "ours (s)": f"{ours:.3g}", "peer": peer,
        "peer (s)": f"{theirs:.3g}", "times faster": f"{theirs / ours:.3g}",
    }  # fmt: skip


def hosts():
    import networkx as nx
    from castle.algorithms import PC as CastlePC
    from causallearn.search.ConstraintBased.PC import pc
    from dowhy import gcm
    from pgmpy.causal_discovery import PC

    from dagsdr_plugin import SDRCCCO
    from dagsdr_plugin.hosts import dowhy_test, gcastle_test, pgmpy_test

    def causal_learn(frame, test):
        pc(frame.to_numpy(), ALPHA, test, show_progress=False)

    def pgmpy(frame, test):
        PC(ci_test=test(frame) if callable(test) else test, show_progress=False).fit(frame)

    def dowhy(frame, test):
        gcm.refute_causal_structure(nx.path_graph(frame.columns, nx.DiGraph), frame, test, test)

    def gcastle(frame, test):
        CastlePC("parallel", ALPHA, test).learn(frame.to_numpy())

    peers = {"RCIT": "rcit", "Fisher-z": "fisherz"}
    rows = race("causal-learn's pc", 200, 50, 10, causal_learn, SDRCCCO, peers)
    rows += race("causal-learn's pc", 2000, 20, 5, causal_learn, SDRCCCO, peers)
    rows += race("pgmpy's PC", 500, 20, 2, pgmpy, pgmpy_test, {"pearsonr": "pearsonr"})
    gcm.config.set_default_n_jobs(1)
    kernel = {"approx_kernel_based": gcm.approx_kernel_based}
    rows += race("DoWhy's refutation", 1000, 5, 1, dowhy, dowhy_test, kernel)
    rows += race("gCastle's PC", 500, 20, 2, gcastle, gcastle_test, {"fisherz": "fisherz"})
    publish("speed hosts", pd.DataFrame(rows).set_index("host"))


def series():
    from comparisons import time_series_hosts as study

    rows = []
    for width, steps, longest, graphs, peers in (
        (10, 1000, 3, 3, ["ParCorr"]),
        (4, 300, 2, 1, ["ParCorr", "GPDC"]),
        (3, 300, 1, 1, ["CMIknn"]),
    ):
        tables = [study.simulate("curved", width, steps, longest, s)[0] for s in range(graphs)]
        times = {}
        for name in (study.OURS, *peers):
            # The slow peers compile some code at their first test with a conditioning set.
            toy = tables[0][:60, :1] if name in ("GPDC", "CMIknn") else tables[0][1:]
            study.search(name, toy, max(longest, 2))
            times[name] = np.mean([seconds(study.search, name, data, longest) for data in tables])
        size = f"{width} series, {steps:,} steps, lags to {longest}"
        rows += [row("PCMCI+", size, graphs, times[study.OURS], p, times[p]) for p in peers]
    publish("speed tigramite", pd.DataFrame(rows).set_index("host"))


def r():
    from dagsdr_plugin.r import pc

    def pcalg(frame, test):
        pc(frame, ALPHA, *test)

    rows = race("pcalg's pc, by rpy2", 200, 20, 1, pcalg, [], {"dcc.gamma": ["kernelCItest"]})
    tables = cosine(200, 20), cosine(1000, 50)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{k}.csv" for k in range(2)]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), *paths]
        output = subprocess.check_output(
            command, env=os.environ | {"RETICULATE_PYTHON": sys.executable}
        )
    in_pcalg, in_r, *calls = map(float, output.split())
    peer = float(rows[0]["peer (s)"])
    rows.append(row("pcalg's pc, from R", rows[0]["size"], 1, in_pcalg, "dcc.gamma", peer))
    search(tables[1][1:])
    in_python = seconds(search, tables[1])
    rows.append(row("discover, from R", "n = 1,000, p = 50", 1, in_r, "from Python", in_python))
    publish("speed r", pd.DataFrame(rows).set_index("host"))
    overhead = pd.Series(calls, pd.Index(["200", "100,000"], name="rows"), name="microseconds")
    publish("speed reticulate", (1e6 * overhead).round().astype(int))


def start():
    with tempfile.TemporaryDirectory() as folder:
        # As after an install, the package's own modules have their bytecode.
        environment = os.environ.copy()
        environment.pop("PYTHONDONTWRITEBYTECODE", None)

        def process(*arguments):
            command = [sys.executable, *arguments]
            run = partial(subprocess.run, command, env=environment, check=True, capture_output=True)
            return np.median([seconds(run) for _ in range(4)][1:])

        (table := cosine(200, 10)).to_csv(path := Path(folder) / "data.csv", index=False)
        search(table)
        whole = process("-m", "dagsdr_plugin", "discover", path)
        rows = {
            "dagsdr discover, less the search (n = 200, p = 10)": whole - seconds(search, table),
            "dagsdr --help": process("-m", "dagsdr_plugin", "--help"),
            "importing ci_test": process("-c", "from dagsdr_plugin import ci_test"),
        }
    publish("speed start", pd.Series(rows, name="seconds").round(2).rename_axis("a new process"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hosts, series, r, start)}
    with one_thread(), warnings.catch_warnings(action="ignore"):
        for part in sys.argv[1:] or parts:
            parts[part]()
