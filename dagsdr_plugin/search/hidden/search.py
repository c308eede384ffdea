"""From a DAG to a PAG, after Ogarrio, Spirtes and Ramsey (PGM 2016): remove edges, then orient."""

from math import inf

from ...graph.fci import apply_fci_rules, circles, put_arrow, put_head
from ...graph.graphs import Graph, Mark, Pair, nearest_dag
from ..problem import KNOWLEDGE, TESTS, Found, Problem, Support
from .colliders import Colliders
from .edges import remove_edges

# The rules run on ever less certain colliders, so that a surer mark is never blocked by a less
# sure one. Below the last level a mark stays a circle.
LEVELS = [percent / 100 for percent in range(99, 69, -1)]


def hidden_search(problem: Problem, start: Found) -> Found:
    """Return the PAG, from a search that assumed no hidden causes.

    ``support[a, b]`` is about the mark at b, head or tail. ``dag`` stays the first search's: its
    separations hold, but it has more edges than the PAG.
    """
    dag = start.dag or nearest_dag(start.graph)
    edges, tests = remove_edges(problem, dag, start.tests)
    graph = circles(dag.size, edges)
    _apply_knowledge(problem, graph)
    support = dict.fromkeys(_marked(graph), Support(KNOWLEDGE, inf, 1.0))
    colliders = Colliders(problem, dag, start.support, tests, graph)
    for level in LEVELS:
        apply_fci_rules(graph, colliders.at(level))
        for end in _marked(graph):
            support.setdefault(end, Support(TESTS, level, level))
    return Found(graph, tests, support, start.dag)


def _marked(graph: Graph) -> list[Pair]:
    return [(a, b) for a, ends in enumerate(graph.ends) for b in ends if ends[b] is not Mark.CIRCLE]


def _apply_knowledge(problem: Problem, graph: Graph) -> None:
    """Put a head where a column cannot be the cause, and a tail where it must be.

    A context shares no hidden cause with what it moves (Mooij, Magliacane and Claassen, JMLR
    2020). Other exogenous columns, such as past values, may.
    """
    moved = [(c, b) for c in sorted(problem.contexts) for b in sorted(graph.ends[c])]
    for a, b in sorted(problem.knowledge.required) + moved:
        put_arrow(graph, a, b)
    for edge in graph.pairs():
        for a, b in (edge, edge[::-1]):
            if not problem.knowledge.allows(b, a):
                put_head(graph, a, b)
