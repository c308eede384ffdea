import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin import SDRCCCO, discover
from dagsdr_plugin.harness.models import MODELS, simulate

models, seeds = st.sampled_from(MODELS), st.integers(0, 1000)


@pytest.mark.parametrize("procedure", ["adaptive", "paper"])
def test_finds_a_collider(collider, collider_arrows, procedure):
    result = discover(collider, procedure=procedure)
    assert (result.adjacency == collider_arrows).all()
    assert str(result) == "a --> c\nb --> c\nc --> d"


@settings(max_examples=15)
@given(models, seeds, st.booleans(), st.permutations(range(10)))
def test_column_order_changes_nothing_and_there_is_no_cycle(model, seed, refine, order):
    data = simulate(model, 120, 10, 3, seed)[0]
    expected = discover(data, 0.1, refine=refine).adjacency
    assert (
        discover(data[:, order], 0.1, refine=refine).adjacency == expected[np.ix_(order, order)]
    ).all()
    assert nx.is_directed_acyclic_graph(nx.DiGraph(expected > expected.T))


@settings(max_examples=15)
@given(models, seeds, st.sampled_from([0.01, 0.2]))
def test_skeleton_equals_causal_learns(model, seed, alpha):
    data = simulate(model, 150, 10, 3, seed)[0]
    found = discover(data, alpha).adjacency
    assert ((found | found.T) == (pc(data, alpha, SDRCCCO, show_progress=False).G.graph != 0)).all()


def test_edges_and_separating_sets_report_real_tests(collider):
    result, tester = discover(collider), SDRCCCO(collider)
    for edge in result.edges.itertuples():
        assert edge.pvalue == tester(edge.source, edge.target, edge.conditioning_set)
        assert tester(edge.source, edge.target) <= edge.pvalue <= 0.01
        assert edge.basis == "independence tests"
        assert 0 < edge.evidence <= 1
    assert [result.separating_set("a", other) for other in "bcd"] == [(), None, ("c",)]


def test_max_depth(collider):
    assert len(discover(collider, max_depth=0).edges) == 5


@pytest.mark.parametrize("refine", [False, True])
def test_knowledge_by_name_overrules_the_data(collider, refine):
    result = discover(
        collider,
        refine=refine,
        required=[("a", "b")],
        tiers=[["d"], ["c"]],
        forbidden=[("b", "c"), ("c", "b")],
    )
    arcs = result.to_networkx().edges
    assert {("a", "b"), ("d", "c")} <= set(arcs)
    assert not {("b", "a"), ("c", "d"), ("b", "c"), ("c", "b")} & set(arcs)
    assert arcs["a", "b"]["basis"] == "knowledge"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "contradictory"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle"),
        ({"required": [("a", "b")], "tiers": [["b"], ["a"]]}, "contradictory"),
        ({"tiers": [["a"], ["a", "b"]]}, "'a' is in two tiers"),
        ({"forbidden": [("a", "e")]}, "no column 'e'"),
        ({"forbidden": ("a", "b")}, "pairs"),
        ({"alpha": 5}, "alpha"),
        ({"max_depth": -1}, "max_depth"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"method": "ges"}, "method"),
        ({"alpha": 0.001, "procedure": "paper"}, "n_permutations"),
    ],
)
def test_refusals(collider, options, message):
    with pytest.raises(ValueError, match=message):
        discover(collider, **options)


def test_copies_constants_and_identifiers_are_named_and_cost_no_edge(collider, rng):
    frame = collider.assign(
        log_c=np.log(collider.c + 10), one=1, row=range(400), patient_id=rng.permutation(400) * 3,
        name=[f"n{k}" for k in range(400)],
    )  # fmt: skip
    with pytest.warns(
        UserWarning, match="'log_c' is a copy of 'c'; 'one' is constant; 'row' is an"
    ):
        result = discover(frame)
    assert list(result.left_out) == ["log_c", "one", "row", "patient_id", "name"]
    assert str(result) == "a --> c\nb --> c\nc --> d\nc --- log_c"


def test_a_table_with_nothing_to_search_gives_an_empty_graph():
    with pytest.warns(UserWarning, match="constant"):
        result = discover(np.ones((30, 3)), refine=True, bootstrap=2)
    assert result.adjacency.tolist() == [[0] * 3] * 3


def test_ranks_and_years_are_not_identifiers(collider):
    assert not discover(collider.rank().assign(year=range(1600, 2000))).left_out


def test_sets_without_enough_rows_are_passed_over(collider):
    frame = collider[["b", "c", "d"]].copy()
    for k, name in enumerate(frame):
        frame.loc[k::3, name] = np.nan
    assert len(discover(frame).edges) == 3


def test_bootstrap_is_seeded_and_finds_no_dependence_in_noise(collider, rng):
    frame = pd.concat([collider, pd.DataFrame(rng.normal(size=(400, 3))).add_prefix("n")], axis=1)
    result = discover(frame, bootstrap=20)
    assert result.edges.equals(discover(frame, bootstrap=20).edges)
    true = result.edges.set_index(["source", "target"]).loc[[("a", "c"), ("b", "c"), ("c", "d")]]
    assert (true.stability > 0.6).all()
    assert (true.direction_stability.between(0.5, true.stability)).all()
    assert result.stability.iloc[4:].to_numpy().mean() < 0.03
