"""The trend and seasons of a set of series: how to find them, and how to take them out."""

from dataclasses import dataclass
from math import ceil, log

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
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
# A term that each series has for itself costs this much for each, about twice what chance gains.
PART_PRICE = 2.5


def adjust(
    table: Table, timeline: Timeline, past: Ints, own_levels: bool
) -> tuple[Floats, dict[str, Floats]]:
    """Return the columns without trend and seasons, and the controls for what is left of these.

    What is left is a spread that changes with time, and any change in counts and categories. With
    ``own_levels`` each series also loses its level, and may have curves of its own. ``past`` is
    ``Past.rows``.
    """
    measured = [j for j in range(table.n_columns) if _is_measured(table, j)]
    together, series = np.zeros_like(timeline.series), timeline.series * own_levels
    rest = _centred(table.values[measured].T, series).T
    periods = find_periods(_standardised(rest, timeline), timeline.clock)
    for parts in (together, series) if own_levels else (together,):
        rest = _Calendar.of(rest, timeline, past, parts, periods).anomalies(rest, series)
    values, left = table.values.copy(), table.values.copy()
    values[measured] = rest
    left[measured] = pd.DataFrame(np.abs(rest - np.nanmedian(rest, axis=1)[:, None]).T).rank().T
    left = _centred(left.T, series).T
    periods = find_periods(_standardised(left, timeline), timeline.clock, periods)
    return values, _Calendar.of(left, timeline, past, together, periods).controls()


@dataclass(frozen=True)
class _Calendar:
    """The curves of time that some columns follow: a polynomial, and each period's harmonics.

    ``parts`` are the rows that are fitted together: all of them, or each series by itself.
    """

    clock: Ints
    degree: int
    harmonics: dict[float, int]
    parts: list[Ints]

    @classmethod
    def of(
        cls, values: Floats, timeline: Timeline, past: Ints, parts: Ints, periods: list[float]
    ) -> "_Calendar":
        """Choose by BIC the fewest terms that serve every column, given its own past.

        All columns get the same terms, so a linear relation among them stays exact.
        """
        clock, rows = timeline.clock, past[0]
        if not len(values):
            return cls(clock, 0, {}, _members(parts))
        values, members = _standardised(values, timeline), _members(parts[rows])
        size = int(np.median([len(part) for part in members]))
        degree = min(MOST_DEGREE, len(np.unique(clock[rows])) - 1, size // ROWS_A_TERM)
        blocks = [powers(clock[rows], degree)]
        blocks += [waves(clock[rows], p, most_harmonics(p, size)) for p in periods]
        fits = _Autoregressions(values.T[past[: MEMORY + 1].T].transpose(0, 2, 1), members)
        degree, *counts = fits.choose(blocks)
        harmonics = {p: ceil(k / 2) for p, k in zip(periods, counts, strict=True) if k}
        return cls(clock, degree, harmonics, _members(parts))

    def anomalies(self, values: Floats, levels: Ints) -> Floats:
        """Return the columns less these curves, and less a mean for each of the ``levels``."""
        if not self.degree and not self.harmonics:
            return values
        seasons = [waves(self.clock, p, count) for p, count in self.harmonics.items()]
        terms, values = np.hstack([powers(self.clock, self.degree), *seasons]), values.copy()
        by_gaps: dict[bytes, list[int]] = {}
        for j, column in enumerate(values):
            by_gaps.setdefault(np.isnan(column).tobytes(), []).append(j)
        for columns in by_gaps.values():
            for part in self.parts:
                if len(rows := part[~np.isnan(values[columns[0], part])]):
                    cells = np.ix_(columns, rows)
                    sides = (
                        _centred(side, levels[rows]) for side in (values[cells].T, terms[rows])
                    )
                    values[cells] = residuals(*sides).T
        return values

    def controls(self) -> dict[str, Floats]:
        """Return coarse stretches of time, and phases, for the tests to hold fixed.

        Finer ones would take up each series' own memory.
        """
        phases = {
            f"season of {p:.4g}": self.clock % p * min(p, PHASES) // p for p in self.harmonics
        }
        if not self.degree:
            return phases
        rank = pd.Series(self.clock).rank(method="min").to_numpy() - 1
        return {"time": rank * ceil(len(rank) ** (1 / 3)) // len(rank)} | phases


@dataclass(frozen=True)
class _Autoregressions:
    """Regressions of columns on their past and on terms of time.

    ``values[row, column, lag]`` are the columns, and ``parts`` the rows of each separate fit.
    """

    values: Floats
    parts: list[Ints]

    def choose(self, blocks: list[Floats]) -> list[int]:
        """Return how many of each block's first terms some column needs.

        Each is fitted beside what is left of the others.
        """
        n, size, _ = self.values.shape
        price, blocks = log(n) + PART_PRICE * (len(self.parts) - 1), list(blocks)
        for k in range(len(blocks)):
            costs = self._deviances([*blocks[:k], *blocks[k + 1 :]], blocks[k])
            costs += price * np.arange(len(costs))[:, None]
            costs[1:] += 2 * log(size)  # Any one of the columns could gain by chance.
            blocks[k] = blocks[k][:, : costs.argmin(axis=0).max()]
        return [block.shape[1] for block in blocks]

    def _deviances(self, fitted: list[Floats], block: Floats) -> Floats:
        """Return deviances, by the number of the block's terms and by column."""
        n, size, width = self.values.shape
        base = np.hstack([np.ones((n, 1)), *fitted])
        sums = np.zeros((block.shape[1] + 1, size, width, width))
        for rows in self.parts:
            sides = np.c_[self.values[rows].reshape(len(rows), -1), block[rows]]
            rest, terms = np.split(residuals(sides, base[rows]), [size * width], axis=1)
            terms, triangle = np.linalg.qr(terms)
            terms = terms * (np.abs(np.diag(triangle)) > 1e-6)
            along = (terms.T @ rest).reshape(-1, size, width)
            rest = rest.reshape(-1, size, width)
            sums += np.einsum("rck,rcl->ckl", rest, rest)
            sums[1 : len(along) + 1] -= np.einsum("tck,tcl->tckl", along, along).cumsum(axis=0)
        precisions = np.linalg.inv(sums / n + 1e-13 * np.eye(width))[..., 0, 0]
        # With n in place of the degrees of freedom, short series would seem to need every term.
        freedom = max(n - len(self.parts) * (base.shape[1] + block.shape[1]), 1)
        return np.asarray(-freedom * np.log(np.abs(precisions)))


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


def _standardised(values: Floats, timeline: Timeline) -> Floats:
    """Scale centred columns to unit variance. A missing value takes the one before it."""
    order = np.lexsort((timeline.step, timeline.series))
    frame = pd.DataFrame(values.T[order]).ffill().bfill()
    return np.asarray((frame / frame.std()).fillna(0).to_numpy(float)[np.argsort(order)].T)
