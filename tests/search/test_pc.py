"""PC with the real test: gaps, exact relations and knowledge."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin.data.table import Table
from dagsdr_plugin.execution.runner import running
from dagsdr_plugin.graph.graphs import extension
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.independence.result import Status
from dagsdr_plugin.independence.tester import Tester as Core
from dagsdr_plugin.search.evidence import decide
from dagsdr_plugin.search.pc import pc_search
from dagsdr_plugin.search.problem import Problem

seeds = st.integers(0, 1000)


def search(columns, search=pc_search, **knowledge):
    table = Table.from_data(pd.DataFrame(columns))
    options = dict.fromkeys(["forbidden", "required", "tiers"]) | knowledge
    with running(Core(table)) as ask:
        return search(Problem(table, ask, 0.01, None, Knowledge.parse(table.names, **options)))


def normal(seed, columns, n=600):
    return np.random.default_rng(seed).normal(size=(columns, n))


def seen(values, rows):
    return np.where(np.arange(len(values)) < rows, values, np.nan)


@settings(max_examples=20)
@given(seeds, st.integers(15, 45), st.integers(1, 2))
def test_an_edge_outlives_columns_that_are_seldom_seen(seed, rows, count):
    a, u, *noise = normal(seed, 2 + count)
    third = {f"c{k}": seen(a + 0.4 * v, rows) for k, v in enumerate(noise)}
    assert search({"a": a, "y": 0.4 * a + u} | third).graph.adjacent(0, 1)


def test_a_mediator_with_gaps_still_separates():
    a, u, v = normal(0, 3)
    found = search({"a": a, "m": seen(a + u, 300), "y": a + u + v})
    assert found.graph.pairs() == [(0, 1), (1, 2)]
    assert found.tests[0, 2].verdict.n == 300


def test_an_edge_outlives_a_column_that_is_missing_where_it_shows():
    a, u, v = normal(0, 3)
    y = 3 * (a > 1) + u
    assert search({"a": a, "y": y, "c": np.where(a > 1, np.nan, a + v)}).graph.adjacent(0, 1)


def test_a_column_that_only_costs_rows_leaves_the_set():
    a, u, v, w = normal(0, 4)
    columns = {"a": a, "y": a + u + v, "m": a + u, "idle": seen(w, 40)}
    tests = search(columns, lambda problem: decide(problem, [((0, 1), [(2, 3)])], ""))
    assert tests[0, 1].given == (2,)
    assert tests[0, 1].verdict.pvalue > 0.01


def test_an_untestable_pair_is_reported_and_directs_nothing():
    m, u, v = normal(0, 3)
    found = search({"a": seen(m + u, 300), "m": m, "b": seen(m[::-1] + v, 300)[::-1]})
    assert found.tests[0, 2].verdict.status is Status.TOO_FEW_ROWS
    assert found.graph.undirected() == found.graph.pairs() == [(0, 1), (1, 2)]


@settings(max_examples=10)
@given(seeds, st.sampled_from([1, 2, 12]), st.sampled_from([np.add, np.subtract]))
def test_a_rounded_total_leaves_its_effect_an_edge(seed, decimals, combine):
    a, b, u = normal(seed, 3)
    columns = {"a": a, "b": b, "total": combine(a, b), "y": combine(a, b) + u}
    neighbours = search(pd.DataFrame(columns).round(decimals)).graph.neighbours(3)
    assert 2 in neighbours or neighbours == {0, 1}


def test_a_measurement_that_names_the_run_takes_no_edge_from_its_settings(rng):
    setting, drift = np.repeat(np.arange(100) % 4, 10), np.repeat(rng.normal(size=100), 10)
    reading = setting + drift
    found = search({"setting": setting, "reading": reading, "y": reading + rng.normal(size=1000)})
    assert found.graph.adjacent(0, 2)


def test_airfoils_pressure_keeps_its_causes(real_tables):
    table = pd.read_csv(real_tables / "airfoil.tsv", sep="\t")
    neighbours = search(table).graph.neighbours(list(table).index("Pressure"))
    assert len(neighbours) == 5


@settings(max_examples=10)
@given(seeds)
def test_a_later_column_removes_no_earlier_edge(seed):
    a, u, v = normal(seed, 3, 500)
    b = 0.7 * a + u
    found = search({"a": a, "b": b, "c": b + 0.2 * v}, tiers=list("abc"))
    assert {(0, 1), (1, 2)} <= set(found.graph.arrows())


def test_a_pair_forbidden_both_ways_still_collides():
    a, b, u = normal(0, 3)
    found = search({"a": a, "b": b, "y": a + b + u}, forbidden=[("a", "b"), ("b", "a")])
    assert found.graph.arrows() == [(0, 2), (1, 2)]


def awkward(seed):
    """A DAG in the order of its columns, and a table with ties, categories and gaps."""
    rng = np.random.default_rng(seed)
    dag, values = np.triu(rng.random((8, 8)) < 0.3, 1), rng.normal(size=(500, 8))
    for j in range(8):
        values[:, j] += np.tanh(values) @ dag[:, j] * 1.5
        values[:, j] = [values[:, j], values[:, j].round(), values[:, j] > 0][j % 3]
    values[rng.random(values.shape) < 0.1 * (np.arange(8) % 2)] = np.nan
    return dag, values


@pytest.mark.parametrize("seed", range(4))
def test_true_knowledge_loses_no_right_edge_or_arrow(seed):
    dag, values = awkward(seed)
    truth = set(map(tuple, np.argwhere(dag).tolist()))

    def right(problem):
        graph = pc_search(problem).graph
        assert extension(graph) is not None
        return truth & set(graph.pairs()), truth & set(graph.arrows())

    edges, arrows = search(values, right)
    absent = [(a, b) for a in range(8) for b in range(8) if a != b and not (dag | dag.T)[a, b]]
    for knowledge in ({"tiers": [range(4), range(4, 8)]}, {"forbidden": absent}):
        more_edges, more_arrows = search(values, right, **knowledge)
        assert edges <= more_edges
        assert arrows <= more_arrows


def test_tiers_save_tests():
    def count(problem):
        pc_search(problem)
        return len(problem.ask.tester.verdicts)

    values = awkward(2)[1]
    assert search(values, count, tiers=[range(4), range(4, 8)]) < 0.7 * search(values, count)
