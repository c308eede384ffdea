"""The search with hidden causes, beside GFCI and FCI: ``python -m comparisons.hidden``."""

from itertools import combinations

import numpy as np

from dagsdr_plugin.graph.fci import apply_fci_rules, circles
from dagsdr_plugin.graph.graphs import Graph, Mark
from dagsdr_plugin.graph.separation import separated

from .families import draw


def true_pag(dag, seen):
    """Return the marks of the PAG of a DAG's ``seen`` nodes, and who is whose ancestor."""
    graph = Graph.from_marks(Mark.HEAD * dag + Mark.TAIL * dag.T)
    above = [graph.ancestors([node]) & set(seen) for node in seen]
    edges = [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(seen), 2)
        if not separated(graph, a, b, (above[i] | above[j]) - {a, b})
    ]
    pag = circles(len(seen), edges)
    apply_fci_rules(pag, lambda i, m, j: seen[m] not in above[i] | above[j])
    return pag.marks(), np.array([[a in own for own in above] for a in seen])


def hide(family, n, p, neighbours, hubs, seed):
    """Return a table without a sixth of its columns, its PAG and its ancestry.

    The hidden columns have two children or more; for odd seeds, also as few parents as can be.
    """
    data, dag = draw(family, n, p, neighbours, hubs, seed)
    shuffled = np.random.default_rng(seed).permutation(p).tolist()
    shuffled.sort(key=lambda j: (dag[j].sum() < 2, seed % 2 * dag[:, j].sum()))
    seen = sorted(shuffled[p // 6 :])
    return data[:, seen], *true_pag(dag, seen)
