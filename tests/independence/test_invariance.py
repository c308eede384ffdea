import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.independence.memo import Memo

seeds = st.integers(0, 10_000)
procedures = st.sampled_from(["adaptive", "paper"])


def table(seed, n=120):
    """Five columns with curvature, an interaction, skew and ties."""
    rng = np.random.default_rng(seed)
    a, b, c, u, v = rng.normal(size=(5, n))
    return np.c_[a * b + u, np.exp(a + v) + 0.2 * u, a, b, np.round(c + a)]


@given(seeds, procedures, st.permutations([2, 3, 4]))
def test_order_of_arguments_and_of_calls_is_irrelevant(seed, procedure, given_order):
    data = table(seed)
    expected = SDRCCCO(data, procedure=procedure)(0, 1, [2, 3, 4])
    other = SDRCCCO(data, procedure=procedure)
    other(0, 2, [3]), other(1, 4, [2, 3])
    assert other(1, 0, given_order) == expected
    assert (
        ci_test(data[:, 1], data[:, 0], data[:, given_order], procedure=procedure).pvalue
        == expected
    )


def awkward(seed, n=150):
    """Ties, categories with levels of equal size, rare events, gaps and correlated columns."""
    rng = np.random.default_rng(seed)
    a, b, u, v, w = rng.normal(size=(5, n))
    kind = rng.permutation(np.arange(n) % 3)
    frame = pd.DataFrame({
        "a": a, "near a": a + 0.05 * w, "curve": a * b + u, "skewed": np.exp(a + v),
        "rounded": np.round(b + kind, 1), "count": rng.poisson(np.exp(a / 2 - 1)) * 1.0,
        "event": 1.0 * (u + a > 1.5), "kind": np.array(list("abc"))[kind],
        "grade": np.array(list("pqrs"))[np.digitize(b + v, [-1, 0, 1])],
        "gaps": np.where(rng.random(n) < 0.2, np.nan, b + w),
    })  # fmt: skip
    return frame, rng.integers(30, size=n)


@settings(max_examples=150)
@given(
    seeds,
    st.permutations(range(10)),
    st.integers(0, 3),
    st.sampled_from(["adaptive", "adaptive", "paper", "groups"]),
)
def test_only_the_content_decides(seed, order, size, form):
    """Row order, column order, units and the names of categories and groups change nothing."""
    (frame, groups), rng = awkward(seed), np.random.default_rng(seed)
    rows = rng.permutation(len(frame))
    changed = frame.iloc[rows, rng.permutation(10)].reset_index(drop=True)
    for name in changed:
        if name in ("kind", "grade"):
            names = dict(zip(sorted(set(frame[name])), rng.permutation(list("wxyz")), strict=False))
            changed[name] = changed[name].map(names)
        else:
            scale = rng.choice([1e-12, 2.54, 1e150, -3.0])
            changed[name] = (changed[name] + rng.uniform(-100, 100)) * scale
    options = [{"procedure": form}] * 2
    if form == "groups":
        options = [{"groups": groups}, {"groups": (7 * groups[rows]) % 31}]
    x, y, *rest = frame.columns[order[: 2 + size]]
    before, after = (
        SDRCCCO(data, **own).test(x, y, rest)
        for data, own in zip((frame, changed), options, strict=True)
    )
    assert np.log(after.pvalue) == pytest.approx(np.log(before.pvalue), rel=1e-4)
    assert after.strength == pytest.approx(before.strength, abs=1e-4)


@pytest.mark.filterwarnings("ignore:these columns", "error::RuntimeWarning")
@given(st.integers(14, 60), st.data(), procedures)
def test_any_finite_table_gives_a_probability(n, data, procedure):
    cell = st.one_of(st.integers(0, 2), st.floats(-1e300, 1e300))
    columns = [data.draw(st.lists(cell, min_size=n, max_size=n)) for _ in range(4)]
    pvalue = SDRCCCO(np.array(columns, float).T, procedure=procedure)(0, 1, [2, 3])
    assert type(pvalue) is float
    assert 0 <= pvalue <= 1


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_pickles_and_leaves_the_global_random_state(procedure):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    tester = SDRCCCO(table(0), procedure=procedure, seed=4)
    tester(0, 1)
    assert pickle.loads(pickle.dumps(tester))(0, 1, [2]) == tester(0, 1, [2])
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_memory_bound_holds_and_changes_nothing():
    small, large = SDRCCCO(table(0), memory_mb=0.05), SDRCCCO(table(0))
    for given_set in ([], [2], [3], [2, 3], [2, 3, 4]):
        assert small(0, 1, given_set) == large(0, 1, given_set)
        assert small.memo.nbytes <= 0.05 * 2**20
    assert large.memo.nbytes > 0.05 * 2**20


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_work_on_one_tests_own_rows_is_not_kept(procedure):
    data = table(0)
    data[range(5), range(5)] = np.nan
    tester = SDRCCCO(data, procedure=procedure)
    tester(0, 1, [2])
    held = tester.memo.nbytes
    tester(0, 1, [3]), tester(2, 3, [4])
    assert tester.memo.nbytes == held


def test_an_offshoot_shares_its_parents_bound():
    parent = Memo(100_000)
    child = parent.offshoot()
    for size in range(1000, 1030):
        parent(np.zeros, size), child(np.ones, size), child.trim()
        assert min(parent.nbytes, child.nbytes) > 0
        assert parent.nbytes + child.nbytes <= 100_000


def test_a_reduction_is_computed_once_per_variable_and_set(monkeypatch):
    from dagsdr_plugin.independence import adaptive as procedure

    calls, original = [], procedure.reduce_column
    monkeypatch.setattr(procedure, "reduce_column", lambda *a: calls.append(a) or original(*a))
    tester = SDRCCCO(table(0))
    tester(0, 1, [2]), tester(0, 3, [2]), tester(1, 3, [2])
    assert len(calls) == 3


def test_memory_is_linear_in_the_rows():
    import tracemalloc

    data = table(0, 40_000)
    ci_test(data[:200, 0], data[:200, 1], data[:200, 2:])
    tracemalloc.start()
    ci_test(data[:, 0], data[:, 1], data[:, 2:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * len(data)


@given(st.integers(0, 1000))
def test_rows_that_a_test_cannot_use_do_not_reorder_a_category(seed):
    rng = np.random.default_rng(seed)
    site = np.repeat(["a", "b", "c"], [90, 100, 110])
    x = rng.normal(size=300)
    y = 0.2 * x**2 * (site == "b") + rng.normal(size=300)
    gaps = np.full(40, np.nan)
    padded = ci_test(np.r_[x, gaps], np.r_[y, gaps], np.r_[site, ["a"] * 40])
    assert padded.pvalue == pytest.approx(ci_test(x, y, site).pvalue, rel=1e-6)
