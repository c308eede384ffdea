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
# A node stops looking for a further parent after so many have failed.
PATIENCE = 3


class Fit(NamedTuple):
    """A node's parents and their cost, with the columns worth adding or dropping, best first."""

    parents: Parents
    cost: float
    changes: tuple[int, ...]


class Tuck(NamedTuple):
    """The arrows that a change of order reverses, and the nodes that it moves after the others."""

    turned: list[Pair]
    later: set[int]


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
        fit, last = score(node, parents), None
        while fit is not last:
            last, tries = fit, PATIENCE
            for u in fit.changes:
                if u in fit.parents:
                    other = score(node, fit.parents - {u})
                elif tries and (place[u] < limit) != (u == flipped):
                    other, tries = score(node, fit.parents | {u}), tries - 1
                    # A new parent may pay only in the place of one that stood for it.
                    if other.cost > fit.cost and (idle := fit.parents & {*other.changes[:1]}):
                        other = score(node, other.parents - idle)
                else:
                    continue
                if other.cost < fit.cost - LEAST_GAIN:
                    fit = other
                    break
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

    def tucks(self, a: int, b: int) -> list[Tuck]:
        """Return the ways to put b before its parent a (Lam and others, UAI 2022).

        Any longer path from a to b must be broken too: at its first arrow, or at its last.
        """
        between, fits = self.order[self.place[a] : self.place[b] + 1], self.fits
        ancestors, descendants = {b}, {a}
        for node in between[:0:-1]:
            if node in ancestors:
                ancestors |= fits[node].parents
        first = [(a, v) for v in between if v in ancestors and a in fits[v].parents]
        found = [Tuck(first, set(between) - ancestors | {a})]
        if len(first) > 1 or len(fits[b].parents.intersection(between)) > 1:
            for node in between[:-1]:
                if not descendants.isdisjoint(fits[node].parents):
                    descendants.add(node)
            last = [(u, b) for u in between if u in descendants and u in fits[b].parents]
            found += [Tuck(last, descendants)] * (last != first)
        return [tuck for tuck in found if self.required.isdisjoint(tuck.turned)]

    def apply(self, tuck: Tuck) -> dict[int, Fit]:
        """Make a tuck, and return the earlier fits of the nodes that changed."""
        turned, fits = tuck.turned, self.fits
        low, high = self.place[turned[0][0]], self.place[turned[-1][1]] + 1
        self.order[low:high] = sorted(self.order[low:high], key=tuck.later.__contains__)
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
