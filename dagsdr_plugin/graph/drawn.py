"""Graphs as people write them: named nodes, and edges such as ``a --> b`` and ``a o-o b``."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Self

from .graphs import Graph, Mark

ARROW, LINE, BOTH = "-->", "---", "<->"
_LEFT = {Mark.TAIL: "-", Mark.CIRCLE: "o", Mark.HEAD: "<"}
_RIGHT = {Mark.TAIL: "-", Mark.CIRCLE: "o", Mark.HEAD: ">"}
# Each way to write an edge, with the marks at its left and right ends.
ENDS = {f"{_LEFT[a]}-{_RIGHT[b]}": (a, b) for a in Mark for b in Mark}
MARK_OF = {ends: mark for mark, ends in ENDS.items()}


def written(graph: Graph, a: int, b: int) -> tuple[int, str, int]:
    """Write an edge with a tail first and a head last, so ``<--`` and ``<-o`` never appear."""
    order = list(_LEFT)
    if order.index(graph.ends[b][a]) > order.index(graph.ends[a][b]):
        a, b = b, a
    return a, MARK_OF[graph.ends[b][a], graph.ends[a][b]], b


def check_acyclic(graph: Graph, names: Sequence[Any]) -> None:
    """Refuse a graph whose arrows form a cycle, and name it."""
    try:
        TopologicalSorter(dict(enumerate(graph.parents))).prepare()
    except CycleError as error:
        cycle = " --> ".join(str(names[node]) for node in error.args[1])
        raise ValueError(f"the graph has a cycle: {cycle}") from None


class Drawn(NamedTuple):
    """A graph by name. ``latent`` nodes were declared unmeasured."""

    nodes: tuple[Any, ...]
    edges: tuple[tuple[Any, str, Any], ...]
    latent: frozenset[Any] = frozenset()

    @classmethod
    def of(
        cls,
        edges: Iterable[tuple[Any, str, Any]],
        nodes: Iterable[Any] = (),
        latent: Iterable[Any] = (),
    ) -> Self:
        """Collect edges, each once, and add their ends to the nodes."""
        edges = tuple(dict.fromkeys(edges))
        ends = (end for a, _, b in edges for end in (a, b))
        return cls(tuple(dict.fromkeys([*nodes, *ends])), edges, frozenset(latent))

    def graph(self) -> tuple[Graph, list[Any]]:
        """Return the graph and its nodes' names.

        A pair may have ``<->`` beside another edge. The ``<->`` then becomes a further node, the
        hidden cause that it stands for.
        """
        names, at = list(self.nodes), {name: k for k, name in enumerate(self.nodes)}
        joined: dict[frozenset[Any], dict[Any, Mark]] = {}
        edges = []
        for a, mark, b in sorted(self.edges, key=lambda edge: edge[1] == BOTH):
            if at[a] == at[b]:
                raise ValueError(f"the graph has a cycle: {a} {mark} {b}")
            ends = dict(zip((a, b), ENDS[mark], strict=True))
            if joined.setdefault(frozenset(ends), ends) == ends:
                edges.append((at[a], at[b], *ENDS[mark]))
            elif mark == BOTH:
                edges += [(len(names), at[end], *ENDS[ARROW]) for end in ends]
                names.append(hidden_cause(a, b))
            else:
                raise ValueError(
                    f"the graph has two edges between {a!r} and {b!r}. It may have no cycle; "
                    f"if the direction is unknown, write one undirected edge ({LINE})"
                )
        graph = Graph(len(names))
        for edge in edges:
            graph.join(*edge)
        check_acyclic(graph, names)
        return graph, names


def hidden_cause(a: Any, b: Any) -> str:
    """Name the node that ``a <-> b`` stands for."""
    return f"hidden cause of {a} and {b}"


def lagged(name: Any, lag: int) -> Any:
    """Name a column ``lag`` steps earlier."""
    return f"{name}[t-{lag}]" if lag else name
