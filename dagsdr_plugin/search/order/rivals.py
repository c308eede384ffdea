"""Each arrow's rivals: nearby DAGs that reverse it."""

from collections import deque
from collections.abc import Iterator
from math import inf

from ...graph.graphs import Pair
from .ordering import LEAST_GAIN, Fit, Ordering, Tuck

# A reversal is passed on to at most so many earlier arrows, and only while the rival is within
# this many prices of a parent of the best rival so far.
CASCADE, SLACK = 8, 2.0
# Nor is it passed on once the rival would still be this many prices behind.
CLEAR = 2.0
# A second way of reversing an arrow is tried if it turns at most so many arrows.
TURNED = 2
# Passes over the arrows at nodes that have changed.
PASSES = 4


# What a rival costs more than the DAG, the rival, and the DAG's fits that it has replaced.
Rival = tuple[float, Ordering, dict[int, Fit]]


def rivals(ordering: Ordering, arrow: Pair, price: float) -> Iterator[Rival]:
    """Yield DAGs that reverse an arrow."""
    for k, tuck in enumerate(ordering.tucks(*arrow)):
        if not k or len(tuck.turned) <= TURNED:
            yield from _cascade(ordering.copy(), arrow, tuck, price)


def _cascade(rival: Ordering, arrow: Pair, tuck: Tuck, price: float) -> Iterator[Rival]:
    """Reverse an arrow, and then those that lead to it.

    Reversing a -> b makes a collider of b with a's other parents, which costs an edge from each.
    Reversing their arrows in turn saves those edges. That is how a chain turns round, and it finds
    the equivalent DAGs.
    """
    before, waiting, best = dict[int, Fit](), deque[Pair](), inf
    for _ in range(CASCADE):
        a, b = arrow
        earlier = sorted(rival.fits[a].parents - rival.fits[b].parents, key=rival.place.__getitem__)
        waiting += [(u, a) for u in reversed(earlier) if rival.knowledge.allows(a, u)]
        before = rival.apply(tuck) | before
        cost = sum(rival.fits[node].cost - fit.cost for node, fit in before.items())
        yield cost, rival, before
        # Where such an edge is forbidden, its lack may cost any amount.
        hope = inf if rival.knowledge.forbidden else (len(waiting) + CLEAR) * price
        if cost > min((best := min(best, cost)) + SLACK * price, hope):
            return
        tucks: list[Tuck] = []
        while waiting and not tucks:
            arrow = waiting.popleft()
            tucks = rival.tucks(*arrow) if arrow[0] in rival.fits[arrow[1]].parents else []
        if not tucks:
            return
        tuck = tucks[0]


def improve(ordering: Ordering, price: float) -> Ordering:
    """Take a rival in the DAG's place wherever one costs less."""
    changed = set(ordering.order)
    for _ in range(PASSES):
        arrows, changed = [e for e in ordering.arrows() if not changed.isdisjoint(e)], set()
        for a, b in arrows:
            if a in ordering.fits[b].parents and ordering.knowledge.allows(b, a):
                for cost, rival, before in rivals(ordering, (a, b), price):
                    if cost < -LEAST_GAIN:
                        ordering = rival
                        changed |= before.keys()
                        break
    return ordering


def margins(ordering: Ordering, price: float) -> dict[Pair, float]:
    """Return how much more than the DAG each arrow's best rival costs.

    A rival that has no edge at all is charged half a parent, since the test has seen one.
    """
    found = dict.fromkeys(ordering.arrows(), inf)
    for arrow in found:
        if ordering.knowledge.allows(*arrow[::-1]):
            for cost, rival, before in rivals(ordering, arrow, price):
                for b, fit in before.items():
                    for a in fit.parents:
                        if rival.place[b] < rival.place[a]:
                            charge = 0.0 if b in rival.fits[a].parents else price / 2
                            found[a, b] = min(found[a, b], cost + charge)
    return found
