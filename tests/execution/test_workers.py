import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import joblib
import pandas as pd
import pytest

import dagsdr_plugin
from dagsdr_plugin.execution.pool import pooled
from dagsdr_plugin.harness.models import simulate
from dagsdr_plugin.independence.tester import Tester as Core
from tests.messages import without_notice

DATA = simulate("cos", 400, 60, 3)[0]
# PC has many tests, so it can be stopped among them.
discover = partial(dagsdr_plugin.discover, method="pc")


@pytest.fixture(scope="module")
def expected():
    return discover(DATA)


def wait_for_lines(path, count):
    deadline = time.monotonic() + 120
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_joblib_gives_identical_results_and_does_the_work(expected, monkeypatch):
    monkeypatch.setattr(Core, "compute", lambda *_: pytest.fail("a test ran in the parent"))
    result = discover(DATA, n_jobs=2)
    assert result.edges.equals(expected.edges)
    assert result.n_tests == expected.n_tests


def test_dask_survives_a_killed_worker(expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim, path, lines_at_kill = min(client.run(os.getpid).values()), tmp_path / "cache", []

        def kill():
            wait_for_lines(path, 200)
            os.kill(victim, signal.SIGKILL)
            lines_at_kill.append(path.read_bytes().count(b"\n"))

        killer = threading.Thread(target=kill)
        killer.start()
        result = discover(DATA, client=client, cache_path=path)
        killer.join()
        assert lines_at_kill[0] < result.n_tests
        assert result.edges.equals(expected.edges)
        with joblib.parallel_config(backend="dask"):
            assert discover(DATA, n_jobs=2).edges.equals(expected.edges)


@pytest.mark.parametrize(("sign", "n_jobs"), [("SIGKILL", 1), ("SIGINT", 1), ("SIGINT", 2)])
def test_a_stopped_run_resumes(expected, tmp_path, monkeypatch, sign, n_jobs):
    table, path = tmp_path / "data.parquet", tmp_path / "cache"
    pd.DataFrame(DATA).rename(columns=str).to_parquet(table)
    command = ["discover", table, "--cache-path", path, "--n-jobs", str(n_jobs), "--quiet"]
    command += ["--method", "pc"]
    with subprocess.Popen(
        [sys.executable, "-m", "dagsdr_plugin", *command], stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        wait_for_lines(path, 200)
        process.send_signal(getattr(signal, sign))
        errors = without_notice(process.communicate()[1])
    if sign == "SIGINT":
        assert (process.returncode, errors) == (130, "dagsdr: error: interrupted\n")
    computed, compute = [], Core.compute
    monkeypatch.setattr(Core, "compute", lambda *a: computed.append(a) or compute(*a))
    assert discover(DATA, cache_path=path).edges.equals(expected.edges)
    assert 0 < len(computed) < expected.n_tests - 190


SLEEPERS = """
import os, sys, time
import numpy as np
from dagsdr_plugin.execution.pool import pooled

def nap(shared, task):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(100)

with pooled(np.ones(1000), 2) as pool:
    list(pool.map(nap, range(4)))
"""


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_worker_and_no_table(sign, tmp_path):
    psutil = pytest.importorskip("psutil")
    with subprocess.Popen(
        [sys.executable, "-c", SLEEPERS], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        env=os.environ | {"JOBLIB_TEMP_FOLDER": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        workers = [psutil.Process(int(process.stdout.readline())) for _ in range(2)]
        assert len(list(tmp_path.rglob("*.pkl"))) == 1
        process.send_signal(sign)
        # The pipes close only when every process that inherited them has ended.
        process.communicate(timeout=30)
    assert all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers)
    assert not list(tmp_path.iterdir())


def test_a_pool_maps_in_order_and_reads_the_data_once_a_worker():
    def visit(shared, task):
        shared.append(task)
        return task, os.getpid(), len(shared)

    with pooled([], 2) as pool:
        visits = [*pool.map(visit, range(6)), *pool.map(visit, range(6, 12))]
    assert [task for task, _, _ in visits] == list(range(12))
    assert sum(count == 1 for _, _, count in visits) == len({pid for _, pid, _ in visits})


def test_minus_two_leaves_one_core_free():
    with pooled(None, -2) as pool:
        assert pool.workers == max(joblib.cpu_count() - 1, 1)


def test_without_workers_neither_joblib_nor_dask_is_imported():
    code = (
        "import sys; from dagsdr_plugin.execution.pool import pooled\n"
        "with pooled(0, None): assert not {'joblib', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_interrupt_inside_compiled_code_is_a_keyboard_interrupt(monkeypatch):
    from numba.core import serialize

    class Interrupting(dict):
        def __getitem__(self, key):
            raise KeyboardInterrupt

    tester = Core(DATA)
    tester(0, 1, [4])
    # Numba consults this table, in Python, for each array that a compiled function returns.
    monkeypatch.setattr(serialize, "_unpickled_memo", Interrupting())
    with pytest.raises(KeyboardInterrupt):
        tester(2, 3, [4])


def test_progress_bar(collider, monkeypatch, capsys):
    monkeypatch.setattr("dagsdr_plugin.progress.DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    discover(collider, progress=False)
    assert not without_notice(capsys.readouterr().err)
    discover(collider)
    assert "Depth 0" in capsys.readouterr().err
