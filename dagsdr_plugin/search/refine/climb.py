"""The climb over DAGs: add, delete and reverse edges while the total cost falls."""

from collections.abc import Iterator
from math import exp, inf, log

import numpy as np

from ...arrays import Floats
from ...graph.graphs import Graph, Pair, equivalence_class
from ...graph.knowledge import Knowledge
from .nodes import Nodes, Parents

MAX_PARENTS = 10
# An edge costs 2 log p, as if each node expected a few, plus this for its fitted prior variances.
EDGE_PRICE = 5.0
# A move must gain more than this. Equivalent DAGs differ by less, through the priors alone.
LEAST_GAIN = 0.5
# A rival that starts further behind than this is not worth repairing.
REPAIR_MARGIN = 30.0
# Weights of the four kinds of node model from which a climb starts: mostly additive, or mostly
# with a varying spread. Each can imitate the other with the arrow reversed, so the data as a
# whole must choose between them.
STARTS = ((0.49, 0.01, 0.49, 0.01), (0.05, 0.45, 0.05, 0.45))
# The weights are estimated with this many imaginary nodes of each kind.
PRIOR_NODES = 0.25
REWEIGHTINGS = 2

# New parents for one or two nodes.
Move = dict[int, Parents]


class Climb:
    """A DAG over the modelled nodes, with the weights of the kinds of model that score it.

    ``fixed`` holds each node's parents that are not modelled themselves. ``suspects`` holds
    pairs that the independence tests found dependent, which are always tried.
    """

    def __init__(
        self,
        nodes: Nodes,
        dag: Graph,
        fixed: list[Parents],
        suspects: list[set[int]],
        knowledge: Knowledge,
        weights: tuple[float, ...],
    ) -> None:
        self.nodes, self.dag, self.fixed, self.suspects = nodes, dag, fixed, suspects
        self.knowledge = knowledge
        self.members = [j for j in range(dag.size) if nodes.modelled[j]]
        self.edge_price = 2 * log(dag.size) + EDGE_PRICE
        self.prices: Floats = -2 * np.log(weights)
        self._costs: dict[tuple[int, Parents], float] = {}

    def parents(self, node: int) -> Parents:
        return frozenset(self.dag.parents[node])

    def kinds(self, node: int, parents: Parents) -> Floats:
        """Return the cost of each kind of model, with its price."""
        return self.nodes.costs(node, parents | self.fixed[node]) + self.prices

    def cost(self, node: int, parents: Parents) -> float:
        if (node, parents) not in self._costs:
            kinds = self.kinds(node, parents).tolist()
            least = min(kinds)
            mixture = least - 2 * log(sum(exp((least - cost) / 2) for cost in kinds))
            self._costs[node, parents] = mixture + self.edge_price * len(parents)
        return self._costs[node, parents]

    def total(self) -> float:
        return sum(self.cost(node, self.parents(node)) for node in self.members)

    def change(self, move: Move) -> float:
        return sum(self.cost(j, new) - self.cost(j, self.parents(j)) for j, new in move.items())

    def residual(self, node: int) -> Floats:
        """Return the standardised residual of the node's best model."""
        parents = self.parents(node)
        return self.nodes.residual(
            node, parents | self.fixed[node], int(self.kinds(node, parents).argmin())
        )

    def run(self) -> None:
        """Climb, estimate the weights from the DAG reached, and climb again."""
        for _ in range(REWEIGHTINGS):
            self._descend(set(self.members))
            self._reweigh()
        self._descend(set(self.members))

    def challenge(self) -> dict[Pair, float]:
        """Return how much more the best rival DAG costs, for each arrow that a rival reverses.

        A rival that costs less takes this DAG's place, which is how the climb leaves the local
        optima that equivalent DAGs make.
        """
        margins: dict[Pair, float] = {}
        classes = equivalence_class(self.dag.size, self.dag.arrows())
        waiting, replacements = self.dag.arrows(), 0
        while waiting:
            a, b = waiting.pop()
            if b not in self.dag.children[a]:
                continue
            starts = [self._reversal(a, b)]
            if b in classes.open[a]:
                starts.append(self._rerooted(classes, b))
            rivals = [rival for start in starts if (rival := self._repaired(start, (b, a)))]
            rival = min(rivals, key=self.change, default=None)
            margins[a, b] = inf if rival is None else self.change(rival)
            if rival and margins[a, b] < -LEAST_GAIN and replacements < self.dag.size:
                replacements += 1
                self._apply(rival)
                classes = equivalence_class(self.dag.size, self.dag.arrows())
                near = [arrow for arrow in self.dag.arrows() if not rival.keys().isdisjoint(arrow)]
                waiting += [arrow for arrow in near if arrow not in waiting]
        return margins

    def _reversal(self, a: int, b: int) -> Move:
        """Reverse a -> b, and with it the first arrow of any other path from a to b."""
        turned = {c for c in self.dag.children[a] if c == b or self.dag.leads(c, b)}
        return {c: self.parents(c) - {a} for c in turned} | {a: self.parents(a) | turned}

    def _rerooted(self, classes: Graph, root: int) -> Move:
        """Direct ``root``'s undirected component away from it, by maximum cardinality search."""
        move: Move = {}

        def priority(j: int) -> tuple[int, int]:
            return len(classes.open[j] & move.keys()), -len(self.dag.parents[j] - move.keys())

        waiting = {root}
        while waiting:
            node = max(sorted(waiting), key=priority)
            move[node] = frozenset(classes.parents[node] | (classes.open[node] & move.keys()))
            waiting = (waiting | classes.open[node]) - move.keys()
        return move

    def _repaired(self, start: Move, kept: Pair) -> Move | None:
        """Follow a move by the improvements near it that keep one arrow; None if it is barred."""
        if not all(self.knowledge.allows(j, node) for node in start for j in start[node]):
            return None
        before = {node: self.parents(node) for node in self.members}
        hopeful = self.change(start) < REPAIR_MARGIN
        possible, touched = self._apply(start), set(start)
        if possible and hopeful:
            touched |= self._descend(set(start), kept)
        rival = {node: self.parents(node) for node in touched}
        self._apply({node: before[node] for node in touched})
        return rival if possible else None

    def _apply(self, move: Move) -> bool:
        """Give nodes their new parents, and tell whether all could be given without a cycle."""
        for node, parents in move.items():
            for old in self.dag.parents[node] - parents:
                self.dag.remove(old, node)
        return all(
            self.dag.direct(j, node) for node in move for j in move[node] - self.dag.parents[node]
        )

    def _reweigh(self) -> None:
        counts = np.full(len(self.prices), PRIOR_NODES)
        for node in self.members:
            if self.dag.parents[node]:
                kinds = self.kinds(node, self.parents(node))
                chances = np.exp((kinds.min() - kinds) / 2)
                counts += chances / chances.sum()
        self.prices = -2 * np.log(counts / counts.sum())
        self._costs.clear()

    def _descend(self, nodes: set[int], kept: Pair | None = None) -> set[int]:
        """Make improving moves at ``nodes``, best first, then at those changed; return these."""
        changed: set[int] = set()
        while nodes:
            moves = [(self.change(move), arrow, move) for arrow, move in self._moves(nodes, kept)]
            nodes = set()
            for change, (a, b), move in sorted(moves, key=lambda entry: entry[:2]):
                if change > -LEAST_GAIN:
                    break
                if nodes.isdisjoint((a, b)) and not (a in move[b] and self.dag.would_cycle(a, b)):
                    self._apply(move)
                    changed |= move.keys()
                nodes |= {a, b}
        return changed

    def _moves(self, nodes: set[int], kept: Pair | None) -> Iterator[tuple[Pair, Move]]:
        """Yield each move at ``nodes``, with the arrow that it makes or deletes."""
        for b in nodes:
            parents = self.parents(b)
            arrows = {(b, a) for a in parents}
            for a in parents:
                if (a, b) not in self.knowledge.required and (a, b) != kept:
                    yield (a, b), {b: parents - {a}}
            kind = int(self.kinds(b, parents).argmin())
            others = self.nodes.screened(b, parents | self.fixed[b], kind) | self.suspects[b]
            arrows |= {(a, b) for a in (others | self.dag.children[b]) - parents - {b}}
            for u, v in arrows:
                if self._may_add(u, v) and (v, u) != kept:
                    reverses = u in self.dag.children[v]
                    yield (u, v), self._reversal(v, u) if reverses else {v: self.parents(v) | {u}}

    def _may_add(self, a: int, b: int) -> bool:
        return (
            self.nodes.modelled[a]
            and len(self.dag.parents[b]) < MAX_PARENTS
            and self.knowledge.allows(a, b)
            and not self.dag.would_cycle(a, b)
        )
