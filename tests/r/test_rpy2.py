"""The bridge itself needs only R. The searches need the real pcalg and kpcalg."""

import os
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
from causallearn.search.ConstraintBased.PC import pc

from dagsdr_plugin import SDRCCCO, r
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.graph.scores import cpdag, shd
from dagsdr_plugin.harness.models import random_dag, simulate
from dagsdr_plugin.r.algorithms import python_test, to_r
from dagsdr_plugin.r.session import Callbacks, driver, interface


def r_function(source):
    return interface().baseenv["eval"](interface().parse(source), envir=driver())


def call_from_r(data, body, test_class=SDRCCCO):
    """Run R code that has the bridge's indepTest as `test`, and its suffStat as `stat`."""
    callbacks, table = Callbacks(), Table.from_data(data)
    function = r_function(
        "function(data, hooks) { stat <- list(data = data);"
        f"test <- python_test(data, hooks$ask, hooks$swap); {body} }}"
    )
    hooks = python_test(table, test_class, {}, callbacks, 1.0)
    return list(callbacks.call(function, to_r(table.values.T), to_r(hooks)))


class Failing(SDRCCCO):
    def __call__(self, *question):
        raise ZeroDivisionError("from the callback")


class Interrupted(SDRCCCO):
    def __call__(self, *question):
        os.kill(os.getpid(), signal.SIGINT)
        return 0.0


def test_pvalues_equal_pythons_with_any_form_of_s(needs_r, collider):
    needs_r()
    body = (
        "c(test(x = 1, y = 4, suffStat = stat), test(1L, 4L, 3L, stat), test(4, 1, c(2, 3), stat))"
    )
    tester = SDRCCCO(collider)
    assert call_from_r(collider, body) == [tester(0, 3), tester(0, 3, [2]), tester(0, 3, [1, 2])]


def test_swapped_data_are_noticed(needs_r, collider):
    needs_r()
    body = "sapply(list(stat, list(data = data[, 3:4]), stat), function(s) test(1, 2, NULL, s))"
    tester = SDRCCCO(collider)
    assert call_from_r(collider, body) == [tester(0, 1), tester(2, 3), tester(0, 1)]


@pytest.mark.parametrize(
    ("test_class", "error"), [(Failing, ZeroDivisionError), (Interrupted, KeyboardInterrupt)]
)
def test_errors_and_ctrl_c_arrive_as_themselves(needs_r, collider, test_class, error):
    needs_r()
    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(error):
        call_from_r(collider, "for (k in 1:1000) test(1, 2, NULL, stat); 0", test_class)
    assert signal.getsignal(signal.SIGINT) is handler
    needs_r("pcalg")
    with pytest.raises(error):
        r.pc(collider, indep_test=test_class)


def test_100000_callbacks_neither_crash_nor_leak(needs_r, collider):
    needs_r()
    body = "for (k in 1:%d) p <- test(1, 4, 2:3, stat); p"
    call_from_r(collider, body % 20_000)
    before = sys.getallocatedblocks(), sys.getrefcount(None), resource.getrusage(0).ru_maxrss
    assert call_from_r(collider, body % 100_000) == [SDRCCCO(collider)(0, 3, [1, 2])]
    after = sys.getallocatedblocks(), sys.getrefcount(None), resource.getrusage(0).ru_maxrss
    assert after[0] - before[0] < 5000
    assert abs(after[1] - before[1]) < 5000
    assert after[2] - before[2] < 20_000


def test_pc_and_fci_in_this_projects_convention(needs_r, collider, collider_arrows):
    needs_r("pcalg")
    names = ['a"); stop("x', "b|b", "`c`", "größe"]
    frame = collider.set_axis(names, axis=1)
    for graph in (
        r.pc(frame),
        r.pc(frame, r_options={"skel.method": "stable.fast", "fixedGaps": None}),
        r.fci(frame),
    ):
        assert (graph.adjacency == collider_arrows).all()
        assert graph.names == names
    assert (graph.marks[0, 2], graph.marks[2, 0], graph.marks[3, 2]) == (2, 1, 3)


def test_a_pag_prints_and_plots_with_its_marks(needs_r, collider, tmp_path):
    needs_r("pcalg")
    graph = r.fci(collider)
    assert str(graph) == "a o-> c\nb o-> c\nc --> d"
    assert graph.n_tests > 6
    graph.save(tmp_path / "pag.svg")
    assert ">d<" in (tmp_path / "pag.svg").read_text()


@pytest.mark.parametrize("alpha", [0.001, 0.005])
def test_a_level_that_would_empty_the_graph_is_refused(needs_r, collider, alpha):
    needs_r("pcalg")
    with pytest.raises(ValueError, match="n_permutations"):
        r.pc(collider, alpha, procedure="paper")


@pytest.mark.parametrize("model", ["gaussian", "cos", "mixed"])
def test_skeletons_agree_with_causal_learn(needs_r, model):
    needs_r("pcalg")
    data = simulate(model, 200, 15, 3)[0]
    ours = [(SDRCCCO, SDRCCCO)] + [("gaussCItest", "fisherz")] * (model != "mixed")
    for in_r, in_python in ours:
        found = r.pc(data, 0.05, in_r).adjacency
        assert (
            (found | found.T) == (pc(data, 0.05, in_python, show_progress=False).G.graph != 0)
        ).all()


def test_the_hosts_own_tests(needs_r, rng):
    needs_r("pcalg", "kpcalg")
    x = rng.uniform(-2, 2, 200)
    data = np.c_[x, x**2 + 0.3 * rng.normal(size=200)]
    assert not r.pc(data, indep_test="gaussCItest", correlation="rank").adjacency.any()
    assert r.pc(data, indep_test="kernelCItest", ic_method="hsic.gamma").adjacency.sum() == 2
    with pytest.raises(ValueError, match="numCores"):
        r.pc(data, r_options={"numCores": 2})


def test_kpc_equals_a_fresh_tester_on_every_call(needs_r, rng, tmp_path):
    needs_r("pcalg", "kpcalg")
    a, u, v = rng.uniform(-1, 1, (3, 300))
    b = 4 * a**2 + u
    data = np.c_[a, b, b + np.sin(2 * b) + v]

    def fresh(values, indices):
        x, y, *given = (int(j) - 1 for j in indices)
        return SDRCCCO(np.array(values).reshape(-1, 300).T)(x, y, given)

    function = r_function(
        "function(data, fresh) { test <- function(x, y, S = NULL, suffStat)"
        " fresh(as.double(suffStat$data), c(x, y, S));"
        " fit <- kpcalg::kpc(list(data = data), test, 0.05, p = 3);"
        " as.double(methods::as(fit@graph, 'matrix')) }"
    )
    expected = np.array(function(to_r(data), Callbacks().wrap(fresh))).reshape(3, 3).T
    assert (expected != expected.T).any()
    assert (r.kpc(data, 0.05, cache_path=tmp_path / "cache").adjacency == expected).all()


def test_shd_and_cpdag_equal_pcalgs(needs_r, rng):
    needs_r("pcalg")
    function = r_function(
        "function(a, b) { class <- function(m) pcalg::dag2cpdag(methods::as(m, 'graphNEL'));"
        " pcalg::shd(class(a), class(b)) }"
    )
    for _ in range(20):
        first, second = random_dag(8, 3, rng), random_dag(8, 3, rng).T
        assert shd(cpdag(first), cpdag(second)) == function(to_r(first), to_r(second))[0]


def test_without_rpy2_the_rest_works_and_the_remedy_is_given():
    code = (
        "import sys; sys.modules['rpy2'] = None\n"
        "import numpy as np, dagsdr_plugin as d\n"
        "data = np.random.default_rng(0).normal(size=(50, 3)); d.discover(data); d.r.pc(data)"
    )
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert 'MissingRError: rpy2 is missing: in the repository, run: pip install ".[r]"' in errors
