"""The result of ``check_graph``."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..graph.drawn import written
from . import export, verdicts
from .checking import Findings
from .figures.shapes import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class GraphCheck:
    """What the data say of a graph. Printing it says so in words."""

    findings: Findings

    @property
    def tests(self) -> pd.DataFrame:
        """A row for each implied independence, worst first.

        ``x`` and ``y`` should be independent ``given`` some columns. ``pvalue`` is the test's,
        ``adjusted`` is Holm's over all rows, ``strength`` is from 0 to 1, and ``n`` counts the rows
        used. The p-values are NaN where the rows are too few, or x or y is fixed.
        """
        return verdicts.table(self.findings, self.findings.implied)

    @property
    def pvalue(self) -> float:
        """For the whole graph: the smallest ``adjusted``. NaN if nothing could be tested."""
        return self.findings.pvalue

    @property
    def alpha(self) -> float:
        """The level at which edges count as missing or unsupported."""
        return self.findings.alpha

    @property
    def missing(self) -> list[tuple[Any, Any]]:
        """The pairs that seem to lack an edge, worst first. They explain the failed tests."""
        names = self.findings.names
        return [(names[test.a], names[test.b]) for test in self.findings.missing]

    @property
    def unsupported(self) -> list[tuple[Any, Any]]:
        """The edges whose ends show no dependence, given the other causes."""
        found = self.findings
        edges = (written(found.graph, test.a, test.b) for test in found.unsupported)
        return [(found.names[a], found.names[b]) for a, _, b in edges]

    @property
    def hidden(self) -> list[Any]:
        """The nodes that are not columns, or that the graph calls latent."""
        return [self.findings.names[node] for node in self.findings.hidden]

    def scene(self, focus: Any = None) -> Scene:
        """Return the picture as plain lines, polygons and texts, for other programs to draw."""
        from .figures.scene import scene

        return scene(verdicts.sketch(self.findings, focus))

    def plot(self, ax: "Axes | None" = None, focus: Any = None) -> "Figure":
        """Draw the graph with the edges that seem to be missing and those without support."""
        from .figures.plot import draw_scene

        return draw_scene(self.scene(focus), ax)

    def save(self, path: str | PathLike[str], focus: Any = None) -> None:
        """Write the tests (.csv), the plot (.png, .svg, .pdf) or a report (.html)."""
        export.save(self.findings, path, focus, export.CHECK_WRITERS)

    def __str__(self) -> str:
        return "\n".join(verdicts.sentences(self.findings))

    def __repr__(self) -> str:
        return f"<GraphCheck>\n{self}"
