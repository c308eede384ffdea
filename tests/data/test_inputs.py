"""Containers, types of column, ways to name one, groups and the limits."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dagsdr_plugin import SDRCCCO, ci_test, discover
from dagsdr_plugin.data.limits import MAX_COLUMNS, MAX_ROWS, check_size
from dagsdr_plugin.data.table import Table

STEPS = np.array([3, 0, 17, 40, 9, 22, 5, 31, 12, 50, 27, 2, 44, 36])
DAYS = pd.Series(pd.Timestamp("2022-01-10") + pd.to_timedelta(STEPS, "D"))
TIMES = {
    "dates": DAYS.dt.date,
    "datetimes": DAYS.dt.tz_localize("UTC").astype(object),
    "periods": DAYS.dt.to_period("D"),
    "durations": pd.Series([datetime.timedelta(int(k)) for k in STEPS], dtype=object),
    "times of day": pd.Series([datetime.time(8, k) for k in STEPS]),
    "arrow dates": DAYS.dt.date.astype("date32[pyarrow]"),
    "written dates": DAYS.dt.strftime("%d/%m/%Y"),
    "written times": pd.Series([f"8:{k:02}" for k in STEPS]),
    "quarters": pd.Series([f"{2000 + k // 4}Q{k % 4 + 1}" for k in STEPS]),
    "amounts": pd.Series([f"{k} mg/dL" for k in STEPS]),
}


@pytest.mark.parametrize("kind", TIMES)
def test_times_and_amounts_are_numbers(kind):
    table = Table.from_data(TIMES[kind].reindex(range(15)).to_frame())
    assert table.categorical == [False]
    assert np.isnan(table.values[0, -1])
    assert np.corrcoef(table.observed(0), STEPS)[0, 1] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*map(str, STEPS / 7), *["BDL"] * 33], "also the text 'BDL'"),
        ([*(f"{k} kg" for k in STEPS), "3 lb"], "'3 lb' cannot be read"),
        ([f"{k % 12 + 1}/{k // 12 + 1}/2022" for k in STEPS], "two ways"),
        ([[k] for k in STEPS], "lists or records"),
    ],
)
def test_a_quantity_never_becomes_a_category_in_silence(cells, message):
    with pytest.raises(ValueError, match=f"column 'v' .*{message}"):
        Table.from_data(pd.DataFrame({"v": cells}))


@pytest.mark.parametrize(
    "form", ["Site {0}", "{0}-{1}", "10.0.{0}.1", "E{0}.9", "{0}{2}", "1{0:03}-1"]
)
def test_codes_with_digits_stay_categories(form):
    cells = [form.format(k, k + 4, "ABCDE"[k % 5]) for k in STEPS]
    assert Table.from_data(pd.DataFrame({"v": cells})).categorical == [True]


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_libraries_tables_read_as_pandas(collider, library):
    stamps = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(400), "h")
    frame = collider.assign(when=stamps, site=np.where(collider.a > 0, "east", None))
    other = (
        pa.table(frame) if library == "pyarrow" else pytest.importorskip(library).from_pandas(frame)
    )
    ours, theirs = Table.from_data(frame), Table.from_data(other, named=True)
    assert (theirs.names, theirs.digest) == (ours.names, ours.digest)
    assert ci_test(other["a"], other["d"], other.select(["c", "when"])).pvalue == (
        ci_test(frame.a, frame.d, frame[["c", "when"]]).pvalue
    )


def test_an_arrays_columns_answer_to_the_names_that_results_show(collider):
    array = collider.round().to_numpy()
    assert Table.from_data(array, ["X2"]).categorical == [False, True, False, False]
    assert SDRCCCO(array)("X1", "X4", ["X3"]) == SDRCCCO(array)(0, 3, [2])
    assert discover(array, categorical=["X2"]).names == discover(array).names


def test_an_integer_that_could_be_two_columns_is_refused(collider):
    with pytest.raises(ValueError, match="2 is the name of one column and the position of another"):
        SDRCCCO(collider.set_axis([2, 1, 0, 3], axis=1))(2, 1)
    years = SDRCCCO(collider.set_axis([2001, 2002, 2003, 2004], axis=1))
    assert years(2001, 2003) == years(0, 2) == SDRCCCO(collider)("a", "c")


def test_groups_by_name_and_by_vector_agree_and_move_no_position(rng):
    person = np.repeat([f"p{k}" for k in range(300)], 2)
    frame = pd.DataFrame(rng.normal(size=(600, 3)), columns=["x", "y", "z"])
    named = frame.assign(person=person)[["person", "x", "y", "z"]]
    assert Table.from_data(named, groups="person").names == ["x", "y", "z"]
    expected = pytest.approx(ci_test(frame.x, frame.y, frame.z, groups=person).pvalue)
    assert ci_test(frame.x, frame.y, named[["person", "z"]], groups="person").pvalue == expected
    assert SDRCCCO(named, groups="person")(1, 2, [3]) == expected
    mistakes = {
        "'person' is the groups": lambda: SDRCCCO(named, groups="person")(0, 1),
        "groups: there is no column 'who'": lambda: SDRCCCO(named, groups="who"),
        "each of the 600 rows": lambda: SDRCCCO(frame, groups=person[1:]),
        "missing in 1 row": lambda: SDRCCCO(frame, groups=[None, *person[1:]]),
        "every row in one group": lambda: SDRCCCO(frame, groups=np.ones(600)),
        "give it as groups": lambda: SDRCCCO(named),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ValueError, match=message):
            mistake()


@pytest.mark.parametrize("call", [discover, SDRCCCO, lambda data: ci_test(data[:, 0], data[:, 1:])])
@pytest.mark.parametrize(
    ("shape", "limit"),
    [((MAX_ROWS + 1, 2), "rows"), ((20, MAX_COLUMNS + 1), "columns"), ((10**6, 51), "cells")],
)
def test_a_table_past_a_limit_is_refused_before_any_copy(call, shape, limit):
    data = np.broadcast_to(0.0, shape)
    tracemalloc.start()
    with pytest.raises(ValueError, match=f"limit of [0-9,]+ {limit}"):
        call(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6


def test_the_largest_promised_tables_are_allowed():
    assert check_size(10**6, 20) is check_size(1000, 1000) is None
