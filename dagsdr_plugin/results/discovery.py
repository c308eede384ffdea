"""The result of a search, in the user's columns and names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.variables import Node
from ..graph.drawn import written
from ..graph.graphs import Graph, pair
from ..independence.result import Status
from . import tables
from .previous import build_result  # noqa: F401
from .record import Edge, Record

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """A learned graph. Printing it gives one edge a line.

    It cannot be changed: its arrays are read-only, and its lists and tables are copies.
    """

    record: Record

    @classmethod
    def from_marks(cls, names: Sequence[Any], marks: Ints, hidden: bool = True) -> Self:
        """Make a result without evidence from ``marks``: a PAG, or a CPDAG if not ``hidden``."""
        marks = np.asarray(marks, int)
        if marks.shape != (len(names),) * 2 or ((marks > 0) != (marks.T > 0)).any():
            raise ValueError(
                "marks must have a row and a column for each name, and two ends an edge"
            )
        graph = Graph.from_marks(marks)
        edges = (Edge(*written(graph, a, b)) for a, b in graph.pairs())
        nodes = tuple(map(Node, range(len(names))))
        return cls(
            Record(tuple(names), nodes, tuple(sorted(edges, key=lambda e: (e.a, e.b))), hidden)
        )

    @property
    def names(self) -> list[Any]:
        """The columns, in the order of the data, those left out too."""
        return list(self.record.names)

    @property
    def edges(self) -> pd.DataFrame:
        """A row an edge.

        - ``source``, ``target`` and ``mark``: ``-->``, ``---``, ``<->``, ``o->`` or ``o-o``.
          ``directed`` is true for ``-->``.
        - ``pvalue``, ``conditioning_set``, ``n`` and ``strength`` (0 to 1): the test that decided
          the edge, which for PC is the one with the largest p-value.
        - ``sign``: ``+`` if the target rises with the source, ``-`` if it falls, and ``~`` if the
          effect turns or has no direction.
        - ``basis``, what the arrow rests on: ``"independence tests"``, ``"noise model"`` or
          ``"knowledge"``. ``evidence`` is on that basis's own scale, and ``confidence`` is the
          chance that the arrow points the right way.
        - With ``lags``, ``lag``: how many steps the source comes before the target. With
          ``context``, ``condition``: the condition that moves the target.
        - With ``bootstrap``, ``stability`` is the share of resamples that have the edge, and
          ``direction_stability`` the share that have it as it is here.
        """
        return self._edges.copy()

    @cached_property
    def _edges(self) -> pd.DataFrame:
        return tables.edge_table(self.record)

    @property
    def adjacency(self) -> Ints:
        """``[i, j] = 1`` and ``[j, i] = 0`` is i --> j; both 1 is any other edge.

        Lagged edges are in ``edges`` only.
        """
        return _read_only(self._matrices[0])

    @property
    def marks(self) -> Ints:
        """``[i, j]`` is the mark at j, as in pcalg: 0 no edge, 1 circle, 2 head and 3 tail."""
        return _read_only(self._matrices[1])

    @cached_property
    def _matrices(self) -> tuple[Ints, Ints]:
        return tables.adjacency(self.record), tables.marks(self.record)

    @property
    def stability(self) -> pd.DataFrame | None:
        """With ``bootstrap``, the share of resamples with a 1 in each cell of ``adjacency``."""
        return tables.stability(self.record)

    @property
    def left_out(self) -> dict[Any, str]:
        """The reason for each column that was not searched."""
        return {self.record.names[j]: why for j, why in self.record.left_out.items()}

    @property
    def untested(self) -> list[tuple[Any, Any]]:
        """The pairs with too few rows together for a test. That they have no edge means nothing."""
        record = self.record
        pairs = [
            k for k, test in record.tests.items() if test.verdict.status is Status.TOO_FEW_ROWS
        ]
        ordered = sorted(sorted((record.nodes[k][:2], k) for k in ends) for ends in pairs)
        return [(record.label(a), record.label(b)) for (_, a), (_, b) in ordered]

    @property
    def moved(self) -> dict[Any, list[Any]]:
        """With ``context``, the columns that each condition moves.

        With several context columns the keys are like ``site=Lyon``.
        """
        return tables.moved(self.record)

    @property
    def baselines(self) -> dict[Any, Any]:
        """By context column, the condition with which its others are compared."""
        return {self.record.names[j]: level for j, level in self.record.baselines.items()}

    @property
    def hidden(self) -> bool:
        """Whether the search allowed hidden causes, so that the graph is a PAG."""
        return self.record.hidden

    @property
    def alpha(self) -> float:
        """The level used."""
        return self.record.alpha

    @property
    def n_tests(self) -> int:
        """The number of distinct tests, those read from ``cache_path`` too."""
        return self.record.n_tests

    def separating_set(self, a: Any, b: Any, lag: int = 0) -> tuple[Any, ...] | None:
        """Return the columns that separate a, ``lag`` steps earlier, from b; ``()`` for none."""
        record = self.record
        i, j = record.find(a, "separating_set", lag)[0], record.find(b, "separating_set")[0]
        tested = record.tests.get(pair(i, j))
        if tested and not record.graph.adjacent(i, j) and tested.verdict.pvalue > record.alpha:
            return record.variables(tested.given)
        return None

    def to_networkx(self) -> "nx.DiGraph[Any]":
        """Return a DiGraph with the columns of ``edges`` as attributes."""
        from .previous import Discovery

        return Discovery.to_networkx(self)  # type: ignore[arg-type]

    def to_causal_learn(self) -> Any:
        """Return a causal-learn ``CausalGraph``, as its ``pc`` does; the graph is its ``G``."""
        from .previous import Discovery

        return Discovery.to_causal_learn(self)  # type: ignore[arg-type]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the graph, on ``ax`` if given, and return the figure, which a notebook shows."""
        from .plot import draw

        return draw(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the edges (.csv, .dot, .graphml) or the plot (.png, .svg), whole or not at all."""
        from .export import save

        save(self, path)

    def lines(self) -> list[str]:
        """Return each row of ``edges`` as it is printed, such as ``a --> b``."""
        return list(map(self.record.line, self.record.edges))

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        sizes = f"{len(self.record.names)} columns, {len(self.record.edges)} edges"
        return f"<Discovery: {sizes}>\n{self}".strip()


def _read_only(matrix: Ints) -> Ints:
    matrix.flags.writeable = False
    return matrix.view()
