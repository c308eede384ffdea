"""A tigramite ``CondIndTest`` that answers from one table of all lagged variables.

tigramite's own tests copy out their columns for each call. With one table, the work on a column or
on a conditioning set serves every test that has it.
"""

from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np
from tigramite.independence_tests.independence_tests_base import CondIndTest

from ..arrays import Floats, Ints
from ..data.limits import MAX_COLUMNS
from ..independence.options import Options
from ..independence.result import Verdict
from .aic import additive_aic
from .lagged import LaggedTable, Node, array_tester
from .tester import keeping_edge

# A table of all lags with more cells would take a gigabyte to build. Each test then has its own.
SHARED_CELLS = 30_000_000


class SeriesTest(CondIndTest):  # type: ignore[misc]
    """What ``tigramite_test`` returns."""

    measure = "sdr_ccco"
    two_sided = False

    def __init__(
        self,
        options: dict[str, Any],
        mask_type: str | None,
        significance: str,
        verbosity: int,
    ) -> None:
        if significance not in ("analytic", "fixed_thres"):
            raise ValueError(
                f"significance must be 'analytic' or 'fixed_thres'; got {significance!r}"
            )
        self.options = options
        self._of_test = Options(**{k: v for k, v in options.items() if k != "memory_mb"})
        self._tables: dict[tuple[int, str, int], LaggedTable] = {}
        self._state: tuple[Any, ...] = ()
        super().__init__(
            seed=self._of_test.seed, mask_type=mask_type, significance=significance,
            verbosity=verbosity,
        )  # fmt: skip

    def set_dataframe(self, dataframe: Any) -> None:
        super().set_dataframe(dataframe)
        self._tables = {}

    def run_test(
        self,
        X: Sequence[Node],
        Y: Sequence[Node],
        Z: Sequence[Node] | None = None,
        tau_max: int = 0,
        cut_off: str = "2xtau_max",
        alpha_or_thres: float | None = None,
    ) -> tuple[Any, ...]:
        """Return the strength, the p-value and, given a level, whether X and Y are dependent."""
        if self.dataframe is None:
            raise ValueError("call set_dataframe first, or give the test to PCMCI or LPCMCI")
        x, y, z = (self._components(nodes or ()) for nodes in (X, Y, Z))
        z = tuple(node for node in z if node not in x + y)
        table = self._table(x + y + z, tau_max, cut_off)
        value, pvalue = _reported(table.answer(x, y, z))
        dependent = None
        if self.significance == "fixed_thres":
            if alpha_or_thres is None:
                raise ValueError("significance='fixed_thres' needs alpha_or_thres")
            dependent = value >= alpha_or_thres
            pvalue = float(not dependent)
        elif alpha_or_thres is not None:
            self._of_test.check_reaches(alpha_or_thres)
            dependent = pvalue <= alpha_or_thres
        self.ci_results[x, y, z] = value, pvalue, dependent
        if self.verbosity > 1:
            print(f"        val = {value:.3f} | pval = {pvalue:.5f} | dependent = {dependent}")
        return (value, pvalue) if dependent is None else (value, pvalue, dependent)

    def get_measure(
        self,
        X: Sequence[Node],
        Y: Sequence[Node],
        Z: Sequence[Node] | None = None,
        tau_max: int = 0,
        data_type: Any = None,
    ) -> float:
        """Return the strength alone."""
        return float(self.run_test(X, Y, Z, tau_max, alpha_or_thres=1.0)[0])

    def get_dependence_measure(self, array: Floats, xyz: Ints, data_type: Any = None) -> float:
        """Return the strength for loose arrays, as in ``run_test_raw``."""
        discrete = [False] * len(array) if data_type is None else np.all(data_type, axis=1)
        tester = array_tester(list(enumerate(array)), list(discrete), self.options)
        question = tester.question(*(np.flatnonzero(xyz == role) for role in range(3)))
        value, self._last_pvalue = _reported(tester.plain(question))
        return value

    def get_analytic_significance(self, value: float, T: int, dim: int, xyz: Ints) -> float:
        """Return the p-value of the test whose strength tigramite has just asked for."""
        return self._last_pvalue

    def get_model_selection_criterion(
        self, j: int, parents: Sequence[Node], tau_max: int = 0
    ) -> float:
        """Return the score of a set of parents by which ``pc_alpha=None`` chooses a level."""
        array, xyz, _ = self.dataframe.construct_array(
            [], [(j, 0)], parents, tau_max, mask_type=self.mask_type
        )
        return additive_aic(array[xyz == 1], array[xyz == 2])

    def _components(self, nodes: Sequence[Node]) -> tuple[Node, ...]:
        """Replace each vector variable by its columns."""
        vectors = self.dataframe.vector_vars
        for variable, lag in nodes:
            if variable not in vectors or lag > 0:
                raise ValueError(f"{(variable, lag)} is not a variable at a lag of 0 or less")
        return tuple(dict.fromkeys((j, shift + lag) for i, lag in nodes for j, shift in vectors[i]))

    def _table(self, nodes: Sequence[Node], tau_max: int, cut_off: str) -> LaggedTable:
        frame = self.dataframe
        # Sliding windows and the bootstrap choose their rows by replacing these between runs.
        draw = frame.bootstrap and frame.bootstrap.get("random_state")
        state = (frame.values, frame.mask, frame.reference_points, draw, self.mask_type)
        if list(map(id, state)) != list(map(id, self._state)):
            self._tables, self._state = {}, state
        usual = {"2xtau_max": 2 * tau_max, "tau_max": tau_max, "max_lag_or_tau_max": tau_max}
        key = tau_max, cut_off, max(usual.get(cut_off, 0), *(-lag for _, lag in nodes))
        if key not in self._tables:
            every = [(j, -lag) for j in range(frame.Ndata) for lag in range(key[2] + 1)]
            columns = len(every) * (2 if self.mask_type else 1)
            shared = columns <= MAX_COLUMNS and columns * sum(frame.T.values()) <= SHARED_CELLS
            chosen = every if shared else list(dict.fromkeys(nodes))
            table = LaggedTable(frame, chosen, *key, self.mask_type or "", self.options)
            if not shared:
                return table
            self._tables[key] = table
        return self._tables[key]


def _reported(verdict: Verdict) -> tuple[float, float]:
    return 0.0 if isnan(verdict.strength) else verdict.strength, keeping_edge(verdict.pvalue)
