"""The search with hidden causes: against an oracle, pcalg, random answers and data."""

import shutil
import subprocess

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comparisons.families import random_graph
from comparisons.hidden import true_pag
from dagsdr_plugin import discover
from dagsdr_plugin.graph.graphs import Graph, Mark
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.graph.separation import separated
from dagsdr_plugin.search.hidden import hidden_search
from dagsdr_plugin.search.problem import Found
from tests.graph.strategies import as_graph, dags, posed, true_knowledge

PCALG = """
suppressMessages(library(pcalg))
set.seed(1)
exact <- function(x, y, S, suffStat) {
  as.numeric(abs(solve(suffStat[c(x, y, S), c(x, y, S)])[1, 2]) < 1e-11)
}
for (line in readLines(file("stdin"))) {
  parts <- lapply(strsplit(line, ";")[[1]], function(part) scan(text = part, quiet = TRUE))
  p <- sqrt(length(parts[[1]]))
  weights <- matrix(parts[[1]], p) * runif(p^2, 0.3, 0.9)
  covariance <- tcrossprod(solve(diag(p) - weights))[parts[[2]], parts[[2]]]
  cat(t(fci(covariance, exact, 0.5, p = length(parts[[2]]))@amat), "\\n")
}
"""


def model(seed):
    """A DAG of 6 to 12 nodes, and those that are seen, in a causal order."""
    rng = np.random.default_rng(seed)
    dag = random_graph(rng.integers(6, 13), rng.uniform(2, 4), seed % 2, rng)
    hidden = rng.permutation(np.flatnonzero(dag.sum(axis=1) > 1))[: rng.integers(1, 5)]
    return dag, [j for j in range(len(dag)) if j not in hidden]


def from_oracle(dag, seen, order, knowledge=None):
    """The search, from the smallest DAG in this order that claims no false independence."""
    truth, start = Graph.from_marks(Mark.HEAD * dag + Mark.TAIL * dag.T), Graph(len(seen))

    def test(a, b, given):
        return float(separated(truth, seen[a], seen[b], [seen[c] for c in given]))

    for k, b in enumerate(order):
        for a in order[:k]:
            if not test(a, b, set(order[:k]) - {a}):
                start.direct(a, b)
    return hidden_search(posed(len(seen), test, knowledge), Found(start, {}, {}, start)).graph


def test_an_oracle_gives_pcalgs_pag():
    probe = ["Rscript", "-e", "loadNamespace('pcalg')"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("pcalg is not installed")
    models = [model(seed) for seed in range(40)]
    lines = [
        " ".join(map(str, dag.ravel())) + ";" + " ".join(str(j + 1) for j in seen)
        for dag, seen in models
    ]
    command = ["Rscript", "-e", PCALG]
    output = subprocess.check_output(command, input="\n".join(lines) + "\n", text=True)
    for (dag, seen), line in zip(models, output.splitlines(), strict=True):
        expected = np.array(line.split(), int).reshape(len(seen), -1)
        assert (true_pag(dag, seen)[0] == expected).all()
        assert (from_oracle(dag, seen, range(len(seen))).marks() == expected).all()


@pytest.mark.parametrize("seed", range(100, 130))
def test_an_oracle_gives_the_pag_from_any_order(seed):
    dag, seen = model(seed)
    order = np.random.default_rng(seed).permutation(len(seen)).tolist()
    assert (from_oracle(dag, seen, order).marks() == true_pag(dag, seen)[0]).all()


def test_a_discriminating_path_finds_a_collider_or_its_absence():
    """0 -> 1 -> 3, 1 and 2 share the hidden 4, and 2 either causes 3 or shares the hidden 5."""
    for arrows, mark in (([(2, 3)], Mark.TAIL), ([(5, 2), (5, 3)], Mark.HEAD)):
        dag = np.zeros((6, 6), int)
        dag[tuple(zip((0, 1), (1, 3), (4, 1), (4, 2), *arrows, strict=True))] = 1
        assert from_oracle(dag, range(4), [0, 2, 1, 3]).ends[3][2] is mark


@settings(max_examples=60)
@given(st.integers(0, 1000), st.integers(1, 5))
def test_true_tiers_add_marks_and_all_are_right(seed, cut):
    dag, seen = model(seed)
    order, (plain, ancestor) = range(len(seen)), true_pag(dag, seen)
    knowledge = Knowledge(tiers=(frozenset(order[:cut]), frozenset(order[cut:])))
    marks = from_oracle(dag, seen, order, knowledge).marks()
    assert ((marks == plain) | (plain == Mark.CIRCLE)).all()
    assert not (marks[:cut, cut:] == Mark.CIRCLE).any()
    assert ancestor.T[marks == Mark.TAIL].all()
    assert not ancestor.T[marks == Mark.HEAD].any()


@settings(max_examples=150)
@given(dags(), st.integers(0, 1000), st.data())
def test_random_answers_give_marks_that_some_ancestry_fits(dag, seed, data):
    rng, knowledge, start = (
        np.random.default_rng(seed),
        data.draw(true_knowledge(dag)),
        as_graph(dag),
    )
    problem = posed(len(dag), lambda *_: float(rng.random() < 0.2), knowledge)
    found = hidden_search(problem, Found(start, {}, {}, start))
    graph, marks = found.graph, found.graph.marks()
    assert nx.is_directed_acyclic_graph(nx.DiGraph(graph.arrows()))
    assert not any(graph.leads(b, a) for a, b in np.argwhere(marks == Mark.HEAD).tolist())
    assert (marks.T[marks == Mark.TAIL] == Mark.HEAD).all()
    assert knowledge.required <= set(graph.arrows())
    assert all(knowledge.allows(*arrow) for arrow in graph.arrows())
    assert set(found.support) == set(map(tuple, np.argwhere(marks > Mark.CIRCLE).tolist()))


def confounded(seed):
    a, d, hidden, u, v, w = np.random.default_rng(seed).normal(size=(6, 2000))
    b, c = a + np.tanh(2 * hidden) + 0.5 * u, d + hidden + 0.5 * v
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": np.tanh(c) + 0.3 * w})


@pytest.mark.parametrize("seed", range(3))
def test_data_show_a_hidden_cause_and_a_real_one(seed):
    result = discover(confounded(seed), hidden=True)
    assert str(result).splitlines() == ["a o-> b", "b <-> c", "c --> e", "d o-> c"]
    assert result.separating_set("a", "c") in [(), ("d",)]
    assert result.edges.confidence.between(0.7, 1).all()


@pytest.mark.parametrize("seed", range(2))
def test_linear_data_show_a_hidden_cause(seed):
    a, d, hidden, u, v = np.random.default_rng(seed).normal(size=(5, 3000))
    frame = pd.DataFrame({"a": a, "b": a + hidden + u, "c": d + hidden + v, "d": d})
    assert str(discover(frame, hidden=True)) == "a o-> b\nb <-> c\nd o-> c"


def test_a_context_is_a_cause_and_directs_what_follows(rng):
    site, (u, v) = rng.integers(2, size=1000), rng.normal(size=(2, 1000))
    frame = pd.DataFrame({"site": site, "x": 2 * site + u, "y": 2 * site + u + v})
    assert str(discover(frame, hidden=True, context="site")) == "site --> x\nx --> y"
