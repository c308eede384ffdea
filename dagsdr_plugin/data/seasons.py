"""The seasons of a set of series, found as peaks of their periodogram (Fisher 1929)."""

from collections.abc import Iterable
from math import log

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.linalg import orth
from scipy.ndimage import median_filter
from scipy.optimize import minimize_scalar
from scipy.special import gammainccinv

from ..arrays import Floats, Ints

# A day, a week and a year.
MOST_SEASONS = 3
# A cycle that is seen fewer times than this is part of the trend, which has this degree here.
FEWEST_CYCLES, TREND_DEGREE = 2.8, 8
# The chance of finding a season in noise. It is generous, as a needless season costs little.
FALSE_SEASON = 0.01
# A peak is compared with the median of this many frequencies around it.
BACKGROUND = 81
# The periodogram is evaluated this many times a Fourier frequency, so that no peak falls between.
PADDING = 4
# These harmonics give any pattern to the weeks of a year. A fit has so many rows for each term.
MOST_HARMONICS, ROWS_A_TERM = 26, 6
# The highest peak may be any of a sharp season's first harmonics, up to this one. Years differ,
# so several together always fit a little better than one: a longer period must gain this factor.
HIGHEST_PEAK, LONGER = 12, 1.5
# A whole number of steps is the period unless it fits worse by this much in chi-square.
WHOLE_PERIOD = 8.0
# With rows at fewer than this share of the steps, a periodogram shows mostly the gaps.
LEAST_COVER = 0.02


def find_periods(values: Floats, clock: Ints, known: Iterable[float] = ()) -> list[float]:
    """Return the lengths, in steps, of the cycles in standardised ``values`` (columns by rows).

    The ``known`` periods are fitted first, and are returned too.
    """
    times, at, counts = np.unique(clock, return_inverse=True, return_counts=True)
    times = times - times[0]
    span = int(times[-1]) + 1
    follows = np.flatnonzero(np.diff(times) == 1) + 1
    if not len(values) or len(follows) < max(LEAST_COVER * span, 4 * ROWS_A_TERM):
        return list(known)
    series = np.array([np.bincount(at, column) / counts for column in values]).T
    fitted = powers(times, min(TREND_DEGREE, len(times) // (4 * ROWS_A_TERM) + 1))
    fitted = np.c_[np.ones(len(times)), fitted]
    series = residuals(series, fitted)
    # Without what its last value predicts, a series has a flatter spectrum.
    now, last = series[follows], series[follows - 1]
    series = now - last * (now * last).sum(axis=0) / ((last**2).sum(axis=0) + 1e-12)
    times, fitted = times[follows], fitted[follows]
    periods = list(known)
    while len(periods) < MOST_SEASONS:
        terms = np.hstack(
            [fitted, *(waves(times, p, most_harmonics(p, len(times))) for p in periods)]
        )
        rest = residuals(series, terms)
        # The leading principal components stand for all series.
        kept = (len(times) - terms.shape[1]) // (2 * ROWS_A_TERM) * (np.abs(rest).max() > 1e-8)
        rest = orth(rest, rcond=1e-6)[:, : max(kept, 0)]
        if not rest.size or (frequency := _peak(rest, times, span)) is None:
            break
        if (period := _period(frequency, rest, orth(terms, rcond=1e-8), times, span)) is None:
            break
        periods.append(period)
    return sorted(set(periods))


def residuals(series: Floats, terms: Floats) -> Floats:
    """Return what least squares on the terms leaves of each column."""
    return np.asarray(series - terms @ np.linalg.lstsq(terms, series, rcond=1e-8)[0])


def powers(times: Ints, degree: int) -> Floats:
    """Return Legendre's polynomials of the time, without the constant."""
    scaled = 2 * (times - times.min()) / max(np.ptp(times), 1) - 1
    return np.asarray(np.polynomial.legendre.legvander(scaled, degree)[:, 1:])


def waves(times: Ints, period: float, count: int) -> Floats:
    """Return the cosine and the sine of each of a period's first harmonics."""
    angles = 2 * np.pi * np.outer(times % period, np.arange(1, count + 1)) / period
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(times), -1)


def most_harmonics(period: float, n_rows: int) -> int:
    """Return how many harmonics a period has, or the rows can carry."""
    return max(min(MOST_HARMONICS, int(period / 2), n_rows // (2 * ROWS_A_TERM)), 1)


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
    limit = gammainccinv(k, FALSE_SEASON / (span * PADDING))
    stands_out = power > limit * np.repeat(background, PADDING)[: len(power)]
    stands_out[: int(FEWEST_CYCLES * size / span)] = False
    return float((power * stands_out).argmax() / size) if stands_out.any() else None


def _period(frequency: float, rest: Floats, fitted: Floats, times: Ints, span: int) -> float | None:
    """Return the period that has a peak as one of its harmonics and the best BIC, if any pays.

    ``rest`` is what the terms ``fitted`` leave of the series; both are orthonormal.
    """

    def gain(period: float, count: int) -> float:
        """Return twice the log-likelihood ratio of a period's first harmonics (Wilks' lambda)."""
        terms = waves(times, period, count)
        shared = orth(terms - fitted @ (fitted.T @ terms), rcond=1e-6).T @ rest
        left = 1 - np.linalg.svd(shared, compute_uv=False) ** 2
        return float((fitted.shape[1] + count - len(times)) * np.log(np.maximum(left, 1e-12)).sum())

    def sharpened(period: float, count: int, reach: float) -> float:
        bounds = 1 / period - reach, min(1 / period + reach, 0.5)
        best = minimize_scalar(
            lambda f: -gain(1 / f, count), bounds=bounds, options={"xatol": reach / 1000}
        )
        return float(1 / best.x)

    reach = 1 / (span * PADDING)
    peak = sharpened(1 / frequency, 1, reach)
    # Noise gains one for each series and term; a term must gain a BIC's price beyond that.
    price, best, period, count = 2 * (rest.shape[1] + log(len(times))), 0.0, peak, 0
    for multiple in range(1, min(HIGHEST_PEAK, int(span / FEWEST_CYCLES / peak + 0.1)) + 1):
        most = most_harmonics(multiple * peak + 0.1, len(times))
        counts = {min(multiple * factor, most) for factor in (1, 2, 4) if multiple <= most}
        fits = [(gain(multiple * peak, k) - price * k, k) for k in counts]
        if fits and max(fits)[0] > LONGER * best:
            (best, count), period = max(fits), multiple * peak
    if not count:
        return None
    period = sharpened(period, count, reach / count)
    whole = round(period)
    return float(whole if gain(whole, count) > gain(period, count) - WHOLE_PERIOD else period)
