import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import ci_test
from dagsdr_plugin.harness.models import simulate


def status(x, *given):
    other = np.random.default_rng(0).normal(size=len(x))
    return ci_test(x, other, np.column_stack(given)).status


@pytest.mark.parametrize("n", [100, 3000])
def test_a_sum_of_rounded_numbers_is_determined_unless_noise_shows(rng, n):
    a, b, u = rng.normal(size=(3, n))
    assert status((a + b).round(2), a.round(2), b.round(2)) == "determined"
    assert status((a + b + 0.02 * u).round(2), a.round(2), b.round(2)) == "tested"
    assert status(a + b + 1e-5 * u, a, b) == "tested"


def test_the_unit_of_a_count_is_not_rounding(rng):
    z, u = rng.normal(size=(2, 500))
    assert status(np.round(3 * z + 0.3 * u), z) == "tested"


def test_a_look_up_table_of_some_columns_is_determined(rng):
    a, b, other = rng.integers(8, size=(3, 400))
    x = rng.normal(size=(8, 8))[a, b]
    assert status(x, a, b, other, rng.normal(size=400)) == "determined"
    assert status(x, a, other, rng.normal(size=400)) == "tested"


def test_rare_events_in_rows_of_their_own_are_no_look_up_table(rng):
    z, x = np.r_[1.5, 3.5, 5.5, rng.integers(8, size=297)], 1.0 * (np.arange(300) < 3)
    assert status(x, z, rng.normal(size=300)) == "tested"


def test_heavy_tails_do_not_hide_the_noise():
    data = simulate("mixed", 200, 10, 3, 4)[0]
    result = ci_test(data[:, 4], data[:, 5], data[:, 6:])
    assert result.status == "tested"


def test_airfoils_displacement_is_fixed_by_the_run(real_tables):
    frame = pd.read_csv(real_tables / "airfoil.tsv", sep="\t")
    given = frame[["Attack", "Chord", "Velocity", "Frequency"]]
    assert ci_test(frame.Displacement, frame.Pressure, given).status == "determined"
