"""Several starts of the search, and one DAG from the best parts of their ends."""

from collections.abc import Sequence
from math import inf

import numpy as np

from ...graph.knowledge import Knowledge
from .ordering import LEAST_GAIN, Ordering, Parents, Score


def from_start(score: Score, size: int, knowledge: Knowledge, seed: int) -> Ordering:
    """Search from a shuffled order that respects the tiers and the required arrows."""
    tier = {node: k for k, members in enumerate(knowledge.tiers) for node in members}
    tier |= dict.fromkeys(knowledge.exogenous, -1)
    shuffled = np.random.default_rng(seed).permutation(size).tolist()
    required: list[Parents] = [frozenset()] * size
    for a, b in knowledge.required:
        required[b] |= {a}
    order = causal_order(sorted(shuffled, key=lambda node: tier.get(node, inf)), required)
    assert order is not None
    ordering = Ordering(score, order, required, knowledge)
    ordering.mend_all()
    for _ in range(2):
        ordering.settle(node for node in shuffled if node not in knowledge.exogenous)
    return ordering


def causal_order(nodes: Sequence[int], parents: Sequence[Parents]) -> list[int] | None:
    """Reorder nodes just enough to put parents first, or return None if they form a cycle."""
    order: dict[int, None] = {}
    stack, entered = list(nodes)[::-1], set()
    while stack:
        node = stack[-1]
        if not (missing := sorted(u for u in parents[node] if u not in order)):
            order[stack.pop()] = None
        elif node in entered:
            return None
        else:
            entered.add(node)
            stack += missing
    return list(order)


def merged(ordering: Ordering, other: Sequence[Parents]) -> Ordering:
    """Take over each connected part in which another DAG differs, if it costs less there."""
    parents, score = ordering.parents, ordering.score
    linked: dict[int, set[int]] = {}
    for b, (own, theirs) in enumerate(zip(parents, other, strict=True)):
        for a in own ^ theirs:
            linked.setdefault(a, set()).add(b)
            linked.setdefault(b, set()).add(a)
    while linked:
        part = [min(linked)]
        for node in part:
            part += sorted(linked.pop(node) - set(part))
        if sum(score(j, other[j]).cost - ordering.fits[j].cost for j in part) < -LEAST_GAIN:
            mixed = ordering.parents
            for node in part:
                mixed[node] = other[node]
            if order := causal_order(ordering.order, mixed):
                ordering = Ordering(score, order, mixed, ordering.knowledge)
    return ordering
