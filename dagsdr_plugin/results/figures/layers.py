"""Nodes in layers, with few crossings between them (Sugiyama, Tagawa and Toda, 1981)."""

from bisect import bisect, insort
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array

from ...graph.graphs import Graph, Pair

# Sweeps down and up the layers from one start. The crossings seldom fall after these.
SWEEPS = 6
# Random starts share this many slots, so a small graph gets MOST_STARTS and a large one a single.
SLOTS_IN_ALL, MOST_STARTS = 3000, 24


def ranks(
    size: int, arrows: Sequence[Pair], lines: Sequence[Pair], tiers: Sequence[Sequence[int]]
) -> list[int]:
    """Give each node a layer, so that edges are short and join different layers.

    Arrows point to later layers; where they form a cycle, the last one listed does not. Each
    tier has layers of its own. The total length is a linear programme (Gansner, Koutsofios, North
    and Vo, 1993).
    """
    order = Graph(size + len(tiers))
    for border, (earlier, later) in enumerate(pairwise(tiers), size):
        for a, b in [(node, border) for node in earlier] + [(border, node) for node in later]:
            order.direct(a, b)
    degree = np.bincount(np.array([*arrows, *lines], int).ravel(), minlength=size)

    def add(edges: Iterable[Sequence[int]]) -> None:
        for a, b in edges:
            if not order.adjacent(a, b) and not order.direct(a, b):
                order.direct(b, a)

    # A line goes the way that the arrows suggest, or else from its busier end.
    add(arrows)
    rough = _shortest(size, order, lines)
    add(sorted(line, key=lambda node: (rough[node], -degree[node])) for line in lines)
    return _shortest(size, order, ())


def _shortest(size: int, order: Graph, lines: Sequence[Pair]) -> list[int]:
    """Return the layers that make the edges shortest. Nodes from ``size`` on are tiers' borders."""
    # A line's length is that of two arrows to its ends, from a further node that they may equal.
    loose = [(k, end) for k, line in enumerate(lines, order.size) for end in line]
    starts, ends = np.array(order.arrows() + loose, int).reshape(-1, 2).T
    rows = np.tile(np.arange(len(starts)), 2)
    length = coo_array(
        (np.repeat([1.0, -1.0], len(starts)), (rows, np.r_[ends, starts])),
        shape=(len(starts), order.size + len(lines)),
    )
    # A border's edges only hold the tiers together, so they weigh little.
    borders = np.isin([starts, ends], range(size, order.size)).any(axis=0)
    layer = linprog(np.where(borders, 0.01, 1) @ length, -length, -1.0 * (starts < size)).x
    return list(np.unique(layer[:size].round(), return_inverse=True)[1].tolist())


class Layers:
    """A slot for each node, and one for each edge in each layer that it passes.

    Attributes
    ----------
    rows : each layer's slots in order. A node's slot has its number.
    rank : each slot's layer.
    paths : each edge's slots, from the earlier layer.
    before, after : each slot's neighbours in the layers on either side.
    """

    def __init__(self, rank: Sequence[int], edges: Sequence[Pair]) -> None:
        self.rank, self.paths = list(rank), list[list[int]]()
        for edge in edges:
            a, b = sorted(edge, key=rank.__getitem__)
            passed = range(rank[a] + 1, rank[b])
            self.paths.append([a, *range(len(self.rank), len(self.rank) + len(passed)), b])
            self.rank += passed
        self.before: list[list[int]] = [[] for _ in self.rank]
        self.after: list[list[int]] = [[] for _ in self.rank]
        for path in self.paths:
            for a, b in pairwise(path):
                self.after[a].append(b)
                self.before[b].append(a)
        rng, fewest = np.random.default_rng(0), np.inf
        for _ in range(int(np.clip(SLOTS_IN_ALL // len(self.rank), 1, MOST_STARTS))):
            rows, place = self._walked(rng.permutation(len(rank)).tolist())
            for sweep in range(2 * SWEEPS):
                self._sweep(rows, place, down=sweep % 2 == 0)
                if (crossings := self._crossings(rows, place)) < fewest:
                    fewest, self.rows = crossings, [list(row) for row in rows]
                if not fewest:
                    return

    def _walked(self, starts: list[int]) -> tuple[list[list[int]], list[int]]:
        """Start in the order of a depth-first walk, which draws a tree without crossings."""
        rows: list[list[int]] = [[] for _ in range(max(self.rank) + 1)]
        place, stack = [-1] * len(self.rank), starts
        while stack:
            if place[slot := stack.pop()] < 0:
                place[slot] = len(rows[self.rank[slot]])
                rows[self.rank[slot]].append(slot)
                stack += self.before[slot] + self.after[slot]
        return rows, place

    def _sweep(self, rows: list[list[int]], place: list[int], down: bool) -> None:
        """Sort each layer by its neighbours' mean place, then swap slots where that helps."""
        fixed = self.before if down else self.after
        for row in rows if down else rows[::-1]:
            pulled = [slot for slot in row if fixed[slot]]
            pulled.sort(key=lambda slot: -sum(place[s] for s in fixed[slot]) / len(fixed[slot]))
            row[:] = [pulled.pop() if fixed[slot] else slot for slot in row]
            for k in [*range(len(row) - 1), *range(len(row) - 2, -1, -1)]:
                gain = sum(
                    (place[s] > place[t]) - (place[s] < place[t])
                    for side in (self.before, self.after)
                    for s in side[row[k]]
                    for t in side[row[k + 1]]
                )
                if gain > 0 or (gain == 0 and not down and k % 2):
                    row[k], row[k + 1] = row[k + 1], row[k]
            for k, slot in enumerate(row):
                place[slot] = k

    def _crossings(self, rows: list[list[int]], place: list[int]) -> int:
        count = 0
        for row in rows:
            ends: list[int] = []
            for slot in row:
                for end in sorted(place[s] for s in self.after[slot]):
                    count += len(ends) - bisect(ends, end)
                    insort(ends, end)
        return count
