"""Scenes and panels as Matplotlib figures."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from .panels import BAND, CURVE, DOTS, Panel
from .shapes import DASHES, Scene, printable

# What journals ask for: text that stays text, embedded TrueType fonts, and 300 dots an inch.
FOR_PRINT: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "savefig.dpi": 300}
# Larger pictures are shrunk to this, so that a PNG stays of a size that viewers open.
LARGEST_INCHES = 30
PANEL_INCHES = 3.4


class PaperFigure(Figure):
    """A figure that is saved fit for print, and that a notebook shows without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(FOR_PRINT):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def draw_scene(scene: Scene, ax: Axes | None = None) -> Figure:
    inches = np.array([scene.width, scene.height])
    if ax is None:
        figure = PaperFigure(figsize=tuple(inches * min(1, LARGEST_INCHES / inches.max())))
        ax = figure.add_axes((0, 0, 1, 1))
    scale = float((np.array(ax.bbox.size) / ax.figure.dpi / inches).min())
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    for order, shapes in ((-1, scene.bands), (2, scene.shapes)):
        if shapes:
            points, fills, outlines = zip(*shapes, strict=True)
            polygons = PolyCollection(points, fc=fills, ec=outlines, lw=0.8 * scale, zorder=order)
            ax.add_collection(polygons)
    for dash, pattern in DASHES.items():
        if lines := [line for line in scene.lines if line.dash == dash]:
            points, colours, widths, *_ = zip(*lines, strict=True)
            style = [(0, pattern)] if pattern else "solid"
            widths = tuple(scale * width for width in widths)
            ax.add_collection(
                LineCollection(
                    points, colors=colours, lw=widths, ls=style, zorder=1 - bool(pattern)
                )
            )
    for x, y, text, size, colour, align in scene.texts:
        ax.text(
            x, y, text, size=size * scale, color=colour, ha=align, va="center", parse_math=False
        )
    return cast(Figure, ax.figure)


def draw_panels(panels: Sequence[Panel], ax: Axes | None = None) -> Figure:
    """Draw panels side by side or, on given axes, the last of them."""
    title = printable(panels[0].title)
    if ax is None:
        size = PANEL_INCHES * len(panels) + 1, PANEL_INCHES
        figure = PaperFigure(figsize=size, layout="constrained")
        axes = list(figure.subplots(1, len(panels), squeeze=False)[0])
        figure.suptitle(textwrap.fill(title, int(12 * size[0])), size=10, parse_math=False)
    else:
        axes, panels = [ax], panels[-1:]
        ax.set_title(textwrap.fill(title, 50), size=10, parse_math=False)
    for ax, panel in zip(axes, panels, strict=True):
        ax.scatter(*panel.points, s=9, color=DOTS, alpha=0.45, linewidths=0)
        x, fit, lower, upper = panel.curve
        if panel.ticks:
            ax.errorbar(x, fit, upper - fit, fmt="o", color=CURVE, capsize=3)
            slant = {"rotation": 40, "ha": "right"} if len("".join(panel.ticks)) > 30 else {}
            ticks = list(map(printable, panel.ticks))
            ax.set_xticks(range(len(ticks)), ticks, parse_math=False, **slant)
        elif len(x):
            ax.fill_between(x, lower, upper, color=CURVE, alpha=BAND, linewidth=0)
            ax.plot(x, fit, color=CURVE, linewidth=2)
        if panel.log_x:
            ax.set_xscale("log")
        ax.set(xlim=panel.limits[0], ylim=panel.limits[1])
        ax.set_xlabel(textwrap.fill(printable(panel.x_label), 40), parse_math=False)
        ax.set_ylabel(textwrap.fill(printable(panel.y_label), 36), parse_math=False)
        ax.spines[["top", "right"]].set_visible(False)
    return cast(Figure, axes[0].figure)
