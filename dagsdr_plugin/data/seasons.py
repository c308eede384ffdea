"""The seasons of a set of series, found as peaks of their periodogram (Fisher 1929)."""

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.linalg import orth
from scipy.ndimage import median_filter
from scipy.optimize import minimize_scalar
from scipy.special import gammainccinv

from ..arrays import Floats, Ints

# A day, a week and a year.
MOST_SEASONS = 3
# A cycle that is seen fewer times than this is part of the trend.
FEWEST_CYCLES = 2.5
# The chance of finding a season in noise. It is generous, as a needless season costs little.
FALSE_SEASON = 0.01
# A peak is compared with the median of this many frequencies around it.
BACKGROUND = 81
# The periodogram is evaluated this many times a Fourier frequency, so that no peak falls between.
PADDING = 4
# Waves that describe one season, and the degree of the trend under them.
HARMONICS, TREND_DEGREE = 6, 3
# A whole number of steps is the period unless it fits worse by this much in chi-square.
WHOLE_PERIOD = 8.0
# With rows at fewer than this share of the steps, a periodogram shows mostly the gaps.
LEAST_COVER = 0.02


def find_periods(values: Floats, clock: Ints) -> list[float]:
    """Return the lengths, in steps, of the cycles in standardised ``values`` (columns by rows)."""
    times, at, counts = np.unique(clock, return_inverse=True, return_counts=True)
    times = times - times[0]
    span = int(times[-1]) + 1
    if len(times) < max(LEAST_COVER * span, 4 * HARMONICS) or not len(values):
        return []
    series = np.array([np.bincount(at, column) / counts for column in values]).T
    fitted = np.polynomial.legendre.legvander(2 * times / span - 1, TREND_DEGREE)
    series, follows = _prewhitened(series, times, fitted)
    periods: list[float] = []
    while len(periods) < MOST_SEASONS and fitted.shape[1] < len(times) / 2:
        rest = orth(residuals(series, fitted[follows]), rcond=1e-6)
        frequency = _peak(rest, times[follows], span) if rest.size else None
        if frequency is None:
            break
        period = _refined(frequency, rest, times[follows], span)
        fitted = np.c_[fitted, waves(times, period, HARMONICS)]
        if any(_divides(period, longer, span) for longer in periods):
            break
        periods = [short for short in periods if not _divides(short, period, span)] + [period]
    return sorted(periods)


def residuals(series: Floats, terms: Floats) -> Floats:
    """Return what least squares on the terms leaves of each column."""
    return np.asarray(series - terms @ np.linalg.lstsq(terms, series, rcond=1e-8)[0])


def _prewhitened(series: Floats, times: Ints, trend: Floats) -> tuple[Floats, Ints]:
    """Take from each series what its last value predicts, which flattens its spectrum."""
    series = residuals(series, trend)
    follows = np.flatnonzero(np.diff(times) == 1) + 1
    now, last = series[follows], series[follows - 1]
    return now - last * (now * last).sum(axis=0) / ((last**2).sum(axis=0) + 1e-12), follows


def waves(times: Ints, period: float, count: int) -> Floats:
    """Return the cosine and the sine of each of a period's first harmonics."""
    angles = 2 * np.pi * np.outer(times % period, np.arange(1, count + 1)) / period
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(times), -1)


def _peak(rest: Floats, times: Ints, span: int) -> float | None:
    """Return the frequency with most power, if noise would hardly have so much."""
    size = next_fast_len(span) * PADDING
    power, grid = np.zeros(size // 2 + 1), np.zeros(size)
    for column in rest.T:
        grid[times] = column
        power += np.abs(rfft(grid)) ** 2
    # Under noise the power of k uncorrelated series is proportional to a Gamma(k) variable.
    k = rest.shape[1]
    background = median_filter(power[::PADDING], BACKGROUND, mode="mirror") / gammainccinv(k, 0.5)
    stands_out = power > np.repeat(background, PADDING)[: len(power)] * gammainccinv(
        k, FALSE_SEASON / (span * PADDING)
    )
    stands_out[: int(FEWEST_CYCLES * size / span)] = False
    return float((power * stands_out).argmax() / size) if stands_out.any() else None


def _refined(frequency: float, rest: Floats, times: Ints, span: int) -> float:
    """Return the period near a peak whose first two waves fit best."""

    def misfit(frequency: float) -> float:
        # For one direction of the orthonormal series, this is twice the negative log-likelihood.
        explained = ((orth(waves(times, 1 / frequency, 2), rcond=1e-6).T @ rest) ** 2).sum(axis=1)
        return float(-len(times) * explained.sum())

    reach = 1 / (span * PADDING)
    bounds = frequency - reach, min(frequency + reach, 0.5)
    best = minimize_scalar(misfit, bounds=bounds, options={"xatol": reach / 1000})
    whole = round(1 / best.x)
    return float(whole if misfit(1 / whole) < best.fun + WHOLE_PERIOD else 1 / best.x)


def _divides(short: float, long: float, span: int) -> bool:
    """Tell whether the short cycle is one of the long one's first harmonics."""
    multiple = round(long / short)
    return 1 <= multiple <= HARMONICS and abs(multiple / long - 1 / short) < 0.5 / span
