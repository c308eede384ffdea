"""A causal order with each node's best parents among the earlier nodes, and moves on it.

The search is that of Andrews and others (NeurIPS 2023): each node in turn goes to its best place.
Here a node's parents are mended from those that it had, and not grown anew.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from ...graph.graphs import Pair
from ...graph.knowledge import Knowledge

Parents = frozenset[int]
# A change must gain this much. Equivalent DAGs differ by less, through rounding.
LEAST_GAIN = 0.01


class Fit(NamedTuple):
    """A node's parents and their cost, with the columns worth adding or dropping, best first."""

    parents: Parents
    cost: float
    changes: tuple[int, ...]


Score = Callable[[int, Parents], Fit]


class Ordering:
    """An order of the nodes and their fits, which together are a DAG that knowledge allows."""

    def __init__(
        self, score: Score, order: Sequence[int], parents: Sequence[Parents], knowledge: Knowledge
    ) -> None:
        self.score, self.knowledge, self.required = score, knowledge, knowledge.required
        self.order, self.place = list(order), [0] * len(order)
        self._number(0, len(order))
        self.fits = [score(node, own) for node, own in enumerate(parents)]

    def copy(self) -> "Ordering":
        other = copy(self)
        other.order, other.place, other.fits = self.order[:], self.place[:], self.fits[:]
        return other

    def mend_all(self) -> None:
        self.fits = [self.mended(j, fit.parents, self.place[j]) for j, fit in enumerate(self.fits)]

    @property
    def parents(self) -> list[Parents]:
        return [fit.parents for fit in self.fits]

    @property
    def cost(self) -> float:
        return sum(fit.cost for fit in self.fits)

    def arrows(self) -> list[Pair]:
        return [(a, b) for b in self.order for a in sorted(self.fits[b].parents)]

    def mended(self, node: int, parents: Parents, limit: int, flipped: int = -1) -> Fit:
        """Add and drop parents for as long as the cost falls.

        Parents come from the places before ``limit``, as if ``flipped`` were on its other side.
        """
        score, place = self.score, self.place
        fit = score(node, parents)
        while True:
            for u in fit.changes:
                if u in fit.parents or (place[u] < limit) != (u == flipped):
                    other = score(node, fit.parents ^ {u})
                    # A new parent may pay only in the place of one that stood for it.
                    failed = other.cost > fit.cost and u not in fit.parents
                    if failed and (idle := fit.parents.intersection(other.changes[:1])):
                        other = score(node, other.parents - idle)
                    if other.cost < fit.cost - LEAST_GAIN:
                        fit = other
                        break
            else:
                return fit

    def settle(self, nodes: Iterable[int]) -> None:
        """Move nodes to their best places, then those near the changes, until none moves."""
        waiting = dict.fromkeys(nodes)
        while waiting:
            node = next(iter(waiting))
            del waiting[node]
            before = self._move(node)
            for other, old in before.items():
                near = {other} | old.parents | self.fits[other].parents
                waiting |= dict.fromkeys(sorted(near - {node}))

    def _move(self, node: int) -> dict[int, Fit]:
        """Move a node to its best place. Return the earlier fits of the nodes that changed."""
        best, target, fits = -LEAST_GAIN, self.place[node], {}
        for step in (-1, 1):
            for place, change, changed in self._walk(node, step):
                if change < best:
                    best, target, fits = change - LEAST_GAIN, place, dict(changed)
        start = self.place[node]
        self.order.insert(target, self.order.pop(start))
        self._number(min(start, target), max(start, target) + 1)
        before = {other: self.fits[other] for other in fits}
        for other, fit in fits.items():
            self.fits[other] = fit
        return before

    def _walk(self, node: int, step: int) -> Iterator[tuple[int, float, dict[int, Fit]]]:
        """Carry a node past its neighbours in one direction; yield each place where fits change."""
        fits, order = self.fits, self.order
        own, others, changed = fits[node], 0.0, {}
        for place in range(self.place[node] + step, -1 if step < 0 else len(order), step):
            other = order[place]
            theirs = fits[other]
            if step < 0:
                moves_own, moves_other = other in own.parents, node in theirs.changes
            else:
                moves_own, moves_other = other in own.changes, node in theirs.parents
            if not (moves_own or moves_other):
                continue
            if (other, node) in self.required or (node, other) in self.required:
                return
            if moves_own:
                own = self.mended(node, own.parents - {other}, place + (step > 0))
                changed[node] = own
            if moves_other:
                changed[other] = self.mended(other, theirs.parents - {node}, place, node)
                others += changed[other].cost - theirs.cost
            yield place, others + own.cost - fits[node].cost, changed

    def reverse(self, a: int, b: int, at_head: bool = False) -> dict[int, Fit] | None:
        """Put b before its parent a, by the tuck of Lam and others (UAI 2022).

        Any longer path from a to b has its first arrow reversed too or, ``at_head``, its last.
        Return the earlier fits of the nodes that changed, or None if a required arrow forbids it.
        """
        low, high, fits = self.place[a], self.place[b] + 1, self.fits
        between = self.order[low:high]
        if at_head:
            later = {a}
            for node in between[:-1]:
                if not later.isdisjoint(fits[node].parents):
                    later.add(node)
            turned = [(u, b) for u in between if u in later and u in fits[b].parents]
        else:
            earlier = {b}
            for node in between[:0:-1]:
                if node in earlier:
                    earlier |= fits[node].parents
            later = set(between) - earlier | {a}
            turned = [(a, v) for v in between if v in earlier and a in fits[v].parents]
        if not self.required.isdisjoint(turned):
            return None
        self.order[low:high] = sorted(between, key=later.__contains__)
        self._number(low, high)
        before = {node: fits[node] for arrow in turned for node in arrow}
        for node, fit in before.items():
            kept = fit.parents - {u for u, v in turned if v == node}
            gained = {v for u, v in turned if u == node and self.knowledge.allows(v, u)}
            fits[node] = self.mended(node, kept | gained, self.place[node])
        return before

    def _number(self, low: int, high: int) -> None:
        for place in range(low, high):
            self.place[self.order[place]] = place
