"""The default search's time: beside andrey's linear BOSS, at scale, and on real tables.

    python -m comparisons.speed.search FOLDER [--parts peers real scale]

Run it on one thread, with nothing else running. No seed here was used for tuning.
"""

import argparse
import multiprocessing
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from comparisons.common import publish
from comparisons.families import draw, draw_mixed
from comparisons.real_tables import from_folder
from comparisons.search import boss
from dagsdr_plugin import discover
from dagsdr_plugin.graph.scores import shd
from dagsdr_plugin.harness.models import simulate

ours = partial(discover, progress=False)


def timed(function, data):
    start = time.perf_counter()
    result = function(data)
    return time.perf_counter() - start, result


def warm_up():
    warnings.simplefilter("ignore")
    ours(draw_mixed("smooth joint", 300, 8, 3, 1)[0])


def peers(folder):
    boss(draw("linear", 200, 8)[0])
    rows = []
    for p, neighbours, hubs in (
        (50, 3, False), (50, 8, True), (100, 3, True),
        (100, 8, False), (200, 3, False), (200, 8, True),
    ):  # fmt: skip
        for family in ("linear", "monotone"):
            data = draw(family, 1000, p, neighbours, hubs)[0]
            mine, theirs = timed(ours, data)[0], timed(boss, data)[0]
            design = f"p = {p}, {neighbours} neighbours{', hubs' * hubs}"
            rows.append((design, family, round(mine, 2), round(theirs, 2), round(mine / theirs, 1)))
    columns = ["n = 1,000", "family", "ours (s)", "BOSS (s)", "ratio"]
    publish("speed search peers", pd.DataFrame(rows, columns=columns).set_index(columns[0]))


def real(folder):
    tables = {name: frame for name, frame, _ in from_folder(folder)}
    for name in ("infarction", "sachs"):
        tables[name] = pd.read_csv(folder / f"{name}.tsv", sep="\t", na_values="*")
    rng = np.random.default_rng(0)
    cause = rng.normal(size=(500, 1))
    tables["one cause of 30 columns, simulated"] = np.c_[cause, cause + rng.normal(size=(500, 30))]
    items = cause * rng.uniform(0.5, 1, 100) + rng.normal(size=(500, 100))
    tables["100 items of one factor, simulated"] = items.round().clip(-2, 2)
    rows = {}
    for name, data in tables.items():
        seconds, result = timed(ours, data)
        rows[name] = (*data.shape, len(result.edges), f"{seconds:.2f}")
    table = pd.DataFrame(rows, index=["rows", "columns", "edges", "seconds"]).T
    publish("speed search real", table.rename_axis("table"))


LARGE = {
    "1,000 x 1,000, cosine": partial(simulate, "cos", 1000, 1000),
    "1,000 x 1,000, monotone, hubs": partial(draw, "monotone", 1000, 1000, 3, True),
    "100,000 x 20, cosine": partial(simulate, "cos", 100_000, 20),
    "100,000 x 20, monotone, hubs": partial(draw, "monotone", 100_000, 20, 3, True),
    "36,000 x 40, mixed types": partial(draw_mixed, "monotone", 36_000, 40, 4, 0),
    "1,000,000 x 20, cosine": partial(simulate, "cos", 1_000_000, 20),
}


def large(name):
    warm_up()
    data, dag = LARGE[name]()
    seconds, result = timed(ours, data)
    peak = int(re.search("VmHWM:(.*)kB", Path("/proc/self/status").read_text())[1]) / 2**20
    return f"{seconds:.1f}", f"{peak:.2f}", dag.sum(), shd(result.adjacency, dag)


def scale(folder):
    """Each table has a process of its own, so that its peak memory is its own."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = dict(zip(LARGE, pool.map(large, LARGE), strict=True))
    table = pd.DataFrame(rows, index=["seconds", "peak GiB", "true edges", "SHD"]).T
    publish("speed search scale", table.rename_axis("table"))


def main():
    parts = {part.__name__: part for part in (peers, real, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="*", default=list(parts), choices=parts)
    options = parser.parse_args()
    warm_up()
    for name in options.parts:
        parts[name](options.folder)


if __name__ == "__main__":
    main()
