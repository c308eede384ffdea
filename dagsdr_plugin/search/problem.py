"""What every search is given, and what it returns. Nodes are the columns of one table."""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from ..data.table import Columns, Table
from ..execution.schedule import Ask
from ..graph.graphs import Graph, Pair
from ..graph.knowledge import Knowledge
from ..independence.result import Verdict

# What an arrow can rest on.
TESTS, KNOWLEDGE, NOISE_MODEL = "independence tests", "knowledge", "noise model"


@dataclass(frozen=True)
class Problem:
    """A table, the means to test its columns, and the user's options: see ``discover``.

    ``contexts`` are exogenous columns of few levels, in each of which a child may have a mechanism
    of its own.
    """

    table: Table
    ask: Ask
    alpha: float
    max_depth: int | None
    knowledge: Knowledge
    refine: bool = False
    progress: bool = False
    contexts: frozenset[int] = frozenset()


class Tested(NamedTuple):
    """The test that decided a pair, and its conditioning set."""

    verdict: Verdict
    given: Columns


class Support(NamedTuple):
    """What an arrow rests on, how strongly, and the chance that it points the right way."""

    basis: str
    evidence: float = nan
    confidence: float = nan


@dataclass(frozen=True)
class Found:
    """A search's graph, and the evidence for its edges.

    Attributes
    ----------
    graph : a partly directed graph that some DAG extends, or a PAG.
    tests : by unordered pair, the deciding test of every edge, and of each other pair tested.
    support : by (a, b), what each arrowhead at b rests on.
    dag : if the search has one, its best DAG. It gives the separating sets of pairs that no test
        had to decide. It has the edges of ``graph``, but may differ where an arrow is unsure.
    """

    graph: Graph
    tests: dict[Pair, Tested]
    support: dict[Pair, Support]
    dag: Graph | None = None
