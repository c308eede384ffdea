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
    result = discover(collider, method="pc", procedure=procedure)
    assert (result.adjacency == collider_arrows).all()
    assert str(result) == "a --> c\nb --> c\nc --> d"


def test_the_default_finds_a_collider(collider):
    assert str(discover(collider)) == "a --> c\nb --> c\nc --> d"


@settings(max_examples=6)
@given(models, seeds, st.sampled_from([0.01, 0.2]))
def test_skeleton_equals_causal_learns(model, seed, alpha):
    data = simulate(model, 150, 10, 3, seed)[0]
    found = discover(data, alpha, method="pc").adjacency
    assert ((found | found.T) == (pc(data, alpha, SDRCCCO, show_progress=False).G.graph != 0)).all()


def test_edges_and_separating_sets_report_real_tests(collider):
    result, tester = discover(collider, method="pc"), SDRCCCO(collider)
    for edge in result.edges.itertuples():
        assert edge.pvalue == pytest.approx(tester(edge.source, edge.target, edge.conditioning_set))
        assert tester(edge.source, edge.target) <= edge.pvalue * (1 + 1e-9) <= 0.01
        assert edge.basis == "independence tests"
        assert 0 < edge.evidence <= 1
    assert [result.separating_set("a", other) for other in "bcd"] == [(), None, ("c",)]


def test_max_depth(collider):
    assert len(discover(collider, method="pc", max_depth=0).edges) == 5


@pytest.mark.parametrize("method", ["order", "pc"])
@pytest.mark.parametrize("refine", [False, True])
def test_knowledge_by_name_overrules_the_data(collider, method, refine):
    result = discover(
        collider,
        method=method,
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
        ({"hidden": "yes"}, "hidden"),
        ({"refine": 2}, "refine"),
        ({"lags": -1}, "lags"),
        ({"bootstrap": 0.5}, "bootstrap"),
        ({"keep": ["e"]}, "keep: there is no column 'e'"),
        ({"knowledge": {"tiers": []}}, "knowledge must be the path"),
        ({"time": "a"}, "time needs lags"),
        ({"context": "a", "groups": "a"}, "only one of"),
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


def test_resamples_are_the_same_on_workers(collider):
    alone, spread = (discover(collider[:150], bootstrap=6, n_jobs=jobs) for jobs in (1, 2))
    assert alone.edges.equals(spread.edges)
    assert alone.stability.equals(spread.stability)


def test_a_knowledge_file_joins_the_options(collider, tmp_path):
    path = tmp_path / "knowledge.txt"
    path.write_text("/knowledge\naddtemporal\n1 d\n2 c\n\nforbiddirect\n\nrequiredirect\n")
    arcs = discover(collider, knowledge=path, required=[("a", "b")]).to_networkx().edges
    assert {("d", "c"), ("a", "b")} <= set(arcs)
    assert ("c", "d") not in arcs
    with pytest.raises(ValueError, match="contradictory"):
        discover(collider, knowledge=path, required=[("c", "d")])


def test_a_column_that_looks_like_an_identifier_can_be_kept(collider):
    frame = collider.assign(plot_id=(collider.d + 2 * collider.a).rank())
    assert not discover(frame, keep="plot_id").left_out


@pytest.mark.parametrize("method", ["order", "pc"])
def test_pairs_never_seen_together_are_named_and_end_nothing(collider, method):
    frame = collider.assign(
        a=collider.a[:207], d=collider.d[193:], e=(collider.b + collider.a)[:190]
    )
    with pytest.warns(UserWarning, match="too few rows to test: 'd' and 'e'"):
        result = discover(frame, method=method, bootstrap=3)
    assert result.untested == [("d", "e")]
    assert result.marks[2, 3]
    assert not result.marks[3, 4]


def test_rows_entered_twice_count_once(collider):
    with pytest.warns(UserWarning, match="400 of the 800 rows repeat"):
        result = discover(collider.loc[collider.index.repeat(2)])
    assert result.edges.equals(discover(collider).edges)
