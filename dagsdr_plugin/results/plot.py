"""The picture of a learned graph, drawn by Matplotlib alone."""

import io
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from .layout import STYLES, geometry

if TYPE_CHECKING:
    from .discovery import Discovery

FONT_SIZE = 10
MARGIN, LEGEND_HEIGHT, LEAST_WIDTH = 0.2, 0.4, 3.0
# Larger layouts are shrunk to this, so that the image stays of a size that viewers open.
LARGEST_INCHES = 60


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def draw(result: "Discovery", ax: Axes | None = None) -> Figure:
    """Draw the nodes as labels, and the edges in the style of what they rest on."""
    labels, sizes, centres, segments = geometry(result)
    width, height = (centres + sizes / 2).max(axis=0)
    spare = max(LEAST_WIDTH - width, 0) / 2 + MARGIN
    bases = [basis for basis in STYLES if basis in set(result.edges["basis"])]
    across = max(1, int((width + 2 * spare) // 2.5))
    bottom = height + MARGIN + LEGEND_HEIGHT * -(-len(bases) // across) / 1.5
    inches = np.array([width + 2 * spare, bottom + MARGIN])
    if ax is None:
        figure = NotebookFigure(figsize=tuple(inches * min(1, LARGEST_INCHES / inches.max())))
        ax = figure.add_axes((0, 0, 1, 1))
    scale = min(1.0, *(np.array(ax.bbox.size) / ax.figure.dpi / inches))
    ax.set(xlim=(-spare, width + spare), ylim=(bottom, -MARGIN))
    ax.set_axis_off()
    for name, label, (x, y) in zip(result.names, labels, centres, strict=True):
        fill = "white" if name in result.left_out else "#eef3f8"
        box = {"boxstyle": "round,pad=0.35", "fc": fill, "ec": "#7d93a8"}
        text = ax.text(x, y, label, ha="center", va="center", bbox=box, parse_math=False)
        text.set_fontsize(FONT_SIZE * scale)
    for edge, ends in zip(result.edges.to_dict("records"), segments, strict=True):
        _, colour, line = STYLES[edge["basis"]]
        thickness = (0.6 + 1.4 * edge["stability"] if "stability" in edge else 1.4) * scale
        patch = partial(
            FancyArrowPatch, posB=tuple(ends[2:]), color=colour, lw=thickness, shrinkA=0
        )
        ax.add_patch(patch(tuple(ends[:2]), arrowstyle="-", ls=line, shrinkB=4 * edge["directed"]))
        if edge["directed"]:  # The head is drawn apart, so that it is solid on a dashed line.
            tail = tuple(0.02 * ends[:2] + 0.98 * ends[2:])
            ax.add_patch(patch(tail, arrowstyle="-|>", mutation_scale=15 * scale, shrinkB=0))
    keys = [Line2D([], [], label=STYLES[b][0], color=STYLES[b][1], ls=STYLES[b][2]) for b in bases]
    if keys:
        ax.legend(handles=keys, loc="lower center", ncols=across, frameon=False, fontsize=8 * scale)
    return cast(Figure, ax.figure)
