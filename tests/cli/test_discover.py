import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin.cli.main import main
from dagsdr_plugin.data.reading import read_table

GRAPH = "a --> c\nb --> c\nc --> d\n"


@pytest.fixture
def frame(collider):
    return collider.round(3).assign(b=np.where(collider.b > 0, "High", "low"))


def run(capsys, path, *flags):
    status = main(["discover", "--quiet", str(path), *map(str, flags)])
    return status, *capsys.readouterr()


SAVED = {
    "tabs": lambda f: f.to_csv(index=False, sep="\t"),
    "decimal commas": lambda f: f.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda f: f.to_csv(index=False, decimal=",").replace("\n", "\r\n"),
    "byte-order mark": lambda f: "\ufeff" + f.to_csv(index=False),
    "empty rows": lambda f: f.to_csv(index=False).replace("\n", "\n\n,,,\n", 5),
    "title": lambda f: "Trial 7, spring\n\n" + f.to_csv(index=False),
    "padded title": lambda f: "Trial 7;;;\n" + f.to_csv(index=False, sep=";"),
    "letter case": lambda f: (
        f.to_csv(index=False).replace(",low,", ",LOW ,", 30).replace("LOW", "low", 1)
    ),
    "trailing separator": lambda f: f.to_csv(index=False).replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(frame, tmp_path, form):
    path = tmp_path / "data.csv"
    path.write_bytes(SAVED[form](frame).encode())
    pd.testing.assert_frame_equal(read_table(path), frame, check_dtype=False)


def test_prints_edges_and_writes_files(frame, tmp_path, capsys):
    frame.to_parquet(tmp_path / "data.parquet")
    flags = ["--out", tmp_path / "edges.CSV", "--out", tmp_path / "graph.svg"]
    assert run(capsys, tmp_path / "data.parquet", *flags) == (0, GRAPH, "")
    assert list(pd.read_csv(tmp_path / "edges.CSV").target) == ["c", "c", "d"]
    assert (tmp_path / "graph.svg").exists()


def test_flags_reach_the_search(frame, tmp_path, capsys):
    path = tmp_path / "data.csv"
    frame.to_csv(path)
    status, out, err = run(capsys, path)
    assert (status, out) == (0, GRAPH)
    assert "'Unnamed: 0' is an identifier" in err
    pair = [path, "--exclude", "b", "d", "Unnamed: 0"]
    assert run(capsys, *pair)[1] == "a --- c\n"
    assert run(capsys, *pair, "--refine")[1] == "a --> c\n"
    assert run(capsys, *pair, "--tier", "c", "--tier", "a")[1] == "c --> a\n"
    assert run(capsys, *pair, "--bootstrap", 2)[1] == "a --- c  (edge 1.00, direction 1.00)\n"


def rows(cell):
    return "x,y\n" + "".join(f"{k * k % 41},{cell(k)}\n" for k in range(40))


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (rows(lambda k: "oops" if k == 3 else k / 7), [], "line 5, column 'y': 'oops'"),
        (
            rows(lambda k: "oops" if k == 3 else k % 2),
            [],
            "'y' holds numbers but also the text 'oops'",
        ),
        (rows(lambda k: f"{k}%"), [], "'0%' is not a plain number"),
        (rows(lambda k: f'"1,{k:03}"'), [], "two ways"),
        (rows(lambda k: f"1.{k:03}").replace(",", ";"), [], "two ways"),
        (rows(lambda k: f"{k % 28 + 1} Feb 2024"), [], "is a date"),
        (rows(lambda k: f"{k % 28 + 1}/02/2024"), [], "is a date"),
        (rows(lambda k: "1,2" if k == 5 else k), [], "line 7 has 3 fields"),
        (rows(lambda k: k / 7)[4:].replace("0,0.0", "5,0.5"), [], "--no-header"),
        (rows(str) + "Total,780\n", [], "row of 'Total'"),
        (rows(str).replace("y", "x"), [], "two columns are named 'x'"),
        (rows(str).replace("y", "é"), ["--encoding", "ascii"], "--encoding"),
        ("x,y\n", [], "too few rows"),
        ("", [], "not a table"),
        (None, [], "No such file"),
        (rows(str), ["--alpha", "2"], "alpha must be"),
        (rows(str), ["--out", "graph.docx"], "must end in"),
        (rows(str), ["--out", "data.csv"], "overwrite the table"),
        (rows(str), ["--required", "x", "w"], "no column 'w'"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_gives_one_line(tmp_path, monkeypatch, capsys, text, flags, message):
    monkeypatch.chdir(tmp_path)
    if text is not None:
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    status, out, err = run(capsys, "data.csv", *flags)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_missing_values_thousands_and_genotypes(tmp_path):
    (tmp_path / "t.csv").write_text("n;g\n1.234,5;AA\nNA;Aa\n7,25;aa\n8,5;\n")
    table = read_table(tmp_path / "t.csv", decimal=",")
    np.testing.assert_array_equal(table.n, [1234.5, np.nan, 7.25, 8.5])
    assert list(table.g.dropna()) == ["AA", "Aa", "aa"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dagsdr_plugin", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "discover" in done.stdout
    assert "numpy" not in done.stderr
