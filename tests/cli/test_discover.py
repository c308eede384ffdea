import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import Discovery, discover
from dagsdr_plugin.analysis.check import check_graph
from dagsdr_plugin.cli.main import main
from dagsdr_plugin.data.reading import read_table

GRAPH = "a --> c\nb --> c\nc --> d\n"


@pytest.mark.parametrize(
    ("command", "function"),
    [("discover", discover), ("check", check_graph), ("discover", read_table)],
)
def test_every_option_has_its_own_name(capsys, command, function):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = capsys.readouterr().out.replace("--day-first", "--dayfirst")
    options = inspect.signature(function).parameters.keys()
    for name in options - {"data", "graph", "path", "client", "progress"}:
        assert f"--{name.replace('_', '-')}" in flags


def test_prints_edges_and_writes_files(run):
    outputs = " ".join(f"--out graph.{kind}" for kind in ("CSV", "json", "pdf", "html"))
    assert run(f"discover data.csv {outputs}") == (0, GRAPH, "")
    assert list(pd.read_csv("graph.CSV").target) == ["c", "c", "d"]
    assert f"{Discovery.load('graph.json')}\n" == GRAPH
    assert Path("graph.pdf").read_bytes().startswith(b"%PDF")
    assert "<svg" in Path("graph.html").read_text("utf-8")


def test_focus_narrows_the_lines_and_the_picture_but_not_the_result(run):
    assert run("discover data.csv --focus d --out d.svg --out all.json")[1] == "c --> d\n"
    assert [f">{name}<" in Path("d.svg").read_text("utf-8") for name in "ac"] == [False, True]
    assert len(Discovery.load("all.json").edges) == 3


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ("", "a --> c"),
        ("--no-refine", "a --- c"),
        ("--method pc --n-jobs 1", "a --- c"),
        ("--method pc --refine", "a --> c"),
        ("--hidden --no-refine", "a o-o c"),
        ("--tier c --tiers a", "c --> a"),
        ("--knowledge known.txt", "c --> a"),
        ("--no-refine --bootstrap 2", "a --- c  (edge 1.00, direction 1.00)"),
    ],
)
def test_flags_reach_the_search(run, flags, printed):
    Path("known.txt").write_text("/knowledge\naddtemporal\n1 c\n2 a\n")
    assert run(f"discover data.csv --exclude b d {flags}") == (0, printed + "\n", "")


def test_experiments(run, collider):
    dose = np.arange(400) // 200
    table = collider[["b"]].assign(d=collider.d + 3 * dose, dose=[f"{5 * k}mg" for k in dose])
    table.to_csv("trial.csv", index=False)
    printed = run("discover trial.csv --context dose --targets 5mg d --out trial.json")[1]
    assert "b --> d" in printed
    assert Discovery.load("trial.json").moved["5mg"] == ["d"]


def test_series_of_several_sites(run, rng):
    x, noise = rng.normal(size=(2, 4, 120))
    days = pd.date_range("2020-01-01", periods=120)
    columns = {"site": np.repeat(list("wxyz"), 120), "day": np.tile(days, 4), "x": x.ravel()}
    table = pd.DataFrame(columns).assign(y=(np.roll(x, 2, axis=1) + noise).ravel())
    table.sample(frac=1, random_state=0).to_csv("series.csv", index=False)
    status, out, _ = run("discover series.csv --lags 2 --time day --groups site")
    assert (status, out) == (0, f"{discover(table, lags=2, time='day', groups='site')}\n")
    assert out.count("\n") == 1


def test_a_message_names_flags_and_leaves_names_alone(run, rng):
    walks = pd.DataFrame(rng.normal(size=(300, 2)).cumsum(axis=0), columns=["lags=1", "time=2"])
    walks.to_csv("walks.csv", index=False)
    message = run("discover walks.csv")[2]
    assert all(part in message for part in ("'lags=1'", "'time=2'", "--lags 0", "--groups "))
    assert run("discover absent.csv")[2] == "dagsdr: error: absent.csv: No such file or directory\n"


def test_flags_reach_the_reader(run, collider):
    text = (
        collider.round(3)
        .assign(a=collider.a[5:].round(3))
        .to_csv(sep=";", decimal=",", na_rep="?!")
    )
    Path("odd.csv").write_text("é" + text, encoding="latin-1")
    flags = "--missing ?! --decimal , --encoding latin-1 --exclude é --header --day-first"
    assert run(f"discover odd.csv {flags}") == (0, GRAPH, "")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--alpha 2", "alpha must be"),
        ("--required a w", "no column 'w'"),
        ("--focus w", "no column 'w'"),
        ("--context a --targets drug", "name the columns"),
        ("--out graph.docx", "must end in"),
        ("--out nowhere/graph.csv", "cannot write"),
        ("--out data.csv/graph.csv", "cannot write"),
        ("--out ./data.csv", "overwrite the table"),
        ("--knowledge known.txt --out known.txt", "overwrite the knowledge"),
        ("--cache-path p.json --out p.json", "overwrite the file of p-values"),
    ],
)
def test_a_mistake_gives_one_line_and_no_search(run, flags, message):
    status, out, err = run(f"discover data.csv {flags}")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
