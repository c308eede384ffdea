"""Where the nodes of a plot go, in inches, so that labels keep off each other and off the edges."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from ..arrays import Floats, Ints
from ..search.problem import KNOWLEDGE, NOISE_MODEL, TESTS

# By an edge's basis: its legend, colour and line. Colour is never the only difference.
STYLES = {
    TESTS: ("arrow from independence tests", "#222222", "solid"),
    NOISE_MODEL: ("arrow from the noise model", "#0072b2", "dashed"),
    KNOWLEDGE: ("arrow from knowledge", "#d55e00", "dotted"),
    "": ("direction unknown", "#999999", "solid"),
}
# Labels wrap at so many characters, and take so much room a character, a line, and for padding.
WRAP, CHARACTER, LINE, PADDING = 16, 0.082, 0.17, 0.14
EDGE_LENGTH = 0.75
# Clear space around a label, and between components.
LABEL_GAP, COMPONENT_GAP = 0.3, 0.25
RELAXATION_STEPS = 200
# Past this many nodes in a component no layout is readable, so none is polished.
LARGEST_POLISHED = 150


class Geometry(NamedTuple):
    """Each node's label, size and centre, and each edge's segment from rim to rim."""

    labels: list[str]
    sizes: Floats
    centres: Floats
    segments: Floats


def geometry(result: Any) -> Geometry:
    """Lay out a learned graph. Python and R draw from the same geometry."""
    wrapped = [textwrap.wrap(str(name), WRAP) or [""] for name in result.names]
    sizes = np.array([(CHARACTER * max(map(len, lines)), LINE * len(lines)) for lines in wrapped])
    sizes += PADDING
    centres = _centres(result.adjacency, sizes)
    a, b = ([result.names.index(n) for n in result.edges[end]] for end in ("source", "target"))
    rims = []
    for start, end in ((a, b), (b, a)):
        direction = centres[end] - centres[start]
        reach = np.abs(direction / (sizes[start] / 2)).max(axis=1, keepdims=True, initial=1)
        rims.append(centres[start] + direction / reach)
    return Geometry(["\n".join(lines) for lines in wrapped], sizes, centres, np.hstack(rims))


def _centres(adjacency: Ints, sizes: Floats) -> Floats:
    """Return each label's centre, given its width and height. Components are packed in rows."""
    graph = nx.from_numpy_array(adjacency | adjacency.T)
    parts = sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True)
    placed = [_component(adjacency[np.ix_(part, part)], sizes[part]) for part in parts]
    extents = [(at + sizes[part] / 2).max(axis=0) for at, part in zip(placed, parts, strict=True)]
    area = sum(float(np.prod(extent + COMPONENT_GAP)) for extent in extents)
    width = max(1.2 * area**0.5, *(extent[0] for extent in extents))
    centres, x, y, row_height = np.empty(sizes.shape), 0.0, 0.0, 0.0
    for part, at, extent in zip(parts, placed, extents, strict=True):
        if x + extent[0] > width:
            x, y, row_height = 0.0, y + row_height + COMPONENT_GAP, 0.0
        centres[part] = at + np.array([x, y])
        x, row_height = x + extent[0] + COMPONENT_GAP, max(row_height, extent[1])
    return centres


def _component(adjacency: Ints, sizes: Floats) -> Floats:
    at = np.zeros(sizes.shape)
    if len(sizes) > 1:
        graph = nx.from_numpy_array(adjacency | adjacency.T)
        edges = list(graph.edges)
        start = nx.spring_layout(graph, seed=0)
        if len(sizes) <= LARGEST_POLISHED:
            start = nx.kamada_kawai_layout(graph, pos=start)
        at = np.array([start[node] for node in graph])
        at -= at.mean(axis=0)
        at = at @ np.linalg.svd(at, full_matrices=False)[2].T
        typical = np.median([np.linalg.norm(at[a] - at[b]) for a, b in edges])
        at *= (EDGE_LENGTH + sizes.mean(axis=0) * (0.8, 0.5)) / typical
        for _ in range(RELAXATION_STEPS if len(sizes) <= LARGEST_POLISHED else 0):
            at += _apart(at, sizes) + _off_edges(at, sizes, edges)
    return np.asarray(at - (at - sizes / 2).min(axis=0))


def _apart(at: Floats, sizes: Floats) -> Floats:
    """Push overlapping labels apart, along the axis on which they overlap least."""
    away = at[:, None] - at
    overlap = (sizes[:, None] + sizes) / 2 + LABEL_GAP - np.abs(away)
    least = overlap == overlap.min(axis=2, keepdims=True)
    touching = (overlap > 0).all(axis=2, keepdims=True)
    return np.asarray(0.4 * (np.sign(away) * overlap * least * touching).sum(axis=1))


def _off_edges(at: Floats, sizes: Floats, edges: Sequence[tuple[int, int]]) -> Floats:
    """Push each label sideways off the edges that pass under it."""
    first, second = np.transpose(edges)
    along = at[second] - at[first]
    lengths = np.linalg.norm(along, axis=1) + 1e-9
    normal = along[:, ::-1] * (-1, 1) / lengths[:, None]
    offset = at[:, None] - at[first]
    position, side = (offset * along).sum(axis=2) / lengths**2, (offset * normal).sum(axis=2)
    depth = sizes / 2 @ np.abs(normal.T) + LABEL_GAP / 3 - np.abs(side)
    crossed = (depth > 0) & (position > 0.02) & (position < 0.98)
    return np.asarray(0.3 * (np.where(side < 0, -depth, depth) * crossed) @ normal)
