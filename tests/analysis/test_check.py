import networkx as nx
import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import ci_test, discover
from dagsdr_plugin.analysis.check import check_graph
from dagsdr_plugin.harness.models import simulate

TRUE = [("a", "c"), ("b", "c"), ("c", "d")]


def test_a_true_graph_has_a_row_for_each_independence(collider):
    check = check_graph(collider, TRUE)
    tests = check.tests
    assert sorted(zip(tests.x, tests.y, tests.given, strict=True)) == [
        ("a", "b", ()),
        ("a", "d", ("c",)),
        ("b", "d", ("c",)),
    ]
    for row in tests.itertuples():
        alone = ci_test(collider[row.x], collider[row.y], collider[list(row.given)])
        assert (row.pvalue, row.strength) == pytest.approx((alone.pvalue, alone.strength))
    assert tests.pvalue.is_monotonic_increasing
    assert check.pvalue == tests.adjusted[0] == pytest.approx(min(1, 3 * tests.pvalue[0]))
    assert (check.missing, check.unsupported) == ([], [])
    assert "do not contradict" in str(check)


def test_names_and_draws_missing_and_unsupported_edges(collider, tmp_path):
    check = check_graph(collider, [("a", "b"), ("b", "c"), ("c", "d")])
    assert check.pvalue < 1e-6
    assert (check.missing, check.unsupported) == ([("a", "c")], [("a", "b")])
    assert "missing between a and c" in str(check)
    assert "a --> b has no support" in str(check)
    assert [line.dash for line in check.scene().lines[:4]] == ["dotted", "solid", "solid", "dashed"]
    for suffix in ("csv", "svg"):
        check.save(tmp_path / f"check.{suffix}")
    assert pd.read_csv(tmp_path / "check.csv").given[0] == "b"
    assert "seems to be missing" in (tmp_path / "check.svg").read_text("utf-8")


def test_one_missing_edge_is_named_once_though_many_tests_fail(collider):
    check = check_graph(collider, ["a --> c", "b --> c", "d"])
    assert (check.tests.adjusted < 0.05).sum() > 1
    assert check.missing == [("c", "d")]


def test_level_and_ranking():
    rejected = first = 0
    for seed in range(40):
        data, dag = simulate("cos", 300, 6, 2, seed)
        rejected += check_graph(data, dag).pvalue <= 0.05
        for a, b in np.argwhere(dag)[-1:]:
            dag[a, b] = 0
            worst = check_graph(data, dag).tests.loc[0, ["x", "y"]]
            first += set(worst) == {f"X{a + 1}", f"X{b + 1}"}
    assert rejected <= 4
    assert first >= 32


def test_the_form_and_the_order_change_nothing(collider, tmp_path):
    result = discover(collider, required=TRUE)
    for suffix in ("dot", "dagitty", "txt", "json", "csv"):
        result.save(tmp_path / f"g.{suffix}")
    expected = check_graph(collider, TRUE).tests
    shuffled = collider.sample(frac=1, random_state=0).iloc[:, ::-1]
    for graph in (TRUE[::-1], nx.DiGraph(TRUE), result, result.edges, *tmp_path.iterdir()):
        pd.testing.assert_frame_equal(check_graph(shuffled, graph).tests, expected)


def test_other_columns_may_hold_anything(collider):
    check = check_graph(collider.assign(notes=["see file", *range(399)]), TRUE)
    assert check.pvalue == check_graph(collider, TRUE).pvalue
    assert "not checked: notes" in str(check)
    with pytest.raises(ValueError, match="two columns are named 'a'"):
        check_graph(collider.rename(columns={"d": "a"}), TRUE)


def test_hidden_nodes(collider):
    seen = collider.drop(columns="c")
    check = check_graph(seen, TRUE)
    assert check.hidden == ["c"]
    assert check.tests[["x", "y"]].to_numpy().tolist() == [["a", "b"]]
    assert check_graph(collider, "dag { c [latent] a -> c b -> c c -> d }").hidden == ["c"]
    assert check_graph(seen, ["a <-> d", "b o-> d"]).pvalue == check.pvalue
    assert check_graph(seen, ["a --> d", "d --> b"]).pvalue < 1e-6
    typed = check_graph(collider.rename(columns={"c": "crop"}), ["a -> crops -> d"])
    assert "crops (did you mean crop?)" in str(typed)
    assert np.isnan(typed.pvalue)


def test_an_untestable_pair_ends_nothing(collider):
    collider.loc[:199, "a"] = collider.loc[200:, "b"] = np.nan
    check = check_graph(collider.assign(k=1), [*TRUE, ("k", "d")])
    assert check.tests.pvalue.isna().tolist() == [False] * 2 + [True] * 4
    assert check.pvalue > 0.05
    assert check.unsupported == []


def test_groups_and_categories(rng):
    person = np.repeat(np.arange(60), 10)
    x, y = 3 * rng.normal(size=(2, 60))[:, person] + rng.normal(size=(2, 600))
    table = pd.DataFrame(
        {"person": person, "x": x, "y": y + 0.15 * x.reshape(60, 10).mean(1)[person]}
    )
    assert (
        check_graph(table, ["x", "y"]).pvalue
        < check_graph(table, ["x", "y"], groups="person").pvalue / 100
    )
    code = rng.integers(30, size=600)
    table = pd.DataFrame({"code": code, "x": x})
    typed = check_graph(table, ["code", "x"], categorical=["code"]).pvalue
    assert typed == pytest.approx(ci_test(code, x, categorical=["x"]).pvalue)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([("A", "B")], "fewer than two"),
        (["a -> b -> c -> a"], "cycle"),
        (["a -- b -- c -- d -- a"], "no DAG"),
    ],
)
def test_refusals(collider, graph, message):
    with pytest.raises(ValueError, match=message):
        check_graph(collider, graph)
