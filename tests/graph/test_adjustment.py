import shutil
import subprocess
from itertools import combinations, permutations, product
from subprocess import PIPE

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin import Discovery
from dagsdr_plugin.graph.adjustment import NoAdjustmentError
from dagsdr_plugin.graph.formats import read_graph
from dagsdr_plugin.graph.graphs import apply_meek_rules, equivalence_class

SIZE = 6


def result(text, hidden=False):
    graph, names = read_graph(text.split(", ")).graph()
    return Discovery.from_marks(names, graph.marks(), hidden)


def found_or_none(discovery, x, y):
    try:
        return discovery.adjustment_set(x, y)
    except NoAdjustmentError:
        return None


def colliders(dag):
    skeleton = dag.to_undirected(as_view=True)
    return {
        (node, *ends)
        for node in dag
        for ends in combinations(sorted(dag.pred[node]), 2)
        if not skeleton.has_edge(*ends)
    }


def valid(dag, x, y, chosen):
    """The adjustment criterion of Shpitser, VanderWeele and Robins (2010), in one DAG."""
    mediators = nx.descendants(dag, x) & (nx.ancestors(dag, y) | {y})
    back_doors = nx.restricted_view(dag, [], [(x, node) for node in mediators])
    forbidden = mediators.union(*(nx.descendants(dag, node) for node in mediators))
    return not chosen & forbidden and nx.is_d_separator(back_doors, x, y, chosen)


@given(st.integers(0, 10**6), st.booleans())
def test_the_set_is_valid_in_every_dag_of_the_class_and_is_found_if_any_is(seed, knowledge):
    rng = np.random.default_rng(seed)
    order = rng.permutation(SIZE).tolist()
    arrows = [ends for ends in combinations(order, 2) if rng.random() < 0.45]
    graph = equivalence_class(SIZE, arrows)
    if knowledge:
        for arrow in arrows[::3]:
            graph.direct(*arrow)
        apply_meek_rules(graph, graph.undirected())
    dags = []
    for ways in product(*([edge, edge[::-1]] for edge in graph.undirected())):
        dag = nx.DiGraph(graph.arrows() + list(ways))
        dag.add_nodes_from(order)
        if nx.is_directed_acyclic_graph(dag) and colliders(dag) == colliders(nx.DiGraph(arrows)):
            dags.append(dag)
    discovery = Discovery.from_marks(range(SIZE), graph.marks(), hidden=False)
    assert any(set(discovery.to_dag().edges) == set(dag.edges) for dag in dags)
    for x, y in list(permutations(order, 2))[::3]:
        rest = set(order) - {x, y}
        subsets = (set(s) for size in range(SIZE - 1) for s in combinations(rest, size))
        good = [s for s in subsets if all(valid(dag, x, y, s) for dag in dags)]
        chosen = found_or_none(discovery, x, y)
        assert chosen in good if good else chosen is None
        assert not any(chosen - {node} in good for node in chosen or ())


# Graphs in the coding of marks: CPDAGs, the same with some arrows known, and PAGs.
DRAW = """
for (seed in 1:COUNT) for (kind in c("cpdag", "pdag", "pag")) {
  set.seed(seed)
  dag <- randomDAG(if (kind == "pag") 9 else 7, 0.35)
  if (kind == "pag") {
    seen <- sort(sample(2:9, 7))
    oracle <- function(x, y, S, s) dsepTest(seen[x], seen[y], seen[S], s)
    marks <- fci(list(g = dag, jp = RBGL::johnson.all.pairs.sp(dag)), oracle, 0.5, p = 7)@amat
  } else {
    arcs <- as(dag2cpdag(dag), "matrix")
    dimnames(arcs) <- list(1:7, 1:7)
    open <- which(arcs & t(arcs) & upper.tri(arcs), arr.ind = TRUE)
    if (kind == "pdag" && nrow(open)) {
      known <- as.character(open[sample(nrow(open), 1), ])
      arcs <- t(addBgKnowledge(t(arcs), known[1], known[2]))
    }
    marks <- (arcs | t(arcs)) * (3 - (arcs > t(arcs)))
  }
  cat(kind, t(marks), "\\n")
}
"""
# For each line: is the set valid or, where there is none, is every set invalid?
JUDGE = """
# gac would spend most of its time on checking each graph again.
assignInNamespace("isValidGraph", function(...) TRUE, "pcalg")
for (line in strsplit(readLines(file("stdin")), " ")) {
  v <- as.integer(line[-1])
  m <- matrix(v[1:49], 7, byrow = TRUE, dimnames = list(1:7, 1:7))
  if (line[1] != "pag") m <- (m == 3) * 1
  ask <- function(z) gac(m, v[50], v[51], z, line[1])
  if (v[52]) {
    right <- ask(v[-(1:52)])$gac
  } else {
    rest <- setdiff(1:7, c(v[50:51], ask(NULL)$f))
    sets <- lapply(seq_len(2^length(rest)) - 1, function(k) rest[intToBits(k)[seq_along(rest)] > 0])
    # gac takes a path that starts with x o-> as amenable, which the criterion does not.
    heads <- which(m[v[50], ] == 2 & m[, v[50]] == 1)
    reached <- unlist(lapply(heads, function(k) possDe(m, k, v[50], ds = FALSE, type = "pag")))
    right <- v[51] %in% reached || !ask(NULL)$res[1] || is.null(Find(function(z) ask(z)$gac, sets))
  }
  cat(right, "\\n")
}
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R and pcalg are not installed")
def test_agrees_with_pcalg_on_random_graphs(tmp_path, count=2, stride=4):
    script = tmp_path / "script.R"
    script.write_text(f"if (!require(pcalg, quietly = TRUE)) q()\nCOUNT <- {count}{DRAW}{JUDGE}")
    questions, kinds = [], set()
    with subprocess.Popen(["Rscript", script], stdin=PIPE, stdout=PIPE, text=True) as r:
        for _ in range(3 * count):
            kind, *cells = r.stdout.readline().split() or pytest.skip("pcalg is not installed")
            marks = np.array(cells, int).reshape(7, 7)
            discovery = Discovery.from_marks(range(1, 8), marks, hidden=kind == "pag")
            for x, y in list(permutations(range(1, 8), 2))[::stride]:
                chosen = found_or_none(discovery, x, y)
                kinds.add((kind, chosen is None, bool(chosen)))
                words = [kind, *cells, x, y, int(chosen is not None), *(chosen or ())]
                questions.append(" ".join(map(str, words)) + "\n")
        answers = r.communicate("".join(questions))[0].split()
    assert [q for q, a in zip(questions, answers, strict=True) if a != "TRUE"] == []
    assert len(kinds) >= 7


def test_prefers_the_causes_of_the_outcome():
    assert result("u --> x, u --> w, w --> y, x --> y, v --> y").adjustment_set("x", "y") == {"w"}


def test_a_pag_needs_a_visible_edge():
    pag = result("i o-> x, z o-> x, x --> y, z --> y", hidden=True)
    assert pag.adjustment_set("x", "y") == {"z"}
    with pytest.raises(ValueError, match="hidden cause may lie beside x --> y"):
        result("z o-> x, x --> y, z --> y", hidden=True).adjustment_set("x", "y")


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("x --- m, m --> y, w --> y", "direction of m --- x"),
        ("w --> x, x --- y", "direction of x --- y"),
        ("x o-> y, w o-> y", "x o-> y may stand for a hidden cause"),
        ("y --> x, w --> x", "has y --> x"),
        ("x <-> y", "confounded through the edge x <-> y"),
    ],
)
def test_says_which_edge_prevents_a_set(edges, message):
    with pytest.raises(ValueError, match=message):
        result(edges, hidden="o" in edges or "<" in edges).adjustment_set("x", "y")
