from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin import SDRCCCO, ci_test, discover
from dagsdr_plugin.data.repeats import repeated_rows
from dagsdr_plugin.data.table import Table

seeds = st.integers(0, 10_000)


def repeats(*columns, groups=None):
    return int(repeated_rows(Table.from_data(np.column_stack(columns), groups=groups)).sum())


@pytest.mark.parametrize("again", [1, 40, 400, 3600])
def test_repeated_measurements_count_once_in_every_interface(rng, again):
    data = rng.normal(size=(400, 3))
    data[:, 2] += data[:, 0]
    longer = np.r_[data, np.resize(data, (again, 3))]
    with pytest.warns(UserWarning, match=f"{again} of the {400 + again} rows repeat"):
        result = ci_test(*longer.T)
    assert (result.n, result.pvalue) == (400, ci_test(*data.T).pvalue)
    assert result.rows.tolist() == [True] * 400 + [False] * again
    with pytest.warns(UserWarning, match="counted once"):
        assert SDRCCCO(longer)(0, 1) == SDRCCCO(data)(0, 1)
        assert discover(longer).edges.equals(discover(data).edges)


@given(seeds)
def test_rounding_gaps_and_categories_hide_no_repeats(seed):
    data = np.random.default_rng(seed).normal(size=(500, 5))
    data[data[:, 0] > 1, 1] = np.nan
    assert repeats(np.tile(data.round(2), (2, 1))) == 500
    assert repeats(np.tile(np.c_[data[:, 0], data[:, 2] > 0], (2, 1))) == 500


def height_and_weight(rng):
    height, weight = rng.normal([[170], [75]], 10, (2, 2000)).round()
    return height, weight, weight / height**2


def design(rng):
    factors = np.array(list(product(range(15), range(14))) * 3, float)
    return factors, (factors.sum(axis=1) + rng.normal(size=630)).round(1)


BY_CHANCE = {
    "scales": lambda rng: [rng.integers(1, 6, (2000, 4))],
    "counts": lambda rng: [rng.poisson(30, (1000, 2))],
    "logarithms of counts": lambda rng: [np.log1p(rng.geometric(0.05, (1000, 2)))],
    "a count and a rare event": lambda rng: [rng.poisson(50, 1000), np.arange(1000) == 3],
    "close counts": lambda rng: [(k := rng.integers(0, 200, 1000)), k + rng.poisson(2, 1000)],
    "one rounded column": lambda rng: [(v := rng.normal(size=9000).round(3)), v > 2],
    "many zeros": lambda rng: [rng.lognormal(size=(600, 20)) * (rng.random((600, 1)) < 0.5)],
    "an index of others": height_and_weight,
    "a design": design,
}


@pytest.mark.parametrize("kind", BY_CHANCE)
@given(seeds)
def test_rows_that_chance_makes_equal_are_kept(kind, seed):
    assert repeats(*BY_CHANCE[kind](np.random.default_rng(seed))) == 0


def test_equal_rows_in_different_groups_are_kept(rng):
    twice = np.tile(rng.normal(size=(100, 3)), (2, 1))
    assert repeats(twice, groups=np.arange(200) // 10) == 0
    assert repeats(twice, groups=np.arange(200) % 10) == 100
    assert repeats(twice, groups=np.arange(200) % 100) == 0  # Traits of a hundred people.
