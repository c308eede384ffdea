"""Four rules that every search keeps, on tables with ties, categories, gaps and near copies."""

from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagsdr_plugin import discover
from dagsdr_plugin.graph.graphs import Graph, extension

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
seeds = st.integers(0, 10_000)
SEARCHES = {
    "order": {},
    "order unrefined": {"refine": False},
    "pc": {"method": "pc"},
    "pc refined": {"method": "pc", "refine": True},
}
searches = pytest.mark.parametrize("options", SEARCHES.values(), ids=SEARCHES)
KINDS = ("plain", "rounded", "count", "binary", "category", "gappy", "close")


def awkward(seed, n=250):
    """Return a table with a column of each kind, named in causal order, and its arrows."""
    rng = np.random.default_rng(seed)
    effects, columns, arrows = [], {}, set()
    for j, kind in enumerate(rng.permutation(KINDS)):
        parents = np.flatnonzero(rng.random(j) < 0.4)
        arrows |= {(f"v{k}", f"v{j}") for k in parents}
        mean = sum(
            rng.choice([-1, 1]) * rng.choice([np.positive, np.abs])(effects[k]) for k in parents
        )
        values = mean + rng.normal(size=n) * (0.2 if kind == "close" else 0.8)
        if kind == "rounded":
            values = values.round(1)
        elif kind == "count":
            values = np.maximum(2 * (values - np.quantile(values, 0.3)), 0).round()
        elif kind in ("binary", "category"):
            values = pd.qcut(values, 2 if kind == "binary" else 5, labels=False)
        effects.append((values - values.mean()) / values.std())
        if kind == "category":
            values = rng.permutation(list("pqrst"))[values]
        columns[f"v{j}"] = (
            np.where(rng.random(n) < 0.3, np.nan, values) if kind == "gappy" else values
        )
    return pd.DataFrame(columns), arrows


def disguised(table, seed):
    """Return the table with its rows and columns shuffled, other units and other category names."""
    rng = np.random.default_rng(seed)
    table = table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])].copy()
    for name, column in table.items():
        if column.dtype.kind in "fi":
            table[name] = column * rng.choice([0.001, 2.54, 1000]) + rng.integers(-5, 5)
        else:
            table[name] = column.map(
                dict(zip("pqrst", rng.permutation(list("vwxyz")), strict=True))
            )
    return table


def by_pair(result):
    """Return each edge's row, keyed so that the order of the columns does not show."""
    edges = result.edges
    keys = [
        f"{e.source} {e.mark} {e.target}" if e.mark[0] != e.mark[2] and e.mark != "<->"
        else e.mark.join(sorted((e.source, e.target)))
        for e in edges.itertuples()
    ]  # fmt: skip
    return edges.set_axis(keys).sort_index()


def arrows_of(result):
    return {(e.source, e.target) for e in result.edges.itertuples() if e.directed}


def pairs_of(result):
    return {frozenset((e.source, e.target)) for e in result.edges.itertuples()}


@pytest.mark.parametrize(
    "options",
    [*SEARCHES.values(), {"hidden": True}, {"bootstrap": 2}],
    ids=[*SEARCHES, "hidden", "bootstrap"],
)
@settings(max_examples=5)
@given(seeds)
def test_the_content_decides(options, seed):
    table = awkward(seed)[0]
    first, second = (by_pair(discover(t, **options)) for t in (table, disguised(table, seed)))
    assert list(first.index) == list(second.index)
    for name in first.columns.intersection(["pvalue", "n", "confidence", "stability"]):
        np.testing.assert_allclose(first[name], second[name], rtol=1e-4, atol=1e-9)


@searches
@settings(max_examples=5)
@given(seeds, st.integers(12, 60), st.booleans())
def test_lost_rows_are_no_evidence(options, seed, seen, selected):
    a, u, v = np.random.default_rng(seed).normal(size=(3, 600))
    table = pd.DataFrame({"a": a, "y": 0.4 * a + u, "proxy": a + 0.4 * v})
    kept = table.y.abs().nsmallest(seen).index if selected else table.index[:seen]
    table = table.assign(proxy=table.proxy[kept], other=pd.Series(v).drop(kept))
    result = discover(table, **options)
    edge = by_pair(result).query("source in ['a', 'y'] and target in ['a', 'y']")
    assert len(edge) == 1
    assert edge.n.item() in (600, seen, 600 - seen)
    assert result.untested == [("proxy", "other")]


@searches
@settings(max_examples=5)
@given(seeds)
def test_true_knowledge_keeps_what_it_could_hide(options, seed):
    a, u, v = np.random.default_rng(seed).normal(size=(3, 500))
    chain = pd.DataFrame({"a": a, "b": 0.7 * a + u, "c": 0.7 * a + u + 0.2 * v})
    assert {("a", "b"), ("b", "c")} <= arrows_of(discover(chain, tiers=list("abc"), **options))
    collider = pd.DataFrame({"a": a, "b": v, "y": a + v + u})
    result = discover(collider, forbidden=[("a", "b"), ("b", "a")], **options)
    assert arrows_of(result) == {("a", "y"), ("b", "y")}


@pytest.mark.parametrize("method", ["order", "pc"])
def test_true_knowledge_gains_and_seldom_loses(method):
    # A borderline test can fall the other way on another set, so losses are counted over tables.
    had = lost = gained = 0
    for table, arrows in map(awkward, range(8)):
        names, true = list(table), arrows | set(map(frozenset, arrows))
        apart = [ends for ends in permutations(names, 2) if frozenset(ends) not in true]
        plain = discover(table, method=method)
        before = true & (arrows_of(plain) | pairs_of(plain))
        for knowledge in (
            {"tiers": [names[:2], names[2:5], names[5:]]},
            {"forbidden": apart},
            {"required": sorted(arrows)[::2]},
        ):
            informed = discover(table, method=method, **knowledge)
            after = true & (arrows_of(informed) | pairs_of(informed))
            had, lost, gained = (
                had + len(before),
                lost + len(before - after),
                gained + len(after - before),
            )
    assert lost <= 0.05 * had
    assert gained >= 3 * lost


@searches
@settings(max_examples=5)
@given(seeds, st.sampled_from([0.01, 0.3]))
def test_some_dag_extends_every_result(options, seed, alpha):
    table = awkward(seed)[0]
    # Without one cause, and with a total, no DAG is true.
    numbers = table.select_dtypes("number")
    table = table.assign(total=numbers.iloc[:, -2:].sum(axis=1)).drop(columns="v0")
    result = discover(table, alpha, **options)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(list(arrows_of(result))))
    assert extension(Graph.from_marks(result.marks)) is not None
