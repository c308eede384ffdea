"""What a search in R returns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arrays import Ints
from ..graph.graphs import Mark
from ..hosts.adjacency import from_adjacency
from ..results.discovery import Discovery


@dataclass(frozen=True, eq=False, repr=False)
class RGraph(Discovery):
    """A graph that R found. It prints, plots and exports as a ``Discovery``, without evidence.

    Attributes
    ----------
    fit : rpy2 object
        The host's own result.
    """

    fit: Any = None
    _calls: int = 0

    @classmethod
    def from_pcalg(cls, names: list[Any], matrix: Ints, pag: bool, calls: int, fit: Any) -> Self:
        """Read ``fci``'s marks, or an adjacency matrix with a row for each cause."""
        graph = Discovery.from_marks(names, matrix) if pag else from_adjacency(names, matrix)
        return cls(graph.record, fit, calls)

    @property
    def adjacency(self) -> Ints:
        """``[i, j] = 1`` and ``[j, i] = 0`` is i --> j or i o-> j; both 1 is any other edge."""
        heads = self.marks == Mark.HEAD
        return np.asarray((self.marks > 0) & (heads | ~heads.T), int)

    @property
    def n_tests(self) -> int:
        """How many tests the host asked for, repeats included."""
        return self._calls
