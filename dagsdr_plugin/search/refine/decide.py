"""From the climb's DAG to the refined graph: only what the noise model can support is kept."""

from collections.abc import Iterable, Sequence
from math import inf

import networkx as nx
import numpy as np

from ...arrays import Floats
from ...data.table import Table
from ...graph.graphs import Graph, Pair, equivalence_class, pair
from ...graph.knowledge import Knowledge
from ...independence.tester import Tester, TooFewRowsError
from ...numerics.jit import interruptible
from ..problem import KNOWLEDGE, NOISE_MODEL, Support
from .climb import STARTS, Climb
from .nodes import Nodes

# An arrow needs this much evidence, on the scale of twice the log Bayes factor.
TIE = 3.0
# Where the median arrow that only the noise model can direct has less evidence than the first
# figure, as in linear Gaussian data, a small margin is probably chance: the second is needed.
DOUBTFUL_MEDIAN, DOUBTFUL_TIE = 8.0, 12.0
# A residual that depends on a parent at this level, over all of its parents, rejects the model.
CHECK_LEVEL = 0.002


@interruptible
def refine(
    table: Table,
    found: Graph,
    support: dict[Pair, Support],
    knowledge: Knowledge,
) -> tuple[Graph, dict[Pair, Support]]:
    """Return the refined graph and its arrows' support, given PC's."""
    nodes = Nodes(table)
    fixed = [
        frozenset(a for a in found.parents[b] | found.open[b] if not nodes.modelled[a])
        for b in range(found.size)
    ]
    climbs = [
        Climb(
            nodes,
            _extension(found, nodes.modelled),
            fixed,
            [found.neighbours(j) for j in range(found.size)],
            knowledge,
            weights,
        )
        for weights in STARTS
    ]
    for climb in climbs:
        climb.run()
    climb = min(climbs, key=Climb.total)
    margins = climb.challenge()
    distrusted = _distrusted(table, climb, found)
    dag, graph, refined = climb.dag, Graph(found.size), {}
    classes = equivalence_class(dag.size, dag.arrows())
    open_margins = [margins[a, b] for a, b in dag.arrows() if b in classes.open[a]]
    tie = TIE if open_margins and np.median(open_margins) >= DOUBTFUL_MEDIAN else DOUBTFUL_TIE
    claims: list[tuple[float, Pair, Support]] = []
    for a, b in dag.arrows():
        if pair(a, b) in distrusted:
            continue
        graph.link(a, b)
        if not knowledge.allows(b, a):
            claims.append((inf, (a, b), Support(KNOWLEDGE, inf)))
        elif (a, b) in support and b in classes.children[a]:
            claims.append((TIE, (a, b), support[a, b]))
        elif (evidence := margins[a, b]) >= tie:
            claims.append((evidence, (a, b), Support(NOISE_MODEL, evidence)))
    for edge in distrusted & set(found.pairs()):
        graph.link(*edge)
        for arrow in {edge, edge[::-1]} & support.keys():
            claims.append((inf if support[arrow].basis == KNOWLEDGE else 0, arrow, support[arrow]))
    claims.sort(key=lambda claim: (claim[1] not in knowledge.required, -claim[0], claim[1]))
    for _, (a, b), reason in claims:
        if graph.direct(a, b):
            refined[a, b] = reason
        elif not knowledge.allows(b, a):
            graph.remove(a, b)
    return graph, refined


def _extension(found: Graph, modelled: Sequence[bool]) -> Graph:
    """Return a DAG on the modelled nodes with PC's arrows, and few new colliders."""
    dag = Graph(found.size)
    for a, b in found.arrows():
        if modelled[a] and modelled[b]:
            dag.direct(a, b)
    edges = nx.Graph((a, b) for a, b in found.undirected() if modelled[a] and modelled[b])
    for a, b in nx.edge_bfs(edges, sorted(edges, key=lambda j: (not found.parents[j], j))):
        if not dag.direct(a, b):
            dag.direct(b, a)
    return dag


def _distrusted(table: Table, climb: Climb, found: Graph) -> set[Pair]:
    """Return the pairs that keep PC's answer.

    They are those with an end that has no model, those into a node whose residual depends on
    its parents, and edges that the climb dropped though their ends' residuals are dependent.
    """
    size, dag = table.n_columns, climb.dag
    residuals: Floats = np.full(table.values.shape, np.nan)
    for node in climb.members:
        residuals[node, table.mask((node,))] = climb.residual(node)
    both = Table(
        table.names * 2, np.r_[table.values, residuals], table.categorical + [False] * size
    )
    tester = Tester(both)

    def dependent(node: int, others: Iterable[int], level: float = CHECK_LEVEL) -> bool:
        try:
            pvalues = [tester(size + node, other) for other in others]
        except TooFewRowsError:
            return True
        return any(pvalue * len(pvalues) < level for pvalue in pvalues)

    failed = {b for b in climb.members if dependent(b, dag.parents[b] | climb.fixed[b])}
    pairs = {pair(a, b) for b in failed for a in dag.parents[b]}
    for a, b in found.pairs():
        if not (climb.nodes.modelled[a] and climb.nodes.modelled[b]) or (
            not dag.adjacent(a, b)
            and (failed & {a, b} or dependent(a, [size + b], CHECK_LEVEL / size))
        ):
            pairs.add((a, b))
    return pairs
