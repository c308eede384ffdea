"""The trend and seasons of a set of series: how to find them, and how to take them out."""

from dataclasses import dataclass
from math import ceil, log

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .limits import FEW_LEVELS
from .seasons import find_periods, residuals, waves
from .table import Table
from .timeline import Timeline

# The highest degree of a trend, and the most harmonics of a season.
MOST_DEGREE, MOST_HARMONICS = 12, 12
# A fit takes at most one term for so many rows.
ROWS_A_TERM = 10
# Tests hold a season's phase fixed to within this share of its cycle.
PHASES = 24
# A column with this share of its rows on one value is a count or a code. Taking a curve from it
# would write the time into its values.
TIED = 0.25


@dataclass(frozen=True)
class Calendar:
    """The curves of time that some series follow: a polynomial, and the harmonics of each period.

    Attributes
    ----------
    parts : the rows that are fitted together: all of them, or each series by itself.
    """

    clock: Ints
    degree: int
    harmonics: dict[float, int]
    parts: list[Ints]

    @classmethod
    def of(cls, table: Table, timeline: Timeline, long_series: bool) -> "Calendar":
        """Choose by BIC the fewest terms that serve every column, given its own last value.

        All columns lose the same terms, which keeps a linear relation among them exact. Long
        series may each have curves of their own.
        """
        clock, before = timeline.clock, timeline.before
        values = _signals(table, timeline)
        periods = find_periods(values, clock)
        pairs = np.flatnonzero(before >= 0)
        choices = []
        for series in [np.zeros_like(clock)] + [timeline.series] * long_series:
            parts = _parts(series)
            fit = _Selection(values[:, pairs], values[:, before[pairs]], _parts(series[pairs]))
            most = max(min(map(len, parts)) // ROWS_A_TERM, 1)
            degree = min(MOST_DEGREE, len(np.unique(clock[pairs])) - 1, most)
            harmonics = {p: min(MOST_HARMONICS, int(p / 2), ceil(most / 2)) for p in periods}
            blocks = [_powers(clock[pairs], degree)]
            blocks += [waves(clock[pairs], p, count) for p, count in harmonics.items()]
            counts, cost = fit.counts(blocks)
            harmonics = {p: max(ceil(c / 2), 1) for p, c in zip(periods, counts[1:], strict=True)}
            choices.append((cost, cls(clock, counts[0], harmonics, parts)))
        return min(choices, key=lambda choice: choice[0])[1]

    def anomalies(self, table: Table, series: Ints | None) -> Floats:
        """Return the columns less these curves and, if given, the level of each ``series``.

        Counts and categories stay as they are.
        """
        values = table.values.copy()
        if series is None and not self.degree and not self.harmonics:
            return values
        seasons = [waves(self.clock, p, count) for p, count in self.harmonics.items()]
        terms = np.hstack([_powers(self.clock, self.degree), *seasons])
        levels = np.zeros_like(self.clock) if series is None else series
        for j in filter(lambda j: _is_measured(table, j), range(table.n_columns)):
            for part in self.parts:
                if len(rows := part[~np.isnan(values[j, part])]):
                    both = pd.DataFrame(np.c_[values[j, rows], terms[rows]])
                    centred = (both - both.groupby(levels[rows]).transform("mean")).to_numpy()
                    values[j, rows] = residuals(centred[:, 0], centred[:, 1:])
        return values

    def controls(self) -> dict[str, Floats]:
        """Return coarse stretches of time and phases, for the tests to hold fixed.

        They account for a changing spread, and for counts and categories. Finer ones would take up
        each series' own memory.
        """
        seasons = {
            f"season of {p:.4g}": self.clock % p * min(p, PHASES) // p for p in self.harmonics
        }
        if not self.degree:
            return seasons
        rank = pd.Series(self.clock).rank(method="min").to_numpy() - 1
        return {"time": rank * ceil(len(rank) ** (1 / 3)) // len(rank)} | seasons


@dataclass(frozen=True)
class _Selection:
    """Regressions of each series (a row of ``now``) on its ``last`` value and terms of time."""

    now: Floats
    last: Floats
    parts: list[Ints]

    def counts(self, blocks: list[Floats]) -> tuple[list[int], float]:
        """Return how many of each block's first terms some series needs, and the fit's BIC."""
        n, size = self.now.shape[1], len(self.now)
        price = len(self.parts) * log(n)
        blocks = list(blocks)
        for k, block in enumerate(blocks):
            others = np.hstack([np.ones((n, 1)), *blocks[:k], *blocks[k + 1 :]])
            costs = self._deviances(others, block) + price * np.arange(block.shape[1] + 1)[:, None]
            # Any one of the series could be chosen by chance.
            costs[1:] += 2 * log(size)
            count = int(costs.argmin(axis=0).max())
            blocks[k] = block[:, :count]
        terms = 1 + sum(block.shape[1] for block in blocks)
        cost = self._deviances(others, blocks[-1])[-1].sum() + size * price * terms
        return [block.shape[1] for block in blocks], float(cost)

    def _deviances(self, base: Floats, block: Floats) -> Floats:
        """Return n log(residual sum of squares), by the number of the block's terms and series."""
        sums = np.zeros((3, block.shape[1] + 1, len(self.now)))
        for rows in self.parts:
            x, z = (residuals(side[:, rows].T, base[rows]) for side in (self.now, self.last))
            terms, triangle = np.linalg.qr(residuals(block[rows], base[rows]))
            terms = terms * (np.abs(np.diag(triangle)) > 1e-6)
            a, b = terms.T @ x, terms.T @ z
            for total, whole, taken in zip(
                sums, (x * x, x * z, z * z), (a * a, a * b, b * b), strict=True
            ):
                total += whole.sum(axis=0)
                total[1 : len(taken) + 1] -= taken.cumsum(axis=0)
        n, (xx, xz, zz) = self.now.shape[1], sums
        return np.asarray(n * np.log(np.maximum(xx - xz**2 / (zz + 1e-9), 0) / n + 1e-12))


def _parts(series: Ints) -> list[Ints]:
    order = np.argsort(series, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(series[order])) + 1)


def _powers(clock: Ints, degree: int) -> Floats:
    """Return Legendre's polynomials of the time, without the constant."""
    scaled = 2 * (clock - clock.min()) / max(np.ptp(clock), 1) - 1
    return np.asarray(np.polynomial.legendre.legvander(scaled, degree)[:, 1:])


def _is_measured(table: Table, j: int) -> bool:
    counts = np.unique(table.observed(j), return_counts=True)[1]
    spread_out = len(counts) > FEW_LEVELS and counts.max() < TIED * counts.sum()
    return bool(spread_out and not table.categorical[j])


def _signals(table: Table, timeline: Timeline) -> Floats:
    """Return each column, and the rank of the size of its last change, with unit variance.

    A missing value takes the one before it.
    """
    order = np.lexsort((timeline.step, timeline.series))
    levels = pd.DataFrame(table.values[:, order].T)
    sizes = levels.diff().abs()[timeline.before[order] >= 0].rank()
    both = pd.concat([levels.ffill().bfill(), sizes.fillna(sizes.mean())], axis=1)
    standardised = ((both - both.mean()) / both.std()).fillna(0)
    return np.asarray(standardised.to_numpy()[np.argsort(order)].T)
