"""The first call after an install, which compiles, beside a later one.

    python -m comparisons.speed.first_run

Each figure is the median CPU time of whole processes on scikit-learn's diabetes data, with their
imports. Run it on one thread, with nothing else running.
"""

import os
import resource
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd

from comparisons.common import publish

REPEATS = 3
TABLE = "from sklearn.datasets import load_diabetes as load; t = load(as_frame=True).frame"
CALLS = {
    "`ci_test`": "from dagsdr_plugin import ci_test; ci_test(t.bmi, t.target, t[['bp', 's5']])",
    "causal-learn's `pc`": (
        "from causallearn.search.ConstraintBased.PC import pc; from dagsdr_plugin import SDRCCCO; "
        "pc(t.to_numpy(), indep_test=SDRCCCO, show_progress=False)"
    ),
    "`discover`": "from dagsdr_plugin import discover; discover(t)",
}


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def first_and_later(call):
    """Return the CPU seconds of two processes that share a new folder of compiled code."""
    command, times = [sys.executable, "-c", f"{TABLE}; {call}"], [cpu_of_children()]
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(command, env=environment, check=True, capture_output=True)
            times.append(cpu_of_children())
    return np.diff(times)


if __name__ == "__main__":
    rows = {
        name: np.median([first_and_later(call) for _ in range(REPEATS)], axis=0).round(1)
        for name, call in CALLS.items()
    }
    table = pd.DataFrame(rows, index=["first", "later"]).T
    publish("speed first run", table.rename_axis("CPU seconds"))
