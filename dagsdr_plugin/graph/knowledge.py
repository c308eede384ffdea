"""Background knowledge: forbidden and required arrows, tiers, and columns that nothing causes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import inf
from typing import Any

import numpy as np

from ..arrays import Bools
from ..data.inputs import column_index
from .graphs import Graph, Pair


@dataclass(frozen=True)
class Knowledge:
    """What is known of the arrows between column positions. Ask ``allows`` for the sum of it.

    Attributes
    ----------
    forbidden, required : the arrows that were named one by one.
    exogenous : columns, such as contexts and past values, that cause and are never caused. They
        may depend on each other in any way, and a search neither tests nor draws that.
    tiers : sets of columns, earliest first. No column causes one of an earlier tier.
    """

    forbidden: frozenset[Pair] = frozenset()
    required: frozenset[Pair] = frozenset()
    exogenous: frozenset[int] = frozenset()
    tiers: tuple[frozenset[int], ...] = ()

    @classmethod
    def parse(
        cls,
        names: Sequence[Any],
        forbidden: Any,
        required: Any,
        tiers: Any,
        exogenous: Iterable[int] = (),
    ) -> "Knowledge":
        """Resolve names, and refuse knowledge that contradicts itself."""
        knowledge = cls(
            _arrows(forbidden, names, "forbidden"),
            _arrows(required, names, "required"),
            frozenset(exogenous),
            _tiers(tiers, names),
        )
        knowledge.check(names)
        return knowledge

    def check(self, names: Sequence[Any]) -> None:
        """Refuse required arrows that close a cycle, or that the rest rules out."""
        graph = Graph(len(names))
        for a, b in sorted(self.required):
            arrow = f"{names[a]!r} -> {names[b]!r}"
            if (b, a) in self.required or not graph.direct(a, b):
                raise ValueError(f"contradictory knowledge: the required {arrow} closes a cycle")
            if not self.allows(a, b):
                raise ValueError(
                    f"contradictory knowledge: {arrow} is required, but the rest forbids it"
                )

    def among(self, columns: Sequence[int]) -> "Knowledge":
        """Renumber for a table made of ``columns``."""
        new = {column: position for position, column in enumerate(columns)}
        forbidden, required = (
            frozenset((new[a], new[b]) for a, b in arrows if a in new and b in new)
            for arrows in (self.forbidden, self.required)
        )
        exogenous, *tiers = (
            frozenset(new[j] for j in group if j in new) for group in (self.exogenous, *self.tiers)
        )
        return Knowledge(forbidden, required, exogenous, tuple(tiers))

    @cached_property
    def _tier_of(self) -> dict[int, int]:
        return {j: k for k, tier in enumerate(self.tiers) for j in tier}

    def later(self, a: int, b: int) -> bool:
        """Tell whether a is known to come after b, so that it is no ancestor of b."""
        if b in self.exogenous:
            return a not in self.exogenous
        return self._tier_of.get(a, -inf) > self._tier_of.get(b, inf)

    def allows(self, a: int, b: int) -> bool:
        """Tell whether a -> b is allowed."""
        barred = b in self.exogenous or (a, b) in self.forbidden or self.later(a, b)
        return not barred and (b, a) not in self.required

    def allowed(self, size: int) -> Bools:
        """Return the matrix whose [a, b] tells whether a -> b is allowed."""
        tier = np.array([self._tier_of.get(j, np.nan) for j in range(size)])
        matrix: Bools = ~np.eye(size, dtype=bool) & ~(tier[:, None] > tier)
        for a, b in self.forbidden | {arrow[::-1] for arrow in self.required}:
            matrix[a, b] = False
        matrix[:, list(self.exogenous)] = False
        return matrix

    def apart(self) -> set[Pair]:
        """Return the pairs that can have no arrow either way, as two exogenous columns cannot."""
        named = chain(self.exogenous, *self.tiers, *self.forbidden, *self.required)
        allowed = self.allowed(max(named, default=0) + 1)
        first, second = np.nonzero(np.triu(~allowed & ~allowed.T, 1))
        return set(zip(first.tolist(), second.tolist(), strict=True))


def _tiers(tiers: Any, names: Sequence[Any]) -> tuple[frozenset[int], ...]:
    if tiers is not None and (isinstance(tiers, str | Set | Mapping) or not np.iterable(tiers)):
        raise ValueError("tiers must be a list of lists of columns, earliest first")
    levels = tuple(
        frozenset(column_index(name, names, "tiers") for name in _listed(tier))
        for tier in (() if tiers is None else tiers)
    )
    for j, count in Counter(chain(*levels)).items():
        if count > 1:
            raise ValueError(f"tiers: {names[j]!r} is in two tiers")
    return levels


def _listed(item: Any) -> list[Any]:
    return [item] if isinstance(item, str) or not hasattr(item, "__iter__") else list(item)


def _arrows(arrows: Any, names: Sequence[Any], option: str) -> frozenset[Pair]:
    found = set()
    for arrow in () if arrows is None else _listed(arrows):
        if len(ends := _listed(arrow)) != 2:
            raise ValueError(f"{option} must be a list of (cause, effect) pairs; got {arrow!r}")
        a, b = (column_index(end, names, option) for end in ends)
        if a == b:
            raise ValueError(f"{option}: {names[a]!r} cannot cause itself")
        found.add((a, b))
    return frozenset(found)
