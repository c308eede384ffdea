"""What hidden causes cost, and two workers save: ``python -m comparisons.speed.hidden FOLDER``.

FOLDER holds the real tables; it defaults to the variable DAGSDR_DATA.
"""

import os
import sys
import warnings
from pathlib import Path
from time import perf_counter

import pandas as pd
from distributed import Client

from dagsdr_plugin import discover

from ..common import publish
from ..families import draw
from ..hidden import hide
from ..real_tables import from_folder


def seconds(data, **options):
    start = perf_counter()
    discover(data, progress=False, **options)
    return perf_counter() - start


def tables(folder):
    yield "simulated, 1,000 x 100", hide("smooth sum", 1000, 120, 3, 1)[0]
    yield from ((name, frame) for name, frame, _ in from_folder(folder))
    for name in ("sachs", "chickenpox", "infarction"):
        yield name, pd.read_csv(folder / f"{name}.tsv", sep="\t", na_values="*")


def hidden_causes(folder):
    times = {}
    for name, data in tables(folder):
        seconds(data[:400], hidden=True)  # Loads the compiled code that this table needs.
        times[name] = seconds(data), seconds(data, hidden=True)
    frame = pd.DataFrame(times, ["default", "hidden=True"]).T.rename_axis("table")
    publish("speed-hidden", frame.assign(ratio=frame["hidden=True"] / frame.default).round(2))


def workers(data):
    def resampled(**options):
        seconds(data, bootstrap=4, **options)
        return seconds(data, bootstrap=100, **options)

    times = {"one process": resampled(), "n_jobs=2": resampled(n_jobs=2)}
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        times["Dask, two workers"] = resampled(client=dask)
    frame = pd.DataFrame({"seconds": times}).rename_axis("on")
    publish("speed-bootstrap", frame.assign(faster=times["one process"] / frame.seconds).round(2))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = draw("smooth sum", 1000, 20, 2)[0]
    seconds(table, hidden=True)
    hidden_causes(Path(sys.argv[1] if sys.argv[1:] else os.environ["DAGSDR_DATA"]))
    workers(table)
