"""The commands check and show."""

from pathlib import Path

import pandas as pd
import pytest


def test_check_names_the_missing_edge(run):
    Path("drawn.dot").write_text("digraph { a -> c; c -> d; b }")
    status, out, _ = run("check data.csv drawn.dot --out tests.csv --out check.svg")
    assert status == 0
    assert "missing between b and c" in out
    assert set(pd.read_csv("tests.csv").loc[0, ["x", "y"]]) == {"b", "c"}
    assert ">b<" in Path("check.svg").read_text("utf-8")
    assert "overwrite the graph" in run("check data.csv tests.csv --out tests.csv")[2]


@pytest.fixture
def saved(run):
    run("discover data.csv --out graph.json --out edges.csv")
    run("discover data.csv --exclude a b --no-refine --out open.json")


def test_show_prints_and_exports_a_saved_result(run, saved):
    assert run("show graph.json --focus a --out graph.dot") == (0, "a --> c\n", "")
    assert Path("graph.dot").read_text().count("->") == 3
    assert run("show open.json")[1] == "c --- d\n"
    assert run("show open.json --to-dag --out dag.dot")[1] in ("c --> d\n", "d --> c\n")
    assert "shd 0\n" in run("show graph.json --score edges.csv")[1]
    assert run("show graph.json --plot-edge a c --out edge.svg")[0] == 0
    assert "c against a" in Path("edge.svg").read_text("utf-8")


def test_show_gives_an_adjustment_set_or_the_reason_for_none(run, saved, rng):
    z, u, v = rng.normal(size=(3, 300))
    pd.DataFrame({"z": z, "x": z + u, "y": 2 * z + u + v}).to_csv("zxy.csv", index=False)
    run("discover zxy.csv --tier z --tier x --tier y --out zxy.json")
    assert run("show zxy.json --adjustment-set x y") == (0, "z\n", "")
    assert "no adjustment" in run("show graph.json --adjustment-set c d")[2]
    status, _, message = run("show open.json --adjustment-set c d")
    assert (status, "c --- d" in message) == (1, True)
