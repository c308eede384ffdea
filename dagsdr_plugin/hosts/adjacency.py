"""Graphs that come as an adjacency matrix, as results that print, plot and export."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..graph.graphs import Mark
from ..results.discovery import Discovery


def from_adjacency(names: Sequence[Any], matrix: Any) -> Discovery:
    """Read a matrix with a row for each cause. Arcs both ways are an undirected edge."""
    arcs = np.asarray(matrix) != 0
    marks = np.where(arcs & ~arcs.T, Mark.HEAD, Mark.TAIL * arcs.T)
    return Discovery.from_marks(names, marks, hidden=False)


def one_dag(result: Discovery) -> Discovery:
    """Return ``result.to_dag()`` as a result."""
    import networkx as nx

    dag = result.to_dag()
    return from_adjacency(list(dag), nx.to_numpy_array(dag, weight=None))
