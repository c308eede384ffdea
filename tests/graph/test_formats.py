import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.graph.dot import read_dot, write_dagitty, write_dot
from dagsdr_plugin.graph.drawn import ENDS, Drawn, written
from dagsdr_plugin.graph.formats import read_graph, read_knowledge

COLUMNS = ["a", "b", "c d", "e-f"]
ARROWS = [("a", "b"), ("a", "c d"), ("b", "e-f")]


def lines(graph, columns=COLUMNS):
    graph, names = read_graph(graph, columns).graph()
    edges = (written(graph, *ends) for ends in graph.pairs())
    return sorted(f"{names[a]} {mark} {names[b]}" for a, mark, b in edges)


TEXTS = {
    "g.dot": """// drawn by hand
        strict digraph "G" { rankdir=LR; node [shape=box, label=<<b>x</b>>]
          a -> { b "c d" } [weight=-1.5]; /* x -> y */
          subgraph cluster_0 { label="z"; "e-f" -> b:n [dir=back] } b -> a [style=invis] }""",
    "labels.gv": """digraph { 0 [label=a]; 1 [label="b"]; 2 [label="c d"]; 3 [label="e-f"];
        0 -> 1 -> 3; 0 -> 2 [dir=both, arrowtail=none, arrowhead=normal] }""",
    "dagitty.txt": 'dag {\nbb="0,0,1,1"\na [exposure,pos="-1.1,2"]\n"c d" <- a -> b\nb -> e-f\n}',
    "tetrad.txt": "Graph Nodes:\r\na;b;c d;e-f\r\n\r\nGraph Edges:\r\n1. a --> b dd nl\r\n"
    "2. a --> c d\r\n3. b --> e-f [no edge]:0.1;\r\n\r\nGraph Attributes:\r\nBIC: 3.2\r\n",
    "printed.txt": "a --> b\na --> c d\ne-f <-- b\n",
    "header.csv": "\ufeffTo,From,weight\nb,a,1\nc d,a,2\ne-f,b,3\n",
    "bare.tsv": "a\tb\na\tc d\nb\te-f\n",
    "other.csv": "u;v\na;b\na;c d\nb;e-f\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_reads_files_as_people_write_them(name, tmp_path):
    (tmp_path / name).write_bytes(TEXTS[name].encode())
    assert lines(tmp_path / name) == lines(str(tmp_path / name)) == lines(ARROWS)
    assert len(read_graph(tmp_path / name, COLUMNS).nodes) == 4


def test_reads_objects():
    matrix = np.array([[0, 1, 1, 0], [0, 0, 0, 1], [0] * 4, [0] * 4])
    for graph in (
        nx.DiGraph(ARROWS),
        nx.DiGraph(ARROWS).edges(data=True),
        pd.DataFrame(ARROWS),
        pd.DataFrame(ARROWS, columns=["from", "to"]),
        np.array(ARROWS),
        matrix,
        pd.DataFrame(matrix, COLUMNS, COLUMNS),
        ["c d <- a -> b", ("b", "-->", "e-f")],
        TEXTS["g.dot"],
        TEXTS["dagitty.txt"],
    ):
        assert lines(graph) == ["a --> b", "a --> c d", "b --> e-f"]
    assert lines(nx.Graph([("a", "b")])) == lines("graph { a -- b }") == ["a --- b"]
    assert read_graph("dag { 1 -> 2 }", [1, 2]).edges == ((1, "-->", 2),)


def test_latent_nodes_and_confounded_arrows():
    assert read_graph("dag { u [latent] u -> a }").latent == {"u"}
    assert read_graph("Graph Nodes:\n(L);a\n\nGraph Edges:\n1. L --> a\n").latent == {"L"}
    assert lines("dag { a <-> b a -> b }") == [
        "a --> b",
        "hidden cause of a and b --> a",
        "hidden cause of a and b --> b",
    ]


@given(st.lists(st.text(min_size=1), min_size=3, max_size=3, unique=True), st.sampled_from([*ENDS]))
def test_any_names_and_marks_read_back(names, mark):
    drawn = Drawn.of([(names[0], mark, names[1])], names)
    assert read_dot(write_dot(drawn), set()) == read_dot(write_dagitty(drawn, True), set()) == drawn


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (["a -> b -> c -> a"], "cycle: . --> . --> . --> ."),
        ([("a", "a")], "cycle: a --> a"),
        ([("a", "b"), ("b", "a")], "two edges between"),
        ([("a", "b", "c")], "an edge must be like"),
        ("digraph { a -> b", "not closed"),
        ("digraph { a -> ; }", "expected a name"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a --> z\n", "1. a --> z"),
        (np.ones((2, 2)), "all 4 columns"),
        ({"a": ["b"]}, "got dict"),
    ],
)
def test_refuses_what_is_no_graph(graph, message):
    with pytest.raises(ValueError, match=message):
        lines(graph)


def test_knowledge(tmp_path):
    path = tmp_path / "knowledge.txt"
    path.write_text(
        "/knowledge\n// a note\naddtemporal\n\n2* x*\n1- a\n3 y\n4\n\nforbiddirect\nx1 y\n\n"
        "requiredirect\na x2\nrequiredgroup\nx2\ny z"
    )
    assert read_knowledge(path, ["a", "x1", "x2", "y"]) == {
        "tiers": [["a"], ["x1", "x2"], ["y"]],
        "forbidden": [("x1", "y"), ("a", "y"), ("x1", "x2"), ("x2", "x1")],
        "required": [("a", "x2"), ("x2", "y"), ("x2", "z")],
    }
    for text in ("1 a b", "/knowledge\naddtemporal\na b", "/knowledge\nforbiddirect\na b c"):
        path.write_text(text)
        with pytest.raises(ValueError, match="knowledge"):
            read_knowledge(path)


def test_tetrads_own_files(real_tables):
    edges = lines(real_tables / "sachs_graph.tetrad.txt", [])
    assert edges == lines(real_tables / "sachs_edges.tsv", [])
    assert len(edges) == 20
    assert read_knowledge(real_tables / "auto_mpg_knowledge.tetrad.txt")["tiers"][1] == [
        "cylinders"
    ]
