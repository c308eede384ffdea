import numpy as np
import pandas as pd
import pytest

from comparisons.design_models import autoregressive, repeated_measures
from dagsdr_plugin import discover
from dagsdr_plugin.analysis.dependence import check_independent_rows
from dagsdr_plugin.analysis.inputs import read_inputs
from dagsdr_plugin.analysis.selection import select

pytestmark = pytest.mark.filterwarnings("error:the rows may not be independent")
DAYS = pd.date_range("2021-01-01", periods=400)


def check(table):
    inputs = read_inputs(table, None, None, None, None, None)
    check_independent_rows(inputs, select(inputs, ()))


@pytest.mark.parametrize(
    "dated",
    [
        lambda table: table.set_axis(DAYS),
        lambda table: table.set_axis(DAYS.to_period())[::-1],
        lambda table: table.assign(day=DAYS.astype(str)),
        lambda table: table.assign(day=DAYS.strftime("%d/%m/%Y")),
        lambda table: table.assign(day=np.tile(DAYS[:40].date, 10)),
    ],
)
def test_dependent_rows_in_the_order_of_their_dates_stop_the_search(rng, dated):
    table = dated(autoregressive(rng, 400, 3, 0.5))
    with pytest.raises(ValueError, match=r"lags=1.*groups=.*lags=0"):
        discover(table)
    assert discover(table, lags=0).names == list(table)


def test_a_few_groups_do_not_excuse_dependence_within_them(rng):
    table = autoregressive(rng, 400, 3).assign(
        day=np.tile(DAYS[:100], 4), city=np.arange(400) // 100
    )
    with pytest.raises(ValueError, match="lags=1"):
        discover(table, groups="city")


def test_without_dates_there_is_a_warning(rng):
    with pytest.warns(UserWarning, match="depend on their values in the row before.*lags"):
        discover(autoregressive(rng, 400, 3))


@pytest.mark.parametrize("name", ["subject", "patient_id", "who"])
def test_an_identifier_of_repeated_measures_is_named(rng, name):
    table, person = repeated_measures(rng, 100, 4, 3)
    with pytest.warns(UserWarning, match=f"groups='{name}'"):
        check(table.assign(**{name: person}).sample(frac=1, random_state=0))


@pytest.mark.parametrize(
    "arranged",
    [
        lambda table: table.set_axis(DAYS),
        lambda table: table.sort_values("c"),
        lambda table: table.sort_values("c").set_axis(DAYS),
        lambda table: table.set_axis(DAYS).sort_values("c"),
        lambda table: table.assign(age=(table.c * 10).round()).sort_values("age"),
        lambda table: table.assign(arm=np.arange(400) % 2, d=table.d + 9 * (np.arange(400) % 2)),
        lambda table: table.add(np.repeat([0, 3, -2, 5], 100), axis=0),
        lambda table: table.assign(day=DAYS, month=DAYS.month, d=table.d + np.arange(400) / 50),
    ],
)
def test_a_table_that_is_only_dated_sorted_or_stacked_runs_in_silence(collider, arranged):
    assert check(arranged(collider)) is None


@pytest.mark.parametrize("name", ["adult", "covertype", "infarction", "sachs", "student", "yacht"])
def test_real_tables_of_independent_rows_run_in_silence(real_tables, name):
    assert check(pd.read_csv(real_tables / f"{name}.tsv", sep="\t", na_values="*")) is None
