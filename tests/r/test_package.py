"""The R package from outside: its agreement with Python, its first use, and the doctor."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

from dagsdr_plugin import SDRCCCO, Discovery, discover
from dagsdr_plugin.cli.main import main

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def rscript(tmp_path_factory):
    """Install the package from its folder, and return a function that runs R code with it."""
    probe = ["Rscript", "-e", "loadNamespace('reticulate')"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("R with reticulate is missing")
    library = tmp_path_factory.mktemp("library")
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, ROOT / "r_bridge"], check=True)

    def run(code, *arguments, python=sys.executable, **variables):
        libraries = os.pathsep.join([str(library), os.environ.get("R_LIBS", "")])
        environment = os.environ | variables | {"R_LIBS": libraries}
        environment.pop("RETICULATE_PYTHON", None)
        environment |= {"RETICULATE_PYTHON": str(python)} if python else {}
        environment["PYTHONPATH"] = str(ROOT) if python == sys.executable else ""
        command = ["Rscript", "-e", code, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, cwd=library)

    return run


def test_pvalues_equal_pythons(rscript, collider, tmp_path):
    frame = collider.round(4).assign(b=pd.cut(collider.b, 4, labels=list("wxyz")).astype(str))
    frame.loc[:9, "d"] = None
    frame.to_csv(tmp_path / "data.csv", index=False)
    done = rscript(
        "data <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE);"
        "for (procedure in c('adaptive', 'paper')) for (S in list(NULL, 3, 2:3))"
        " cat(sprintf('%.17g ', dagsdr::sdrCCCOtest(1, 4, S,"
        " list(data = data, procedure = procedure))))",
        tmp_path / "data.csv",
    )
    testers = [SDRCCCO(frame, procedure=procedure) for procedure in ("adaptive", "paper")]
    expected = [tester(0, 3, given) for tester in testers for given in ([], [2], [1, 2])]
    assert list(map(float, done.stdout.split())) == pytest.approx(expected, abs=1e-12), done.stderr


def test_python_loads_late_and_its_absence_is_explained(rscript, tmp_path):
    venv.create(tmp_path / "empty", symlinks=True)
    done = rscript(
        "library(dagsdr); cat(reticulate::py_available()); ci_test(1:20, 20:1)",
        python=tmp_path / "empty" / "bin" / "python",
    )
    assert done.stdout == "FALSE"
    assert "not on PyPI" in done.stderr
    assert "pip install /path/to/the/clone" in done.stderr


def test_doctor_reports_what_works(rscript, needs_r, capsys):
    needs_r()
    assert main(["doctor"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines() if line[0] != " "]
    assert [line[0] for line in lines] == ["R", "rpy2", "reticulate", "pcalg", "kpcalg"]
    assert [line[1] for line in lines[:3]] == ["ok,"] * 3


def test_doctor_gives_remedies_without_r(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    main(["doctor"])
    report = capsys.readouterr().out
    assert report.count("remedy:") == 5
    assert "BiocManager" in report


def test_a_package_installed_for_one_user_is_found(rscript, tmp_path):
    """This Python has dagsdr only in the user's own folder, as after pip install --user."""
    venv.create(tmp_path / "bare", symlinks=True, system_site_packages=True)
    site = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": str(tmp_path)}))
    site.mkdir(parents=True)
    (site / "dagsdr.pth").write_text("\n".join([str(ROOT), *sys.path]))
    programs = tmp_path / "bare" / "bin"
    done = rscript(
        "cat(dagsdr::dagsdr_available(), reticulate::py_exe())",
        python=None,
        PYTHONUSERBASE=str(tmp_path),
        PATH=os.pathsep.join([str(programs), os.environ["PATH"]]),
    )
    assert done.stdout == f"TRUE {programs / 'python'}", done.stderr


def test_a_search_in_r_is_pythons(rscript, collider, tmp_path):
    frame = collider.round(4).assign(
        b=pd.cut(collider.b, 4, labels=list("wxyz")),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta((20 * collider.d).round(), "D"),
    )
    frame.drop(columns="d").to_csv(tmp_path / "data.csv", index=False)
    done = rscript(
        "data <- read.csv(commandArgs(TRUE)[1]);"
        "data <- transform(data, b = ordered(b), day = as.Date(day));"
        "dagsdr::save_graph(dagsdr::discover(data, lags = 0), commandArgs(TRUE)[2])",
        tmp_path / "data.csv",
        tmp_path / "graph.json",
    )
    assert not done.returncode, done.stderr
    expected = discover(frame.drop(columns="d"), lags=0).edges
    assert "day" in {*expected.source, *expected.target}
    pd.testing.assert_frame_equal(Discovery.load(tmp_path / "graph.json").edges, expected)
