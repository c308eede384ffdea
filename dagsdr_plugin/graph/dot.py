"""Graphviz's DOT language, and dagitty's, which is DOT with more kinds of edge."""

import re
from collections import deque
from itertools import product
from typing import Any

from .drawn import ARROW, BOTH, ENDS, LINE, MARK_OF, Drawn
from .graphs import Mark

# A text in one of these languages starts so, after any comments.
OPENING = re.compile(r"(?im)^\s*(strict\s+)?(digraph|graph|dag|pdag|mag|pag)\b[^{\n]*\s*\{")

_DAGITTY = {
    "->": ARROW, "<-": "<--", "--": LINE, "<->": BOTH, "@->": "o->", "<-@": "<-o", "@-@": "o-o",
    "@--": "o--", "--@": "--o",
}  # fmt: skip
_SHAPES = {Mark.TAIL: "none", Mark.HEAD: "normal", Mark.CIRCLE: "odot"}
_TOKEN = re.compile(
    r"""\s+ | //.* | \#.* | /\*[\s\S]*?\*/
    | (?P<token> "(?:\\[\s\S]|[^"\\])*" | <-> | @-> | <-@ | @-@ | @-- | --@ | -> | <- | --
      | <(?:[^<>]|<[^<>]*>)*> | -?(?:[^\s{}\[\];,=:"<>@-]|-(?=\w))+ | \S )""",
    re.VERBOSE,
)
Attributes = dict[str, str]


def _quoted(name: Any) -> str:
    return '"' + str(name).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _unquoted(token: str) -> str:
    if not token.startswith('"'):
        return token
    return re.sub(r'\\(["\\n])', lambda found: found[1].replace("n", "\n"), token[1:-1])


def write_dot(drawn: Drawn) -> str:
    """Return DOT text.

    Programs such as DoWhy ignore ``dir`` and take every arc for an arrow. So an edge that is no
    arrow also gets an invisible arc back, and they refuse the cycle in place of misreading it.
    """
    lines = [f"  {_quoted(name)};" for name in drawn.nodes]
    for a, mark, b in drawn.edges:
        tail, head = (_SHAPES[end] for end in ENDS[mark])
        style = "dir=none" if mark == LINE else f"dir=both, arrowtail={tail}, arrowhead={head}"
        lines.append(f"  {_quoted(a)} -> {_quoted(b)}{'' if mark == ARROW else f' [{style}]'};")
        if mark != ARROW:
            lines.append(f"  {_quoted(b)} -> {_quoted(a)} [style=invis, constraint=false];")
    return "\n".join(["digraph {", *lines, "}\n"])


def write_dagitty(drawn: Drawn, pag: bool) -> str:
    """Return text for dagitty.net and the R package, as a ``dag``, ``pdag`` or ``pag``."""
    spelled = {mark: token for token, mark in _DAGITTY.items()}
    kind = "pag" if pag else "pdag" if any(mark == LINE for _, mark, _ in drawn.edges) else "dag"
    edges = [f"{_quoted(a)} {spelled[mark]} {_quoted(b)}" for a, mark, b in drawn.edges]
    return "\n".join([kind + " {", *map(_quoted, drawn.nodes), *edges, "}\n"])


def read_dot(text: str, columns: set[str]) -> Drawn:
    """Read DOT or dagitty. A node that is not in ``columns`` takes its label, if that is."""
    parser = _Parser(text)
    try:
        while parser.tokens.popleft() != "{":
            pass
        parser.block({})
    except IndexError:
        raise ValueError("cannot read the graph: a bracket or a quote is not closed") from None
    name = {
        node: said["label"] if node not in columns and said.get("label") in columns else node
        for node, said in parser.nodes.items()
    }
    latent = [
        name[node]
        for node, said in parser.nodes.items()
        if said.keys() & {"latent", "unobserved"} or said.get("observed") == "no"
    ]
    return Drawn.of(
        ((name[a], mark, name[b]) for a, mark, b in parser.edges), name.values(), latent
    )


class _Parser:
    """Recursive descent on the grammar at graphviz.org/doc/info/lang.html."""

    def __init__(self, text: str) -> None:
        self.tokens = deque(filter(None, _TOKEN.findall(text)))
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[tuple[str, str, str]] = []

    def take(self, *tokens: str) -> bool:
        """Pass the next token if it is one of these."""
        return self.tokens[0].lower() in tokens and bool(self.tokens.popleft())

    def name(self) -> str:
        if (token := self.tokens.popleft()) in _DAGITTY or token in '{}[];,=:<>@-"':
            near = " ".join([token, *list(self.tokens)[:3]])
            raise ValueError(f"cannot read the graph: expected a name at {near!r}")
        return _unquoted(token)

    def attributes(self) -> Attributes:
        found = {}
        while self.take("["):
            while not self.take("]"):
                key = self.name()
                found[key] = self.name() if self.take("=") else ""
                self.take(",", ";")
        return found

    def block(self, of_edges: Attributes) -> list[str]:
        """Read statements up to the closing brace, and return the nodes that they name."""
        named: list[str] = []
        while not self.take("}"):
            if self.take(";", ","):
                continue
            if self.tokens[1] == "[" and self.take("edge"):
                of_edges = of_edges | self.attributes()
            elif self.tokens[1] == "[" and self.take("node", "graph"):
                self.attributes()
            elif self.tokens[1] == "=":
                self.name(), self.take("="), self.name()
            else:
                named += self.chain(of_edges)
        return named

    def chain(self, of_edges: Attributes) -> list[str]:
        groups, links = [self.group(of_edges)], []
        while self.tokens[0] in _DAGITTY:
            links.append(_DAGITTY[self.tokens.popleft()])
            groups.append(self.group(of_edges))
        said = self.attributes()
        for node in () if links else groups[0]:
            self.nodes[node] |= said
        if "invis" not in (said := of_edges | said).get("style", ""):
            for left, mark, right in zip(groups, links, groups[1:], strict=False):
                self.edges += [(a, _styled(mark, said), b) for a, b in product(left, right)]
        return [node for group in groups for node in group]

    def group(self, of_edges: Attributes) -> list[str]:
        if self.take("subgraph") and self.tokens[0] != "{":
            self.name()
        if self.take("{"):
            return self.block(of_edges)
        node = self.name()
        while self.take(":"):  # A port says only where the edge touches the node.
            self.name()
        self.nodes.setdefault(node, {})
        return [node]


def _styled(mark: str, said: Attributes) -> str:
    """Apply DOT's ``dir``, ``arrowtail`` and ``arrowhead`` to an edge."""
    if mark not in (ARROW, LINE):
        return mark
    way = said.get("dir", "forward" if mark == ARROW else "none")
    shapes = {shape: end for end, shape in _SHAPES.items()}
    tail, head = (
        shapes.get(said.get(key, ""), Mark.HEAD) if way in (drawn, "both") else Mark.TAIL
        for key, drawn in (("arrowtail", "back"), ("arrowhead", "forward"))
    )
    return MARK_OF[tail, head]
