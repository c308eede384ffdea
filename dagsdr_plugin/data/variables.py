"""What each node of the searched table stands for in the user's data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .table import Table


class Node(NamedTuple):
    """A column of the user's table: as it is, ``lag`` steps earlier, or as one ``condition``.

    A context column has a node for each of its conditions, which is 1 in that condition's rows;
    or, with ``condition`` None, one node for all of them.
    """

    column: int
    lag: int = 0
    context: bool = False
    condition: Any = None

    @property
    def exogenous(self) -> bool:
        """Whether the node causes and is never caused."""
        return self.context or self.lag > 0

    def label(self, names: Sequence[Any]) -> Any:
        """Name the node: ``rain``, ``rain[t-2]`` or ``site=Lyon``."""
        name = names[self.column]
        if self.condition is not None:
            return f"{name}={self.condition}"
        return f"{name}[t-{self.lag}]" if self.lag else name


@dataclass(frozen=True)
class Variables:
    """The user's table, the table that is searched, and the map between them.

    Attributes
    ----------
    table : the user's columns and rows, in the user's order, those left out too.
    searched : a column for each node, with rows and columns in an order set by their content.
    nodes : what each column of ``searched`` is.
    left_out : by the user's column, why it has no node.
    originals : by the user's column, the column of which it is a copy. Copies are left out.
    lags : the longest lag searched; 0 if the rows are not a time series.
    baselines : by context column, the condition with which the others are compared. It has no node.
    controls : the last columns of ``searched``, which have no node and are held fixed in every
        test between two columns: the time, its seasons, the series, and each context as a whole.
    """

    table: Table
    searched: Table
    nodes: tuple[Node, ...]
    left_out: dict[int, str] = field(default_factory=dict)
    originals: dict[int, int] = field(default_factory=dict)
    lags: int = 0
    baselines: dict[int, Any] = field(default_factory=dict)
    controls: tuple[int, ...] = ()

    @property
    def names(self) -> list[Any]:
        """The names of the user's columns."""
        return self.table.names

    @property
    def columns(self) -> list[int]:
        """The user's column of each node."""
        return [node.column for node in self.nodes]

    @property
    def contexts(self) -> list[int]:
        """The user's columns that are contexts."""
        return sorted({node.column for node in self.nodes if node.context})

    def find(self, column: int, lag: int = 0) -> int | None:
        """Return the node of a user's column at a lag; None for a context or a column left out."""
        node = Node(column, lag)
        return self.nodes.index(node) if node in self.nodes else None
