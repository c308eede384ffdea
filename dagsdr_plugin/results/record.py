"""All that a search found, as one frozen value. Tables, pictures and files are made from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import Any, NamedTuple

from ..data.inputs import column_index
from ..data.table import Columns, Table
from ..data.variables import Node
from ..graph.drawn import ARROW, ENDS, check_acyclic, lagged
from ..graph.graphs import Graph, Pair, pair
from ..graph.members import Independences, member
from ..graph.separation import separating_set
from ..independence.result import Status
from ..search.problem import Tested
from .curves import Curve, Fitter


class Edge(NamedTuple):
    """An edge between two nodes, with its evidence: see ``Discovery.edges``."""

    a: int
    mark: str
    b: int
    pvalue: float = nan
    given: Columns = ()
    basis: str = ""
    evidence: float = nan
    confidence: float = nan
    n: int = 0
    strength: float = nan
    stability: float = nan
    direction_stability: float = nan
    sign: str | None = None  # Known at once for a copy; other edges have their curve's.


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """A graph on nodes, and what they stand for.

    Attributes
    ----------
    names : the user's columns.
    nodes : the leading columns of ``table``, and then the user's columns that were left out.
    hidden : whether the graph is a PAG.
    tests : by pair of nodes, the deciding test.
    dag : the arrows of the search's best DAG, if it has one. A PAG's search starts from it.
    barred : the pairs of nodes that knowledge keeps apart, and so no test does.
    shares : by pair of the user's columns, the share of resamples in which the first may cause
        the second; None without resamples.
    left_out, originals, baselines, lags, controls : as in ``Variables``.
    tiers : the user's columns, earliest first.
    options : those of the test.
    table : the rows that were searched. A result read from a file has none.
    kept_curves : each edge's curve, in a result read from a file.
    """

    names: tuple[Any, ...]
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    hidden: bool = False
    alpha: float = nan
    n_tests: int = 0
    tests: Mapping[Pair, Tested] = field(default_factory=dict)
    dag: tuple[Pair, ...] | None = None
    barred: frozenset[Pair] = frozenset()
    shares: Mapping[Pair, float] | None = None
    left_out: Mapping[int, str] = field(default_factory=dict)
    originals: Mapping[int, int] = field(default_factory=dict)
    baselines: Mapping[int, Any] = field(default_factory=dict)
    lags: int = 0
    controls: Columns = ()
    tiers: tuple[Columns, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    table: Table | None = None
    kept_curves: tuple[Curve | None, ...] | None = None

    @cached_property
    def graph(self) -> Graph:
        """The graph on the nodes, without the edges that join copies to their originals."""
        graph = Graph(len(self.nodes))
        for edge in self.edges:
            if not self.joins_copy(edge):
                graph.join(edge.a, edge.b, *ENDS[edge.mark])
        return graph

    @cached_property
    def best(self) -> Graph:
        """The search's best DAG if that extends the graph, or else some member of the class."""
        check_acyclic(self.graph, [self.label(k) for k in range(len(self.nodes))])
        dag, graph = self._dag, self.graph
        extends = dag.pairs() == graph.pairs() and set(graph.arrows()) <= set(dag.arrows())
        return dag if extends and not self.hidden else member(graph)

    @cached_property
    def _dag(self) -> Graph:
        dag = Graph(len(self.nodes))
        for a, b in self.dag or ():
            dag.join(a, b, *ENDS[ARROW])
        return dag

    @property
    def exogenous(self) -> set[int]:
        return {k for k, node in enumerate(self.nodes) if node.exogenous}

    @cached_property
    def curves(self) -> tuple[Curve | None, ...]:
        """Each edge's curve, fitted on first use."""
        return self.fit(range(len(self.edges)))

    def fit(self, rows: Iterable[int], along: int | None = None) -> tuple[Curve | None, ...]:
        """Return some edges' curves, each beside the other causes of its target.

        An edge whose two marks are alike is fitted in node ``along``, or else in the end that
        explains more of the other.
        """
        if self.table is None:
            return tuple(self.kept_curves[row] if self.kept_curves else None for row in rows)
        fitter, best = Fitter(self.table), self.best

        def curve(edge: Edge) -> Curve | None:
            a, b = (edge.b, edge.a) if edge.b in best.parents[edge.a] else (edge.a, edge.b)
            ways = [(edge.a, edge.b)]
            if len(set(ENDS[edge.mark])) == 1:
                ways = [way for way in ((a, b), (b, a)) if along in (None, way[0])]
            return fitter(ways, self.held((a, b), best.parents[b] - {a}))

        edges = (self.edges[row] for row in rows)
        return tuple(None if self.joins_copy(edge) else curve(edge) for edge in edges)

    def held(self, ends: Pair, given: Iterable[int]) -> Columns:
        """Return the columns of ``table`` to condition on. The controls replace the contexts."""
        if any(self.nodes[end].context for end in ends):
            return tuple(sorted(given))
        return tuple(sorted(k for k in given if not self.nodes[k].context)) + self.controls

    def separator(self, a: int, b: int) -> Columns | None:
        """Return the set of the test that separated two nodes, or else one from the graph."""
        tested = self.tests.get(key := pair(a, b))
        unsearched = any(self.nodes[node].column in self.left_out for node in key)
        if a == b or unsearched or self.graph.adjacent(a, b) or key in self.barred:
            return None
        if tested and tested.verdict.pvalue > self.alpha:
            return tested.given
        if tested and tested.verdict.status is Status.TOO_FEW_ROWS:
            return None
        if self.dag is not None and not self._dag.adjacent(a, b):
            return separating_set(self._dag, a, b, self.exogenous)
        return Independences(self.best, tied=self.exogenous).separator(a, b)

    def joins_copy(self, edge: Edge) -> bool:
        return any(self.nodes[end].column in self.originals for end in (edge.a, edge.b))

    def find(self, name: Any, what: str, lag: int = 0) -> list[int]:
        """Return the nodes of a column at a lag: one, or one for each condition of a context."""
        column = column_index(name, self.names, what)
        found = [k for k, node in enumerate(self.nodes) if node[:2] == (column, lag)]
        if not found:
            raise ValueError(f"{what}: column {name!r} was not searched at lag {lag!r}")
        return found

    def name(self, node: int) -> Any:
        """Return the name of a node's column."""
        return self.names[self.nodes[node].column]

    def variable(self, node: int) -> Any:
        """Name a node as a column that one can condition on: ``rain`` or ``rain[t-2]``."""
        return lagged(self.name(node), self.nodes[node].lag)

    def variables(self, nodes: Iterable[int]) -> tuple[Any, ...]:
        """Name a set of nodes, in the order of the user's columns."""
        in_order = sorted(nodes, key=lambda node: self.nodes[node][:2])
        return tuple(dict.fromkeys(map(self.variable, in_order)))

    def label(self, node: int) -> Any:
        """Name a node in full: a condition's is like ``site=Lyon``."""
        return self.nodes[node].label(self.names)

    def line(self, edge: Edge) -> str:
        return f"{self.label(edge.a)} {edge.mark} {self.label(edge.b)}"
