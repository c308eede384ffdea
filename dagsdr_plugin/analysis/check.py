"""``check_graph``: do the data contradict a graph that someone drew?"""

from collections.abc import Sequence
from math import comb
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ..data.inputs import NamedColumns, chosen_columns, find_groups, split_columns
from ..data.repeats import count_once
from ..graph.formats import read_graph
from ..graph.graphs import Graph, extension
from ..graph.members import member
from ..independence.options import DEFAULT_MEMORY_MB, Options
from ..independence.tester import Tester
from ..results.checked import GraphCheck
from ..results.checking import DEFAULT_ALPHA, Findings, examine
from ..results.discovery import Discovery
from ..results.onward import unrolled
from .discover import check_alpha
from .inputs import named_table


def check_graph(
    data: Any,
    graph: Any,
    alpha: float = DEFAULT_ALPHA,
    *,
    categorical: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
    client: Any = None,
    cache_path: str | PathLike[str] | None = None,
    progress: bool = True,
    procedure: Literal["adaptive", "paper"] = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
    memory_mb: float = DEFAULT_MEMORY_MB,
) -> GraphCheck:
    """Test each independence that a graph implies, and each of its edges.

    Parameters
    ----------
    data : DataFrame or array of shape (n, p)
        An array's columns are called X1, X2 and so on. Columns that the graph does not name are
        not checked.
    graph : list of edges, networkx graph, Discovery or path
        An edge is ``(cause, effect)``, ``(a, "<->", b)`` or ``"a --> b"``, and a lone name is a
        node without edges. A file may be DOT, dagitty, Tetrad, or one that ``Discovery.save``
        wrote. Nodes that are not columns are hidden.
    alpha : float
        The level for the whole graph, and for each edge's support.
    categorical, groups, n_jobs, client, cache_path, progress
        As in ``discover``.
    procedure, dim, n_clusters, n_permutations, seed, memory_mb
        The test's options, as in ``SDRCCCO``.

    Returns
    -------
    GraphCheck

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from dagsdr_plugin import check_graph
    >>> sun, u, v = np.random.default_rng(0).normal(size=(3, 400))
    >>> heat = sun + u
    >>> table = pd.DataFrame({"sun": sun, "heat": heat, "crop": heat - sun**2 + v})
    >>> check_graph(table, [("sun", "heat"), ("heat", "crop")]).missing
    [('sun', 'crop')]
    """
    alpha = check_alpha(alpha)
    columns = split_columns(data, named=True)
    names = [name for name, _ in columns]
    marked = chosen_columns(categorical, names, "categorical")
    groups, at_groups = find_groups(groups, columns)
    claim = _claim(graph, [name for j, name in enumerate(names) if j != at_groups], alpha)
    observed = claim.names[: len(claim.names) - len(claim.hidden)]
    # A graph fails by its smallest p-value, which is multiplied by the number of tests.
    pairs = comb(len(observed), 2) - len(claim.graph.pairs())
    Options(procedure, dim, n_clusters, n_permutations, seed).check_reaches(alpha / max(pairs, 1))
    # Only the graph's columns are read, so the others may hold anything.
    used = [j for name in observed for j, other in enumerate(names) if str(other) == str(name)]
    chosen = NamedColumns(columns[j] for j in used)
    table = count_once(named_table(chosen, [j in marked for j in used], groups))
    tester = Tester(
        table.select(range(table.n_columns), table.canonical_rows()),
        cache_path=cache_path,
        memory_mb=memory_mb,
        procedure=procedure,
        dim=dim,
        n_clusters=n_clusters,
        n_permutations=n_permutations,
        seed=seed,
    )
    return GraphCheck(examine(claim, tester, n_jobs, client, progress))


def _claim(given: Any, columns: Sequence[Any], alpha: float) -> Findings:
    """Read a graph, and number its nodes: the columns by name, and then the hidden ones."""
    if isinstance(given, str | PathLike) and Path(given).suffix.lower() == ".json":
        given = Discovery.load(given)
    latent, tied = frozenset[Any](), set[int]()
    if isinstance(given, Discovery):
        if given.record.lags:
            raise ValueError("a result with lags is checked on its own rows: call its check()")
        names, (graph, one), tied = unrolled(given.record, [given.record.graph, given.record.best])
    else:
        drawn = read_graph(given, columns)
        (graph, names), latent = drawn.graph(), drawn.latent
        one = _member(graph, names)
    shown = {*columns} - latent
    order = sorted(range(len(names)), key=lambda k: (names[k] not in shown, str(names[k])))
    count = len(shown.intersection(names))
    if count < 2:
        raise ValueError(
            f"fewer than two of the graph's nodes are columns: it has {names[:5]}, and the data "
            f"have {list(columns[:5])}"
        )
    graph, one = (Graph.from_marks(whole.marks()[order][:, order]) for whole in (graph, one))
    return Findings(
        [names[k] for k in order],
        graph,
        one,
        hidden=range(count, len(names)),
        tied={order.index(k) for k in tied},
        alpha=alpha,
        ignored=[name for name in columns if name not in names],
    )


def _member(graph: Graph, names: Sequence[Any]) -> Graph:
    """Return a graph of the class, and refuse undirected edges that no DAG can direct."""
    plain = len(graph.arrows()) + len(graph.undirected()) == len(graph.pairs())
    if plain and graph.undirected() and extension(graph) is None:
        listed = ", ".join(f"{names[a]} --- {names[b]}" for a, b in graph.undirected()[:8])
        raise ValueError(
            f"no DAG has this graph's arrows and colliders; direct some of these edges: {listed}"
        )
    return member(graph)
