"""All that a search found, as one frozen value. Tables, pictures and files are made from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import Any, NamedTuple

from ..data.table import Columns, Table, column_index
from ..data.variables import Node
from ..graph.drawn import ARROW, ENDS, lagged
from ..graph.graphs import Graph, Pair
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
    dag : the arrows of the search's best DAG, if it has one.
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
    def curves(self) -> tuple[Curve | None, ...]:
        """Each edge's curve, fitted on first use."""
        if self.table is None:
            return self.kept_curves or (None,) * len(self.edges)
        fit, parents = Fitter(self.table), [set(nodes) for nodes in self.graph.parents]
        for a, b in self.dag or ():
            parents[b].add(a)

        def curve(edge: Edge) -> Curve | None:
            a, b = (edge.b, edge.a) if edge.b in parents[edge.a] else (edge.a, edge.b)
            # A test's set may hold effects of b, which would bend the curve.
            beside = parents[b] if self.dag else parents[b] | set(edge.given) - effects[b]
            given = tuple(sorted(beside - {a})) + self.controls
            return fit(a, b, given, either_way=edge.mark != ARROW and not self.nodes[a].exogenous)

        effects = self.graph.children
        return tuple(None if self.joins_copy(edge) else curve(edge) for edge in self.edges)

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
        """Name a node in full: a context's is like ``site=Lyon``."""
        if self.nodes[node].condition is not None:
            return f"{self.name(node)}={self.nodes[node].condition}"
        return self.variable(node)

    def line(self, edge: Edge) -> str:
        return f"{self.label(edge.a)} {edge.mark} {self.label(edge.b)}"
