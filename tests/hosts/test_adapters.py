import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.hosts import dowhy_test, gcastle_test, pgmpy_test

ARROWS = [("a", "c"), ("b", "c"), ("c", "d")]


@pytest.mark.parametrize(
    "options", [{}, {"variant": "stable", "orient_rule": "pvalue"}, {"orient_rule": "effect"}]
)
def test_pgmpy(collider, options):
    module = pytest.importorskip("pgmpy.causal_discovery")
    search = module.PC(ci_test=pgmpy_test(collider), show_progress=False, **options)
    assert sorted(search.fit(collider).causal_graph_.edges()) == ARROWS


def test_pgmpy_checks_and_weighs_a_graph(collider):
    metrics, base = (pytest.importorskip(f"pgmpy.{name}") for name in ("metrics", "base"))
    test, right = pgmpy_test(collider), base.DAG(ARROWS)
    fit = metrics.FisherC(ci_test=test, show_progress=False)
    assert fit.evaluate(collider, right) > 0.05
    assert fit.evaluate(collider, base.DAG([("a", "c"), ("b", "c"), ("b", "d")])) < 1e-3
    assert len(metrics.ImpliedCIs(ci_test=test, show_progress=False).evaluate(collider, right)) == 3
    strength = right.edge_strength(collider, ci_test=test)["c", "d"]
    assert strength == pytest.approx(ci_test(collider.c, collider.d).strength)
    assert 0.8 < strength < 1


def test_pgmpys_expert_is_asked_only_about_the_edges(collider):
    search = pytest.importorskip("pgmpy.causal_discovery").ExpertInLoop(
        0.01, 0.2, pgmpy_test(collider), lambda *ends: tuple(sorted(ends)), show_progress=False
    )
    assert sorted(search.fit(collider).causal_graph_.edges()) == ARROWS


@pytest.fixture
def coded(rng):
    """x and y share a cause with 40 levels, whose numbers mean nothing."""
    site = rng.integers(40, size=600)
    x, y = rng.normal(size=40)[site] + rng.normal(size=(2, 600))
    return pd.DataFrame({"site": site, "x": x, "y": y})


def test_dowhy_knows_a_category_by_its_values(coded):
    gcm = pytest.importorskip("dowhy.gcm")
    expected = ci_test(coded.x, coded.y, coded.site, categorical="site").pvalue
    typed = coded.astype({"site": "category"})
    for frame, marked in ((coded, ["site"]), (typed, None)):
        test = partial(dowhy_test, data=frame, categorical=marked)
        fork = nx.DiGraph([("site", "x"), ("site", "y")])
        found = gcm.refute_causal_structure(fork, frame, test, test)[1]
        assert found["x"]["local_markov_test"]["p_value"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="data=frame"):
        dowhy_test(*coded.to_numpy().T, categorical=["site"])


@pytest.mark.parametrize("marked", [["site"], [0], np.array([True, False, False])])
def test_gcastle_takes_categories(coded, marked):
    search = pytest.importorskip("castle.algorithms").PC
    test = partial(gcastle_test, categorical=marked)
    (search := search("parallel", 0.01, test)).learn(coded)
    assert search.causal_matrix.tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]


def test_hosts_refuse_a_level_at_the_smallest_pvalue(collider):
    with pytest.raises(ValueError, match="n_permutations"):
        pgmpy_test(collider, procedure="paper")("c", "d", significance_level=0.005)
    search = pytest.importorskip("castle.algorithms").PC
    with pytest.raises(ValueError, match="n_permutations"):
        search(alpha=0.001, ci_test=partial(gcastle_test, procedure="paper")).learn(collider)


def test_pgmpy_labels_are_not_positions(collider):
    test = pgmpy_test(collider.set_axis([3, 2, 1, 0], axis=1))
    assert test(3, 0, [1], significance_level=0.01) is True
    assert test(1, 0, [], significance_level=0.01) is False


def test_dowhy_refutes_only_the_wrong_graph(collider):
    gcm = pytest.importorskip("dowhy.gcm")
    frame = collider.assign(b=np.where(collider.b > 0, "up", "down"))

    def verdict(arrows):
        return gcm.refute_causal_structure(nx.DiGraph(arrows), frame, dowhy_test, dowhy_test)[
            0
        ].name

    assert verdict(ARROWS) == "NOT_REJECTED"
    assert verdict([("a", "c"), ("b", "c"), ("b", "d")]) == "REJECTED"


def test_dowhy_falsifies_only_the_wrong_graph():
    falsify = pytest.importorskip("dowhy.gcm.falsify")
    values = np.random.default_rng(0).normal(size=(8, 500))
    for j in range(1, 8):
        values[j] += values[j - 1] + np.cos(values[j - 1])
    frame = pd.DataFrame(values.T, columns=list("abcdefgh"))

    def outcome(order):
        np.random.seed(0)  # noqa: NPY002
        return falsify.falsify_graph(
            nx.path_graph(order, nx.DiGraph), frame, independence_test=dowhy_test,
            conditional_independence_test=dowhy_test, n_permutations=40, n_jobs=1,
            show_progress_bar=False,
        )  # fmt: skip

    right = outcome("abcdefgh")
    assert right.falsifiable
    assert not right.falsified
    assert outcome("aebfcgdh").falsified


def test_gcastle(collider, collider_arrows):
    algorithms = pytest.importorskip("castle.algorithms")
    search = algorithms.PC(variant="parallel", alpha=0.01, ci_test=gcastle_test)
    search.learn(collider.to_numpy())
    assert (np.asarray(search.causal_matrix) == collider_arrows).all()


def test_gcastle_notices_data_changed_in_place(collider):
    data = collider.to_numpy(copy=True)
    assert gcastle_test(data, 0, 1, [])[2] > 0.01
    data[:, 1] += data[:, 0]
    assert gcastle_test(data, 0, 1, [])[2] == SDRCCCO(data)(0, 1) < 1e-6


def test_importing_the_adapters_imports_no_host():
    code = "import sys, dagsdr_plugin.hosts\n"
    code += "print({'pgmpy', 'dowhy', 'castle', 'tigramite'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
