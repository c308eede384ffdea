"""The options of a test, and what a table must be like to be tested."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..data.canonical import level_counts
from ..data.limits import MAX_LEVELS, MIN_ROWS
from ..data.table import Table

# The bound on the intermediate results that a tester reuses, in MiB.
DEFAULT_MEMORY_MB = 512


def check_integer(name: str, value: Any, least: int) -> int:
    """Return an option as an int, or say what is wrong with it."""
    whole = isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer()
    if not whole or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")
    return int(value)


def check_memory(memory_mb: Any) -> float:
    if not isinstance(memory_mb, Real) or not float(memory_mb) >= 0:
        raise ValueError(f"memory_mb must be a number of at least 0; got {memory_mb!r}")
    return float(memory_mb)


def check_rows(table: Table) -> None:
    """Refuse a table too short for any test."""
    if table.n_rows < MIN_ROWS:
        raise ValueError(f"too few rows: {table.n_rows}, where a test needs {MIN_ROWS}")


def check_levels(table: Table) -> None:
    """Refuse a category with more levels than a regression can take."""
    for j in np.flatnonzero(table.categorical).tolist():
        if (levels := np.count_nonzero(level_counts(table.values[j]))) > MAX_LEVELS:
            raise ValueError(
                f"column {table.label([j])} has {levels} categories and the limit is "
                f"{MAX_LEVELS}. If it names each row's person or site, give it as groups; "
                "otherwise merge its categories, or leave it out"
            )


@dataclass(frozen=True)
class Options:
    """The options that can change a p-value."""

    procedure: str = "adaptive"
    dim: int | None = None
    n_clusters: int | None = None
    n_permutations: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.procedure not in ("adaptive", "paper"):
            raise ValueError(f"procedure must be 'adaptive' or 'paper'; got {self.procedure!r}")
        object.__setattr__(self, "seed", check_integer("seed", self.seed or 0, 0))
        for name in ("dim", "n_clusters", "n_permutations"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_integer(name, value, 1))
                if self.procedure != "paper":
                    raise ValueError(f"{name} is an option of procedure='paper' only")

    @property
    def smallest_pvalue(self) -> float:
        """The least that a p-value can be: a permutation test's has a floor."""
        if self.procedure != "paper":
            return 0.0
        from .paper import DEFAULT_PERMUTATIONS

        return 1 / (1 + (self.n_permutations or DEFAULT_PERMUTATIONS))

    def check_reaches(self, alpha: float) -> None:
        """Refuse an alpha under the smallest possible p-value."""
        if alpha < self.smallest_pvalue:
            raise ValueError(
                f"no p-value can reach alpha={alpha}: raise n_permutations to 1 / alpha"
            )
