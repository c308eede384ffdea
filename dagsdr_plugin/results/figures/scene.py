"""How a sketch looks: its boxes, its edges with their marks, a legend of every style, and notes."""

import re
import textwrap
from collections.abc import Iterator
from math import isnan

import numpy as np

from ...arrays import Floats
from ...graph.drawn import ARROW, BOTH, ENDS, LINE
from ...graph.graphs import Mark
from ...search.problem import KNOWLEDGE, NOISE_MODEL, TESTS
from .layout import Layout, lay_out
from .shapes import (
    GREY,
    INK,
    Line,
    Scene,
    Shape,
    Text,
    circle,
    paler,
    printable,
    rounded,
    text_size,
)
from .sketch import (
    COLUMN,
    CONDITION,
    FOCUS,
    HIDDEN,
    LAGGED,
    MISSING,
    UNSUPPORTED,
    UNSURE,
    Link,
    Sketch,
)

# Half of each arrowhead's outline from its tip, as (along, across) in lengths of a plain head.
PLAIN_HEAD = ((0, 0), (1, 0.36), (1, 0))
BARBED_HEAD = ((0, 0), (1.1, 0.42), (0.65, 0))
DOUBLE_HEAD = ((0, 0), (0.8, 0.36), (0.8, 0.1), (1.4, 0.36), (1.4, 0))
# By kind of link: its legend, its colour (Okabe and Ito's, safe for the colour-blind), its dash,
# and its head. So colour is never the only difference.
LINKS = {
    TESTS: ("arrow from independence tests", INK, "solid", PLAIN_HEAD),
    NOISE_MODEL: ("arrow from the noise model", "#0072b2", "solid", BARBED_HEAD),
    KNOWLEDGE: ("arrow from knowledge", "#d55e00", "solid", DOUBLE_HEAD),
    LAGGED: ("effect after the lags shown", "#009e73", "solid", PLAIN_HEAD),
    MISSING: ("edge that seems to be missing", "#d55e00", "dashed", PLAIN_HEAD),
    UNSUPPORTED: ("edge without support in the data", "#0072b2", "dotted", PLAIN_HEAD),
    "": ("cause to effect", INK, "solid", PLAIN_HEAD),
}
MARKS = {
    LINE: "direction unknown",
    BOTH: "hidden common cause",
    "o->": "cause, hidden cause, or both",
    "o-o": "either direction, or a hidden cause",
    "--o": "cause, or selection",
}
# By kind of box: its legend, fill, outline and corner.
BOXES = {
    COLUMN: ("", "#eef3f8", "#6b8299", 0.05),
    FOCUS: ("", "#cfe0f1", INK, 0.05),
    CONDITION: ("condition", "#fdf3d7", "#a9862b", 0.001),
    HIDDEN: ("hidden variable", "#ffffff", "#999999", 0.11),
}
FONT, SMALL_FONT, WRAP = 9.5, 8.0, 16
PADDING, MARGIN, LEAST_WIDTH, LOOP = np.array([0.2, 0.12]), 0.15, 4.4, 0.2
# A line's width in points at strength 0 and 1, and where the strength is unknown.
THINNEST, THICKEST, PLAIN = 0.5, 3.6, 1.2
# A legend's sample, the space after it, and its rows.
SAMPLE, SPACE, ROW = 0.42, 0.08, 0.2


def scene(sketch: Sketch) -> Scene:
    """Lay out and style a sketch."""
    picture = Scene(LEAST_WIDTH + 2 * MARGIN, MARGIN)
    if sketch.boxes:
        _graph(picture, sketch)
    _legend(picture, sketch)
    for note in sketch.notes:
        each = text_size(note, SMALL_FONT)[0] / len(note)
        for line in textwrap.wrap(printable(note), int(0.95 * (picture.width - 2 * MARGIN) / each)):
            picture.texts.append(
                Text(MARGIN, picture.height + ROW / 2, line, SMALL_FONT, GREY, "left")
            )
            picture.height += 0.8 * ROW
    picture.height += MARGIN
    return picture


def _graph(picture: Scene, sketch: Sketch) -> None:
    labels = [_wrapped(printable(box.label)) for box in sketch.boxes]
    sizes = np.array([text_size(label, FONT) for label in labels]) + PADDING
    links = [link for link in sketch.links if link.a != link.b]
    loops = [link for link in sketch.links if link.a == link.b]
    beside = np.zeros(len(sizes))
    beside[[link.a for link in loops]] = [
        LOOP + text_size(link.label, SMALL_FONT)[0] + SPACE for link in loops
    ]
    numbers = sorted({box.tier for box in sketch.boxes if box.tier is not None})
    tiers = [[k for k, box in enumerate(sketch.boxes) if box.tier == tier] for tier in numbers]
    directed = [link.mark in (ARROW, "o->") for link in links]
    layout = lay_out(sizes, [(link.a, link.b) for link in links], directed, tiers, beside)
    side = np.eye(2)[1 - layout.axis]
    extent = layout.extent + beside.max() * side
    # Tiers' names take room before the boxes, across the flow.
    title = (0.5 if layout.axis else 0.25) * side * (len(tiers) > 1)
    picture.width = max(picture.width, extent[0] + title[0] + 2 * MARGIN)
    corner = np.array([(picture.width - extent[0] + title[0]) / 2, MARGIN + title[1]])
    picture.height = corner[1] + extent[1] + MARGIN
    layout = layout._replace(centres=layout.centres + corner)
    for number, tier in zip(numbers, tiers, strict=True) if len(tiers) > 1 else ():
        _band(picture, layout, tier, corner - title, corner + extent, f"tier {number + 1}")
    for box, label, centre, size in zip(
        sketch.boxes, labels, layout.centres, layout.sizes, strict=True
    ):
        _, fill, outline, radius = BOXES[box.kind]
        picture.shapes.append(Shape(rounded(centre, size, radius), fill, outline))
        picture.texts.append(Text(float(centre[0]), float(centre[1]), label, FONT))
    paths = [path + corner for path in layout.paths]
    for link in loops:
        turn = np.linspace(0, np.pi, 25)[:, None]
        rim = layout.centres[link.a] + side * layout.sizes[link.a] / 2
        paths.append(rim + side * LOOP * np.sin(turn) ** 0.7 - side[::-1] * 0.085 * np.cos(turn))
    for link, path in sorted(zip(links + loops, paths, strict=True), key=lambda x: not x[0].unsure):
        _link(picture, link, path)


def _wrapped(label: str) -> str:
    """Break a long name after a space or a sign such as _, and within a word only if it must."""
    lines = [""]
    for word in re.findall(rf"[^ _=./-]{{0,{2 * WRAP}}}[ _=./-]?", label):
        if lines[-1] and word.strip() and len(lines[-1] + word.rstrip()) > WRAP:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)


def _band(
    picture: Scene, layout: Layout, tier: list[int], low: Floats, high: Floats, name: str
) -> None:
    centres, half = layout.centres[tier, layout.axis], layout.sizes[tier, layout.axis] / 2
    low, high = low.copy(), high.copy()
    low[layout.axis], high[layout.axis] = (centres - half).min(), (centres + half).max()
    picture.bands.append(
        Shape(rounded((low + high) / 2, high - low + MARGIN), "#f5f5f2", "#f5f5f2")
    )
    picture.texts.append(Text(float(low[0]), float(low[1]) + 0.07, name, SMALL_FONT, GREY, "left"))


def _link(picture: Scene, link: Link, path: Floats) -> None:
    """Draw a line, cut short where a head or a circle takes its place."""
    _, colour, dash, head = LINKS[link.kind]
    if link.mark != ARROW and link.kind in (TESTS, ""):
        colour = GREY if link.mark == LINE else INK
    if link.unsure:
        colour, dash = paler(colour, 0.5), "dashed"
    strength = link.strength / 2 if link.unsure else link.strength
    width = PLAIN if isnan(strength) else THINNEST + (THICKEST - THINNEST) * strength
    if link.label:
        _label(picture, link, path, colour)
    for mark in ENDS[link.mark]:
        if mark is not Mark.TAIL:
            length = 0.075 + 0.016 * width if mark is Mark.HEAD else 0.075
            tip, base = path[0], _cut(path, length)[0]
            along = (base - tip) * length / np.linalg.norm(base - tip)
            if mark is Mark.CIRCLE:
                picture.shapes.append(Shape(circle(tip + along / 2, length / 2), "#ffffff", colour))
            else:
                half = np.array(head)
                outline = np.vstack([half, half[:0:-1] * (1, -1)])
                points = tip + outline @ [along, along[::-1] * (-1, 1)]
                picture.shapes.append(Shape(points, "#ffffff" if link.unsure else colour, colour))
                length *= head[-1][0]
            path = _cut(path, 0.95 * length)
        path = path[::-1]
    picture.lines.append(Line(path, colour, width, dash, link.rows))


def _cut(path: Floats, length: float) -> Floats:
    """Return a path without so much of its start."""
    gone = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    return np.vstack([[np.interp(length, gone, axis) for axis in path.T], path[gone > length]])


def _label(picture: Scene, link: Link, path: Floats, colour: str) -> None:
    """Write beside a loop, or on a line as near to its middle as keeps clear of other texts."""
    label = link.label
    size = np.add(text_size(label, SMALL_FONT - 1), (0.05, 0.01))
    spots = path[[round(share * (len(path) - 1)) for share in (0.5, 0.35, 0.62, 0.22)]]
    if link.a == link.b:
        spots = spots[:1] + (spots[0] - (path[0] + path[-1]) / 2) / LOOP * (size / 2 + 0.02)
    others = np.array([text[:2] for text in picture.texts])
    clearance = (np.abs(spots[:, None] - others) / (size + 0.05)).max(axis=2).min(axis=1)
    spot = spots[np.minimum(clearance, 1).argmax()]
    picture.shapes.append(Shape(rounded(spot, size, 0.04), "#ffffff", "#ffffff"))
    picture.texts.append(Text(float(spot[0]), float(spot[1]), label, SMALL_FONT - 1, colour))


def _keys(sketch: Sketch) -> Iterator[tuple[str, Link | str]]:
    """Yield the words and a sample for each style in use: a link, or a kind of box."""
    links = sketch.links
    for kind, (words, *_) in LINKS.items():
        marks = [link.mark for link in links if link.kind == kind]
        if ARROW in marks or (marks and kind not in (TESTS, "")):
            yield words, Link(0, ARROW if ARROW in marks else marks[0], 0, kind)
    for mark, words in MARKS.items():
        if any(link.mark == mark and link.kind != MISSING for link in links):
            yield words, Link(0, mark, 0)
    if unsure := [link.mark for link in links if link.unsure]:
        sample = Link(0, ARROW if ARROW in unsure else unsure[0], 0, unsure=True)
        yield f"unsure: confidence or stability under {UNSURE}", sample
    if any(not isnan(link.strength) and not link.unsure for link in links):
        yield from ((f"strength {s}", Link(0, LINE, 0, strength=s)) for s in (0.1, 0.4, 0.8))
    for kind, (words, *_) in BOXES.items():
        if words and any(box.kind == kind for box in sketch.boxes):
            yield words, kind


def _legend(picture: Scene, sketch: Sketch) -> None:
    x = picture.width
    for words, sample in _keys(sketch):
        width = SAMPLE + SPACE + text_size(words, SMALL_FONT)[0]
        if x + width > picture.width - MARGIN or words == "strength 0.1":
            x, picture.height = MARGIN, picture.height + ROW
        ends = np.array([(x, picture.height - ROW / 2), (x + SAMPLE, picture.height - ROW / 2)])
        if isinstance(sample, Link):
            _link(picture, sample, ends)
        else:
            _, fill, outline, radius = BOXES[sample]
            size = np.array([SAMPLE, 0.7 * ROW])
            picture.shapes.append(
                Shape(rounded(ends.mean(axis=0), size, radius / 2), fill, outline)
            )
        picture.texts.append(
            Text(x + SAMPLE + SPACE, float(ends[0, 1]), words, SMALL_FONT, INK, "left")
        )
        x += width + 2.5 * SPACE
