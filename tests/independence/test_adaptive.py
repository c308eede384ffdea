import numpy as np
import pandas as pd
import pytest
from scipy import stats

from comparisons.scenarios import ALTERNATIVES, MODIFIED, NULLS
from dagsdr_plugin import ci_test

ALL_NULLS = NULLS["reference"] | NULLS["hard"] | NULLS["correlated"]


def pvalues(model, n, repeats):
    rng = np.random.default_rng(11)
    return np.array([ci_test(*model(rng, n)).pvalue for _ in range(repeats)])


@pytest.mark.parametrize("name", ALL_NULLS)
def test_holds_its_level(name):
    # A rate of 0.08 passes the first bound but once in a thousand.
    found = pvalues(ALL_NULLS[name], 400, 60)
    assert (found < 0.05).mean() <= 0.2
    assert found.min() > 1e-5


@pytest.mark.parametrize("name", ALTERNATIVES["reference"])
def test_has_power(name):
    assert (pvalues(ALTERNATIVES["reference"][name], 200, 100) < 0.05).mean() >= 0.65


@pytest.mark.parametrize("name", MODIFIED)
def test_has_power_for_an_effect_that_the_set_modifies(name):
    n, model = MODIFIED[name]
    assert (pvalues(model, n, 60) < 0.05).mean() >= 0.55


@pytest.mark.parametrize("driven_by_s", [0, 5])
def test_holds_its_level_on_categories_of_many_levels(driven_by_s):
    def model(rng, n):
        z = rng.normal(size=n)
        x, y = (np.round(driven_by_s * z + 10 * rng.normal(size=n)) for _ in range(2))
        return np.char.add("x", x.astype(str)), np.char.add("y", y.astype(str)), z

    assert (pvalues(model, 1000, 40) < 0.05).mean() <= 0.15


def test_null_pvalues_are_close_to_uniform():
    assert stats.kstest(pvalues(ALL_NULLS["cosine fork"], 300, 1000), "uniform").statistic < 0.06


def test_several_columns_are_tested_jointly(rng):
    x, (z, noise) = rng.normal(size=(400, 2)), rng.normal(size=(2, 400))
    parity = np.sign(x[:, 0]) * np.sign(x[:, 1])
    assert ci_test(x, parity + noise / 2, z).pvalue < 1e-6
    null = pvalues(
        lambda r, n: (lambda z: (z + r.normal(size=(n, 3)), z**2 + r.normal(size=(n, 2)), z))(
            r.normal(size=(n, 1))
        ),
        200,
        200,
    )
    assert 0.01 <= (null < 0.05).mean() <= 0.11


@pytest.mark.parametrize("name", ["slope that jumps", "ridge", "little noise, curved", "maximum"])
def test_rough_confounders_do_not_mislead_a_long_table(name):
    assert pvalues(ALL_NULLS[name], 20_000, 3).min() > 0.001


def test_finds_a_faint_effect_beside_a_rough_confounder(rng):
    x, y, z = ALL_NULLS["ridge"](rng, 50_000)
    assert ci_test(x, y + 0.04 * x, z).pvalue < 1e-6


def test_holds_its_level_on_real_columns(real_tables):
    pytest.importorskip("sklearn")
    from comparisons.real_nulls import real_null

    models = [real_null(real_tables, table, "kernel", 1000) for table in ("sachs", "airfoil")]
    found = np.concatenate([pvalues(model, 1500, 40) for model in models])
    assert (found < 0.05).mean() <= 0.14
    assert found.min() > 1e-4


def test_holds_its_level_on_wide_sets_of_real_columns(real_tables):
    """Without the kernel fit these two reject about a quarter of the time."""
    from comparisons.real_nulls import real_null

    cases = ("sachs", 1001, 1000), ("auto_mpg", 1004, 200)
    found = [
        pvalues(real_null(real_tables, table, "kernel", seed, wide=True), n, 80)
        for table, seed, n in cases
    ]
    assert (np.concatenate(found) < 0.05).mean() <= 0.11


def test_real_tables_give_one_pvalue_in_any_order_and_units(real_tables, rng):
    for table in ("airfoil", "covertype", "auto_mpg"):
        values = pd.read_csv(real_tables / f"{table}.tsv", sep="\t").to_numpy(float)[:1500]
        for _ in range(4):
            chosen = values[:, rng.permutation(values.shape[1])[:5]]
            changed = (rng.permutation(chosen) + 3.3) * rng.choice([-2.54, 1e-3], 5)
            expected = ci_test(chosen[:, 0], chosen[:, 1], chosen[:, 2:]).pvalue
            found = ci_test(changed[:, 1], changed[:, 0], changed[:, :1:-1]).pvalue
            assert np.log(found) == pytest.approx(np.log(expected), rel=1e-5, abs=1e-5)
