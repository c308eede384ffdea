"""The adapter against the real tigramite."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin import ci_test
from dagsdr_plugin.hosts import tigramite_test

DataFrame = pytest.importorskip("tigramite.data_processing").DataFrame
PCMCI = pytest.importorskip("tigramite.pcmci").PCMCI
LPCMCI = pytest.importorskip("tigramite.lpcmci").LPCMCI

# (cause, effect, lag). The second link across series is one that no correlation shows.
LINKS = {(0, 0, 1), (1, 1, 1), (2, 2, 1), (0, 1, 1), (1, 2, 2)}
GAP = 999.0


def series(steps=500, seed=0):
    data = np.random.default_rng(seed).normal(size=(steps, 3))
    for t in range(2, steps):
        data[t] += 0.5 * data[t - 1]
        data[t, 1] += 0.7 * data[t - 1, 0]
        data[t, 2] += 2 * np.cos(data[t - 2, 1])
    return data


def links(results):
    return set(map(tuple, np.argwhere(results["graph"] != "").tolist()))


SEARCHES = {
    "PCMCI": lambda *parts: PCMCI(*parts).run_pcmci(tau_max=2, alpha_level=0.002),
    "PCMCI+": lambda *parts: PCMCI(*parts).run_pcmciplus(tau_max=2, pc_alpha=0.002),
    "LPCMCI": lambda *parts: LPCMCI(*parts).run_lpcmci(tau_max=2, pc_alpha=0.002),
}


@pytest.mark.parametrize("search", SEARCHES)
def test_each_search_finds_the_links(search):
    results = SEARCHES[search](DataFrame(series()), tigramite_test())
    assert links(results) == LINKS
    assert 0 <= results["val_matrix"][2, 0, 1] < results["val_matrix"][1, 2, 2] <= 1


@given(
    mask_type=st.sampled_from([None, "y", "x", "z", "xyz"]),
    cut_off=st.sampled_from(["2xtau_max", "tau_max", "max_lag", "max_lag_or_tau_max"]),
    gaps=st.sampled_from([None, "alone", "with the steps after"]),
    lengths=st.sampled_from([(300,), (200, 3, 150)]),
    discrete=st.booleans(),
)
def test_a_test_has_the_rows_that_tigramite_would_give(mask_type, cut_off, gaps, lengths, discrete):
    rng = np.random.default_rng(1)
    sets = {k: series(steps, k) for k, steps in enumerate(lengths)}
    for values in sets.values():
        values[:, 0] = np.digitize(values[:, 0], [-1, 0, 1])
        values[rng.random(values.shape) < 0.01 * bool(gaps)] = GAP
    frame = DataFrame(
        sets if len(sets) > 1 else sets[0],
        mask={k: rng.random(values.shape) < 0.05 for k, values in sets.items()},
        data_type={k: np.tile([discrete, 0, 0], (len(v), 1)) for k, v in sets.items()},
        missing_flag=GAP,
        remove_missing_upto_maxlag=gaps == "with the steps after",
        analysis_mode="multiple" if len(sets) > 1 else "single",
    )
    test = tigramite_test(mask_type=mask_type)
    test.set_dataframe(frame)
    nodes = [(2, -1)], [(1, 0)], [(0, -1), (1, -1)]
    x, y, *z = frame.construct_array(*nodes, 2, mask_type=mask_type, cut_off=cut_off)[0]
    expected = ci_test(x, y, np.transpose(z), categorical=[2] * discrete)
    assert test.run_test(*nodes, 2, cut_off)[1] == pytest.approx(expected.pvalue, rel=1e-6)


def test_a_table_too_large_to_share_gives_the_same_pvalues(monkeypatch):
    def pvalues():
        frame = DataFrame(series(), mask=np.random.default_rng(0).random((500, 3)) < 0.1)
        return SEARCHES["PCMCI"](frame, tigramite_test(mask_type="y"))["p_matrix"]

    shared = pvalues()
    monkeypatch.setattr("dagsdr_plugin.hosts.time_series.SHARED_CELLS", 0)
    np.testing.assert_allclose(pvalues(), shared, rtol=1e-6)


def test_a_mask_selects_a_regime():
    data, late = series(1000), np.arange(1000) >= 500
    data[late, 2] = np.random.default_rng(5).normal(size=500)

    def found(hidden):
        frame = DataFrame(data, mask=np.tile(hidden[:, None], 3))
        return links(SEARCHES["PCMCI+"](frame, tigramite_test(mask_type="y")))

    assert found(late) == LINKS
    assert found(~late) == LINKS - {(2, 2, 1), (1, 2, 2)}


def test_series_never_seen_together_keep_their_links():
    data = series()
    data[:250, 0] = data[250:, 2] = GAP
    frame = DataFrame(data, missing_flag=GAP, var_names=list("abc"))
    with pytest.warns(UserWarning, match=r"'a\[t-1\]' and 'c\[t\]' are seen together"):
        found = links(SEARCHES["PCMCI+"](frame, tigramite_test()))
    assert found >= LINKS | {(0, 2, 1)}


def test_windows_and_resamples_get_their_own_rows():
    data = series(800)
    data[400:, 1] = np.random.default_rng(5).normal(size=400)
    search = PCMCI(DataFrame(data), tigramite_test())
    arguments = "run_pcmciplus", {"tau_max": 1}
    windows = search.run_sliding_window_of(*arguments, window_step=400, window_length=399)
    assert list(windows["window_results"]["graph"][:, 0, 1, 1]) == ["-->", ""]
    draws = search.run_bootstrap_of(*arguments, boot_samples=2, seed=0)["boot_results"]
    assert not np.array_equal(*draws["p_matrix"])


def test_vectors_loose_arrays_and_thresholds():
    data = series()
    test = tigramite_test()
    test.set_dataframe(DataFrame(data, vector_vars={0: [(0, 0), (1, 0)], 1: [(2, 0)]}))
    expected = test.run_test_raw(data[:-2, :2], data[2:, 2:], data[1:-1, 2:])
    assert test.run_test([(0, -2)], [(1, 0)], [(1, -1)], 1) == pytest.approx(expected)
    assert expected[1] < 1e-6
    search = PCMCI(DataFrame(data), tigramite_test(significance="fixed_thres"))
    assert links(search.run_pcmciplus(tau_max=2, pc_alpha=0.2)) == LINKS


def test_tigramite_can_choose_the_level():
    test = tigramite_test()
    test.set_dataframe(DataFrame(series()))
    past, cause, idle = (2, -1), (1, -2), (0, -1)
    scores = [
        test.get_model_selection_criterion(2, parents, 2)
        for parents in ([past, cause], [past, cause, idle], [past], [])
    ]
    assert scores == sorted(scores)
    search = PCMCI(DataFrame(series()), tigramite_test())
    assert links(search.run_pcmci(tau_max=2, pc_alpha=None, alpha_level=0.002)) == LINKS
