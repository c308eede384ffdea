"""DAG-PC: the paper's Algorithm 1, then an orientation step."""

from .orientation import orient
from .problem import Found, Problem
from .skeleton import find_skeleton


def pc_search(problem: Problem) -> Found:
    """Return the CPDAG that the tests imply."""
    size, knowledge = problem.table.n_columns, problem.knowledge
    skeleton = find_skeleton(size, problem.ask, problem.alpha, problem.max_depth, knowledge)
    graph, support = orient(skeleton, problem.ask, problem.max_depth, knowledge)
    return Found(graph, skeleton.largest, support)
