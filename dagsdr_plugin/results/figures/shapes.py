"""Lines, polygons and texts, from which Matplotlib, the report and R all draw the same picture.

Positions are in inches with y downwards. Widths of lines and sizes of text are in points.
"""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...arrays import Floats

INK, GREY = "#1a1a1a", "#666666"
POINTS_PER_INCH, LINE_SPACING = 72, 1.2
# The radius of a box's corners.
CORNER = 0.05
# Dashes and gaps, in widths of the line.
DASHES = {"solid": (), "dashed": (3.0, 2.0), "dotted": (1.0, 1.5)}


class Line(NamedTuple):
    """``dash`` is a key of ``DASHES``. ``rows`` are the rows of ``edges`` that the line shows."""

    points: Floats
    colour: str
    width: float
    dash: str = "solid"
    rows: tuple[int, ...] = ()


class Shape(NamedTuple):
    points: Floats
    fill: str
    outline: str


class Text(NamedTuple):
    """One or more lines, centred on y. ``align`` is ``left`` or ``center``."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    align: str = "center"


@dataclass
class Scene:
    """A picture. Draw the bands, then the lines, the shapes and the texts."""

    width: float = 0.0
    height: float = 0.0
    bands: list[Shape] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


def text_size(text: str, size: float) -> tuple[float, float]:
    """Estimate a text's width and height in DejaVu Sans, which is wider than most fonts."""

    def ems(letter: str) -> float:
        if letter in "mwMW@%" or unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.36 if letter in "fijlrtI .,:;'|!()[]/-" else 0.73 if letter.isupper() else 0.63

    lines, em = text.split("\n"), size / POINTS_PER_INCH
    return max(sum(map(ems, line)) for line in lines) * em, len(lines) * LINE_SPACING * em


def printable(text: str) -> str:
    """Replace control characters, which no font draws and XML forbids."""
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)


def circle(centre: Floats, radius: float, count: int = 24) -> Floats:
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    return np.asarray(centre + radius * np.c_[np.cos(angles), np.sin(angles)])


def rounded(centre: Floats, size: Floats, radius: float = CORNER) -> Floats:
    """Return the outline of a rectangle with round corners."""
    ring = circle(np.zeros(2), radius)
    return np.asarray(centre + ring + np.sign(ring) * (size / 2 - radius))


def paler(colour: str, share: float) -> str:
    """Mix in a share of white."""
    return "#" + bytes(round(c + share * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()
