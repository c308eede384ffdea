import numpy as np
import pandas as pd
import pytest

from comparisons.design_models import autoregressive, repeated_measures
from dagsdr_plugin import discover

STEPS = np.arange(400)[:, None]
DAYS = pd.date_range("2021-01-01", periods=400)
LINKS = {("x0", "x1", 2), ("x1", "x2", 0), ("x0", "x0", 1)}


@pytest.fixture
def series():
    """x0 has a memory, bends x1 two steps later, and x1 moves x2 at once."""
    rng = np.random.default_rng(3)
    x0 = autoregressive(rng, 402, 1, 0.6).x0.to_numpy()
    x1 = np.abs(2 * x0[:-2]) + rng.normal(size=400)
    return pd.DataFrame({"x0": x0[2:], "x1": x1, "x2": x1 + rng.normal(size=400)})


def links(result):
    return {(e.source, e.target, e.lag) for e in result.edges.itertuples()}


def between(result):
    return {link for link in links(result) if link[0] != link[1]}


@pytest.mark.parametrize("options", [{}, {"method": "pc"}, {"hidden": True}])
def test_finds_lagged_and_same_time_edges(series, options):
    assert links(discover(series, lags=3, **options)) == LINKS


@pytest.mark.parametrize(
    "dated",
    [
        lambda table: (table.set_axis(DAYS), {}),
        lambda table: (table.assign(when=DAYS), {}),
        lambda table: (table.assign(when=DAYS.astype(str)), {"time": "when"}),
        lambda table: (table.assign(when=1600 + 0.25 * STEPS), {"time": "when"}),
        lambda table: (table.rename_axis("step"), {"time": "step"}),
    ],
)
def test_time_orders_shuffled_rows(series, dated):
    table, options = dated(series)
    result = discover(table.sample(frac=1, random_state=0), lags=3, **options)
    assert result.edges.equals(discover(series, lags=3).edges)


def test_a_gap_is_not_bridged(rng):
    # Runs of ten steps: each ends with the value of y that the next begins with in x.
    table = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["x", "y"])
    table.loc[10::10, "x"] = table.loc[9:989:10, "y"].to_numpy() * 4
    steps = np.arange(1000) + 5 * (np.arange(1000) // 10)
    assert ("y", "x", 1) in links(discover(table, lags=1))
    assert not links(discover(table, lags=1, time=steps))
    assert not links(discover(table, lags=1, groups=np.arange(1000) // 10))


@pytest.mark.parametrize(
    "shared",
    [
        lambda x: x + STEPS / 50,
        lambda x: x + 10 * STEPS,
        lambda x: x + 3 * np.sin(STEPS / 8.3),
        lambda x: x + 5 * (STEPS % 12 == 11) + np.sqrt(STEPS),
        lambda x: x * np.exp(np.sin(STEPS / 6)),
        lambda x: x + 1.5 * np.sin(2 * np.pi * STEPS / 24) > 0,
    ],
)
def test_a_shared_trend_or_season_makes_no_edge(rng, shared):
    result = discover(shared(autoregressive(rng, 400, 4, 0.5)), 0.001, lags=2)
    assert not result.left_out
    assert not between(result)


def test_edges_show_through_a_trend_and_a_season(series):
    assert links(discover(series + STEPS / 40 + 3 * np.sin(STEPS / 4), lags=3)) == LINKS


@pytest.mark.parametrize(("count", "length"), [(3, 150), (20, 30), (100, 5)])
def test_series_of_different_levels_make_no_edge(rng, count, length):
    parts = [autoregressive(rng, length, 4, 0.5) + 2 * rng.normal(size=4) for _ in range(count)]
    table = pd.concat(parts, keys=range(count), names=["site", "step"])
    assert not between(discover(table, 0.001, lags=1, groups="site"))


def test_resamples_of_series_take_blocks(series):
    edges = discover(series, lags=2, bootstrap=4).edges
    assert (edges.stability == 1).all()


def test_knowledge_holds_at_every_lag(series):
    assert ("x0", "x1", 2) not in links(discover(series, lags=2, forbidden=[("x0", "x1")]))
    assert ("x0", "x1", 2) not in links(discover(series, lags=2, tiers=[["x1"], ["x0"]]))
    assert links(discover(series, lags=2, required=[("x0", "x1")])) == LINKS
    assert len(links(discover(series, lags=2, required=[("x2", "x0")])) - LINKS) == 1


def test_a_counter_is_left_out(series):
    with pytest.warns(UserWarning, match="'age' is a count of the steps"):
        assert links(discover(series.assign(age=STEPS / 12), lags=2)) == LINKS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lags": 390}, "lags=390: only 10 of the 400 rows"),
        ({"lags": 10**9}, "lags=1000000000"),
        ({"lags": 1, "time": np.arange(400) // 2}, "two rows of one series.*groups"),
        ({"lags": 1, "time": "x0"}, "'x0'.*evenly spaced"),
        ({"lags": 1, "time": "when"}, "time: there is no column 'when'"),
        ({"lags": 1, "time": ["a", "b"]}, "a value for each of the 400 rows"),
        ({"lags": 1, "groups": np.arange(400)}, "each group has one row"),
    ],
)
def test_refusals(series, options, message):
    with pytest.raises(ValueError, match=message):
        discover(series, **options)


@pytest.mark.parametrize(("people", "times"), [(5, 80), (40, 15), (300, 3)])
def test_groups_make_no_edge_and_hide_none(rng, people, times):
    table, person = repeated_measures(rng, people, times, 6)
    table["x1"] += np.abs(2 * table.x0)
    result = discover(table.assign(person=person), 0.001, groups="person", bootstrap=2)
    assert [{e.source, e.target} for e in result.edges.itertuples()] == [{"x0", "x1"}]
    assert result.left_out == {"person": "the groups"}


def test_the_names_and_order_of_groups_change_nothing(rng):
    table, person = repeated_measures(rng, 40, 6, 3)
    table = table.assign(x1=table.x0 + table.x1, person=person)
    other = table.assign(person=[f"p{99 - k}" for k in person]).sample(frac=1, random_state=0)
    first, second = (discover(t, 0.2, groups="person", bootstrap=4).edges for t in (table, other))
    pd.testing.assert_frame_equal(first, second)
