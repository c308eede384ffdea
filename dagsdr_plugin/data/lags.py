"""A time series as a table: each row beside its past."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from .limits import MAX_LEVELS, MIN_ROWS
from .timeline import Timeline

# The steps of a clock differ by at most this share, as months do.
EVEN_STEPS = 0.11
# The changes of two copies keep this rank correlation, through rounding or a curved scale.
TOGETHER = 0.8


@dataclass(frozen=True)
class Past:
    """The rows that have a whole past.

    Attributes
    ----------
    rows : ``rows[lag]`` are the user's rows that lie ``lag`` steps before those of ``rows[0]``.
    timeline : that of ``rows[0]``.
    """

    rows: Ints
    timeline: Timeline

    @classmethod
    def of(cls, timeline: Timeline, seen: Bools, lags: int) -> "Past":
        """Keep the rows whose last ``lags`` steps were all ``seen``, so that no gap is bridged."""
        kept = np.flatnonzero(seen)
        timeline = timeline.select(kept)
        before = timeline.before
        rows: list[Ints] = [np.arange(len(kept))]
        while len(rows) <= lags and len(rows[0]):
            whole = before[rows[-1]] >= 0
            rows = [part[whole] for part in (*rows, before[rows[-1]])]
        if len(rows[0]) < (least := MIN_ROWS + 2 * (lags + 1)):
            raise ValueError(
                f"lags={lags}: only {len(rows[0])} of the {len(seen)} rows follow {lags} unbroken "
                f"steps of their series, where the search needs {least}. Use fewer lags"
            )
        return cls(kept[np.array(rows)], timeline.select(rows[0]))

    def blocks(self) -> Ints:
        """Number the stretches of time that a resample takes whole (Carlstein 1986).

        Their length is the root of the number of steps, so both they and their number grow.
        """
        series, clock = self.timeline.series, self.timeline.clock
        length = max(round(len(np.unique(clock)) ** 0.5), 1)
        return np.asarray(pd.MultiIndex.from_arrays([series, clock // length]).factorize()[0])

    def has_long_series(self) -> bool:
        """Tell whether each series can have a level of its own.

        That biases a lag's effect by about 1 / steps (Nickell 1981), which stays under a standard
        error while the series are fewer than their steps.
        """
        count = len(np.unique(self.timeline.series))
        return bool(count <= min(self.rows.shape[1] / count, MAX_LEVELS))


def changes_within(values: Floats | Ints, series: Ints) -> bool:
    """Tell whether a column takes two values in some series."""
    by_series = pd.Series(values).groupby(series)
    return bool((by_series.max() > by_series.min()).any())


def keeps_time(values: Floats, timeline: Timeline) -> bool:
    """Tell whether a column only counts the steps, as a date or an age does."""
    steps = changes(values, timeline).dropna()
    return bool(len(steps) and np.ptp(steps) < EVEN_STEPS * steps.abs().min())


def move_together(first: Floats, second: Floats, timeline: Timeline) -> bool:
    """Tell whether two columns change alike from step to step, as copies do."""
    steps = pd.DataFrame([changes(first, timeline), changes(second, timeline)]).T
    return not abs(steps.corr("spearman").iloc[0, 1]) < TOGETHER


def changes(values: Floats, timeline: Timeline) -> pd.Series:
    """Return a column's change over each step that was seen."""
    return pd.Series((values - values[timeline.before])[timeline.before >= 0])
