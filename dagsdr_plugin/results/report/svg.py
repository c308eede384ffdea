"""Scenes and panels as SVG inside a page, where each edge can be clicked. All text is escaped."""

from collections.abc import Sequence
from html import escape

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from ...arrays import Floats
from ..figures.panels import BAND, CURVE, DOTS, Panel
from ..figures.shapes import DASHES, LINE_SPACING, POINTS_PER_INCH, Scene, Shape, printable

# A panel's size, and the corners of its plotting area, in pixels.
WIDTH, HEIGHT, LOW, HIGH = 380, 270, np.array([56, 215]), np.array([372, 8])
# A category's name under a panel is cut to its share of this many letters.
LETTERS_ACROSS = 50


def text(value: object) -> str:
    """Return anything as the text of an element or an attribute."""
    return escape(printable(str(value)))


def _pairs(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def scene_svg(scene: Scene, titles: Sequence[str] = ()) -> str:
    """Draw a scene. A line for rows of the edge table gets a wide handle, with their titles."""

    def polygon(shape: Shape) -> str:
        points = _pairs(shape.points * POINTS_PER_INCH)
        return f'<polygon points="{points}" fill="{shape.fill}" stroke="{shape.outline}"/>'

    parts, handles = list(map(polygon, scene.bands)), []
    for line in scene.lines:
        points = _pairs(line.points * POINTS_PER_INCH)
        dashes = " ".join(f"{length * line.width:.1f}" for length in DASHES[line.dash]) or "none"
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{line.colour}" '
            f'stroke-width="{line.width:.2f}" stroke-dasharray="{dashes}"/>'
        )
        if line.rows:
            handles.append(
                f'<polyline class="edge" tabindex="0" role="button" points="{points}" '
                f'data-rows="{" ".join(map(str, line.rows))}">'
                f"<title>{text('; '.join(titles[row] for row in line.rows))}</title></polyline>"
            )
    parts += map(polygon, scene.shapes)
    for x, y, words, size, colour, align in scene.texts:
        lines = words.split("\n")
        for k, part in enumerate(lines):
            down = y * POINTS_PER_INCH + size * (LINE_SPACING * (k - (len(lines) - 1) / 2) + 0.35)
            parts.append(
                f'<text x="{x * POINTS_PER_INCH:.1f}" y="{down:.1f}" font-size="{size}" '
                f'fill="{colour}" class="{align}">{text(part)}</text>'
            )
    width, height = scene.width * POINTS_PER_INCH, scene.height * POINTS_PER_INCH
    return (
        f'<svg class="graph" viewBox="0 0 {width:.0f} {height:.0f}" stroke-width="0.8" '
        f'style="max-width:{1.6 * width:.0f}px;min-width:{0.8 * width:.0f}px">'
        f"{''.join(parts + handles)}</svg>"
    )


def panel_svg(panel: Panel) -> str:
    """Draw a curve over its partial residuals."""
    limits = panel.limits

    def scaled(values: Floats) -> Floats:
        return np.log(values) if panel.log_x else values

    def place(x: Floats, y: Floats) -> Floats:
        shares = [np.interp(scaled(x), scaled(limits[0]), (0, 1)), np.interp(y, limits[1], (0, 1))]
        return np.asarray(LOW + np.transpose(shares) * (HIGH - LOW))

    inside = ((panel.points > limits[:, :1]) & (panel.points < limits[:, 1:])).all(axis=0)
    dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in place(*panel.points[:, inside]).tolist())
    parts = [f'<path class="dots" d="{dots}" stroke="{DOTS}"/>']
    x, fit, lower, upper = panel.curve
    if panel.ticks:
        for centre, *ends in zip(place(x, fit), place(x, lower), place(x, upper), strict=True):
            parts.append(
                f'<polyline class="curve" points="{_pairs(np.array(ends))}" stroke="{CURVE}"/>'
            )
            parts.append(
                f'<circle cx="{centre[0]:.1f}" cy="{centre[1]:.1f}" r="4" fill="{CURVE}"/>'
            )
        room = max(2, LETTERS_ACROSS // len(panel.ticks))
        across = {float(k): name[:room] for k, name in enumerate(panel.ticks)}
    else:
        band = _pairs(np.vstack([place(x, lower), place(x, upper)[::-1]]))
        parts.append(f'<polygon points="{band}" fill="{CURVE}" opacity="{BAND}"/>')
        parts.append(f'<polyline class="curve" points="{_pairs(place(x, fit))}" stroke="{CURVE}"/>')
        across = _ticks(limits[0], panel.log_x)
    up = _ticks(limits[1], False)
    for (at, _), name in zip(
        place(np.array([*across]), np.zeros(len(across))), across.values(), strict=True
    ):
        parts.append(f'<text class="center" x="{at:.0f}" y="{LOW[1] + 16}">{text(name)}</text>')
    for (_, at), name in zip(place(np.ones(len(up)), np.array([*up])), up.values(), strict=True):
        parts.append(f'<text class="right" x="{LOW[0] - 4}" y="{at + 4:.0f}">{name}</text>')
    middle = (LOW + HIGH) // 2
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" font-size="11">{"".join(parts)}'
        f'<path d="M{LOW[0]} {HIGH[1]}V{LOW[1]}H{HIGH[0]}" fill="none" stroke="#666"/>'
        f'<text class="center" x="{middle[0]}" y="{LOW[1] + 38}">{text(panel.x_label)}</text>'
        f'<text class="center" transform="translate(11 {middle[1]}) rotate(-90)">'
        f"{text(panel.y_label)}</text></svg>"
    )


def _ticks(limits: Floats, log: bool) -> dict[float, str]:
    values = (LogLocator() if log else MaxNLocator(6, steps=[1, 2, 5, 10])).tick_values(*limits)
    return {value: f"{value:.6g}" for value in values if limits[0] <= value <= limits[1]}
