"""Background knowledge: forbidden arrows, required arrows and tiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from ..arrays import Bools
from ..data.table import column_index
from .graphs import Graph, Pair


@dataclass(frozen=True)
class Knowledge:
    """Arrows between column positions. Tiers are held as the arrows that they forbid.

    ``exogenous`` columns, such as contexts and past values, cause and are never caused. They may
    depend on each other in any way, and a search neither tests nor draws that.
    """

    forbidden: frozenset[Pair] = frozenset()
    required: frozenset[Pair] = frozenset()
    exogenous: frozenset[int] = frozenset()

    @classmethod
    def parse(cls, names: Sequence[Any], forbidden: Any, required: Any, tiers: Any) -> "Knowledge":
        """Resolve names, and refuse knowledge that contradicts itself."""
        banned, needed = (
            _arrows(forbidden, names, "forbidden"),
            _arrows(required, names, "required"),
        )
        if isinstance(tiers, str):
            raise ValueError("tiers must be a list of lists of columns, earliest first")
        levels = [
            {column_index(name, names, "tiers") for name in _listed(tier)}
            for tier in (() if tiers is None else tiers)
        ]
        for earlier, later in combinations(levels, 2):
            if earlier & later:
                raise ValueError(f"tiers: {names[min(earlier & later)]!r} is in two tiers")
            banned |= set(product(later, earlier))
        graph = Graph(len(names))
        for a, b in sorted(needed):
            arrow = f"{names[a]!r} -> {names[b]!r}"
            if (a, b) in banned:
                raise ValueError(
                    f"contradictory knowledge: {arrow} is required, but the rest forbids it"
                )
            if (b, a) in needed or not graph.direct(a, b):
                raise ValueError(f"contradictory knowledge: the required {arrow} closes a cycle")
        return cls(frozenset(banned), frozenset(needed))

    def among(self, columns: Sequence[int]) -> "Knowledge":
        """Renumber for a table made of ``columns``."""
        new = {column: position for position, column in enumerate(columns)}
        forbidden, required = (
            frozenset((new[a], new[b]) for a, b in arrows if a in new and b in new)
            for arrows in (self.forbidden, self.required)
        )
        return Knowledge(forbidden, required, frozenset(new[j] for j in self.exogenous if j in new))

    def apart(self) -> set[Pair]:
        """Return the pairs that are forbidden in both directions."""
        return {(a, b) for a, b in self.forbidden if a < b and (b, a) in self.forbidden}

    def allows(self, a: int, b: int) -> bool:
        barred = b in self.exogenous or (a, b) in self.forbidden
        return not barred and (b, a) not in self.required

    def allowed(self, size: int) -> Bools:
        """Return the matrix whose [a, b] tells whether a -> b is allowed."""
        matrix = ~np.eye(size, dtype=bool)
        for a, b in self.forbidden | {arrow[::-1] for arrow in self.required}:
            matrix[a, b] = False
        matrix[:, list(self.exogenous)] = False
        return matrix


def _listed(item: Any) -> list[Any]:
    return [item] if isinstance(item, str) or not hasattr(item, "__iter__") else list(item)


def _arrows(arrows: Any, names: Sequence[Any], option: str) -> set[Pair]:
    found = set()
    for arrow in () if arrows is None else _listed(arrows):
        if len(ends := _listed(arrow)) != 2:
            raise ValueError(f"{option} must be a list of (cause, effect) pairs; got {arrow!r}")
        a, b = (column_index(end, names, option) for end in ends)
        if a == b:
            raise ValueError(f"{option}: {names[a]!r} cannot cause itself")
        found.add((a, b))
    return found
