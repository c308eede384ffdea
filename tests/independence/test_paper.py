import numpy as np
import pytest

from dagsdr_plugin import SDRCCCO, ci_test
from dagsdr_plugin.independence.paper import MAX_ROWS
from tests.independence import dense_paper as dense


@pytest.mark.parametrize(("width", "dim"), [(0, 1), (1, 1), (1, 2), (3, 1), (3, 2)])
def test_matches_the_dense_equations(rng, width, dim):
    data = rng.normal(size=(70, 2 + width)) * 5 + 3
    data[:, :2] += np.cos(data[:, 2:] / 5).sum(axis=1, keepdims=True) * 4
    tester = SDRCCCO(data, procedure="paper", dim=dim, n_permutations=39, n_clusters=5)
    result = tester.test(0, 1, range(2, 2 + width))

    data = dense.standardise(data)
    u = dense.gsir(data[:, :2], data[:, 2:], dim) if width else np.empty((70, 0))
    np.testing.assert_allclose(np.abs(result.sufficient_predictors[0]), np.abs(u), atol=1e-3)
    place = tester.table.canonical_order().index
    pair = sorted([0, 1], key=place)
    dealt = tester.table.select([*pair, *sorted(range(2, 2 + width), key=place)]).canonical_rows()
    (x, y), u, orders = data[dealt][:, pair].T, u[dealt], tester.procedure._orders(70)
    if width:
        orders = tester.procedure.within_clusters(result.sufficient_predictors[0][dealt], orders)
    observed, *shuffled = (dense.statistic(x, y, u, order) for order in orders)
    assert result.statistic == pytest.approx(observed, rel=1e-3)
    assert result.pvalue == (1 + sum(value >= observed for value in shuffled)) / 40


def test_permutations_stay_within_clusters(rng):
    group = np.arange(60) % 2
    procedure = SDRCCCO(rng.normal(size=(60, 2)), procedure="paper", n_clusters=2).procedure
    orders = procedure.within_clusters(10.0 * group[:, None], procedure._orders(60))
    assert (orders[0] == np.arange(60)).all()
    assert (np.sort(orders) == np.arange(60)).all()
    assert (group[orders] == group).all()
    assert len(np.unique(orders, axis=0)) == len(orders)


def test_options_take_effect(collider):
    def run(**options):
        return ci_test(collider.a, collider.d, collider.c, procedure="paper", **options)

    assert (run().dims, run(dim=1).dims) == ((2, 2), (1, 1))
    assert len({run(seed=seed).pvalue for seed in range(4)}) > 1
    assert ci_test(collider.c, collider.d, procedure="paper", n_permutations=49).pvalue == 1 / 50


def test_refuses_long_tables_and_points_to_the_default(rng):
    with pytest.raises(ValueError, match=f"at most {MAX_ROWS} rows.*adaptive"):
        SDRCCCO(rng.normal(size=(MAX_ROWS + 1, 3)), procedure="paper")


def test_refuses_groups(rng):
    with pytest.raises(ValueError, match="cannot take groups"):
        ci_test(*rng.normal(size=(2, 60)), groups=np.arange(60) // 2, procedure="paper")
