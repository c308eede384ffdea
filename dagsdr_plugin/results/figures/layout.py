"""Where the boxes and edges of a picture go, in inches, with y downwards."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...arrays import Floats
from ...graph.graphs import Pair
from .layers import Layers, ranks

# Clear space beside a box and beside a passing edge; between edges' ends on a box, which fits an
# arrowhead; and between unconnected parts.
BOX_GAP, EDGE_GAP, PORT_GAP, PART_GAP = 0.07, 0.055, 0.1, 0.3
# The gaps beside boxes and edges are this much wider if the picture still fits a page.
ROOMY = 1.8
# The space between layers is this, plus a share of the furthest that an edge goes sideways in it.
LAYER_GAP, SLOPE = 0.36, 0.13
# Rounds in which each layer moves towards its neighbours.
ROUNDS = 30
# A passing edge pulls this much harder than a box, so that long edges run straight.
STRAIGHTNESS = 4
# The text area of a page. The picture that needs least shrinking to fit it wins.
PAGE = np.array([6.5, 7.5])


class Layout(NamedTuple):
    """Each box's centre and size, each edge's points from its first end, and the flow's axis."""

    centres: Floats
    sizes: Floats
    paths: list[Floats]
    axis: int

    @property
    def extent(self) -> Floats:
        return np.asarray(np.vstack([self.centres + self.sizes / 2, *self.paths]).max(axis=0))


class _Part(NamedTuple):
    nodes: list[int]
    edges: list[int]
    layers: Layers


def lay_out(
    sizes: Floats,
    edges: Sequence[Pair],
    directed: Sequence[bool],
    tiers: Sequence[Sequence[int]],
    beside: Floats,
) -> Layout:
    """Place causes above their effects or, if that fits a page better, to their left.

    ``beside`` is further room that each box needs on its side, as for a loop.
    """
    ends = np.array(edges, int).reshape(-1, 2).T
    part_of = connected_components(coo_array((np.ones(len(edges)), ends), (len(sizes),) * 2))[1]
    if len(tiers) > 1:  # Tiers line up across the whole picture.
        part_of[:] = 0
    parts = []
    for number in np.argsort(-np.bincount(part_of), kind="stable"):
        nodes = np.flatnonzero(part_of == number).tolist()
        inside = np.flatnonzero(part_of[ends[0]] == number).tolist()
        at = {node: k for k, node in enumerate(nodes)}
        pairs = {k: (at[edges[k][0]], at[edges[k][1]]) for k in inside}
        arrows, lines = ([pairs[k] for k in inside if directed[k] == way] for way in (True, False))
        rank = ranks(len(nodes), arrows, lines, tiers if len(tiers) > 1 else ())
        parts.append(_Part(nodes, inside, Layers(rank, list(pairs.values()))))
    options = []
    for spread, axis in product((ROOMY, 1), (1, 0)):
        options.append(_packed(parts, sizes, edges, beside, axis, spread))
        if (options[-1].extent <= PAGE).all():
            break
    return min(options, key=lambda option: max(1, *option.extent / PAGE))


def _packed(
    parts: Sequence[_Part],
    sizes: Floats,
    edges: Sequence[Pair],
    beside: Floats,
    axis: int,
    spread: float,
) -> Layout:
    """Lay out each part, and put each in turn where it makes the whole least larger."""
    whole = Layout(np.zeros(sizes.shape), sizes.copy(), [np.zeros((0, 2))] * len(edges), axis)
    taken = np.zeros((0, 4))
    for nodes, inside, layers in parts:
        part = _placed(layers, sizes[nodes], beside[nodes], axis, spread)
        room = part.extent + PART_GAP + beside[nodes].max() * np.eye(2)[1 - axis]
        corners = np.vstack(
            [
                (0, 0),
                taken[:, [2, 1]],
                taken[:, [0, 3]],
                taken[:, 2:] * (1, 0),
                taken[:, 2:] * (0, 1),
            ]
        )
        clash = (corners[:, None] < taken[:, 2:] - 1e-9) & (
            corners[:, None] + room > taken[:, :2] + 1e-9
        )
        corners = corners[~clash.all(axis=2).any(axis=1)]
        reach = np.maximum(corners + room, taken[:, 2:].max(axis=0, initial=0)) / PAGE[::-1]
        corner = corners[
            np.lexsort((corners[:, 0], corners[:, 1], reach.max(axis=1) + reach.sum(axis=1)))[0]
        ]
        taken = np.vstack([taken, [*corner, *(corner + room)]])
        whole.centres[nodes], whole.sizes[nodes] = part.centres + corner, part.sizes
        for k, slots, path in zip(inside, layers.paths, part.paths, strict=True):
            whole.paths[k] = (path if nodes[slots[0]] == edges[k][0] else path[::-1]) + corner
    return whole


def _placed(layers: Layers, sizes: Floats, beside: Floats, axis: int, spread: float) -> Layout:
    """Lay out one part. Here coordinates are (across, along) the flow, until the last line."""
    turn = slice(None, None, 1 if axis else -1)
    count, rank = len(sizes), np.array(layers.rank)
    ports = [max(len(layers.before[k]), len(layers.after[k])) for k in range(count)]
    breadth = np.maximum(sizes[:, turn][:, 0], PORT_GAP * np.array(ports))
    room = np.full(len(rank), 2 * EDGE_GAP * spread)
    room[:count] = breadth + 2 * BOX_GAP * spread + beside
    across = _across(layers, room, count)
    depth, gap = np.zeros((2, len(layers.rows)))
    np.maximum.at(depth, rank[:count], sizes[:, turn][:, 1])
    for slot, others in enumerate(layers.after):
        for other in others:
            gap[rank[slot]] = max(gap[rank[slot]], abs(across[slot] - across[other]))
    starts = np.r_[0, np.cumsum(depth + LAYER_GAP + SLOPE * gap)]
    sides = _slanted(layers, across, room, count)
    sides[:, :count] -= beside / 2
    sides -= (sides[0, :count] - breadth / 2).min(initial=sides.min())
    across = sides[0]
    # An edge's knots are where it leaves its first box, enters and leaves each layer, and ends.
    tracks = [sides[:, path].T.ravel()[1:-1] for path in layers.paths]
    for end, beyond in ((0, 1), (-1, -2)):
        meeting: dict[int, list[int]] = {}
        for k in sorted(range(len(tracks)), key=lambda k: across[layers.paths[k][beyond]]):
            meeting.setdefault(layers.paths[k][end], []).append(k)
        for node, edges in meeting.items():
            step = min(breadth[node] / len(edges), 2 * PORT_GAP)
            for place, k in enumerate(edges):
                tracks[k][end] += step * (place - (len(edges) - 1) / 2)
    levels = np.c_[starts[:-1], starts[:-1] + depth]
    paths = [
        _curve(track, levels[rank[path]].ravel()[1:-1])[:, turn]
        for track, path in zip(tracks, layers.paths, strict=True)
    ]
    centres = np.c_[across[:count], (starts[:-1] + depth / 2)[rank[:count]]]
    return Layout(centres[:, turn], np.c_[breadth, depth[rank[:count]]][:, turn], paths, axis)


def _across(layers: Layers, room: Floats, count: int) -> Floats:
    """Move each slot towards its neighbours. Keeping a layer's order is an isotonic regression."""
    at, steps = np.zeros(len(room)), list[tuple[Any, ...]]()
    for row in layers.rows:
        offsets = np.cumsum(room[row]) - room[row] / 2
        at[row] = offsets - offsets.mean()
        pulls = [
            (k, other, STRAIGHTNESS if min(slot, other) >= count else 1)
            for k, slot in enumerate(row)
            for other in layers.before[slot] + layers.after[slot] or [slot]
        ]
        steps.append((row, offsets, *np.array(pulls).T))
    for row, offsets, places, others, pull in (steps + steps[::-1]) * ROUNDS:
        weights = np.bincount(places, pull)
        wanted = np.bincount(places, pull * at[others]) / weights
        at[row] = isotonic_regression(wanted - offsets, weights=weights).x + offsets
    return at


def _slanted(layers: Layers, across: Floats, room: Floats, count: int) -> Floats:
    """Return where each slot enters and leaves its layer, once the edges are pulled taut."""
    sides = np.array([across, across])
    steps = []
    for row in layers.rows:
        # A box's own place weighs so much that it stays.
        boxes, offsets = np.array(row) < count, np.cumsum(room[row]) - room[row] / 2
        for side, near in enumerate((layers.before, layers.after)):
            others = [slot if slot < count else near[slot][0] for slot in row]
            steps.append((side, row, others, offsets, boxes, np.where(boxes, 1e9, 1)))
    for side, row, others, offsets, boxes, weights in (steps + steps[::-1]) * (ROUNDS // 3):
        wanted = np.where(boxes, across[row], (sides[1 - side, row] + sides[1 - side, others]) / 2)
        sides[side, row] = isotonic_regression(wanted - offsets, weights=weights).x + offsets
    return sides


def _curve(across: Floats, along: Floats) -> Floats:
    """Join knots by cubics that do not overshoot them (Fritsch and Butland, 1984)."""
    steps, rises = np.diff(along), np.diff(across)
    left, right = (rises / steps)[:-1], (rises / steps)[1:]
    inner = 2 * np.maximum(left * right, 0) / np.where(left * right > 0, left + right, 1)
    # An edge meets a box more squarely than it runs, so that its head stays clear.
    first, last = np.clip((rises / steps)[[0, -1]] / 2, -1, 1)
    slopes = np.r_[first, inner, last]
    t = np.linspace(0, 1, 12, endpoint=False)[:, None]
    bends = t * (1 - t) * steps * ((1 - t) * slopes[:-1] - t * slopes[1:])
    points = np.array([across[:-1] + rises * t**2 * (3 - 2 * t) + bends, along[:-1] + t * steps])
    return np.vstack([points.T.reshape(-1, 2), (across[-1], along[-1])])
