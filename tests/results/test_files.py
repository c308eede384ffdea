import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import Discovery, discover
from dagsdr_plugin.graph.formats import read_graph
from dagsdr_plugin.results import export

GRAPHS = [".csv", ".json", ".dot", ".dagitty", ".txt", ".graphml"]


def marks_of(path, names):
    graph, nodes = read_graph(path, names).graph()
    order = [nodes.index(name) for name in names]
    return graph.marks()[order][:, order].tolist()


@pytest.mark.parametrize("suffix", GRAPHS)
def test_every_graph_file_reads_back(awkward, drawn, suffix, tmp_path):
    pag = drawn(["-b o-> 1", "1 <-> NA", "NA o-o node", "1 --> a b"], hidden=True)
    for result in (awkward, pag):
        result.save(tmp_path / f"g{suffix}")
        assert marks_of(tmp_path / f"g{suffix}", result.names) == result.marks.tolist()


def test_names_stay_text(awkward, tmp_path):
    for suffix in GRAPHS:
        awkward.save(tmp_path / f"g{suffix}")
    assert pd.read_csv(tmp_path / "g.csv").source[1] == "'=1+1"
    assert list(nx.read_graphml(tmp_path / "g.graphml")) == awkward.names
    assert r'"say \"hi\"\\" -> "<img' in (tmp_path / "g.dot").read_text("utf-8")


def test_json_keeps_the_whole_result(collider, tmp_path):
    table = collider.set_axis([1, ("b", 2), "c", "d"], axis=1).assign(k=1, copy=-collider.d)
    with pytest.warns(UserWarning, match="left out"):
        result = discover(table, bootstrap=2, tiers=[[1], ["c"]], required=[("c", "d")])
    result.save(tmp_path / "g.json")
    json.loads((tmp_path / "g.json").read_text(), parse_constant=pytest.fail)
    loaded = Discovery.load(tmp_path / "g.json")
    pd.testing.assert_frame_equal(loaded.edges, result.edges, check_exact=True)
    pd.testing.assert_frame_equal(loaded.stability, result.stability)
    for name in ("names", "left_out", "alpha", "n_tests", "hidden"):
        assert getattr(loaded, name) == getattr(result, name)
    assert loaded.separating_set(1, "d") == result.separating_set(1, "d") == ("c",)
    assert loaded.scene().texts == result.scene().texts
    np.testing.assert_allclose(
        loaded.panels(1, "c")[0].curve, result.panels(1, "c")[0].curve, 0, 1e-5
    )
    assert loaded.to_json() == result.to_json()


def test_a_file_of_format_1_opens():
    result = Discovery.load(Path(__file__).with_name("format-1.json"))
    assert result.lines() == ["a --> c", "b --> c", "c --> d"]
    assert result.edges.sign.tolist() == ["~", "+", "+"]
    assert result.panels("a", "c")[0].title == "c against a, given b"


def test_refuses_a_file_that_is_no_result(drawn, tmp_path):
    text, path = drawn(["a --> b"]).to_json(), tmp_path / "g.json"
    for other, message in [
        (text.replace('"version":1', '"version":99'), "format 99"),
        (text[:50], "not a whole"),
        ("[]", "not a whole"),
    ]:
        path.write_text(other)
        with pytest.raises(ValueError, match=f"g.json.*{message}"):
            Discovery.load(path)


def test_a_failed_write_leaves_the_old_file(drawn, tmp_path, monkeypatch):
    def half(record, path, focus):
        path.write_text("half")
        raise OSError("disk full")

    monkeypatch.setitem(export.WRITERS, ".csv", half)
    (tmp_path / "g.csv").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        drawn(["a --> b"]).save(tmp_path / "g.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    for name in ("g.doc", "absent/g.csv", "g.csv/g.csv"):
        with pytest.raises(ValueError, match="cannot write"):
            export.check_destination(tmp_path / name)


@pytest.mark.filterwarnings("ignore")
def test_dowhy_takes_the_dag_and_refuses_an_undirected_edge(drawn, rng, tmp_path):
    dowhy = pytest.importorskip("dowhy")
    z, w, u, v = rng.normal(size=(4, 2000))
    table = pd.DataFrame({"z": z, "w": z + w, "x": z + u, "y": 2 * (z + u) + 3 * z + v})
    arrows = ["z --> x", "z --> y", "x --> y"]
    result = drawn([*arrows, "z --- w"], table)
    drawn(arrows).save(tmp_path / "arrows.dot")
    for graph in (result.to_dag(), str(tmp_path / "arrows.dot")):
        model = dowhy.CausalModel(table, "x", "y", graph=graph)
        effect = model.estimate_effect(model.identify_effect(), "backdoor.linear_regression")
        assert effect.value == pytest.approx(2, abs=0.1)
    drawn(["z --> x", "z --> y", "x --- y"]).save(tmp_path / "open.dot")
    with pytest.raises(nx.NetworkXError, match="acyclic"):
        dowhy.CausalModel(table, "x", "y", graph=str(tmp_path / "open.dot")).identify_effect()
