"""Each interface's time beside its peer's, in one run, and how time grows.

    python -m comparisons.speed [PART ...]

The parts are peers, hosts, scale and start; the default is all. Run nothing else meanwhile.
The R package must be installed, with pcalg and kpcalg. The part `scale` needs Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from matplotlib.figure import Figure

from comparisons.common import HERE, RESULTS, publish, save_figure
from dagsdr_plugin import SDRCCCO, ci_test, compare, discover, hosts, r
from dagsdr_plugin.execution.worker import one_thread
from dagsdr_plugin.harness.models import simulate

ALPHA = 0.01
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# By width, the table whose first rows every length uses, so that all have one graph.
LONGEST = {5: 10**6, 20: 10**5}
search = partial(discover, progress=False)


def cosine(n, p, seed=0):
    return simulate("cos", n, p, 2, seed)[0]


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def in_pc(test, **options):
    return lambda data: pc(data, ALPHA, test, show_progress=False, **options)


def race(interface, n, p, graphs, ours, peers):
    """Return rows of mean seconds. Every call builds its tester afresh; a toy run warms it."""
    times = {}
    for name, run in {"ours": ours, **peers}.items():
        run(cosine(200, min(p, 10), 99))
        times[name] = np.mean([seconds(run, cosine(n, p, seed)) for seed in range(graphs)])
    return [row(interface, n, p, times["ours"], peer, times[peer]) for peer in peers]


def row(interface, n, p, ours, peer, theirs):
    return {
        "interface": interface, "size": f"n = {n:,}, p = {p}", "ours (s)": f"{ours:.3g}",
        "peer": peer, "peer (s)": f"{theirs:.3g}", "times faster": f"{theirs / ours:.3g}",
    }  # fmt: skip


def through_reticulate(data):
    """Return speed.R's seconds: of pcalg's pc, and of one call of the bridge."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "data.txt", data)
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
        output = subprocess.check_output(["Rscript", HERE / "speed.R", path], env=environment)
    return map(float, output.split())


def rpy2_call(n):
    """Return the seconds a call of a test that does no work: the bridge and pcalg's loop."""

    class Instant:
        def __init__(self, data):
            pass

        def __call__(self, *question):
            return 0.0

    data, start = cosine(n, 12), time.perf_counter()
    calls = r.pc(data, indep_test=Instant).n_tests
    return (time.perf_counter() - start) / calls


def peers():
    ours, rcit, kci, fisherz = (in_pc(test) for test in (SDRCCCO, "rcit", "kci", "fisherz"))
    rows = race("causal-learn's pc", 200, 50, 5, ours, {"RCIT": rcit, "Fisher-z": fisherz})
    rows += race("causal-learn's pc", 2000, 20, 5, ours, {"RCIT": rcit})
    rows += race(
        "ci_test, 3 conditioning columns", 2000, 5, 100,
        lambda d: ci_test(d[:, 0], d[:, 1], d[:, 2:]),
        {"RCIT": lambda d: CIT(d, "rcit")(0, 1, [2, 3, 4])},
    )  # fmt: skip
    rows += race("discover", 1000, 200, 5, search, {"pc with Fisher-z": fisherz})
    rows += race(
        "pc, paper's procedure", 200, 50, 2, in_pc(SDRCCCO, procedure="paper"), {"KCI": kci}
    )
    kernel = {"dcc.gamma": partial(r.pc, indep_test="kernelCItest")}
    rows += race("pcalg's pc, by rpy2", 200, 50, 1, r.pc, kernel)
    whole, *calls = through_reticulate(cosine(200, 50))
    rows.append(
        row("pcalg's pc, by reticulate", 200, 50, whole, "dcc.gamma", float(rows[-1]["peer (s)"]))
    )
    bridge = {
        "reticulate": calls,
        "rpy2, with pcalg's own loop": [rpy2_call(200), rpy2_call(100_000)],
    }
    overhead = pd.DataFrame(bridge, index=["n = 200", "n = 100,000"]).T.rename_axis(
        "microseconds a call"
    )
    publish("bridges", (1e6 * overhead).round().astype(int))
    publish("speed peers", pd.DataFrame(rows).set_index("interface"))


def other_hosts():
    from castle.algorithms import PC as CastlePC
    from dowhy import gcm
    from pgmpy.causal_discovery import PC

    def framed(data):
        return pd.DataFrame(data).add_prefix("x")

    def pgmpy(test):
        return lambda d: PC(ci_test=test(framed(d)), show_progress=False).fit(framed(d))

    def dowhy(test):
        def run(data):
            chain = nx.path_graph(framed(data).columns, nx.DiGraph)
            gcm.refute_causal_structure(chain, framed(data), test, test)

        return run

    def castle(test):
        return lambda data: CastlePC("stable", ALPHA, test).learn(data)

    def changed(change):
        return lambda data: search(change(framed(data)))

    def gaps(frame):
        return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)

    def categories(frame):
        return frame.assign(
            **{c: pd.qcut(frame[c], 4, list("abcd")).astype(str) for c in frame.columns[::2]}
        )

    def command(*arguments):
        subprocess.run(
            [sys.executable, "-m", "dagsdr_plugin", *arguments], check=True, capture_output=True
        )

    def from_file(data):
        with tempfile.TemporaryDirectory() as folder:
            framed(data).to_csv(path := Path(folder) / "data.csv", index=False)
            command("discover", path)

    def harness(method):
        return lambda d: compare(
            "cos",
            *d.shape,
            repeats=3,
            methods=method,
            engine="python",
            alpha_grid=(),
            progress=False,
        )

    rows = race(
        "pgmpy's PC", 500, 20, 2, pgmpy(hosts.pgmpy_test), {"pearsonr": pgmpy(lambda _: "pearsonr")}
    )
    rows += race(
        "DoWhy's refutation",
        2000,
        6,
        1,
        dowhy(hosts.dowhy_test),
        {"approx_kernel_based": dowhy(gcm.approx_kernel_based)},
    )
    rows += race(
        "gCastle's PC", 500, 20, 2, castle(hosts.gcastle_test), {"fisherz": castle("fisherz")}
    )
    rows += race(
        "compare, method D, 3 graphs", 200, 30, 1, harness("D"), {"method RCIT": harness("RCIT")}
    )
    clean = {"discover": search}
    rows += race("dagsdr discover, a new process", 1000, 50, 1, from_file, clean)
    for n, p in ((200, 50), (2000, 50)):
        rows += race("discover, refined", n, p, 2, partial(search, refine=True), clean)
        rows += race("discover, 5% missing", n, p, 2, changed(gaps), clean)
        rows += race("discover, half categories", n, p, 2, changed(categories), clean)
    publish("speed hosts", pd.DataFrame(rows).set_index("interface"))


def in_process(code, threads="1", **variables):
    """Run code in a new process, and return the numbers that it prints."""
    environment = {name: v for name, v in os.environ.items() if name not in THREAD_VARIABLES}
    environment |= variables | (dict.fromkeys(THREAD_VARIABLES, threads) if threads else {})
    return list(
        map(float, subprocess.check_output([sys.executable, "-c", code], env=environment).split())
    )


def measured(call, n, p, tables, threads="1"):
    """Return a call's mean warm seconds on so many tables, and the process's peak memory in GiB."""
    runs = 3 if call.startswith("ci_test") and n < 10**6 else 1
    return in_process(
        "import re, timeit; from dagsdr_plugin import ci_test, discover\n"
        "from dagsdr_plugin.harness.models import simulate\n"
        f"def seconds(d): return min(timeit.repeat(lambda: {call}, number=1, repeat={runs}))\n"
        f"for seed in range(99, 104): seconds(simulate('cos', 2000, {min(p, 20)}, 2, seed)[0])\n"
        f"times = [seconds(simulate('cos', {LONGEST.get(p, n)}, {p}, 2, seed)[0][:{n}].copy())"
        f" for seed in range({tables})]\n"
        # getrusage's peak would be at least this script's own.
        "peak = re.search('VmHWM:(.*)kB', open('/proc/self/status').read())[1]\n"
        "print(sum(times) / len(times), int(peak) / 2**20)",
        threads,
    )


def scale():
    one, whole = "ci_test(d[:, 0], d[:, 1], d[:, 2:])", "discover(d, progress=False)"
    two = "discover(d, n_jobs=2, progress=False)"
    plan = [("ci_test", one, 10**k, 5, 10) for k in range(3, 7)]
    plan += [("discover", whole, 10**k, 20, 3) for k in range(3, 6)]
    plan += [("discover", whole, 1000, p, tables) for p, tables in ((50, 3), (200, 3), (1000, 1))]
    plan += [("discover, n_jobs=2", two, *size) for size in ((100_000, 20, 3), (1000, 1000, 1))]
    plan += [("ci_test, default threads", one, 100_000, 5, 10, None)]
    plan += [("discover, default threads", whole, 1000, 200, 3, None)]
    rows = []
    for name, call, *size in plan:
        rows.append((name, *size[:3], *measured(call, *size)))
        table = pd.DataFrame(rows, columns=["call", "n", "p", "tables", "seconds", "peak GiB"])
        table.round(6).to_csv(RESULTS / "scale.csv", index=False)
    report_scale(table)


def report_scale(table):
    table = table.sort_values(["call", "p", "n"])
    growth = table.seconds / table.groupby(["call", "p"]).seconds.shift()
    shown = table.round({"peak GiB": 2}).assign(seconds=table.seconds.map("{:.3g}".format))
    shown["times that of n / 10"] = growth.map("{:.1f}".format).replace("nan", "")
    publish("scale", shown.set_index("call"))
    figure = Figure(figsize=(8, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    for ax, against, query, label in (
        (left, "n", "call == 'ci_test'", "ci_test, 3 conditioning columns"),
        (left, "n", "call == 'discover' and p == 20", "discover, p = 20"),
        (right, "p", "call == 'discover' and n == 1000", "discover, n = 1,000"),
    ):
        ax.loglog(*table.query(query)[[against, "seconds"]].to_numpy().T, "o-", label=label)
        ax.set(xlabel=against, ylabel="seconds")
        ax.legend(frameon=False, fontsize="small", loc="lower right")
    save_figure(figure, "speed.png")


def start():
    code = (
        "import timeit; from dagsdr_plugin import discover\n"
        "from dagsdr_plugin.harness.models import simulate; d = simulate('mixed', 200, 20)[0]\n"
        "a, b = timeit.repeat(lambda: discover(d, progress=False{}), number=1, repeat=2)\n"
        "print(a - b)"
    )
    rows = {}
    with tempfile.TemporaryDirectory() as empty:
        for label, options in (
            ("first call after installing", ""),
            ("first call in a new process", ""),
            ("first refine=True after that", ", refine=True"),
        ):
            rows[label] = in_process(code.format(options), NUMBA_CACHE_DIR=empty)[0]
    for name in ("ci_test", "SDRCCCO"):
        rows[f"from dagsdr_plugin import {name}"] = seconds(
            in_process, f"from dagsdr_plugin import {name}"
        )
    rows["dagsdr --help"] = seconds(
        subprocess.check_output, [sys.executable, "-m", "dagsdr_plugin", "--help"]
    )
    publish("start", pd.Series(rows, name="extra seconds").round(2).rename_axis("step"))


if __name__ == "__main__":
    parts = {"peers": peers, "hosts": other_hosts, "scale": scale, "start": start}
    with one_thread(), warnings.catch_warnings(action="ignore"):
        for part in sys.argv[1:] or parts:
            parts[part]()
