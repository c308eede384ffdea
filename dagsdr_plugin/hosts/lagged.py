"""A tigramite ``DataFrame`` as one table of lagged variables."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from ..arrays import Floats
from ..data.inputs import NamedColumns
from ..data.limits import MAX_LEVELS
from ..data.table import Table
from ..independence.result import Verdict
from .tester import HostTester

# A variable and its lag, which is 0 or negative.
Node = tuple[int, int]


class LaggedTable:
    """Variables at lags up to ``span``, with NaN where tigramite would drop the row.

    With a mask there is a second copy of each column, for the roles that ``mask_type`` names.
    """

    def __init__(
        self,
        frame: Any,
        nodes: Sequence[Node],
        tau_max: int,
        cut_off: str,
        span: int,
        mask_type: str,
        options: dict[str, Any],
    ) -> None:
        self.mask_type = mask_type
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
        self.tester = array_tester(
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


def array_tester(
    columns: list[tuple[Any, Floats]], discrete: Sequence[Any], options: dict[str, Any]
) -> HostTester:
    """Return a tester that takes the rows as they are: a resampled series repeats some."""
    # A discrete variable with more values than a category may have is a count, and stays a number.
    categorical = [
        bool(flag) and len(np.unique(values)) <= MAX_LEVELS
        for flag, (_, values) in zip(discrete, columns, strict=True)
    ]
    return HostTester(Table.from_data(NamedColumns(columns), categorical), **options)
