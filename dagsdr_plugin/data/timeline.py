"""When each row was observed, in whole steps, and which row came before it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .dates import DATE_LIKE, Unclear, as_times
from .text import TEXT

SECONDS_A_DAY = 86_400
# One step is about this quantile of the waits between rows: gaps make the longer waits, and a
# clock's jitter or a short month makes the shortest.
STEP_QUANTILE = 0.1
# Daily rows that miss this many weekends in a row, and have none, are working days.
WEEKENDS = 3


@dataclass(frozen=True)
class Timeline:
    """Each row's series, numbered from 0, and its time.

    Attributes
    ----------
    step : whole steps since the first row of the series.
    clock : steps since the first row of any series, so that all series share one calendar.
    """

    series: Ints
    step: Ints
    clock: Ints

    @classmethod
    def of(cls, times: Any, series: Ints, what: str) -> "Timeline":
        """Read dates or numbers; without ``times``, the rows of each series are one step apart."""
        if series.max() + 1 == len(series):
            raise ValueError("groups: each group has one row, so there is no series for lags")
        if times is None:
            step = pd.Series(series).groupby(series).cumcount().to_numpy()
            return cls(series, step, step)
        when = _as_numbers(times, what)
        order = np.lexsort((when, series))
        follows = np.diff(series[order]) == 0
        waits = np.where(follows, np.diff(when[order]), np.nan)

        def shown(k: int) -> str:
            return str(pd.Series(times).iloc[order[k]])

        if (waits == 0).any():
            raise ValueError(
                f"{what}: two rows of one series have the time {shown((waits == 0).argmax())}. "
                "If the table holds several series, name the column that parts them under groups"
            )
        unit = np.nanquantile(waits, STEP_QUANTILE, method="lower")
        unit = waits[np.rint(waits / unit) == 1].mean()
        steps = np.rint(waits / unit)
        if (steps == 0).any():
            k = int((steps == 0).argmax())
            raise ValueError(
                f"{what}: lags need evenly spaced times, but {shown(k)} and {shown(k + 1)} are "
                "much closer than the others. Round or average the rows to regular times"
            )
        step = np.empty(len(when), int)
        step[order] = pd.Series(np.r_[0, np.nan_to_num(steps)]).groupby(series[order]).cumsum()
        start = pd.Series(when).groupby(series).transform("min").to_numpy()
        return cls(series, step, step + np.rint((start - when.min()) / unit).astype(int))

    def select(self, rows: Any) -> "Timeline":
        return Timeline(self.series[rows], self.step[rows], self.clock[rows])

    @cached_property
    def before(self) -> Ints:
        """The row that is one step before each row, or -1 where there is none."""
        order = np.lexsort((self.step, self.series))
        follows = (np.diff(self.series[order]) == 0) & (np.diff(self.step[order]) == 1)
        before = np.full(len(order), -1)
        before[order[1:][follows]] = order[:-1][follows]
        return before


def as_dates(values: Any) -> pd.DatetimeIndex | None:
    """Return a column or an index as dates, if it holds them as such, as periods or as text."""
    if values.dtype.kind not in "MOU":
        return None
    values = pd.Series(values)
    if isinstance(values.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(values).to_timestamp()
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values)
    if pd.api.types.infer_dtype(values) in ("date", "datetime"):
        return pd.DatetimeIndex(pd.to_datetime(values, utc=True))
    if not any(re.fullmatch(DATE_LIKE, str(cell)) for cell in values.dropna().head(1)):
        return None
    codes, cells = pd.factorize(values)
    try:
        dates = as_times(pd.Series([str(cell).strip() for cell in cells], dtype=TEXT))
    except Unclear:
        return None  # Reading the table says what is wrong.
    if dates is None or dates.dtype.kind != "M":
        return None
    return pd.DatetimeIndex(dates).take(codes, fill_value=pd.NaT)


def seconds(dates: pd.DatetimeIndex) -> Floats:
    """Return the seconds since the first date."""
    return np.asarray((dates - dates.min()).total_seconds(), float)


def _as_numbers(times: Any, what: str) -> Floats:
    column = pd.Series(times).infer_objects()
    if column.isna().any():
        raise ValueError(f"{what}: the time is missing at row position {column.isna().argmax()}")
    if (dates := as_dates(column)) is not None:
        return _working_days(dates) if _skips_weekends(dates) else seconds(dates)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return np.asarray(column.cat.codes, float)
    if column.dtype.kind == "m":
        return np.asarray(column.dt.total_seconds(), float)
    numbers = np.asarray(pd.to_numeric(column.astype(object), errors="coerce"), float)
    if not np.isfinite(numbers).all():
        raise ValueError(
            f"{what}: the time must be numbers or dates, such as 2024-01-31; got "
            f"{column.iloc[np.isfinite(numbers).argmin()]!r}"
        )
    return numbers


def _skips_weekends(dates: pd.DatetimeIndex) -> bool:
    days = dates.unique()
    return bool(
        set(days.day_of_week) == set(range(5))
        and len(days) > 5 * WEEKENDS
        and days.normalize().is_unique
        and np.median(np.diff(np.sort(seconds(days)))) < 2 * SECONDS_A_DAY
    )


def _working_days(dates: pd.DatetimeIndex) -> Floats:
    days = dates.tz_localize(None).to_numpy().astype("datetime64[D]")
    return np.asarray(np.busday_count(days.min(), days), float)
