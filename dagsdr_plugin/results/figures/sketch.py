"""What a picture shows, before it has a layout: boxes, links and notes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

from ...data.inputs import column_index
from ...graph.drawn import ARROW, ENDS
from ...graph.graphs import Mark
from ..record import Edge, Record

# The kinds of box.
COLUMN, CONDITION, HIDDEN, FOCUS = "column", "condition", "hidden", "focus"
# The kinds of link, beside the bases of arrows.
LAGGED, MISSING, UNSUPPORTED = "lagged", "missing", "unsupported"
# An edge looks unsure if its confidence or stability is under this: about 2 to 1 in favour.
UNSURE = 0.7
# A note names this many columns, and counts the rest.
MOST_LISTED = 60


class Box(NamedTuple):
    label: str
    kind: str = COLUMN
    tier: int | None = None


class Link(NamedTuple):
    """A line between two boxes, which stands for some ``rows`` of the table of edges."""

    a: int
    mark: str
    b: int
    kind: str = ""
    strength: float = nan
    unsure: bool = False
    label: str = ""
    rows: tuple[int, ...] = ()


class Sketch(NamedTuple):
    boxes: list[Box]
    links: list[Link]
    notes: list[str]

    def trimmed(self, focus: Sequence[int] | None, apart: Iterable[int] = ()) -> "Sketch":
        """Keep the boxes with links or, given a focus, those linked to it; note the others.

        Boxes ``apart`` are in a note already.
        """
        linked = {end for link in self.links for end in (link.a, link.b)}
        if focus is None:
            kept, unnoted = linked, set(range(len(self.boxes))) - linked - set(apart)
            notes = note("Without edges", [self.boxes[k].label for k in sorted(unnoted)])
            notes += self.notes
        else:
            near = [link for link in self.links if link.a in focus or link.b in focus]
            kept = {*focus, *(end for link in near for end in (link.a, link.b))}
            named = ", ".join(self.boxes[k].label for k in focus)
            notes = [f"The surroundings of {named}: {len(kept)} of {len(self.boxes)} variables."]
        at = {old: new for new, old in enumerate(sorted(kept))}
        boxes = [
            self.boxes[k]._replace(kind=FOCUS) if k in (focus or ()) else self.boxes[k] for k in at
        ]
        links = [
            link._replace(a=at[link.a], b=at[link.b])
            for link in self.links
            if link.a in at and link.b in at
        ]
        return Sketch(boxes, links, notes)


def note(title: str, names: Sequence[Any]) -> list[str]:
    """Return a sentence that lists names, or none if there are none."""
    more = f" and {len(names) - MOST_LISTED} more" * (len(names) > MOST_LISTED)
    return [f"{title}: {', '.join(map(str, names[:MOST_LISTED]))}{more}."] * bool(names)


def focused(focus: Any, names: Sequence[Any]) -> list[int] | None:
    """Return the positions of a name, or of a list of names."""
    if focus is None:
        return None
    return [
        column_index(n, names, "focus") for n in (focus if isinstance(focus, list) else [focus])
    ]


def sketch(record: Record, focus: Any = None) -> Sketch:
    """Show a box for each column or condition, and one link for all the lags of a pair."""
    tier = {column: k for k, columns in enumerate(record.tiers) for column in columns}
    nodes = record.nodes
    shown = sorted(
        (k for k, node in enumerate(nodes) if not node.lag), key=lambda k: nodes[k].column
    )
    boxes = [
        Box(
            str(record.label(k)),
            CONDITION if nodes[k].context else COLUMN,
            tier.get(nodes[k].column),
        )
        for k in shown
    ]
    at = {nodes[k]: box for box, k in enumerate(shown)}
    rows = defaultdict(list)
    for row, edge in enumerate(record.edges):
        a, b = at[nodes[edge.a]._replace(lag=0)], at[nodes[edge.b]]
        rows[nodes[edge.a].lag > 0, a, edge.mark, b].append(row)
    links = []
    for (lagged, a, mark, b), listed in rows.items():
        edges = [record.edges[row] for row in listed]
        strength = max(edge.strength for edge in edges)
        lags = ", ".join(str(nodes[edge.a].lag) for edge in edges) * lagged
        kind = LAGGED if lagged else edges[0].basis
        links.append(
            Link(a, mark, b, kind, strength, all(map(_unsure, edges)), lags, tuple(listed))
        )
    # Where lags close a cycle, the weakest is the one to point backwards.
    links.sort(key=lambda link: (link.kind == LAGGED, link.mark != ARROW, -link.strength))
    left_out = [j for j in sorted(record.left_out) if j not in record.originals]
    notes = note("Left out", [record.names[j] for j in left_out])
    columns = focused(focus, record.names)
    chosen = columns and [box for box, k in enumerate(shown) if nodes[k].column in columns]
    apart = [box for box, k in enumerate(shown) if nodes[k].column in left_out]
    return Sketch(boxes, links, notes).trimmed(chosen, apart)


def _unsure(edge: Edge) -> bool:
    headed = Mark.HEAD in ENDS[edge.mark]
    shares = (edge.confidence, edge.direction_stability) if headed else (edge.stability,)
    return any(share < UNSURE for share in shares if not isnan(share))
