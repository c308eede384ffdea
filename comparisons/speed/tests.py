"""The default test's time beside RCIT's on real tables, and its growth with the rows.

    python -m comparisons.speed.tests [FOLDER]

FOLDER, or else DAGSDR_DATA, holds the real tables. Run nothing else meanwhile.
"""

import os
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from threadpoolctl import threadpool_limits

from comparisons.common import publish
from comparisons.real_nulls import TABLES, coded, read
from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.harness.models import simulate

SET_SIZES, DRAWS = (1, 3, 5, 10), 6
# A whole search with RCIT takes minutes on a long table, so it gets the first rows and columns.
PC_ROWS, PC_COLUMNS = 2000, 6
LENGTHS, LONG_TABLES = (10**3, 10**4, 10**5, 10**6), 3


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    with suppress(np.linalg.LinAlgError):  # RCIT fails on some discrete columns, near its end.
        function(*arguments, **options)
    return time.perf_counter() - start


def arguments_of(frame):
    return frame.iloc[:, 0], frame.iloc[:, 1], frame.iloc[:, 2:]


def rcit(values):
    return CIT(values, "rcit")(0, 1, list(range(2, values.shape[1])))


def shown(mine, theirs, unit):
    return f"{theirs / mine:.1f} ({mine / unit:.3g})"


def real_tables(folder):
    rows = {}
    for table in TABLES:
        frame, rng = read(folder, table), np.random.default_rng(0)
        row = rows[table] = {"Rows": f"{len(frame):,}"}
        for size in SET_SIZES:
            picks = [
                frame.iloc[:, rng.permutation(frame.shape[1])[: size + 2]] for _ in range(DRAWS)
            ]
            ci_test(*arguments_of(picks[0]))
            mine = np.mean([seconds(ci_test, *arguments_of(pick)) for pick in picks])
            theirs = np.mean([seconds(rcit, coded(pick)) for pick in picks])
            row[str(size)] = shown(mine, theirs, 1e-3)
        part = frame.iloc[:PC_ROWS]
        values = coded(part.loc[:, part.nunique() > 1].iloc[:, :PC_COLUMNS])
        times = [seconds(pc, values, 0.01, test, show_progress=False) for test in (SDRCCCO, "rcit")]
        row["pc"] = shown(*times, 1e-3)
    publish("speed real tables", pd.DataFrame(rows).T.rename_axis("Table"))


def scaling():
    tables = [simulate("cos", LENGTHS[-1], 5, 2, seed)[0] for seed in range(LONG_TABLES)]
    times = pd.Series({
        f"{n:,}": np.mean([seconds(ci_test, d[:n, 0], d[:n, 1], d[:n, 2:]) for d in tables])
        for n in LENGTHS
    })  # fmt: skip
    growth = (times / times.shift()).round(1)
    table = pd.DataFrame({"Seconds": times.map("{:.3g}".format), "Times that of n / 10": growth})
    publish("speed rows", table.rename_axis("n"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for seed in range(99, 104):  # Loads the compiled code.
            ci_test(*arguments_of(pd.DataFrame(simulate("mixed", 2000, 6, 3, seed)[0])))
        real_tables(Path(sys.argv[1] if sys.argv[1:] else os.environ["DAGSDR_DATA"]))
        scaling()
