"""What a test returns."""

from dataclasses import dataclass, field
from enum import StrEnum
from math import nan
from typing import NamedTuple

from ..arrays import Bools, Floats


class Status(StrEnum):
    """Whether a test could weigh any evidence. Only ``TESTED`` can show independence."""

    TESTED = "tested"
    CONSTANT = "constant"  # x or y does not vary on the test's rows.
    DETERMINED = "determined"  # The conditioning set fixes x or y.
    TOO_FEW_ROWS = "too few rows"


class TooFewRowsError(ValueError):
    """Too few rows, or groups of rows, are complete in a test's columns."""


class Verdict(NamedTuple):
    """What a search keeps of a test. With too few rows the p-value is NaN."""

    pvalue: float
    status: Status = Status.TESTED
    strength: float = nan
    n: int = 0


class Outcome(NamedTuple):
    """A procedure's answer. The predictors have one row each."""

    statistic: float
    pvalue: float
    x_predictors: Floats
    y_predictors: Floats
    status: Status = Status.TESTED
    strength: float = nan


@dataclass(frozen=True, eq=False)
class CITestResult:
    """The result of one conditional-independence test.

    Attributes
    ----------
    statistic : float
        Larger means more dependent. The Cauchy combination of the CCCO's blocks, or for the
        paper's procedure the squared Hilbert-Schmidt norm of equation 18.
    pvalue : float
        In [0, 1], never NaN.
    n : int
        The number of rows used: those complete in this test's columns.
    dims : tuple of int
        The numbers of sufficient predictors kept for x and for y.
    sufficient_predictors : tuple of ndarray
        For x and for y, an array of shape ``(n, dim)`` with standardised columns. The paper's
        procedure reduces for both at once, so its two arrays are the same.
    rows : ndarray of bool
        Which rows of the input were used.
    procedure : str
        ``"adaptive"`` or ``"paper"``.
    strength : float
        The size of the dependence, from 0 to 1. It is the absolute partial correlation for linear
        Gaussian data and Cramér's V for two categories, and it sees curves and spread too.
    status : Status
        ``"tested"``; or ``"constant"`` or ``"determined"`` where x or y had nothing left to test.
    """

    statistic: float
    pvalue: float
    n: int
    dims: tuple[int, int]
    sufficient_predictors: tuple[Floats, Floats] = field(repr=False)
    rows: Bools = field(repr=False)
    procedure: str
    strength: float = nan
    status: Status = Status.TESTED
