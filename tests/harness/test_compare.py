import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import compare, discover
from dagsdr_plugin.cli.main import main
from dagsdr_plugin.harness.datasets import subsampled
from dagsdr_plugin.independence.store import STATISTIC_VERSION

STORED = Path(__file__).parents[1] / "stored"
QUICK = {"n": 80, "p": 4, "engine": "python", "alpha_grid": (), "repeats": 2}


def test_the_command_writes_results_a_summary_and_a_plot(tmp_path, capsys):
    command = "compare --model cos --n 100 --p 5 --repeats 2 --engine python --n-jobs 2 --out"
    assert main([*command.split(), str(tmp_path)]) == 0
    results = pd.read_csv(tmp_path / "results.csv")
    assert list(results.method) == ["A", "B", "C", "D", "D-paper"] * 2
    assert set(results.engine) == {"causal-learn"}
    assert set(results.test[results.method == "C"]) == {"kci"}
    assert results.groupby("data_hash").size().tolist() == [5, 5]
    assert (results[["skeleton_auc", "skeleton_roc_area", "seconds", "n_tests"]] > 0).all().all()
    assert "shd_diff" in capsys.readouterr().out
    assert (tmp_path / "shd.png").stat().st_size


def test_r_is_the_default_engine_where_it_works(needs_r):
    needs_r("pcalg", "kpcalg")
    in_r = compare(**QUICK | {"engine": "auto"}).results
    assert set(in_r.engine) == {"pcalg"}
    assert set(in_r.status) == {"ok"}
    assert set(in_r.test[in_r.method == "C"]) == {"kpcalg dcc.gamma"}
    both = in_r.merge(compare(methods=["A", "B", "D"], **QUICK).results, on=["method", "data_hash"])
    assert both.skeleton_auc_x.tolist() == both.skeleton_auc_y.tolist() != []


def test_failures_crashes_and_timeouts_are_recorded_and_the_rest_go_on():
    methods = {
        "raises": lambda data, alpha: 1 / 0,
        "crashes": lambda data, alpha: os._exit(1),
        "hangs": lambda data, alpha: time.sleep(600),
        "empty": lambda data, alpha: np.zeros((4, 4)),
    }
    comparison = compare(methods=methods, time_limit=2, **QUICK | {"repeats": 1})
    assert list(comparison.results.status) == ["failed", "failed", "timeout", "ok"]
    assert "raises: 1 failed (ZeroDivisionError" in str(comparison)


def test_resumes_and_refuses_other_settings(tmp_path):
    log, out = tmp_path / "log", tmp_path / "out"

    def logged(data, alpha):
        with log.open("a") as file:
            file.write("x")
        return np.zeros((4, 4))

    compare(methods=[logged], out=out, **QUICK)
    resumed = compare(methods=[logged, "refine"], out=out, **QUICK | {"repeats": 3})
    assert log.read_text() == "xxx"
    shd = resumed.results.pivot(index="repeat", columns="method", values="shd")
    assert resumed.summary().shd_diff.iloc[1] == pytest.approx((shd.refine - shd.logged).mean())
    before = (out / "results.csv").read_bytes()
    for change in ({"alpha": 0.01}, {"seed": 1}, {"n": 90}):
        with pytest.raises(ValueError, match="other settings"):
            compare(methods=[logged], out=out, **QUICK | change)
    assert (out / "results.csv").read_bytes() == before


def test_a_folder_of_the_first_release_opens_whole_and_is_never_averaged_in(tmp_path):
    out = shutil.copytree(STORED / "comparison", tmp_path / "out")
    old, frame = pd.read_csv(out / "results.csv"), pd.read_csv(STORED / "table.csv")
    options = QUICK | {"n": 60, "methods": ["D", "discover"], "out": out}
    options |= {"data": frame[["a", "b", "c", "site"]], "edges": [("a", "c"), ("b", "c")]}
    reopened = compare(**options)
    assert reopened.results.seconds.tolist() == old.seconds.tolist()
    assert "discover: 2 runs are from version 2" in str(reopened)
    runs = compare(**options | {"repeats": 3}).summary().runs
    assert dict(zip(runs.index.get_level_values("method"), runs, strict=True)) == {
        "D (v2)": 2, "discover (v2)": 2, "D": 1, "discover": 1,
    }  # fmt: skip
    saved = pd.read_csv(out / "results.csv")
    pd.testing.assert_frame_equal(saved[:4][old.columns], old, check_dtype=False)
    assert saved.statistic.tolist() == [2] * 4 + [STATISTIC_VERSION] * 2


def test_two_runs_in_one_folder_lose_no_rows(tmp_path):
    def run(name):
        compare(methods={name: lambda data, alpha: np.zeros((4, 4))}, out=tmp_path, **options)

    options = QUICK | {"repeats": 8}
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(run, "ab"))
    assert sorted(pd.read_csv(tmp_path / "results.csv").method) == ["a"] * 8 + ["b"] * 8


def test_the_packages_own_edges_file_reads_back(collider, tmp_path):
    frame = collider[["a", "c", "d"]].set_axis(["=a", "-b", "'c"], axis=1)
    found = discover(frame, method="pc")
    found.save(tmp_path / "edges.csv")
    reference = next(subsampled(frame, tmp_path / "edges.csv", None, None, 1, 0)).dag
    assert reference.tolist() == found.adjacency.tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_the_users_table_is_subsampled(collider, tmp_path):
    collider.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "e.csv").write_text("cause,effect\na,c\nb,c\nc,d\n")
    command = f"compare --data {tmp_path}/t.csv --edges {tmp_path}/e.csv --n 300 --repeats 3"
    command += f" --methods pc --engine python --alpha 0.01 --out {tmp_path}/out"
    assert main(command.split()) == 0
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert results.data_hash.nunique() == 3
    assert list(results.shd) == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "cubic"}, "model must be"),
        ({"methods": ["kpc"]}, "'kpc' is unknown"),
        ({"neighbours": 9}, "neighbours"),
        ({"data": np.eye(99), "edges": [(0, 1), (1, 0)]}, "cycle"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        compare(**QUICK | options)
