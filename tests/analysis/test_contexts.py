import numpy as np
import pandas as pd
import pytest

from comparisons.design_models import autoregressive
from dagsdr_plugin import discover

CONDITION = np.repeat(["control", "drug", "heat"], 200)
DRUG, HEAT = CONDITION == "drug", CONDITION == "heat"


def chain(kind="shift"):
    """Return a linear Gaussian chain a, b, c, which no one condition can direct, and a column d.

    The drug acts on b, and heat shifts a and d.
    """
    a, u, v, d = np.random.default_rng(5).normal(size=(4, 600))
    a, d = a + 2 * HEAT, d + 2 * HEAT
    b = np.where(DRUG, {"shift": a - 2, "mechanism": -2 * a**2, "set": -2}[kind], a) + u
    return pd.DataFrame({"a": a, "b": b, "c": b + v, "d": d, "condition": CONDITION})


def lines(result):
    return {line for line in str(result).splitlines() if not line.startswith("condition")}


@pytest.mark.parametrize("kind", ["shift", "mechanism", "set"])
@pytest.mark.parametrize("options", [{}, {"method": "pc"}, {"hidden": True}])
def test_conditions_direct_edges_and_add_none(kind, options):
    result = discover(chain(kind), context="condition", **options)
    assert result.moved == {"control": [], "drug": ["b"], "heat": ["a", "d"]}
    assert lines(result) == {"a --> b", "b --> c"}


def test_targets_are_required_and_can_name_a_baseline():
    result = discover(chain(), context="condition", targets={"control": [], "drug": ["b", "d"]})
    assert result.baselines == {"condition": "control"}
    assert result.moved == {"drug": ["b", "d"], "heat": ["a", "d"]}


def test_each_of_several_columns_is_a_context():
    table = chain().drop(columns="condition").assign(drug=DRUG, heat=HEAT * 1)
    result = discover(table, context=["drug", "heat"], targets={"drug": "b"})
    assert set(str(result).splitlines()) == {
        "a --> b", "b --> c", "drug --> b", "heat --> a", "heat --> d",
    }  # fmt: skip


def test_many_sites_with_small_shifts_add_no_edge(rng):
    site = np.arange(1200) % 40
    table = pd.DataFrame(rng.normal(size=(1200, 4)) + 0.5 * rng.normal(size=(40, 1))[site])
    edges = discover(table.assign(site=site), 0.001, context="site").edges
    assert set(edges.source) == {"site"}


def test_the_names_and_order_of_conditions_change_nothing():
    table = chain()
    other = table.replace({"control": "z", "drug": "y", "heat": "x"}).sample(frac=1, random_state=0)
    first, second = (discover(t, context="condition", bootstrap=2) for t in (table, other))
    assert sorted(first.edges.pvalue) == pytest.approx(sorted(second.edges.pvalue))
    assert first.stability.equals(second.stability)
    assert first.moved["heat"] == second.moved["x"]


def test_a_column_held_at_one_value_is_a_target():
    table = chain().assign(
        b=lambda t: t.b.mask(DRUG, 0), c=lambda t: t.c.mask(DRUG, t.c - chain().b)
    )
    result = discover(table, context="condition")
    assert result.moved["drug"] == ["b"]


@pytest.mark.parametrize("context", [None, "policy"])
def test_a_switch_in_time_is_not_taken_for_a_trend(rng, context):
    policy = np.arange(400) > 150
    table = autoregressive(rng, 400, 2, 0.3).add(np.arange(400) / 100, axis=0)
    edges = discover(
        table.assign(policy=policy, x1=table.x1 + 2 * policy), lags=1, context=context
    ).edges
    assert {(a, b) for a, b in zip(edges.source, edges.target, strict=True) if a != b} == {
        ("policy", "x1")
    }


def test_a_context_combines_with_lags(rng):
    table = autoregressive(rng, 600, 2, 0.5).assign(
        pump=np.arange(600) % 3 == rng.integers(3, size=600)
    )
    table["x1"] = table.x0.shift(1) + 2 * table.pump + rng.normal(size=600)
    result = discover(table, lags=1, context="pump")
    assert set(str(result).splitlines()) == {"x0[t-1] --> x0", "x0[t-1] --> x1", "pump --> x1"}


@pytest.mark.parametrize(
    ("condition", "options", "message"),
    [
        ("same", {}, "'condition' is constant"),
        (["odd", *CONDITION[1:]], {}, "only one row in the condition 'odd'"),
        ([None, *CONDITION[1:]], {}, "'condition' is missing at row position 0"),
        (np.arange(600) // 2, {}, "300 conditions.*groups"),
        (CONDITION, {"targets": {"drug": ["mek"]}}, "targets: there is no column 'mek'"),
        (CONDITION, {"targets": {"cold": ["a"]}}, "no condition 'cold'.*'heat'"),
        (CONDITION, {"targets": {"drug": ["condition"]}}, "nothing causes"),
        (CONDITION, {"targets": ["a"]}, "targets must map"),
        (CONDITION, {"targets": {"drug": "a"}, "context": None}, "targets needs context"),
        (CONDITION, {"context": "site"}, "context: there is no column 'site'"),
        (CONDITION, {"required": [("a", "condition")]}, "contradictory"),
        (CONDITION, {"targets": {"drug": "a"}, "forbidden": [("condition", "a")]}, "contradictory"),
        (CONDITION, {"groups": np.arange(600) // 100}, "6 groups are too few"),
    ],
)
def test_refusals(condition, options, message):
    with pytest.raises(ValueError, match=message):
        discover(chain().assign(condition=condition), **({"context": "condition"} | options))
