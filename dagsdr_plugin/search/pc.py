"""DAG-PC: the paper's Algorithm 1, then an orientation step."""

from .orientation import orient
from .problem import Found, Problem
from .skeleton import find_skeleton


def pc_search(problem: Problem) -> Found:
    """Return the CPDAG that the tests and the knowledge imply."""
    skeleton = find_skeleton(problem)
    graph, support = orient(skeleton)
    return Found(graph, skeleton.largest, support)
