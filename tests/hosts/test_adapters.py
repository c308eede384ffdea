import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from dagsdr_plugin import SDRCCCO
from dagsdr_plugin.hosts import dowhy_test, gcastle_test, pgmpy_test

ARROWS = [("a", "c"), ("b", "c"), ("c", "d")]


@pytest.mark.parametrize("options", [{}, {"variant": "stable", "orient_rule": "pvalue"}])
def test_pgmpy(collider, options):
    module = pytest.importorskip("pgmpy.causal_discovery")
    search = module.PC(ci_test=pgmpy_test(collider), show_progress=False, **options)
    assert sorted(search.fit(collider).causal_graph_.edges()) == ARROWS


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
    import pandas as pd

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
    search = algorithms.PC(variant="stable", alpha=0.01, ci_test=gcastle_test)
    search.learn(collider.to_numpy())
    assert (np.asarray(search.causal_matrix) == collider_arrows).all()


def test_gcastle_notices_data_changed_in_place(collider):
    data = collider.to_numpy(copy=True)
    assert gcastle_test(data, 0, 1, [])[2] > 0.01
    data[:, 1] += data[:, 0]
    assert gcastle_test(data, 0, 1, [])[2] == SDRCCCO(data)(0, 1) < 1e-6


def test_importing_the_adapters_imports_no_host():
    code = "import sys, dagsdr_plugin.hosts\n"
    code += "print({'pgmpy', 'dowhy', 'castle'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
