"""What only tables of more than 5,000 rows reach."""

import numpy as np
import pytest

from comparisons.scenarios import NULLS
from dagsdr_plugin import ci_test
from dagsdr_plugin.harness.models import simulate
from dagsdr_plugin.independence.tester import Tester as Core
from dagsdr_plugin.regression import design
from dagsdr_plugin.regression.means import SAMPLED_FROM


@pytest.mark.parametrize("name", ["slope that jumps", "ridge", "little noise, curved", "jump"])
def test_rough_confounders_do_not_mislead(name, rng):
    pvalues = [ci_test(*NULLS["hard"][name](rng, 50_000)).pvalue for _ in range(5)]
    assert min(pvalues) > 0.001


def test_finds_a_faint_effect_beside_a_rough_confounder(rng):
    x, y, z = NULLS["hard"]["ridge"](rng, 50_000)
    assert ci_test(x, y + 0.04 * x, z).pvalue < 1e-6


def test_terms_do_not_grow_with_the_rows(monkeypatch):
    sizes, settle = [], design.Design.settle
    monkeypatch.setattr(design.Design, "settle", lambda d: (settle(d), sizes.append((d.n, d.size))))
    data = simulate("cos", 200_000, 5, 2, 4)[0]
    Core(data)(0, 1, [2, 3, 4])
    assert 13 < max(size for n, size in sizes if n == len(data)) < 100


def test_a_sample_chooses_the_scale_whatever_the_order_of_the_rows(rng):
    z, u, v = rng.normal(size=(3, SAMPLED_FROM))
    x, y, order = np.exp(2 * z + u), np.round(z + v), rng.permutation(SAMPLED_FROM)
    result = ci_test(x, y, z)
    # On normal scores the mean is linear in z; on x's own scale it is far from that.
    assert np.corrcoef(result.sufficient_predictors[0][:, 0], z)[0, 1] > 0.99
    assert ci_test(x[order], y[order], z[order]).pvalue == pytest.approx(result.pvalue, rel=1e-5)


def test_a_variable_that_the_set_determines_is_independent(rng):
    z = rng.normal(size=(SAMPLED_FROM, 2))
    assert ci_test(z[:, 0] - z[:, 1] ** 2, z[:, 0] + rng.normal(size=len(z)), z).pvalue == 1


def test_storing_terms_in_pieces_changes_nothing(monkeypatch, rng):
    data = NULLS["hard"]["maximum"](rng, 1500)
    expected = ci_test(*data).pvalue
    monkeypatch.setattr(design, "STORAGE_VALUES", 0)
    monkeypatch.setattr(design, "STORAGE_TERMS", 5)
    assert ci_test(*data).pvalue == pytest.approx(expected, rel=1e-6)
