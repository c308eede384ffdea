import pickle

import numpy as np
import pytest
from hypothesis import given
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


@given(seeds, st.sampled_from([1e-12, -3.0, 1e150]), st.floats(-100, 100), st.integers(0, 4))
def test_default_ignores_row_order_units_and_offset(seed, scale, offset, column):
    data = table(seed)
    changed = np.random.default_rng(seed).permutation(data)
    changed[:, column] = (changed[:, column] + offset) * scale
    for given_set in ([], [2], [2, 3, 4]):
        expected = SDRCCCO(data)(0, 1, given_set)
        assert SDRCCCO(changed)(0, 1, given_set) == pytest.approx(expected, rel=1e-5)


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
