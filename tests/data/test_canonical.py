"""The content decides: not the order of rows or columns, the units or the categories' names."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.data.table import Table
from dagsdr_plugin.independence.tester import Tester as Core

seeds = st.integers(0, 10_000)
KINDS = {
    "continuous": lambda v: v,
    "ties": lambda v: v.round(),
    "ranks": lambda v: v.argsort().argsort(),
    "halves": lambda v: (v > np.median(v)) * 1.0,
    "balanced category": lambda v: np.array(list("abcd"))[v.argsort().argsort() % 4],
    "category": lambda v: np.array(list("pqr"))[np.digitize(v, [-0.5, 1])],
    "gaps": lambda v: np.where(v > 1, np.nan, v),
}
kinds = st.lists(st.sampled_from(list(KINDS)), min_size=4, max_size=7)


def awkward(seed, kinds, n=96):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(len(kinds), n)) + rng.normal(size=n)
    return pd.DataFrame({f"v{j}": KINDS[kind](latent[j]) for j, kind in enumerate(kinds)})


def disguised(frame, seed):
    """The same table in another order, in other units and under other labels."""
    rng = np.random.default_rng(seed + 1)
    frame = frame.iloc[rng.permutation(len(frame)), rng.permutation(frame.shape[1])].copy()
    for name, column in frame.items():
        if column.dtype.kind in "if":
            frame[name] = column * rng.choice([2.54, -1e-3, 1e9]) + 0.1 * column.std()
        else:
            levels = column.unique()
            frame[name] = column.map(dict(zip(levels, rng.permutation(levels), strict=True)))
    return frame


def canonical(frame):
    table = Table.from_data(frame)
    return table.select(table.canonical_order(), table.canonical_rows())


@given(seeds, kinds)
def test_a_disguised_table_has_the_same_canonical_form(seed, kinds):
    frame = awkward(seed, kinds)
    first, second = canonical(frame), canonical(disguised(frame, seed))
    assert first.names == second.names
    for j, (ours, theirs) in enumerate(zip(first.values, second.values, strict=True)):
        if first.categorical[j]:
            assert ours.tolist() == theirs.tolist()
        assert abs(pd.Series(ours).corr(pd.Series(theirs))) == pytest.approx(1)


@given(seeds, kinds)
def test_a_disguised_table_has_the_same_pvalues(seed, kinds):
    frame = awkward(seed, kinds)
    first, second = Core(frame), Core(disguised(frame, seed))
    for given_set in ([], ["v2"], ["v2", "v3"]):
        assert second("v0", "v1", given_set) == pytest.approx(first("v0", "v1", given_set), 1e-5)


@given(seeds)
def test_a_change_of_sign_keeps_the_order_of_the_rows(seed):
    data = np.random.default_rng(seed).normal(size=(150, 2))
    first, second = Table.from_data(data), Table.from_data(data * [1, -1])
    assert first.canonical_rows().tolist() == second.canonical_rows().tolist()


def test_names_decide_only_a_true_symmetry(rng):
    design = pd.DataFrame(list(product([0, 1], repeat=3)) * 3, columns=["b", "c", "a"])
    assert canonical(design).names == ["a", "b", "c"]
    assert np.array_equal(canonical(design).values, canonical(design[::-1][["c", "a", "b"]]).values)
    trial = design.assign(y=design.b + rng.normal(size=24))
    renamed = trial.set_axis(["c", "a", "b", "y"], axis=1)
    assert Table.from_data(trial).canonical_order() == Table.from_data(renamed).canonical_order()


def test_any_stretch_of_the_canonical_rows_is_a_fair_sample(rng):
    table = Table.from_data(np.sort(rng.integers(0, 2, (4000, 2)), axis=0))
    rows = table.canonical_rows()
    assert sorted(rows) == list(range(4000))
    assert table.values[0, rows[:400]].mean() == pytest.approx(0.5, abs=0.1)


def test_codes_go_by_frequency_and_keep_their_labels():
    table = Table.from_data(pd.DataFrame({"site": ["b", "a", None, "a", "c", "a", "c"]}))
    assert table.labels == [["a", "c", "b"]]
    np.testing.assert_array_equal(table.values[0], [2, 0, np.nan, 0, 1, 0, 1])
