"""The trend and seasons of a set of series: how to find them, and how to take them out."""

from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .autoregression import choose_terms
from .lags import changes
from .limits import FEW_LEVELS
from .seasons import ROWS_A_TERM, find_periods, most_harmonics, powers, residuals, waves
from .table import Table
from .timeline import Timeline

# The highest degree of a trend: enough for the slow cycles that are not taken for seasons.
MOST_DEGREE = 16
# Terms are chosen given this many past values at most, so that memory is not taken for a trend.
MEMORY = 3
# Tests hold a season's phase fixed to within this share of its cycle.
PHASES = 24
# A column with this share of its rows on one value is a count or a code. Taking a curve from it
# would write the time into its values.
TIED = 0.25
# A column of two values that changes at most this often in a series would look like a trend.
SWITCHES = 6
# What is left of a column is rounding error under this share of its size.
ROUNDING = 1e-11


def adjust(
    table: Table, timeline: Timeline, past: Ints, conditions: list[Ints], own_levels: bool
) -> tuple[Floats, dict[str, Floats]]:
    """Return the columns without trend and seasons, and the controls for what is left of these.

    What is left is a spread that changes with time, and any change in counts and categories. The
    curves are fitted beside ``conditions`` and switches, whose effects so stay in the columns. With
    ``own_levels`` each series also loses its level, and may have curves of its own. ``past`` is
    ``Past.rows``.
    """
    measured = [j for j in range(table.n_columns) if _is_measured(table, j)]
    switches = [j for j in range(table.n_columns) if _is_switch(table.values[j], timeline)]
    together, series = np.zeros_like(timeline.series), timeline.series * own_levels
    codes = [*conditions, *(table.values[j] == table.observed(j).max() for j in switches)]
    marks = [code == k for code in codes for k in np.unique(code)[1:]]
    rows = _Rows(timeline, past, _centred(np.reshape(marks, (-1, table.n_rows)).T * 1.0, series))
    scales = np.nanmax(np.abs(table.values), axis=1, keepdims=True)
    values = table.values / scales
    rest = _centred(values[measured].T, series).T
    periods = rows.periods(rest, [])
    for parts in (together, series) if own_levels else (together,):
        rest = _Calendar.of(rest, rows, parts, periods).anomalies(rest, series)
    rest[np.nanstd(rest, axis=1) < ROUNDING] *= 0  # Such a column is a curve of time, no more.
    values[measured] = pd.DataFrame(np.abs(rest - np.nanmedian(rest, axis=1)[:, None]).T).rank().T
    left = _centred(np.delete(values, switches, axis=0).T, series).T
    controls = _Calendar.of(left, rows, together, rows.periods(left, periods)).controls()
    adjusted = table.values.copy()
    adjusted[measured] = rest * scales[measured]
    return adjusted, controls


class _Rows(NamedTuple):
    """The rows' times and pasts, and a centred indicator of each regime that they may be in."""

    timeline: Timeline
    past: Ints
    regimes: Floats

    def standardised(self, values: Floats) -> Floats:
        """Scale centred columns to unit variance. A missing value takes the one before it."""
        order = np.lexsort((self.timeline.step, self.timeline.series))
        frame = pd.DataFrame(values.T[order]).ffill().bfill()
        return np.asarray((frame / frame.std()).fillna(0).to_numpy(float)[np.argsort(order)].T)

    def periods(self, values: Floats, known: list[float]) -> list[float]:
        rest = residuals(self.standardised(values).T, self.regimes).T if len(values) else values
        return find_periods(rest, self.timeline.clock, known)


@dataclass(frozen=True)
class _Calendar:
    """The curves of time that some columns follow: a polynomial, and each period's harmonics.

    ``parts`` are the rows that are fitted together: all of them, or each series by itself.
    """

    rows: _Rows
    degree: int
    harmonics: dict[float, int]
    parts: list[Ints]

    @classmethod
    def of(cls, values: Floats, rows: _Rows, parts: Ints, periods: list[float]) -> "_Calendar":
        """Choose by BIC the fewest terms that serve every column, given its own past.

        All columns get the same terms, so a linear relation among them stays exact.
        """
        if not len(values):
            return cls(rows, 0, {}, _members(parts))
        now = rows.past[0]
        clock, members = rows.timeline.clock[now], _members(parts[now])
        size = int(np.median([len(part) for part in members]))
        blocks = [powers(clock, min(MOST_DEGREE, len(np.unique(clock)) - 1, size // ROWS_A_TERM))]
        blocks += [waves(clock, p, most_harmonics(p, size)) for p in periods]
        lagged = rows.standardised(values).T[rows.past[: MEMORY + 1].T].transpose(0, 2, 1)
        degree, *counts = choose_terms(lagged, members, rows.regimes[now], blocks)
        harmonics = {p: ceil(k / 2) for p, k in zip(periods, counts, strict=True) if k}
        return cls(rows, degree, harmonics, _members(parts))

    def anomalies(self, values: Floats, levels: Ints) -> Floats:
        """Return columns that are centred in each of the ``levels``, less these curves."""
        if not self.degree and not self.harmonics:
            return values
        clock = self.rows.timeline.clock
        seasons = [waves(clock, p, count) for p, count in self.harmonics.items()]
        terms, values = np.hstack([powers(clock, self.degree), *seasons]), values.copy()
        by_gaps: dict[bytes, list[int]] = {}
        for j, column in enumerate(values):
            by_gaps.setdefault(np.isnan(column).tobytes(), []).append(j)
        for columns, part in product(by_gaps.values(), self.parts):
            if len(seen := part[~np.isnan(values[columns[0], part])]):
                curves, regimes = (
                    _centred(x[seen], levels[seen]) for x in (terms, self.rows.regimes)
                )
                cells = np.ix_(columns, seen)
                slopes = np.linalg.lstsq(residuals(curves, regimes), values[cells].T, rcond=1e-8)[0]
                values[cells] -= (curves @ slopes).T
        return values

    def controls(self) -> dict[str, Floats]:
        """Return coarse stretches of time, and phases, for the tests to hold fixed.

        Finer ones would take up each series' own memory.
        """
        clock = self.rows.timeline.clock
        phases = {f"season of {p:.4g}": clock % p * min(p, PHASES) // p for p in self.harmonics}
        if not self.degree:
            return phases
        rank = pd.Series(clock).rank(method="min").to_numpy() - 1
        return {"time": rank * ceil(len(rank) ** (1 / 3)) // len(rank)} | phases


def _members(series: Ints) -> list[Ints]:
    order = np.argsort(series, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(series[order])) + 1)


def _is_measured(table: Table, j: int) -> bool:
    counts = np.unique(table.observed(j), return_counts=True)[1]
    spread_out = len(counts) > FEW_LEVELS and counts.max() < TIED * counts.sum()
    return bool(spread_out and not table.categorical[j])


def _centred(columns: Floats, levels: Ints) -> Floats:
    frame = pd.DataFrame(columns)
    return np.asarray(columns - frame.groupby(levels).transform("mean").to_numpy(float))


def _is_switch(values: Floats, timeline: Timeline) -> bool:
    """Tell whether a column has two values and seldom changes, as a policy does."""
    steps = changes(values, timeline).dropna()
    seldom = np.count_nonzero(steps) <= SWITCHES * (timeline.series.max() + 1)
    return bool(seldom and len(np.unique(values[~np.isnan(values)])) == 2)
