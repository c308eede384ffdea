"""The result of a search, in the user's columns and names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.variables import Node
from ..graph.dot import write_dagitty
from ..graph.drawn import lagged, written
from ..graph.formats import read_graph
from ..graph.graphs import Graph
from . import conversions, export, onward, storage, tables
from .checked import GraphCheck
from .checking import DEFAULT_ALPHA, examine_record
from .figures.panels import Panel, panels
from .figures.shapes import Scene
from .figures.sketch import sketch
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

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a result that ``save`` wrote as .json. It has all but the table's rows."""
        try:
            return cls.from_json(Path(path).read_text("utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"cannot read {str(path)!r}: {error}") from None

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read the text that ``to_json`` gives."""
        return cls(storage.from_json(text))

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
        marks = tables.marks(self.record)
        return tables.adjacency(marks), marks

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
        return tables.untested(self.record)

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
        """Return the columns that separate a, ``lag`` steps earlier, from b; ``()`` for none.

        This is the set of the test that removed their edge or, if none had to, a small set that
        separates them in the graph. None means that the pair is adjacent, that knowledge keeps it
        apart, or that it could not be tested.
        """
        find = self.record.find
        ends = product(find(a, "separating_set", lag), find(b, "separating_set"))
        sets = [self.record.separator(*nodes) for nodes in ends]
        if None in sets:
            return None
        names = self.record.variables(node for given in sets for node in given or ())
        return tuple(name for name in names if name not in (b, lagged(a, lag)))

    def adjustment_set(self, x: Any, y: Any, lag: int = 0) -> set[Any]:
        """Return columns to adjust for, to get the total effect on y of x, ``lag`` steps earlier.

        The set is valid in every graph of the class, and has no column to spare. If there is no
        such set, a ValueError names the edge that prevents one.
        """
        return onward.adjustment_set(self.record, x, y, lag)

    def check(self, alpha: float = DEFAULT_ALPHA, progress: bool = True) -> GraphCheck:
        """Run ``check_graph`` on the rows that were searched."""
        return GraphCheck(examine_record(self.record, alpha, progress))

    def score(self, reference: Any) -> dict[str, float]:
        """Return ``compare``'s scores against a graph, in any form that ``check_graph`` takes."""
        return onward.score(self.record, read_graph(reference, self.names))

    def to_dag(self) -> "nx.DiGraph[Any]":
        """Return one DAG of the class, which DoWhy takes as it is.

        Each edge that is no arrow gets a direction that the data do not vouch for. In a PAG,
        ``<->`` becomes a hidden node, and the other edges are taken to be unconfounded.
        """
        return conversions.digraph(onward.dag(self.record))

    def to_networkx(self) -> "nx.DiGraph[Any]":
        """Return a DiGraph with the columns of ``edges`` as attributes.

        An edge that is no arrow is two opposite arcs with ``directed=False``. With ``lags`` or
        ``context`` it is a MultiDiGraph, with an arc for each lag and condition.
        """
        return conversions.networkx(self.record)

    def to_causal_learn(self) -> Any:
        """Return a causal-learn ``CausalGraph``, as its ``pc`` does; the graph is its ``G``."""
        return conversions.causal_learn(self.record)

    def to_dagitty(self) -> str:
        """Return the graph in dagitty's syntax."""
        return write_dagitty(onward.drawn(self.record), self.hidden)

    def to_json(self) -> str:
        """Return the text that ``save`` writes as .json."""
        return storage.to_json(self.record)

    def plot(self, ax: "Axes | None" = None, focus: Any = None) -> "Figure":
        """Draw the graph, on ``ax`` if given, and return the figure, which a notebook shows.

        With ``focus``, a column or a list of them, draw only those and their neighbours.
        """
        from .figures.plot import draw_scene

        return draw_scene(self.scene(focus), ax)

    def plot_edge(
        self, a: Any, b: Any, lag: int | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Draw an edge's fitted curve over its partial residuals, and return the figure.

        For a pair without an edge, draw the sufficient predictors that separate it. With ``lags``,
        a is ``lag`` steps earlier than b: by default as many as in their strongest edge.
        """
        from .figures.plot import draw_panels

        return draw_panels(self.panels(a, b, lag), ax)

    def scene(self, focus: Any = None) -> Scene:
        """Return what ``plot`` draws, as plain lines, polygons and texts."""
        from .figures.scene import scene

        return scene(sketch(self.record, focus))

    def panels(self, a: Any, b: Any, lag: int | None = None) -> list[Panel]:
        """Return what ``plot_edge`` draws, as plain points and curves."""
        return panels(self.record, a, b, lag)

    def save(self, path: str | PathLike[str], focus: Any = None) -> None:
        """Write a file, whole or not at all, in the format that its extension names.

        That is the whole result (.json), the edges (.csv), the graph (.dot, .graphml, .dagitty, or
        Tetrad's .txt), the plot (.png, .svg, .pdf) or a report (.html).
        ``focus`` is as in ``plot``.
        """
        export.save(self.record, path, focus)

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
