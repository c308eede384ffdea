"""The command as a process: what it imports, and how it ends."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.messages import without_notice

COMMAND = [sys.executable, "-m", "dagsdr_plugin"]
SLOW_IMPORTS = {"causallearn", "joblib", "matplotlib", "networkx", "scipy.optimize", "scipy.stats"}
linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture(autouse=True)
def this_package(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_only_what_is_needed_is_imported(run):
    assert "numpy" not in imported("--help")
    modules = imported("discover", "data.csv")
    assert "numba" in modules
    assert not modules & SLOW_IMPORTS


def test_files_are_written_though_the_reader_has_left(run):
    command = [*COMMAND, "discover", "data.csv", "--out", "edges.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (without_notice(process.stderr.read().decode()), process.wait()) == ("", 0)
    assert Path("edges.csv").exists()


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [child for listed in lists for child in listed.read_text().split()]


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@linux
@pytest.mark.parametrize(
    ("stop", "word"), [(signal.SIGTERM, "terminated"), (signal.SIGINT, "interrupted")]
)
def test_a_signal_leaves_one_line_and_no_worker_or_file(run, tmp_path, stop, word):
    (folder := tmp_path / "temporary").mkdir()
    flags = ["data.csv", "--bootstrap", "100000", "--n-jobs", "2", "--out", "edges.csv"]
    with subprocess.Popen(
        [*COMMAND, "discover", *flags],
        env=os.environ | {"JOBLIB_TEMP_FOLDER": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            wait_until(lambda: any(folder.rglob("*.pkl")) and len(children(process.pid)) > 2)
            workers = children(process.pid)
            process.send_signal(stop)
            assert without_notice(process.communicate(timeout=60)[1]) == f"dagsdr: error: {word}\n"
        finally:
            process.kill()
    assert process.returncode == 128 + stop
    wait_until(lambda: not any(map(running, workers)) and not any(folder.iterdir()))
    assert not Path("edges.csv").exists()


@linux
@pytest.mark.parametrize(
    ("megabytes", "message"), [(300, "needs at least"), (900, "out of memory")]
)
def test_a_cap_on_memory_gives_a_message(run, megabytes, message):
    import resource

    column = pa.array(np.zeros(4_000_000))
    parquet.write_table(pa.table(dict.fromkeys("abcdefghijkl", column)), "big.parquet")
    done = subprocess.run(
        [*COMMAND, "discover", "big.parquet"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert message in done.stderr
