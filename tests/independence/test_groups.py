"""The test on rows that come in groups."""

import numpy as np
import pytest

from comparisons.groups import ALTERNATIVES, LAYOUTS, NULLS, Draw, pvalues
from dagsdr_plugin import ci_test


def rate(name, layout, repeats):
    model = (NULLS | ALTERNATIVES)[name]
    return (pvalues(name, model, LAYOUTS[layout], repeats, 0)[0] < 0.05).mean()


@pytest.mark.parametrize("layout", ["20, unequal", "20 x 30"])
def test_holds_its_level_with_twenty_groups(layout):
    assert np.mean([rate(name, layout, 15) for name in NULLS]) <= 0.07


def test_means_of_unequal_groups_do_not_tie_their_size_to_a_trait():
    assert rate("visit and treatment", "500 of 1 to 3", 15) <= 0.2


def test_errors_of_the_fit_that_come_from_group_effects_are_removed():
    assert rate("strong group effects", "20 x 30", 50) <= 0.1


@pytest.mark.parametrize("name", ALTERNATIVES)
def test_has_power(name):
    assert rate(name, "200 x 5", 15) >= 0.8


def test_groups_of_one_row_change_nothing(rng):
    x, y, z = rng.normal(size=(3, 100))
    assert ci_test(x, y, z, groups=np.arange(100)).pvalue == pytest.approx(ci_test(x, y, z).pvalue)


def test_columns_that_are_constant_in_groups_count_once(rng):
    z, u, v = rng.normal(size=(3, 80))
    groups = np.arange(80).repeat(rng.integers(1, 9, 80))
    x, y = z + u, z + u / 4 + v
    found = ci_test(x[groups], y[groups], z[groups], groups=groups)
    assert found.pvalue == pytest.approx(ci_test(x, y, z).pvalue, rel=1e-4)
    assert found.sufficient_predictors[0].shape == (found.n, 1)


def test_a_group_level_column_does_not_determine_another(rng):
    draw = Draw(rng, np.full(30, 20))
    age, treated = draw(1), draw(1) > 0
    result = ci_test(treated, age + 2 * treated + draw(), age, groups=draw.groups)
    assert (result.status, result.pvalue < 0.01) == ("tested", True)


def test_conditioning_on_the_group_removes_a_shared_effect(rng):
    draw = Draw(rng, np.full(40, 6))
    shared, label = 2 * draw(1), np.char.add("site ", draw.groups.astype(str))
    x, y = shared + draw(0), shared + draw(0)
    assert ci_test(x, y, groups=label).pvalue < 0.001
    assert ci_test(x, y, label, groups=label).pvalue > 0.01


@pytest.mark.parametrize("given", [False, True])
def test_a_balanced_design_is_independent(rng, given):
    draw = Draw(rng, np.full(30, 4))
    treated = draw(1) > 0
    z = treated + draw(0) if given else None
    result = ci_test(draw.visits(), treated, z, groups=draw.groups)
    assert (result.status, result.pvalue > 0.9) == ("tested", True)


def test_a_sum_of_the_set_is_determined(rng):
    a, b, y = rng.normal(size=(3, 120))
    assert ci_test(a + b, y, np.c_[a, b], groups=np.arange(120) // 4).status == "determined"


def test_a_constant_is_not_tested(rng):
    result = ci_test(np.ones(90), rng.normal(size=90), groups=np.arange(90) // 3)
    assert (result.status, result.pvalue) == ("constant", 1)


def test_too_few_groups_are_refused(rng):
    with pytest.raises(ValueError, match="too few groups: 5"):
        ci_test(*rng.normal(size=(2, 100)), groups=np.arange(100) % 5)
