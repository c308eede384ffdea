"""Tetrad's text files of graphs and of knowledge."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import permutations, product
from typing import Any

from .drawn import ENDS, Drawn

NODES, EDGES = "Graph Nodes:", "Graph Edges:"
_EDGE = re.compile(rf"\d+\.\s+(.+?)\s+({'|'.join(ENDS)})\s+(.+)")
_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")


def write_tetrad(drawn: Drawn) -> str:
    for name in map(str, drawn.nodes):
        if ";" in name or name.strip().splitlines() != [name]:
            raise ValueError(f"Tetrad's format cannot hold the name {name!r}; rename the column")
    edges = [f"{k}. {a} {mark} {b}" for k, (a, mark, b) in enumerate(drawn.edges, 1)]
    return "\n".join([NODES, ";".join(map(str, drawn.nodes)), "", EDGES, *edges, ""])


def read_tetrad(text: str) -> Drawn:
    """Read a graph. Tetrad puts a latent node in parentheses, and notes after an edge."""
    head, _, body = text.partition(NODES)[2].partition(EDGES)
    listed = [name.strip() for name in head.split(";" if ";" in head else ",") if name.strip()]
    latent = {name: name[1:-1] for name in listed if re.fullmatch(r"\(\S+\)", name)}
    nodes = [latent.get(name, name) for name in listed]
    known, edges = set(nodes), []
    for line in map(str.strip, body.splitlines()):
        if re.match(r"\d+\.\s", line):
            found = _EDGE.fullmatch(line)
            a, mark, b = found.groups() if found else ("", "", "")
            while b not in known and " " in b:
                b = b.rpartition(" ")[0]
            if not {a, b} <= known:
                raise ValueError(f"cannot read the graph: {line!r} is no edge between its nodes")
            edges.append((a, mark, b))
    return Drawn.of(edges, nodes, latent.values())


def parse_knowledge(text: str, columns: Sequence[str] = ()) -> dict[str, list[Any]]:
    """Return a knowledge file's ``tiers``, ``forbidden`` and ``required``.

    A tier numbered like ``1*`` has no edge within it, and one like ``1-`` causes only the next
    tier. A name with ``*`` in it stands for the ``columns`` that it matches.
    """
    lines = [line.split() for line in text.splitlines() if not line.lstrip().startswith("//")]
    lines = [line for line in lines if line]
    if not lines or lines[0] != ["/knowledge"]:
        raise ValueError("a Tetrad knowledge file must start with /knowledge")
    sections: dict[str, list[list[str]]] = {name: [] for name in _SECTIONS}
    section = None
    for line in lines[1:]:
        if len(line) == 1 and line[0].lower() in sections:
            section = sections[line[0].lower()]
        elif section is None:
            raise ValueError(f"knowledge: expected one of {', '.join(_SECTIONS)}; got {line[0]!r}")
        else:
            section.append(line)

    def matching(*words: str) -> list[str]:
        matches = ([c for c in columns if fnmatchcase(c, word)] * ("*" in word) for word in words)
        return [
            name for word, found in zip(words, matches, strict=True) for name in found or [word]
        ]

    def arrows(direct: list[list[str]], groups: list[list[str]]) -> list[tuple[str, str]]:
        for line in direct:
            if len(line) != 2:
                raise ValueError(f"knowledge: {' '.join(line)!r} is not a cause and an effect")
        if len(groups) % 2:
            raise ValueError("knowledge: a group needs a line of causes and a line of effects")
        sides = [([a], [b]) for a, b in direct] + list(zip(groups[::2], groups[1::2], strict=True))
        return [(a, b) for u, v in sides for a, b in product(matching(*u), matching(*v)) if a != b]

    numbered: dict[int, tuple[str, list[str]]] = {}
    for number, *words in sections["addtemporal"]:
        if not (found := re.fullmatch(r"(\d+)([*-]*)", number)):
            raise ValueError(f"knowledge: a tier must start with its number; got {number!r}")
        flags, names = numbered.get(int(found[1]), ("", []))
        numbered[int(found[1])] = flags + found[2], names + matching(*words)
    tiers = [numbered[number] for number in sorted(numbered) if numbered[number][1]]
    forbidden = arrows(sections["forbiddirect"], sections["forbiddengroup"])
    for k, (flags, names) in enumerate(tiers):
        if "*" in flags:
            forbidden += permutations(names, 2)
        if "-" in flags:
            forbidden += [ends for _, later in tiers[k + 2 :] for ends in product(names, later)]
    required = arrows(sections["requiredirect"], sections["requiredgroup"])
    return {"tiers": [names for _, names in tiers], "forbidden": forbidden, "required": required}
