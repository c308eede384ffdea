import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.data.lags import Past
from dagsdr_plugin.data.seasons import find_periods
from dagsdr_plugin.data.timeline import Timeline

ONE_SERIES = np.zeros(200, int)


@pytest.mark.parametrize("frequency", ["s", "h", "D", "B", "W", "MS", "ME", "QS", "YS"])
def test_calendars_give_whole_steps_and_keep_their_gaps(frequency):
    steps = np.delete(np.arange(210), [7, 50, 51, *range(100, 107)])
    dates = pd.date_range("1990-01-01", periods=210, freq=frequency, tz="Europe/Paris")[steps]
    assert Timeline.of(dates, ONE_SERIES, "time").step.tolist() == steps.tolist()


def test_a_clock_may_jitter(rng):
    times = 60 * np.arange(200) + rng.uniform(-5, 5, 200)
    assert Timeline.of(times, ONE_SERIES, "time").step.tolist() == list(range(200))


@given(st.integers(0, 1000), st.integers(1, 3))
def test_the_past_of_a_row_is_its_own_series_so_many_steps_earlier(seed, lags):
    rng = np.random.default_rng(seed)
    cells = rng.permutation(240)[:200]
    series, times, seen = cells // 80, 1900 + cells % 80, rng.random(200) < 0.95
    rows = Past.of(Timeline.of(times, series, "time"), seen, lags).rows
    assert (series[rows] == series[rows[0]]).all()
    assert (times[rows[0]] - times[rows] == np.arange(lags + 1)[:, None]).all()
    present = set(zip(series[seen], times[seen], strict=True))
    assert rows.shape[1] == sum(
        all((s, t - k) in present for k in range(lags + 1)) for s, t in present
    )


@pytest.mark.parametrize(
    ("pattern", "periods"),
    [
        (lambda t: 0 * t, []),
        (lambda t: np.sin(2 * np.pi * t / 52.18), [52.18]),
        (lambda t: 3 * (t % 12 == 11), [12]),
        (lambda t: 2 * (t % 7 > 4) + np.cos(2 * np.pi * t / 30), [7, 30]),
    ],
)
def test_periods_are_found(rng, pattern, periods):
    steps = np.arange(1000)
    values = rng.normal(size=(4, 1000)) + pattern(steps)
    assert find_periods(values, steps) == pytest.approx(periods, rel=0.005)
