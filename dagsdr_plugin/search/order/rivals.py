"""Each arrow's rivals: nearby DAGs that reverse it."""

from collections import deque
from collections.abc import Iterator
from math import inf

from ...graph.graphs import Graph, Pair
from .ordering import LEAST_GAIN, Fit, Ordering, Parents, Tuck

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
    for k, tuck in enumerate(sorted(ordering.tucks(*arrow), key=lambda tuck: len(tuck.turned))):
        if not k or len(tuck.turned) <= TURNED:
            yield from _cascade(ordering.copy(), arrow, tuck, price)


def _cascade(rival: Ordering, arrow: Pair, tuck: Tuck, price: float) -> Iterator[Rival]:
    """Reverse an arrow, and then those that lead to it.

    Reversing a -> b makes a collider of b with a's other parents, which costs an edge from each.
    Reversing their arrows in turn saves those edges. That is how a chain turns round.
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


def margins(ordering: Ordering, implied: Graph, price: float) -> dict[Pair, float]:
    """Return how much more than the DAG each arrow's best rival costs.

    ``implied`` is the DAG's equivalence class, whose members are rivals too. A rival that has no
    edge at all is charged half a parent, since the test has seen one.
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
    for root in ordering.order:
        parents = _rerooted(ordering, implied, root)
        cost = sum(
            ordering.score(j, own).cost - ordering.fits[j].cost for j, own in parents.items()
        )
        for b, own in parents.items():
            for a in ordering.fits[b].parents - own:
                found[a, b] = min(found[a, b], cost)
    return found


def _rerooted(ordering: Ordering, implied: Graph, root: int) -> dict[int, Parents]:
    """Return the new parents of an equivalent DAG in which a node has as few as it can.

    Its ancestors by undirected edges are visited by maximum cardinality search, which makes no
    collider (Tarjan and Yannakakis 1984).
    """
    ancestors, waiting = {root}, [root]
    for node in waiting:
        waiting += (new := ordering.fits[node].parents & implied.open[node] - ancestors)
        ancestors |= new
    parents, links = dict[int, Parents](), {root: 0}
    while links:
        node = max(links, key=lambda j: (links[j], -ordering.place[j]))
        del links[node]
        parents[node] = frozenset(implied.parents[node] | implied.open[node].intersection(parents))
        for other in (implied.open[node] & ancestors).difference(parents):
            links[other] = links.get(other, 0) + 1
    return parents
