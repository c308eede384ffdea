"""A tigramite ``CondIndTest`` that answers from one table of all lagged variables.

tigramite's own tests copy out their columns for each call. With one table, the work on a column or
on a conditioning set serves every test that has it.
"""

from collections.abc import Sequence
from copy import copy
from math import isnan
from typing import Any

import numpy as np
from tigramite.independence_tests.independence_tests_base import CondIndTest

from ..arrays import Floats, Ints
from ..data.inputs import NamedColumns
from ..data.limits import MAX_LEVELS
from ..data.table import Table
from ..independence.options import Options
from ..independence.result import Verdict
from .aic import additive_aic
from .tester import HostTester, keeping_edge

# A variable and its lag, which is 0 or negative.
Node = tuple[int, int]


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
        tester = _tester(list(enumerate(array)), list(discrete), self.options)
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

    def _table(self, nodes: Sequence[Node], tau_max: int, cut_off: str) -> "LaggedTable":
        frame = self.dataframe
        # Sliding windows and the bootstrap choose their rows by replacing these between runs.
        draw = frame.bootstrap and frame.bootstrap.get("random_state")
        state = (frame.values, frame.mask, frame.reference_points, draw, self.mask_type)
        if list(map(id, state)) != list(map(id, self._state)):
            self._tables, self._state = {}, state
        usual = {"2xtau_max": 2 * tau_max, "tau_max": tau_max, "max_lag_or_tau_max": tau_max}
        key = tau_max, cut_off, max(usual.get(cut_off, 0), *(-lag for _, lag in nodes))
        if key not in self._tables:
            self._tables[key] = LaggedTable(frame, *key, self.mask_type or "", self.options)
        return self._tables[key]


class LaggedTable:
    """Every variable at every lag up to ``span``, with NaN where tigramite would drop the row.

    With a mask there is a second copy of each column, for the roles that ``mask_type`` names.
    """

    def __init__(
        self,
        frame: Any,
        tau_max: int,
        cut_off: str,
        span: int,
        mask_type: str,
        options: dict[str, Any],
    ) -> None:
        self.mask_type = mask_type
        nodes = [(j, -lag) for j in range(frame.Ndata) for lag in range(span + 1)]
        self.positions = {node: k for k, node in enumerate(nodes)}

        def lagged(series: dict[Any, Any]) -> list[Floats]:
            """Let tigramite choose the time steps of each data set, and keep them all."""
            plain = copy(frame)
            plain.missing_flag = plain.mask = plain.data_type = None
            plain.vector_vars = {j: [(j, 0)] for j in range(frame.Ndata)}
            parts = []
            for name, values in series.items():
                # tigramite passes over a data set with no step to give, unless it is the only one.
                steps = frame.reference_points - frame.time_offsets[name]
                if np.any((steps >= span) & (steps < len(values))):
                    plain.values = {name: np.asarray(values, float)}
                    found = plain.construct_array(
                        nodes, [], [], tau_max, cut_off=cut_off, do_checks=False
                    )
                    parts.append(found[0])
            if not parts:
                raise ValueError(f"no time step has {span} earlier ones; lower tau_max")
            return parts

        parts = lagged(frame.values)
        if frame.remove_missing_upto_maxlag:
            parts = [_spread_gaps(part, span) for part in parts]
        copies = [np.hstack(parts)]
        if mask_type:
            masks = lagged({name: frame.mask[name] for name in frame.values})
            copies.append(np.where(np.hstack(masks), np.nan, copies[0]))
        names = [f"{_name(frame, j)}[t{lag or ''}]" for j, lag in nodes]
        types = (
            [np.zeros((1, frame.Ndata))] if frame.data_type is None else frame.data_type.values()
        )
        discrete = np.vstack(list(types)).min(axis=0) > 0
        self.tester = _tester(
            [column for values in copies for column in zip(names, values, strict=True)],
            [discrete[j] for j, _ in nodes] * len(copies),
            options,
        )

    def answer(self, x: Sequence[Node], y: Sequence[Node], z: Sequence[Node]) -> Verdict:
        columns = (
            [self.positions[node] + len(self.positions) * (role in self.mask_type) for node in part]
            for role, part in zip("xyz", (x, y, z), strict=True)
        )
        return self.tester.despite_gaps(self.tester.question(*columns))


def _name(frame: Any, column: int) -> Any:
    return column if frame.has_vector_data else frame.var_names[column]


def _spread_gaps(values: Floats, steps: int) -> Floats:
    """Make the ``steps`` values after each missing one missing too."""
    spread, missing = values.copy(), np.isnan(values)
    for step in range(1, steps + 1):
        spread[:, step:][missing[:, :-step]] = np.nan
    return spread


def _tester(
    columns: list[tuple[Any, Floats]], discrete: Sequence[Any], options: dict[str, Any]
) -> HostTester:
    # A discrete variable with more values than a category may have is a count, and stays a number.
    categorical = [
        bool(flag) and len(np.unique(values)) <= MAX_LEVELS
        for flag, (_, values) in zip(discrete, columns, strict=True)
    ]
    return HostTester(Table.from_data(NamedColumns(columns), categorical), **options)


def _reported(verdict: Verdict) -> tuple[float, float]:
    return 0.0 if isnan(verdict.strength) else verdict.strength, keeping_edge(verdict.pvalue)
