"""Time series, groups, contexts and resamples on workers.

python -m comparisons.speed.designs [--small]
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from distributed import Client

from comparisons.common import publish
from comparisons.dependent_rows import LAGS, pcmci
from comparisons.design_models import experiment, repeated_measures, series
from comparisons.families import draw
from dagsdr_plugin import discover
from dagsdr_plugin.execution.worker import one_thread


def seconds(function, *data, **options):
    start = time.perf_counter()
    with one_thread():
        function(*data, **options)
    return time.perf_counter() - start


def search(table, **options):
    return seconds(discover, table, progress=False, **options)


def designs(scale):
    short, long = (series(0, int(n * scale))[0] for n in (1000, 15_000))
    measures, person = repeated_measures(np.random.default_rng(0), int(2000 * scale), 5, 20)
    conditions = experiment("monotone", "shift", 0, int(400 * scale), 20)[0]
    pooled = conditions.drop(columns="condition")
    # Each is the table, the design's options, and what it is compared with.
    runs = {
        f"10 series, {len(table):,} steps, lags={LAGS}": (
            table, {"lags": LAGS}, "PCMCI+, ParCorr", partial(seconds, pcmci, "ParCorr", table),
        )
        for table in (short, long)
    } | {
        f"20 columns, {person.max() + 1:,} groups of 5": (
            measures, {"groups": person}, "without groups", lambda: search(measures, lags=0),
        ),
        f"20 columns, 5 conditions, {len(pooled):,} rows": (
            conditions, {"context": "condition"}, "pooled", lambda: search(pooled, lags=0),
        ),
    }  # fmt: skip
    rows = {}
    for name, (table, options, other, run_other) in runs.items():
        ours = min(search(table, **options) for _ in range(2))  # The first loads compiled code.
        rows[name] = {
            "seconds": f"{ours:.2f}",
            "beside": other,
            "its seconds": f"{run_other():.2f}",
        }
    publish("speed designs", pd.DataFrame(rows).T.rename_axis("table"))


def resamples(count):
    table, rows = draw("monotone", 500, 12)[0], {}
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        for name, options in (
            ("one process", {}),
            ("n_jobs=2", {"n_jobs": 2}),
            ("Dask, two workers", {"client": client}),
        ):
            search(table, bootstrap=4, **options)  # Start the workers.
            rows[name] = search(table, bootstrap=count, **options)
    times = pd.Series(rows).rename_axis(f"bootstrap={count}")
    publish(
        "speed resamples",
        pd.DataFrame({"seconds": times.round(1), "times faster": (times.iloc[0] / times).round(2)}),
    )


if __name__ == "__main__":
    small = "--small" in sys.argv
    designs(0.15 if small else 1)
    resamples(4 if small else 100)
