"""In every Python host, missing values neither end a search nor remove an edge."""

import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc

from dagsdr_plugin import SDRCCCO, ci_test, r
from dagsdr_plugin.hosts import dowhy_test, gcastle_test, pgmpy_test


def in_pgmpy(frame):
    search = pytest.importorskip("pgmpy.causal_discovery").PC
    # pgmpy refuses NaN, but passes only names: the test has the frame with its gaps.
    found = search(ci_test=pgmpy_test(frame), show_progress=False).fit(frame.fillna(0))
    return [[found.skeleton_.has_edge(a, b) for b in frame] for a in frame]


def in_gcastle(frame):
    search = pytest.importorskip("castle.algorithms").PC("parallel", 0.01, gcastle_test)
    search.learn(frame)
    return search.causal_matrix


HOSTS = {
    "pc": lambda frame: pc(frame.to_numpy(), 0.01, SDRCCCO, show_progress=False).G.graph,
    "fci": lambda frame: fci(frame.to_numpy(), SDRCCCO, 0.01, show_progress=False)[0].graph,
    "pgmpy": in_pgmpy,
    "gCastle": in_gcastle,
    "pcalg": lambda frame: r.pc(frame).marks,
    "pcalg, compiled": lambda frame: r.pc(frame, r_options={"skel.method": "stable.fast"}).marks,
}


@pytest.fixture(params=HOSTS)
def skeleton(request, needs_r):
    if "pcalg" in request.param:
        needs_r("pcalg")

    def find(frame):
        matrix = np.asarray(HOSTS[request.param](frame)) != 0
        return {"".join(frame.columns[ends]) for ends in np.argwhere(np.triu(matrix | matrix.T))}

    return find


def with_sparse_proxy(seed, seen):
    a, u, v = np.random.default_rng(seed).normal(size=(3, 600))
    return pd.DataFrame(
        {"a": a, "y": 0.4 * a + u, "c": np.where(np.arange(600) < seen, a + 0.4 * v, np.nan)}
    )


@pytest.mark.parametrize("seen", [11, 45])
def test_a_set_with_few_rows_removes_no_edge(skeleton, seen):
    assert all("ay" in skeleton(with_sparse_proxy(seed, seen)) for seed in range(8))


def test_a_set_with_gaps_still_separates(skeleton, collider):
    frame = collider.assign(c=collider.c.mask(collider.index % 3 == 0))
    assert skeleton(frame) == {"ac", "bc", "cd"}


def test_a_pair_never_seen_together_is_named_and_keeps_its_edge(skeleton, collider):
    frame = collider.copy()
    frame.loc[:199, "a"] = frame.loc[200:, "d"] = np.nan
    with pytest.warns(UserWarning, match="seen together on 0 rows"):
        assert skeleton(frame) >= {"ac", "bc", "cd", "ad"}


def test_a_set_that_fixes_one_end_removes_no_edge(skeleton, rng):
    run = rng.integers(12, size=500)
    speed = rng.normal(size=12)[run]
    frame = pd.DataFrame({"r": run, "s": speed, "y": speed + 0.5 * rng.normal(size=500)})
    assert "sy" in skeleton(frame)


def test_outside_a_search_the_pvalue_is_the_tests_own():
    frame = with_sparse_proxy(1, 45)
    expected = ci_test(frame.a, frame.y, frame.c).pvalue
    assert SDRCCCO(frame)("a", "y", ["c"]) == pytest.approx(expected)
    assert pgmpy_test(frame).run_test("a", "y", ["c"])[1] == pytest.approx(expected)
    assert expected > 0.01
    frame = with_sparse_proxy(1, 11)
    assert np.isnan(SDRCCCO(frame)("a", "y", ["c"]))
    with pytest.warns(UserWarning, match="skipped"):
        assert np.isnan(dowhy_test(*frame.to_numpy().T))
