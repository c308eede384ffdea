import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin.data.table import Table
from dagsdr_plugin.results.curves import Fitter

SHAPES = [
    (lambda x: x, "+"),
    (lambda x: -np.exp(x), "-"),
    (lambda x: 3.0 * (x > 0.3), "+"),
    (lambda x: 3 * np.maximum(x, 0), "+"),
    (lambda x: -3 * np.tanh(3 * x), "-"),
    (lambda x: x**3, "+"),
    (lambda x: x**2, "~"),
    (lambda x: 2 * np.sin(2.5 * x), "~"),
]


def sign(x, y, *given, groups=None, either_way=False):
    table = Table.from_data(pd.DataFrame(dict(enumerate([x, y, *given]))), groups=groups)
    return Fitter(table)([(0, 1), (1, 0)][: 1 + either_way], tuple(range(2, table.n_columns))).sign


@given(st.integers(0, 10**6), st.sampled_from(SHAPES), st.sampled_from([300, 3000]))
def test_the_sign_is_that_of_the_effect_beside_a_confounder(seed, shape, n):
    z, u, v = np.random.default_rng(seed).normal(size=(3, n))
    x = 0.6 * z + 0.8 * u
    assert sign(1e6 * x, 1e-6 * (shape[0](x) - 5 * z + v), z) == shape[1]


def test_categories_go_by_their_names(rng):
    x, noise = rng.normal(size=(2, 500))
    assert sign(np.where(x > 1, "yes", "no"), x + noise) == "+"
    assert sign(np.where(x > 1, "no", "yes"), x + noise) == "-"
    assert sign(x, np.where(x + noise > -1, "yes", "no")) == "+"
    assert sign(pd.cut(x, [-9, 0, 1, 9], labels=["low", "mid", "high"]), x + noise) == "+"
    assert sign(np.array(list("abc"))[np.digitize(x, [0, 1])], x + noise) == "~"


def test_an_edge_without_a_direction_of_effect(rng):
    x, noise = rng.normal(size=(2, 500))
    spreads = [sign(x, np.exp(x / 2) * rng.permutation(noise)) for _ in range(20)]
    assert spreads.count("~") >= 16
    assert sign((x - 0.5) ** 2 + noise / 5, x, either_way=True) == "~"


def test_outliers_do_not_hide_a_sign(rng):
    x = rng.normal(size=500)
    assert [sign(x, x + rng.standard_cauchy(500)) for _ in range(20)].count("+") >= 17


def test_a_weak_effect_in_a_long_table_takes_more_rows(rng):
    x, noise = rng.normal(size=(2, 200_000))
    assert sign(x, noise - 0.015 * x) == "-"


def test_within_groups_and_with_gaps(rng):
    group = np.repeat(np.arange(50), 8)
    x, noise, z = rng.normal(size=(3, 400))
    assert sign(x + group, group - x + noise, groups=group) == "-"
    assert sign(group, group + noise, groups=group) == "+"
    z[5:], x[:100] = np.nan, np.nan
    assert sign(x, x + noise, z) == "+"


def test_plot_edge_draws_the_curve_over_the_partial_residuals(collider, drawn):
    result = drawn(["a --> c", "b --> c", "c --> d"], collider)
    (ax,) = result.plot_edge("c", "a").axes
    x, fit = ax.lines[0].get_data()
    assert np.std(fit - x**2) < 0.15
    a, residual = ax.collections[0].get_offsets().T
    assert np.std(residual - a**2) == pytest.approx(1, abs=0.15)
    assert ax.get_xlabel() == "a"
    undirected = drawn(["c --- d"], collider)
    assert [undirected.panels(*ends)[0].x_label for ends in ("cd", "dc")] == ["c", "d"]


def test_plot_edge_shows_what_separates_a_pair(collider, drawn):
    result = drawn(["a --> c", "b --> c", "c --> d"], collider)
    axes = result.plot_edge("d", "b").axes
    assert [ax.get_xlabel() for ax in axes] == [
        "predictor of d",
        "predictor of b",
        "predictor of d",
    ]
    assert abs(np.corrcoef(axes[0].collections[0].get_offsets().T)[0, 1]) > 0.8
    assert result.plot_edge("a", "b").axes[0].get_ylabel() == "b"
    with pytest.raises(ValueError, match="no rows"):
        drawn(["a --> b"]).plot_edge("a", "b")
