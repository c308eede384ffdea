"""The chance that a node is a collider between two others that have no edge."""

from math import isnan, log10

from scipy.special import expit

from ...graph.graphs import Graph, Pair, pair
from ...graph.separation import separating_set
from ..evidence import weigh


class Colliders:
    def __init__(self, problem, dag, support, tests, graph):
        self.problem, self.dag, self.support, self.tests = problem, dag, support, tests
        self.chances, self.raw = {}, {}
        self._weigh(list(graph.unshielded()))

    def at(self, level):
        def collides(a, middle, b):
            triple = min(a, b), middle, max(a, b)
            if triple not in self.chances:
                self._weigh([triple])
            chance = self.chances[triple]
            return True if chance >= level else False if 1 - chance >= level else None

        return collides

    def _separator(self, a, b):
        tested = self.tests.get((a, b))
        if tested and tested.verdict.pvalue > self.problem.alpha:
            return tested.given
        return separating_set(self.dag, a, b, self.problem.knowledge.exogenous)

    def _weigh(self, triples):
        sets = {ends: self._separator(*ends) for ends in {(a, b) for a, _, b in triples}}
        both = {
            (a, m, b): [tuple(sorted({*sets[a, b]} - {m})), tuple(sorted({*sets[a, b], m}))]
            for a, m, b in triples if sets[a, b] is not None
        }
        jobs = [((a, b), [given]) for a, b, given in dict.fromkeys((a, b, g) for (a, _, b), gs in both.items() for g in gs)]
        p = {(e, g): v.pvalue for e, g, v in weigh(self.problem, jobs, "Colliders", every=True)}
        for a, m, b in triples:
            self.chances[a, m, b] = 0.5
            if (a, m, b) in both:
                without, with_it = (p[(a, b), g] for g in both[a, m, b])
                self.raw[a, m, b] = without, with_it, m in sets[a, b], self.dag.adjacent(a, b)
                if not isnan(without + with_it):
                    z = [min(-log10(max(q, 1e-300)), 8) for q in (without, with_it)]
                    self.chances[a, m, b] = expit(z[1] - z[0] + (-1 if m in sets[a, b] else 1))
