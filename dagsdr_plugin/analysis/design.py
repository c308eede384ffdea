"""From the user's columns and knowledge to the nodes that a search is given."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.contexts import MOST_CONDITIONS
from ..data.lags import MANY_SERIES, Past, changes_within
from ..data.table import Table
from ..data.variables import Node, Variables
from ..graph.graphs import Pair
from ..graph.knowledge import Knowledge
from .inputs import Inputs
from .selection import Selection

# A column of the searched table, and whether it is an unordered category.
Values = tuple[Floats, bool]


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


class _Layout(NamedTuple):
    """The rows of the searched table, before its contexts are added.

    Attributes
    ----------
    values : the user's, less any trend and season.
    rows : ``rows[lag]`` are the user's rows from which the nodes at that lag take their values.
    controls : what every column may depend on: the time, its seasons and the series.
    steady : the columns that never change within a series, and so have no past of their own.
    """

    values: Floats
    rows: Ints
    groups: Ints | None
    units: Ints
    controls: dict[str, Values]
    steady: frozenset[int] = frozenset()


def make_design(
    inputs: Inputs,
    selection: Selection,
    lags: int,
    knowledge: Knowledge,
    targets: Mapping[Node, list[int]],
) -> Design:
    """Give each lag and condition a node, and put nodes and rows in the order of their content."""
    table = inputs.table
    layout = _series_layout(inputs, selection, lags) if lags else _plain_layout(table, selection)
    now = layout.rows[0]
    values: dict[Node, Values] = {
        Node(j, lag): (layout.values[j, layout.rows[lag]], table.categorical[j])
        for j in selection.columns
        for lag in range(1 if j in layout.steady else lags + 1)
    }
    for context in inputs.contexts:
        values |= {node: (codes[now], True) for node, codes in context.nodes(targets).items()}
    whole = [(table.values[context.column, now], True) for context in inputs.contexts]
    columns = [*values.values(), *layout.controls.values(), *whole]
    labels = [node.label(table.names) for node in values] + list(layout.controls)
    labels += [f"{context.name} as a whole" for context in inputs.contexts]
    searched = Table(
        labels,
        np.array([column for column, _ in columns]).reshape(len(columns), len(now)),
        [unordered for _, unordered in columns],
        layout.groups,
        [None if node.context else table.labels[node.column] for node in values]
        + [None] * (len(columns) - len(values)),
        None if lags or inputs.contexts else table.source,
    )
    order, rows = (searched.canonical_order(), searched.canonical_rows()) if values else ([], now)
    order.sort(key=lambda k: k >= len(values))
    nodes = tuple(map(list(values).__getitem__, order[: len(values)]))
    variables = Variables(
        table,
        searched.select(order, rows if values else slice(None)),
        nodes,
        dict(sorted({**selection.left_out, **inputs.roles}.items())),
        selection.originals,
        lags,
        {
            c.column: b[0] if len(b) == 1 else tuple(b)
            for c in inputs.contexts
            if (b := c.baselines(targets))
        },
        tuple(range(len(values), len(columns))),
    )
    clocks = {k for k in variables.controls if order[k] < len(values) + len(layout.controls)}
    known, choices = _on_nodes(variables, knowledge, targets, layout.steady, clocks)
    few_levels = frozenset(
        k
        for k, node in enumerate(nodes)
        if node.context and variables.searched.values[k].max() < MOST_CONDITIONS
    )
    units = pd.factorize(layout.units[rows] if values else layout.units)[0]
    return Design(variables, known, few_levels, choices, units)


def _plain_layout(table: Table, selection: Selection) -> _Layout:
    rows = selection.rows
    groups = None if table.groups is None else table.groups[rows]
    return _Layout(table.values, rows[None], groups, rows if groups is None else groups, {})


def _series_layout(inputs: Inputs, selection: Selection, lags: int) -> _Layout:
    from ..data.trends import adjust  # SciPy's transforms are slow to load.

    table, timeline, columns = inputs.table, inputs.timeline, selection.columns
    assert timeline is not None
    steady = frozenset(j for j in columns if not changes_within(table.values[j], timeline.series))
    moving = [j for j in columns if j not in steady]
    seen = np.asarray(~np.isnan(table.values[moving]).all(axis=0) | (not moving))
    past = Past.of(timeline, seen, lags)
    fixed = [c for c in inputs.contexts if not changes_within(c.codes, timeline.series)]
    many = past.n_series >= MANY_SERIES
    # What is constant within a series can be studied only if the series keep their levels.
    levelled = not many or (past.has_long_series() and not steady and not fixed)
    is_context = any(len(c.conditions) == timeline.series.max() + 1 for c in fixed)
    if fixed and not many and not is_context:
        raise ValueError(
            f"context: column {fixed[0].name!r} is constant within each series, and "
            f"{past.n_series} series are too few to tell its effect from theirs; {MANY_SERIES} "
            "would do"
        )
    own_levels = levelled and table.groups is not None and not is_context
    values = table.values.copy()
    values[moving], clocks = adjust(table.select(moving), timeline, own_levels)
    controls = {name: (at[past.rows[0]], False) for name, at in clocks.items()}
    series = timeline.series if table.groups is None else table.groups
    series = series[past.rows[0]]
    if own_levels:
        controls["series"] = series.astype(float), True
    units = series if many else past.blocks()
    return _Layout(values, past.rows, None if levelled else series, units, controls, steady)


def _on_nodes(
    variables: Variables,
    knowledge: Knowledge,
    targets: Mapping[Node, list[int]],
    steady: frozenset[int],
    clocks: set[int],
) -> tuple[Knowledge, tuple[list[Pair], ...]]:
    """Carry knowledge of columns to all of their lags and conditions."""
    nodes = variables.nodes
    nodes_of: dict[int, list[int]] = defaultdict(list)
    for k, node in enumerate(nodes):
        nodes_of[node.column].append(k)
    now = {node.column: k for k, node in enumerate(nodes) if not node.exogenous}
    forbidden = {(k, now[b]) for a, b in knowledge.forbidden if b in now for k in nodes_of[a]}
    # A context as a whole is only held fixed in tests: its conditions have the arrows.
    forbidden |= set(product(set(variables.controls) - clocks, now.values()))
    changing = [k for k, node in enumerate(nodes) if not node.context and node.column not in steady]
    forbidden |= set(product(changing, (now[j] for j in steady)))
    for k, node in enumerate(nodes):
        if node.lag:
            forbidden |= {(k, b) for j, b in now.items() if knowledge.later(node.column, j)}
    causes = [(nodes_of[a], b) for a, b in sorted(knowledge.required)]
    for node, columns in targets.items():
        own = [nodes.index(node)] if node in nodes else nodes_of[node.column]
        causes += [(own, b) for b in columns]
    choices = [[(k, now[b]) for k in own] for own, b in causes]
    required = {arrows[0] for arrows in choices if len(arrows) == 1}
    required |= set(product(clocks, (k for j, k in now.items() if j not in steady)))
    forbidden |= set(product(clocks, (now[j] for j in steady)))
    exogenous = {k for k, node in enumerate(nodes) if node.exogenous} | set(variables.controls)
    tiers = tuple(frozenset(now[j] for j in tier if j in now) for tier in knowledge.tiers)
    known = Knowledge(frozenset(forbidden), frozenset(required), frozenset(exogenous), tiers)
    known.check(variables.searched.names)
    return known, tuple(arrows for arrows in choices if len(arrows) > 1)
