"""Edges as people write them, such as ``a --> b`` and ``a o-o b``."""

from .graphs import Graph, Mark

ARROW, LINE, BOTH = "-->", "---", "<->"
_LEFT = {Mark.TAIL: "-", Mark.CIRCLE: "o", Mark.HEAD: "<"}
_RIGHT = {Mark.TAIL: "-", Mark.CIRCLE: "o", Mark.HEAD: ">"}
# Each way to write an edge, with the marks at its left and right ends.
ENDS = {f"{_LEFT[a]}-{_RIGHT[b]}": (a, b) for a in Mark for b in Mark}


def written(graph: Graph, a: int, b: int) -> tuple[int, str, int]:
    """Write an edge with a tail first and a head last, so ``<--`` and ``<-o`` never appear."""
    order = list(_LEFT)
    if order.index(graph.ends[b][a]) > order.index(graph.ends[a][b]):
        a, b = b, a
    return a, f"{_LEFT[graph.ends[b][a]]}-{_RIGHT[graph.ends[a][b]]}", b
