"""Each arrow's rivals: nearby DAGs that reverse it."""

from collections import deque
from collections.abc import Iterator
from math import inf

from ...graph.graphs import Pair
from .ordering import LEAST_GAIN, Fit, Ordering

# A reversal is passed on to at most so many earlier arrows, and only while the rival is within
# this many prices of a parent of the best rival so far.
CASCADE, SLACK = 8, 2.0


# What a rival costs more than the DAG, the rival, and the DAG's fits that it has replaced.
Rival = tuple[float, Ordering, dict[int, Fit]]


def rivals(ordering: Ordering, arrow: Pair, price: float) -> Iterator[Rival]:
    """Yield DAGs that reverse an arrow."""
    longer_path = False
    for k, rival in enumerate(_cascade(ordering, arrow, price, at_head=False)):
        longer_path |= not k and len(rival[2]) > 2
        yield rival
    if longer_path:
        yield from _cascade(ordering, arrow, price, at_head=True)


def _cascade(ordering: Ordering, arrow: Pair, price: float, at_head: bool) -> Iterator[Rival]:
    """Reverse an arrow, and then those that lead to it.

    Reversing a -> b makes a collider of b with a's other parents. So those arrows are reversed in
    turn, which is how a chain turns round, and which finds the equivalent DAGs.
    """
    rival, before, best = ordering.copy(), dict[int, Fit](), inf
    waiting = deque([arrow])
    for _ in range(CASCADE):
        while waiting and waiting[0][0] not in rival.fits[waiting[0][1]].parents:
            waiting.popleft()
        if not waiting:
            return
        a, b = waiting.popleft()
        shared = rival.fits[b].parents
        if (changed := rival.reverse(a, b, at_head)) is None:
            return
        before = changed | before
        cost = sum(rival.fits[node].cost - fit.cost for node, fit in before.items())
        yield cost, rival, before
        if cost > (best := min(best, cost)) + SLACK * price:
            return
        earlier = sorted(changed[a].parents - shared, key=rival.place.__getitem__, reverse=True)
        waiting += [(u, a) for u in earlier if rival.knowledge.allows(a, u)]


def improve(ordering: Ordering, price: float) -> Ordering:
    """Take a rival in the DAG's place for as long as one costs less."""
    waiting = dict.fromkeys(ordering.arrows())
    while waiting:
        a, b = next(iter(waiting))
        del waiting[a, b]
        if a not in ordering.fits[b].parents or not ordering.knowledge.allows(b, a):
            continue
        for cost, rival, before in rivals(ordering, (a, b), price):
            if cost < -LEAST_GAIN:
                ordering = rival
                near = set(before).union(*(fit.parents for fit in before.values()))
                waiting |= dict.fromkeys(e for e in ordering.arrows() if not near.isdisjoint(e))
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
