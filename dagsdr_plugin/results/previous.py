"""The result of a search, in the user's columns and names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf, nan
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.table import Columns, column_index
from ..graph.graphs import Pair, pair
from ..graph.knowledge import Knowledge
from ..search.problem import KNOWLEDGE, Found, Support, Tested

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ARROW, LINE = "-->", "---"


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """A learned graph. Printing it gives one edge a line.

    Attributes
    ----------
    names : list
        The columns, in the order of the data, those left out too.
    adjacency : ndarray of shape (p, p)
        ``[i, j] = 1`` and ``[j, i] = 0`` is i -> j; both 1 is an undirected edge.
    edges : DataFrame
        A row an edge: ``source``, ``target`` and ``directed``; ``pvalue``, the largest among its
        tests, and ``conditioning_set``, the set that gave it; ``basis``, what the arrow rests on
        (``"independence tests"``, ``"noise model"`` or ``"knowledge"``); and ``evidence``. For a
        collider's arrow that is the largest p-value without the collider less the largest with
        it, 0 to 1, and an implied arrow has that of its weakest premise; for the noise model it is
        twice the log Bayes factor against the reverse arrow; for knowledge, infinite.
        With ``bootstrap``, ``stability`` is the share of resamples that have the edge, and
        ``direction_stability`` the share that have it as it is here.
    stability : DataFrame or None
        With ``bootstrap``, the share of resamples with row -> column or row --- column.
    left_out : dict
        The reason for each column that was not searched.
    alpha : float
        The level used.
    n_tests : int
        The number of distinct tests, those read from ``cache_path`` too.
    """

    names: list[Any]
    adjacency: Ints
    edges: pd.DataFrame
    stability: pd.DataFrame | None
    left_out: dict[Any, str]
    alpha: float
    n_tests: int
    _columns: list[int] = field(default_factory=list)
    _largest: dict[Pair, Tested] = field(default_factory=dict)

    def separating_set(self, a: Any, b: Any) -> tuple[Any, ...] | None:
        """Return the columns that separated a from b; ``()`` if they needed none.

        None means that no set did: the pair is adjacent, was never tested, or lost its edge to
        refinement.
        """
        i, j = (column_index(end, self.names, "separating_set") for end in (a, b))
        if self.adjacency[i, j] or self.adjacency[j, i] or not {i, j} <= set(self._columns):
            return None
        key = pair(self._columns.index(i), self._columns.index(j))
        if key not in self._largest:
            return None
        (pvalue, *_), given = self._largest[key]
        return _named(given, self._columns, self.names) if pvalue > self.alpha else None

    def to_networkx(self) -> "nx.DiGraph[Any]":
        """Return a DiGraph with the columns of ``edges`` as attributes.

        An undirected edge is two opposite arcs with ``directed=False``.
        """
        import networkx as nx

        graph: nx.DiGraph[Any] = nx.DiGraph()
        graph.add_nodes_from(self.names)
        for edge in self.edges.to_dict("records"):
            source, target = edge.pop("source"), edge.pop("target")
            graph.add_edges_from([(source, target, edge)])
            if not edge["directed"]:
                graph.add_edges_from([(target, source, edge)])
        return graph

    def to_causal_learn(self) -> Any:
        """Return a causal-learn ``CausalGraph``, as its ``pc`` does; the graph is its ``G``."""
        from causallearn.graph.GraphClass import CausalGraph

        graph = CausalGraph(len(self.names), [str(name) for name in self.names])
        graph.G.graph = np.where(self.adjacency, -1, self.adjacency.T)
        graph.G.dpath = np.eye(len(self.names), dtype=int)
        for i, j in np.argwhere(self.adjacency > self.adjacency.T):
            graph.G.adjust_dpath(i, j)
        return graph

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the graph, on ``ax`` if given, and return the figure, which a notebook shows."""
        from .plot import draw

        return draw(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the edges (.csv, .dot, .graphml) or the plot (.png, .svg), whole or not at all."""
        from .export import save

        save(self, path)

    def __str__(self) -> str:
        edges = self.edges[["source", "directed", "target"]].itertuples(index=False)
        return "\n".join(f"{a} {ARROW if directed else LINE} {b}" for a, directed, b in edges)

    def __repr__(self) -> str:
        return f"<Discovery: {len(self.names)} columns, {len(self.edges)} edges>\n{self}".strip()


def _named(given: Columns, columns: Sequence[int], names: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(names[j] for j in sorted(columns[c] for c in given))


def build_result(
    names: list[Any],
    columns: list[int],
    found: Found,
    shares: Floats | None,
    left_out: dict[int, str],
    originals: dict[int, int],
    knowledge: Knowledge,
    alpha: float,
    n_tests: int,
) -> Discovery:
    """Map a search over ``columns`` back to all of the data, and join each copy to its original."""
    graph, support = found.graph, found.support
    rows: dict[Pair, tuple[Any, ...]] = {}
    for a, b in graph.arrows() + graph.undirected():
        directed, ends = b in graph.children[a], (columns[a], columns[b])
        (pvalue, *_), given = found.tests[pair(a, b)]
        row: tuple[Any, ...] = (
            directed,
            pvalue,
            _named(given, columns, names),
            *support.get((a, b), Support(""))[:2],
        )
        if shares is not None:
            row += (shares[:, a, b].sum() + shares[0, b, a], shares[int(not directed), a, b])
        rows[ends if directed else pair(*ends)] = row
    for copy, original in originals.items():
        allowed = [ends for ends in ((original, copy), (copy, original)) if knowledge.allows(*ends)]
        if allowed:
            row = (
                len(allowed) == 1,
                nan,
                (),
                *(Support(KNOWLEDGE, inf) if len(allowed) == 1 else Support(""))[:2],
            )
            rows[allowed[0]] = row + (() if shares is None else (1.0, 1.0))
    adjacency = np.zeros((len(names), len(names)), int)
    for (i, j), row in rows.items():
        adjacency[i, j], adjacency[j, i] = 1, not row[0]
    header = ["source", "target", "directed", "pvalue", "conditioning_set", "basis", "evidence"]
    stability = None
    if shares is not None:
        header += ["stability", "direction_stability"]
        stability = pd.DataFrame(0.0, index=names, columns=names)
        stability.iloc[columns, columns] = shares.sum(axis=0)
    edges = pd.DataFrame(
        [(names[i], names[j], *rows[i, j]) for i, j in sorted(rows)], columns=header
    )
    reasons = {names[j]: reason for j, reason in left_out.items()}
    edges = edges.astype({"directed": bool, "pvalue": float, "evidence": float})
    return Discovery(
        names, adjacency, edges, stability, reasons, alpha, n_tests, columns, found.tests
    )
