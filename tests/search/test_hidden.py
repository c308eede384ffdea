"""The search with hidden causes: against an oracle, pcalg, random answers and data."""

import shutil
import subprocess

import numpy as np
import pytest

from comparisons.families import random_graph
from comparisons.hidden import true_pag
from dagsdr_plugin.graph.graphs import Graph, Mark
from dagsdr_plugin.graph.separation import separated
from dagsdr_plugin.search.hidden import hidden_search
from dagsdr_plugin.search.problem import Found
from tests.graph.strategies import posed

PCALG = """
suppressMessages(library(pcalg))
for (line in readLines(file("stdin"))) {
  parts <- lapply(strsplit(line, ";")[[1]], function(part) scan(text = part, quiet = TRUE))
  p <- sqrt(length(parts[[1]]))
  weights <- matrix(parts[[1]], p) * runif(p^2, 0.3, 0.9)
  covariance <- tcrossprod(solve(diag(p) - weights))[parts[[2]], parts[[2]]]
  exact <- function(x, y, S, suffStat) as.numeric(abs(pcorOrder(x, y, S, suffStat)) < 1e-10)
  cat(t(fci(cov2cor(covariance), exact, 0.5, p = length(parts[[2]]))@amat), "\\n")
}
"""


def model(seed):
    """A DAG of 6 to 14 nodes, and those that are seen, in a causal order."""
    rng = np.random.default_rng(seed)
    dag = random_graph(rng.integers(6, 15), rng.uniform(2, 4), seed % 2, rng)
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
    models = [model(seed) for seed in range(60)]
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
