import numpy as np
import pandas as pd
import pytest

from dagsdr_plugin import Discovery
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.data.variables import Node, Variables
from dagsdr_plugin.graph.formats import read_graph
from dagsdr_plugin.graph.knowledge import Knowledge
from dagsdr_plugin.independence.tester import Tester
from dagsdr_plugin.results.assemble import build_result
from dagsdr_plugin.search.problem import TESTS, Found, Support, Tested


@pytest.fixture
def drawn():
    """Make the result of a search that found these edges, so that no test depends on a search."""

    def make(edges, table=None, resamples=None, tiers=None, confidence=0.95, hidden=False):
        def graph_of(lines):
            return read_graph([*([] if table is None else [(n,) for n in table]), *lines]).graph()

        graph, names = graph_of(edges)
        if table is None:
            return Discovery.from_marks(names, graph.marks(), hidden)
        searched, tests = Table.from_data(table), {}
        tester = Tester(searched)
        for a, b in graph.pairs():
            given = tuple(sorted((graph.parents[a] | graph.parents[b]) - {a, b}))
            tests[a, b] = Tested(tester.verdict(tester.question(a, b, given)), given)
        support = dict.fromkeys(graph.arrows(), Support(TESTS, 1.0, confidence))
        return build_result(
            Variables(searched, searched, tuple(map(Node, range(len(names))))),
            Found(graph, tests, support),
            Knowledge.parse(names, None, None, tiers),
            resamples and [graph_of(lines)[0] for lines in resamples],
            0.01,
            len(tests),
            hidden=hidden,
        )

    return make


@pytest.fixture
def awkward(collider, drawn):
    """A result whose names mean something to DOT, spreadsheets, HTML and Matplotlib."""
    a, b, c, d = names = ['say "hi"\\', "=1+1", "<img src=x onerror=alert(1)>&$x_$", "'größe"]
    return drawn([(a, c), (b, c), (c, "---", d)], collider.set_axis(names, axis=1))


@pytest.fixture
def series():
    """Rain lasts, and raises the river one and two steps later."""
    rain, river = np.random.default_rng(0).normal(size=(2, 600))
    for t in range(2, 600):
        rain[t] += 0.6 * rain[t - 1]
        river[t] += rain[t - 1] - 0.8 * rain[t - 2]
    return pd.DataFrame({"rain": rain, "river": river})
