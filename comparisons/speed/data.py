"""Time and memory of reading a file and preparing its table, beside pandas' own reader."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from comparisons.common import publish
from dagsdr_plugin.data.reading import read_table
from dagsdr_plugin.data.repeats import repeated_rows
from dagsdr_plugin.data.screening import screen
from dagsdr_plugin.data.table import Table

SHAPES = [(1_000, 1_000), (1_000_000, 20)]


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def write(path, rows, columns):
    """Write normal columns to four decimals, and one category."""
    rng = np.random.default_rng(0)
    data = {f"v{j}": rng.normal(size=int(rows)).round(4) for j in range(1, int(columns))}
    pyarrow.csv.write_csv(pa.table(data | {"site": rng.choice(list("abc"), int(rows))}), path)


def measure(path):
    """Print the seconds and megabytes of reading, the seconds of preparing, and pandas' seconds."""
    before, start = peak_mb(), time.perf_counter()
    frame = read_table(Path(path))
    read, memory = time.perf_counter(), peak_mb() - before
    table = Table.from_data(frame)
    screen(table), repeated_rows(table)
    table.select(table.canonical_order(), table.canonical_rows())
    prepared = time.perf_counter()
    pd.read_csv(path)
    print(read - start, memory, prepared - read, time.perf_counter() - prepared)


def apart(*arguments):
    """Run a step in a process of its own, so that its peak of memory is its own."""
    command = [sys.executable, "-m", "comparisons.speed.data", *map(str, arguments)]
    return [float(word) for word in subprocess.check_output(command).split()]


def main():
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, columns in SHAPES:
            apart("write", path, rows, columns)
            read, memory, prepare, peer = apart("measure", path)
            results[f"{rows:,} by {columns:,}"] = {
                "File, MB": f"{path.stat().st_size / 2**20:.0f}",
                "Reading, MB": f"{memory:.0f}",
                "Reading, s": f"{read:.2f}",
                "pandas.read_csv, s": f"{peer:.2f}",
                "Preparing, s": f"{prepare:.2f}",
            }
    publish("speed-data", pd.DataFrame(results).T.rename_axis("Rows by columns"))


if __name__ == "__main__":
    step, *arguments = sys.argv[1:] or ["main"]
    {"main": main, "write": write, "measure": measure}[step](*arguments)
