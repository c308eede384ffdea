import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import Discovery, discover

COLLIDER = ["a --> c", "b --> c", "c --> d"]


def test_nothing_changes_a_result(collider, drawn):
    result = drawn(COLLIDER, collider, resamples=[COLLIDER])
    before = result.to_json()
    for matrix in (result.adjacency, result.marks):
        with pytest.raises(ValueError, match="read-only"):
            matrix[0, 1] = 1
    with pytest.raises(AttributeError):
        result.alpha = 0.5
    edges, stability = result.edges, result.stability
    edges.loc[0, "source"], stability.loc["a", "c"] = "z", 0
    result.names.clear()
    result.left_out["a"] = "gone"
    assert (result.edges.source[0], result.stability.loc["a", "c"]) == ("a", 1)
    assert result.to_json() == pickle.loads(pickle.dumps(result)).to_json() == before


def test_a_pag_prints_and_converts(drawn):
    pag = drawn(["a o-> b", "b <-> c", "d <-o e", "e o-o f", "b --> d"], hidden=True)
    assert pag.lines() == ["a o-> b", "b <-> c", "b --> d", "e o-> d", "e o-o f"]
    assert pag.edges.directed.tolist() == [False, False, True, False, False]
    assert (pag.marks[0, 1], pag.marks[1, 0]) == (2, 1)
    assert sorted(map(str, pag.to_causal_learn().G.get_graph_edges())) == sorted(pag.lines())
    dag = pag.to_dag()
    assert sorted(dag.succ["hidden cause of b and c"]) == ["b", "c"]
    assert nx.is_directed_acyclic_graph(dag)
    assert nx.is_directed_acyclic_graph(drawn(["a o-> b o-> c --> a"], hidden=True).to_dag())


def test_conversions(drawn):
    result = drawn(COLLIDER)
    assert sorted(result.to_networkx().edges) == [("a", "c"), ("b", "c"), ("c", "d")]
    graph = result.to_causal_learn().G
    assert graph.is_ancestor_of(graph.get_node("a"), graph.get_node("d"))
    undirected = drawn(["c --- d"])
    arcs = sorted(undirected.to_networkx().edges(data="directed"))
    assert arcs == [("c", "d", False), ("d", "c", False)]
    assert undirected.to_causal_learn().G.graph.tolist() == [[0, -1], [-1, 0]]
    assert undirected.adjacency.tolist() == [[0, 1], [1, 0]]


def test_stability_counts_edges_and_directions(collider, drawn):
    resamples = [COLLIDER, ["c --> a"], ["a --- c"], []]
    result = drawn(COLLIDER, collider, resamples)
    assert result.edges.loc[0, ["stability", "direction_stability"]].tolist() == [0.75, 0.25]
    assert result.stability.loc[["a", "c", "d"], "c"].tolist() == [0.5, 0, 0]


def test_a_copy_has_one_stability_and_stands_for_its_original(collider):
    with pytest.warns(UserWarning, match="copy"):
        result = discover(collider.assign(e=-2 * collider.c), bootstrap=2, tiers=list("abcd"))
    edge = result.edges.set_index("target").loc["e"]
    assert edge[["source", "sign", "strength", "stability"]].tolist() == ["c", "-", 1, 1]
    assert result.stability.loc["c", "e"] == result.stability.loc["e", "c"] == 1
    assert result.adjustment_set("e", "d") == set()
    assert ("c", "e") in result.to_dag().edges


@pytest.mark.parametrize("options", [{}, {"method": "pc"}, {"hidden": True}])
def test_separating_sets(collider, options):
    result = discover(collider, **options)
    assert result.separating_set("a", "b") == ()
    assert "c" in result.separating_set("d", "a")
    assert result.separating_set("a", "c") is None
    apart = discover(collider, forbidden=[("a", "b"), ("b", "a")], **options)
    assert apart.separating_set("a", "b") is None


def test_names_the_pairs_that_could_not_be_tested(collider):
    collider.loc[:199, "a"] = collider.loc[200:, "b"] = np.nan
    with pytest.warns(UserWarning, match="'a'"):
        result = discover(collider, method="pc")
    assert result.untested == Discovery.from_json(result.to_json()).untested == [("a", "b")]
    assert result.separating_set("a", "b") is None


def test_lags(series):
    result = discover(series, lags=2)
    assert result.edges[["source", "target", "lag", "sign"]].to_numpy().tolist() == [
        ["rain", "rain", 1, "+"],
        ["rain", "river", 1, "+"],
        ["rain", "river", 2, "-"],
    ]
    assert not result.adjacency.any()
    assert result.to_networkx().number_of_edges("rain", "river") == 2
    assert result.adjustment_set("rain", "river", lag=1) == {"rain[t-2]"}
    assert result.adjustment_set("rain", "river", lag=2) == set()
    assert result.separating_set("rain", "rain", lag=2) == ("rain[t-1]",)
    assert {"1", "1, 2"} <= {text.text for text in result.scene().texts}
    assert result.panels("rain", "river", lag=2)[0].x_label == "rain[t-2]"
    assert result.check().pvalue > 0.01
    assert result.score(result.lines())["dag_shd"] == 0


def test_contexts(rng):
    site = rng.choice(["Lyon", "Oslo", "Rome"], 900)
    x = rng.normal(size=900) + 2 * (site == "Lyon")
    table = pd.DataFrame(
        {"site": site, "x": x, "y": x - 2 * (site == "Lyon") + rng.normal(size=900)}
    )
    result = discover(table, context="site", required=[("x", "y")])
    assert result.moved == {"Lyon": ["x", "y"], "Oslo": [], "Rome": []}
    assert result.lines() == ["site=Lyon --> x", "site=Lyon --> y", "x --> y"]
    assert result.edges.sign.tolist() == ["+", "-", "+"]
    assert result.adjustment_set("x", "y") == {"site"}
    assert set(result.to_dag()) == set(table)
    assert result.check().pvalue > 0.01
    pd.testing.assert_frame_equal(Discovery.from_json(result.to_json()).edges, result.edges)


def test_scores(drawn):
    result = drawn(["a --> c", "b --> c", "d --> c", "a --- e"])
    scores = result.score([*COLLIDER, "b --> e"])
    assert [scores[key] for key in ("missed", "extra", "reversed", "dag_shd")] == [1, 1, 1, 3]
    assert result.score(result)["shd"] == 0
    with pytest.raises(ValueError, match="'z'"):
        result.score([("a", "z")])


def test_a_result_loads_no_drawing_or_graph_library():
    code = "import sys, dagsdr_plugin.results.assemble; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "networkx", "causallearn", "scipy.optimize"} & set(loaded)
