"""From the user's columns and knowledge to the nodes that a search is given."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..data.contexts import MOST_CONDITIONS
from ..data.limits import check_size
from ..data.table import Table
from ..data.variables import Node, Variables
from ..graph.graphs import Pair
from ..graph.knowledge import Knowledge
from .inputs import Inputs
from .layout import Values, lay_out
from .selection import Selection


@dataclass(frozen=True)
class Design:
    """The table to search, and what is known of its columns.

    Attributes
    ----------
    knowledge : on the columns of ``variables.searched``.
    contexts : the nodes in each level of which a child may have a mechanism of its own.
    choices : lists of arrows of which one is required, at some lag or from some condition.
    units : for each row, the row, group or stretch of time with which a resample takes it.
    """

    variables: Variables
    knowledge: Knowledge
    contexts: frozenset[int]
    choices: tuple[list[Pair], ...]
    units: Ints


def make_design(
    inputs: Inputs,
    selection: Selection,
    lags: int,
    knowledge: Knowledge,
    targets: Mapping[Node, list[int]],
) -> Design:
    """Give each lag and condition a node, and put nodes and rows in the order of their content."""
    table, layout = inputs.table, lay_out(inputs, selection, lags)
    now = layout.rows[0]
    values: dict[Node, Values] = {
        Node(j, lag): (layout.values[j, layout.rows[lag]], table.categorical[j])
        for j in selection.columns
        for lag in range(1 if j in layout.steady else lags + 1)
    }
    wholes = {}
    for context in inputs.contexts:
        values |= {node: (codes[now], True) for node, codes in context.nodes(targets).items()}
        wholes[f"all of {context.name}"] = table.values[context.column, now], True
    nodes, searched = list(values), _table(table, values, layout.controls | wholes, layout.groups)
    order: list[int] = []
    rows: Ints = np.arange(len(now))
    if nodes:
        order = sorted(searched.canonical_order(), key=lambda k: k >= len(nodes))
        rows = searched.canonical_rows()
    variables = Variables(
        table,
        searched.select(order, rows),
        tuple(nodes[k] for k in order[: len(nodes)]),
        dict(sorted({**selection.left_out, **inputs.roles}.items())),
        selection.originals,
        lags,
        {c.column: first for c in inputs.contexts for first in c.baselines(targets)[:1]},
        tuple(range(len(nodes), len(order))),
    )
    causes = {k for k in variables.controls if order[k] < len(nodes) + len(layout.controls)}
    acted_on = _with_constants(inputs, selection, knowledge, targets)
    known, choices = _on_nodes(variables, knowledge, acted_on, layout.steady, causes)
    few_levels = frozenset(
        k
        for k, node in enumerate(variables.nodes)
        if node.context and variables.searched.values[k].max() < MOST_CONDITIONS
    )
    return Design(variables, known, few_levels, choices, pd.factorize(layout.units[rows])[0])


def _with_constants(
    inputs: Inputs, selection: Selection, knowledge: Knowledge, targets: Mapping[Node, list[int]]
) -> dict[Node, list[int]]:
    """Add to the targets each column that a condition holds at one value, which no density fits."""
    found = {node: list(columns) for node, columns in targets.items()}
    for context, j in product(inputs.contexts, selection.columns):
        for condition in context.set_outright(inputs.table, j):
            if knowledge.allows(context.column, j) and condition not in context.baselines(targets):
                found.setdefault(Node(context.column, 0, True, condition), []).append(j)
    return found


def _table(
    table: Table, nodes: dict[Node, Values], controls: dict[str, Values], groups: Ints | None
) -> Table:
    """Make a table of the nodes and then the controls."""
    columns = [*nodes.values(), *controls.values()]
    check_size(table.n_rows, len(columns))
    labels = [None if node.condition is not None else table.labels[node.column] for node in nodes]
    # A cache knows a table by the user's input, unless that was made into something else.
    rearranged = not controls and not any(node.lag for node in nodes)
    return Table(
        [node.label(table.names) for node in nodes] + list(controls),
        np.array([values for values, _ in columns]) if columns else table.values[:0],
        [unordered for _, unordered in columns],
        groups,
        labels + [None] * len(controls),
        table.source if rearranged else None,
    )


def _on_nodes(
    variables: Variables,
    knowledge: Knowledge,
    targets: Mapping[Node, list[int]],
    steady: frozenset[int],
    causes: set[int],
) -> tuple[Knowledge, tuple[list[Pair], ...]]:
    """Carry knowledge of columns to all of their lags and conditions.

    The controls ``causes`` act on every column that changes. The others are contexts as a whole,
    whose conditions have the arrows.
    """
    nodes = variables.nodes
    nodes_of: dict[int, list[int]] = defaultdict(list)
    for k, node in enumerate(nodes):
        nodes_of[node.column].append(k)
    now = {node.column: k for k, node in enumerate(nodes) if not node.exogenous}
    required = set(product(causes, (k for j, k in now.items() if j not in steady)))
    forbidden = set(product(variables.controls, now.values())) - required
    forbidden |= {(k, now[b]) for a, b in knowledge.forbidden if b in now for k in nodes_of[a]}
    changing = [k for k, node in enumerate(nodes) if not node.context and node.column not in steady]
    forbidden |= set(product(changing, (now[j] for j in steady)))
    for k, node in enumerate(nodes):
        if node.lag and knowledge.tiers:
            forbidden |= {(k, b) for j, b in now.items() if knowledge.later(node.column, j)}
    effects = [(nodes_of[a], b) for a, b in sorted(knowledge.required)]
    for node, columns in targets.items():
        own = [nodes.index(node)] if node in nodes else nodes_of[node.column]
        effects += [(own, b) for b in columns]
    choices = [[(k, now[b]) for k in own] for own, b in effects]
    required |= {arrows[0] for arrows in choices if len(arrows) == 1}
    exogenous = {k for k, node in enumerate(nodes) if node.exogenous} | set(variables.controls)
    tiers = tuple(frozenset(now[j] for j in tier if j in now) for tier in knowledge.tiers)
    known = Knowledge(frozenset(forbidden), frozenset(required), frozenset(exogenous), tiers)
    known.check(variables.searched.names)
    return known, tuple(arrows for arrows in choices if len(arrows) > 1)
