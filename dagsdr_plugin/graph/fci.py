"""FCI's rules, which turn circles into heads and tails (Zhang, Artificial Intelligence 172, 2008).

A head at b says that b is no ancestor of the other end, and a tail that it is one. Rules 5 to 7
concern selection bias, which is assumed absent. Without it the others are complete.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

from .graphs import Graph, Mark, Pair

CIRCLE, HEAD, TAIL = Mark.CIRCLE, Mark.HEAD, Mark.TAIL

# collides(a, m, b), for a and b without an edge: True if m is outside the sets that separate them,
# False if it is inside, and None if that is not known.
Collides = Callable[[int, int, int], bool | None]


def circles(size: int, edges: list[Pair]) -> Graph:
    """Return the graph with these edges, all ``o-o``."""
    graph = Graph(size)
    for a, b in edges:
        graph.join(a, b, CIRCLE, CIRCLE)
    return graph


def put_head(graph: Graph, a: int, b: int) -> bool:
    """Turn the circle at b into a head, unless b is an ancestor of a. Tell whether it was done."""
    if graph.ends[a][b] is not CIRCLE or graph.leads(b, a):
        return False
    graph.join(a, b, graph.ends[b][a], HEAD)
    return True


def put_arrow(graph: Graph, a: int, b: int) -> bool:
    """Make a --> b from circles, unless a head denies an ancestry that would follow from it."""
    if graph.ends[b][a] is not CIRCLE:
        return False
    above, below = graph.ancestors([a]), graph.descendants([b])
    if b in above or any(
        graph.ends[d].get(c) is HEAD for d in below for c in above & {*graph.ends[d]}
    ):
        return False
    graph.join(a, b, TAIL, HEAD)
    return True


def apply_fci_rules(graph: Graph, collides: Collides) -> None:
    """Mark the unshielded colliders and all that follows, but never against an earlier mark."""
    for a, middle, b in graph.unshielded():
        open_end = CIRCLE in (graph.ends[a][middle], graph.ends[b][middle])
        if open_end and collides(a, middle, b):
            _put_collider(graph, a, middle, b)
    rules, changed = _Rules(graph, collides), True
    while changed:
        ends = [(a, b) for a in range(graph.size) for b in sorted(graph.ends[a])]
        changed = sum(rules.settle(a, b) for a, b in ends if graph.ends[a][b] is CIRCLE) > 0


def _put_collider(graph: Graph, a: int, middle: int, b: int) -> bool:
    if graph.leads(middle, a) or graph.leads(middle, b):
        return False
    return put_head(graph, a, middle) | put_head(graph, b, middle)


class _Rules:
    """Each rule asks whether the circle at b, on the edge from a, must be a head or a tail."""

    def __init__(self, graph: Graph, collides: Collides) -> None:
        self.graph, self.ends, self.collides = graph, graph.ends, collides

    def settle(self, a: int, b: int) -> bool:
        """Replace the circle at b if a rule does, and tell whether one did."""
        graph = self.graph
        if (self._rule_2(a, b) or self._rule_3(a, b)) and put_head(graph, a, b):
            return True
        tail = self._rule_1(a, b) or (self.ends[b][a] is HEAD and self._rules_8_to_10(b, a))
        if tail and put_arrow(graph, b, a):
            return True
        for far, near in self._discriminating(b, a):
            if (collider := self.collides(far, b, a)) is None:
                continue
            if collider:
                return _put_collider(graph, near, b, a)
            return put_arrow(graph, b, a)
        return False

    def _passes(self, a: int, middle: int, b: int) -> bool:
        """Tell whether three nodes are an unshielded triple that is known not to collide."""
        return a != b and b not in self.ends[a] and self.collides(a, middle, b) is False

    def _into(self, b: int) -> list[int]:
        return [c for c in sorted(self.ends[b]) if self.ends[c][b] is HEAD]

    def _rule_1(self, a: int, b: int) -> bool:
        """c *-> b o-* a, which is no collider."""
        return any(self._passes(c, b, a) for c in self._into(b))

    def _rule_2(self, a: int, b: int) -> bool:
        """a --> c *-> b, or a *-> c --> b, where each arrow may be a whole path of arrows."""
        graph, ends = self.graph, self.ends
        above = graph.ancestors([b]) - {b}
        if a in above or any(ends[a].get(c) is HEAD for c in above):
            return True
        return not graph.descendants([a]).isdisjoint(self._into(b))

    def _rule_3(self, a: int, b: int) -> bool:
        """c *-> b <-* d, and c *-o a o-* d, which is no collider."""
        shared = [c for c in self._into(b) if self.ends[c].get(a) is CIRCLE]
        return any(self._passes(c, a, d) for c, d in combinations(shared, 2))

    def _discriminating(self, b: int, c: int) -> Iterator[Pair]:
        """For rule 4, yield the far end of each path that discriminates b, and its node next to b.

        The path is far *-> ... <-> near <-* b o-* c. The nodes between far and b are colliders and
        parents of c, and far has no edge to c.
        """
        ends, parents = self.ends, self.graph.parents[c]
        queue = [(near, near) for near in sorted(parents) if ends[b].get(near) is HEAD]
        seen = {b, c, *(near for near, _ in queue)}
        for node, near in queue:
            for far in self._into(node):
                if far not in seen and c not in ends[far]:
                    yield far, near
                elif far not in seen and far in parents and ends[node][far] is HEAD:
                    seen.add(far)
                    queue.append((far, near))

    def _rules_8_to_10(self, a: int, c: int) -> bool:
        """a o-> c, where a must be an ancestor of c."""
        if self.graph.leads(a, c):
            return True
        reached = {b: self._reached(a, b) for b in sorted(self._onward(a)) if b != c}
        if any(c in nodes and self._passes(b, a, c) for b, nodes in reached.items()):
            return True
        above = self.graph.parents[c]
        firsts = [b for b, nodes in reached.items() if nodes & above]
        return any(self._passes(b, a, d) for b, d in combinations(firsts, 2))

    def _onward(self, a: int) -> list[int]:
        """Return the neighbours that a may be an ancestor of."""
        return [b for b in self.ends[a] if self.ends[b][a] is not HEAD]

    def _reached(self, a: int, b: int) -> set[int]:
        """Return the nodes on uncovered, potentially directed paths that begin with a and b."""
        stack = [(a, b)]
        seen = set(stack)
        while stack:
            last, node = stack.pop()
            for after in self._onward(node):
                if after != a and (node, after) not in seen and self._passes(last, node, after):
                    seen.add((node, after))
                    stack.append((node, after))
        return {node for _, node in seen}
