"""The default search, through ``discover``."""

import numpy as np
import pandas as pd
import pytest

from comparisons.families import draw
from dagsdr_plugin import discover
from dagsdr_plugin.graph.scores import cpdag, shd


def pairs(result):
    return {frozenset(ends) for ends in zip(result.edges.source, result.edges.target, strict=True)}


def lines(result):
    return set(str(result).splitlines())


@pytest.mark.parametrize("family", ["monotone", "smooth sum", "smooth joint"])
def test_finds_a_nonlinear_dag_with_hubs(family):
    data, dag = draw(family, 1000, 15, 4, True, 500)
    assert shd(discover(data).adjacency, dag) <= 0.15 * dag.sum()


def test_a_linear_gaussian_table_gives_its_equivalence_class():
    data, dag = draw("linear", 3000, 12, 2, False, 500)
    assert (cpdag(dag) != dag).any()
    assert shd(discover(data).adjacency, cpdag(dag)) == 0


@pytest.mark.parametrize(
    "effect",
    [lambda a, b, u: a * b + u / 2, lambda a, b, u: a + np.exp(0.6 * b) * u],
    ids=["product", "spread"],
)
def test_finds_edges_that_an_additive_mean_cannot_see(rng, effect):
    a, b, other, u = rng.normal(size=(4, 800))
    result = discover(pd.DataFrame({"a": a, "b": b, "other": other, "y": effect(a, b, u)}))
    assert lines(result) == {"a --> y", "b --> y"}


def test_the_test_adds_an_edge_too_weak_for_the_rows_that_the_score_sees(rng):
    a, b, u = rng.normal(size=(3, 100_000))
    result = discover(pd.DataFrame({"a": a, "b": b, "y": 0.02 * a + u}))
    assert pairs(result) == {frozenset("ay")}
    assert result.edges.n[0] == 100_000


def test_the_test_drops_an_edge_that_the_score_would_keep(rng):
    a, u = rng.normal(size=(2, 300))
    frame = pd.DataFrame({"a": a, "y": 0.35 * a + u})
    pvalue = discover(frame).edges.pvalue[0]
    assert discover(frame, alpha=pvalue / 2).edges.empty
    assert discover(frame, alpha=pvalue / 2).separating_set("a", "y") == ()


def test_a_discrete_network_gives_its_equivalence_class(rng):
    def noisy(values, levels):
        return np.where(rng.random(3000) < 0.75, values % levels, rng.integers(levels, size=3000))

    a, b = rng.integers(3, size=(2, 3000))
    c = noisy(a + b * (a > 0), 4)
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": noisy(c, 3), "e": noisy(a, 3)})
    result = discover(frame.astype("category"))
    assert lines(result) == {"a --> c", "b --> c", "c --> d", "a --- e"}


def test_binary_and_ordinal_effects_of_continuous_causes(rng):
    a, b, c, u, v = rng.normal(size=(5, 1500))
    frame = pd.DataFrame({"a": a, "b": b, "c": c})
    frame["died"], frame["grade"] = a + b + u > 1, (b - c + v).round().clip(-2, 2)
    assert lines(discover(frame)) == {"a --> died", "b --> died", "b --> grade", "c --> grade"}


def test_one_cause_of_thirty_columns(rng):
    cause = rng.normal(size=500)
    result = discover(np.c_[cause, cause[:, None] + rng.normal(size=(500, 30))])
    assert {frozenset(("X1", f"X{j}")) for j in range(2, 32)} <= pairs(result)
    assert len(result.edges) <= 32
    assert result.n_tests < 200


@pytest.mark.parametrize("digits", [2, 15])
def test_a_total_hides_no_edge(rng, digits):
    a, b, u = rng.normal(size=(3, 500))
    frame = pd.DataFrame({"a": a, "b": b, "total": a + b, "y": a + b + u}).round(digits)
    assert lines(discover(frame)) == {"a --> total", "b --> total", "total --> y"}


def test_max_depth_bounds_every_conditioning_set(rng):
    causes = rng.normal(size=(600, 5))
    result = discover(np.c_[causes, causes.sum(axis=1) + rng.normal(size=600)], max_depth=2)
    assert len(result.edges) == 5
    assert set(result.edges.conditioning_set.map(len)) == {2}


def test_knowledge_overrules_the_score(rng):
    x, u, other = rng.normal(size=(3, 500))
    frame = pd.DataFrame({"x": x, "y": np.cos(2 * x) + u / 2, "other": other})
    result = discover(frame, tiers=[["y"], ["x"]], required=[("other", "x")])
    assert lines(result) == {"y --> x", "other --> x"}
    assert set(result.edges.basis) == {"knowledge"}
    assert discover(frame, forbidden=[("x", "y"), ("y", "x")]).edges.empty


def test_designed_factors_of_real_experiments_are_causes(real_tables):
    result = discover(pd.read_csv(real_tables / "airfoil.tsv", sep="\t"))
    assert {f"{cause} --> Pressure" for cause in ("Frequency", "Chord")} <= lines(result)
    assert "Pressure" not in set(result.edges.source[result.edges.directed])


@pytest.mark.parametrize("spread", [0.15, 0])
def test_a_column_set_at_its_own_mean_keeps_its_arrow(rng, spread):
    (a, u), condition = rng.normal(size=(2, 1000)), np.repeat(list("opqrs"), 200)
    b = np.where(condition == "q", spread * u, a + 0.7 * u)
    assert "a --> b" in lines(discover(pd.DataFrame({"a": a, "b": b, "c": condition}), context="c"))
