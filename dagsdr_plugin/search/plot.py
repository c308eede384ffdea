"""The picture of a learned graph, drawn by Matplotlib alone."""

import io
import textwrap
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from .layout import layout
from .orientation import KNOWLEDGE, NOISE_MODEL, TESTS

if TYPE_CHECKING:
    from .result import Discovery

FONT_SIZE, WRAP = 10, 16
# A label's size in inches: so much a character and a line, and so much padding.
CHARACTER, LINE, PADDING = 0.085, 0.17, 0.14
MARGIN, LEGEND_HEIGHT, LEAST_WIDTH = 0.2, 0.4, 3.0
# Larger layouts are shrunk to this, so that the image stays of a size that viewers open.
LARGEST_INCHES = 60
# By an edge's basis: its legend, colour and line. Colour is never the only difference.
STYLES = {
    TESTS: ("arrow from independence tests", "#222222", "-"),
    NOISE_MODEL: ("arrow from the noise model", "#0072b2", "--"),
    KNOWLEDGE: ("arrow from knowledge", "#d55e00", "-."),
    "": ("direction unknown", "#999999", "-"),
}


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def draw(result: "Discovery", ax: Axes | None = None) -> Figure:
    """Draw the nodes as labels, and the edges in the style of what they rest on."""
    labels = [textwrap.wrap(str(name), WRAP) or [""] for name in result.names]
    sizes = np.array([(CHARACTER * max(map(len, lines)), LINE * len(lines)) for lines in labels])
    centres = layout(result.adjacency, sizes + PADDING)
    width, height = (centres + (sizes + PADDING) / 2).max(axis=0)
    spare = max(LEAST_WIDTH - width, 0) / 2 + MARGIN
    bases = [basis for basis in STYLES if basis in set(result.edges["basis"])]
    across = max(1, int((width + 2 * spare) // 2.5))
    bottom = height + MARGIN + LEGEND_HEIGHT * -(-len(bases) // across) / 1.5
    inches = np.array([width + 2 * spare, bottom + MARGIN])
    if ax is None:
        figure = NotebookFigure(figsize=tuple(inches * min(1, LARGEST_INCHES / inches.max())))
        ax = figure.add_axes((0, 0, 1, 1))
    scale = min(1.0, *(ax.bbox.size / ax.figure.dpi / inches))
    ax.set(xlim=(-spare, width + spare), ylim=(bottom, -MARGIN))
    ax.set_axis_off()
    for name, lines, (x, y) in zip(result.names, labels, centres, strict=True):
        fill = "white" if name in result.left_out else "#eef3f8"
        box = {"boxstyle": "round,pad=0.35", "fc": fill, "ec": "#7d93a8"}
        text = ax.text(x, y, "\n".join(lines), ha="center", va="center", bbox=box, parse_math=False)
        text.set_fontsize(FONT_SIZE * scale)
    for edge in result.edges.to_dict("records"):
        i, j = result.names.index(edge["source"]), result.names.index(edge["target"])
        _, colour, line = STYLES[edge["basis"]]
        start, end = (_rim(centres[a], centres[b], sizes[a] + PADDING) for a, b in ((i, j), (j, i)))
        width = (0.6 + 1.4 * edge["stability"] if "stability" in edge else 1.4) * scale
        common: dict[str, Any] = {"color": colour, "lw": width, "shrinkA": 0}
        ax.add_patch(
            FancyArrowPatch(
                start, end, arrowstyle="-", ls=line, shrinkB=4 * edge["directed"], **common
            )
        )
        if edge["directed"]:
            tail = tuple(0.98 * np.array(end) + 0.02 * np.array(start))
            ax.add_patch(
                FancyArrowPatch(
                    tail, end, arrowstyle="-|>", mutation_scale=15 * scale, shrinkB=0, **common
                )
            )
    keys = [Line2D([], [], label=STYLES[b][0], color=STYLES[b][1], ls=STYLES[b][2]) for b in bases]
    if keys:
        ax.legend(handles=keys, loc="lower center", ncols=across, frameon=False, fontsize=8 * scale)
    return cast(Figure, ax.figure)


def _rim(centre: Any, toward: Any, size: Any) -> tuple[float, float]:
    """Return the point where the line from a label's centre leaves the label."""
    direction = toward - centre
    x, y = centre + direction / max(np.abs(direction / (size / 2)).max(), 1.0)
    return x, y
