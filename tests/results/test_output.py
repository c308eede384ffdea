from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from dagsdr_plugin import discover
from dagsdr_plugin.harness.models import simulate
from dagsdr_plugin.results import export

NAMES = ['say "hi"\\', "=1+1", "<b>&$x_$", "größe"]


def test_conversions(collider):
    result = discover(collider)
    assert sorted(result.to_networkx().edges) == [("a", "c"), ("b", "c"), ("c", "d")]
    graph = result.to_causal_learn().G
    assert list(map(str, graph.get_graph_edges())) == ["a --> c", "b --> c", "c --> d"]
    assert graph.is_ancestor_of(graph.get_node("a"), graph.get_node("d"))
    undirected = discover(collider[["c", "d"]])
    assert sorted(undirected.to_networkx().edges(data="directed")) == [
        ("c", "d", False),
        ("d", "c", False),
    ]
    assert undirected.to_causal_learn().G.graph.tolist() == [[0, -1], [-1, 0]]


def test_names_stay_text_in_every_format(collider, tmp_path):
    result = discover(collider.set_axis(NAMES, axis=1))
    for suffix in export.WRITERS:
        result.save(tmp_path / f"g{suffix}")
    assert list(pd.read_csv(tmp_path / "g.csv").source) == [NAMES[0], "'=1+1", NAMES[2]]
    assert list(nx.read_graphml(tmp_path / "g.graphml")) == NAMES
    assert r'"say \"hi\"\\" -> "<b>&$x_$";' in (tmp_path / "g.dot").read_text("utf-8")
    assert "<b>" not in (tmp_path / "g.svg").read_text("utf-8")
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


def test_a_failed_write_leaves_the_old_file(collider, tmp_path, monkeypatch):
    def half(result, path):
        path.write_text("half")
        raise OSError("disk full")

    monkeypatch.setitem(export.WRITERS, ".csv", half)
    (tmp_path / "g.csv").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        discover(collider).save(tmp_path / "g.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_fifty_labels_do_not_overlap_and_a_notebook_gets_a_picture():
    data = simulate("cos", 200, 50, 3)[0]
    figure = discover(pd.DataFrame(data).add_prefix("measurement ")).plot()
    assert figure._repr_png_().startswith(b"\x89PNG")
    boxes = [text.get_bbox_patch().get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 50
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_plots_a_graph_without_edges_on_given_axes(rng):
    ax = Figure().add_subplot()
    assert discover(rng.normal(size=(50, 3)), 1e-6).plot(ax) is ax.figure
    assert [text.get_text() for text in ax.texts] == ["X1", "X2", "X3"]
    assert np.size(ax.patches) == 0
