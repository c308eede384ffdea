import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.data.canonical import scramble
from dagsdr_plugin.numerics.sorting import count_distinct, levels_of

cells = st.one_of(st.integers(-1, 5), st.floats(allow_infinity=False), st.floats(1, 1 + 1e-9))


def check(column):
    levels = levels_of(column)
    expected = np.unique(column, return_inverse=True, return_counts=True)
    for found, wanted in zip((levels.values, levels.of_row, levels.counts), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


@given(st.one_of(st.lists(cells, max_size=80), st.lists(st.integers(0, 9), max_size=80)))
def test_levels_match_numpy(values):
    check(np.array(values, float))


@pytest.mark.parametrize("offset", [0, -7, 1e12, 2.0**53, 1e300])
@pytest.mark.parametrize("decimals", [0, 1])
def test_whole_numbers_and_ties_match_numpy_at_any_offset(rng, offset, decimals):
    check(offset + np.r_[0, 3 * rng.normal(size=2000)].round(decimals))


@given(st.lists(st.integers(0, 50), max_size=60))
def test_distinct_hashes_are_counted(values):
    assert count_distinct(scramble(np.array(values, np.uint64))) == len(set(values))
