"""Text that stands for numbers. As a category, a quantity would lose its order and its edges."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .canonical import level_counts
from .dates import DATE_LIKE, Unclear, as_times
from .limits import FEW_LEVELS, MIN_ROWS

TEXT = "string[pyarrow]"
# Text among numbers is a mistake, unless the column has few levels and the text is common in it,
# as in 0, 1, 2, 3+.
STRAY_SHARE = 0.04
# A column with many levels is a quantity if this share of them look like one, unless they
# have more endings than a mix of units would, as the codes 12A, 12B and so on do.
QUANTITY_SHARE, MOST_FORMS = 0.85, 3

# Two quick looks, which spare ordinary categories the rest.
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")
_STARTS_A_QUANTITY = re.compile(r"\W*\d|[A-Za-z]{3,9}\W+\w*\W*\d|[Qq][1-4]")
_SPACE = "[ '\u2019\u00a0\u2009\u202f]"
_DIGITS = rf"(?:\d{{1,3}}(?:{_SPACE}\d{{3}})+|\d*)(?:[.,]\d+)*\.?(?:[eE][-+]?\d+)?"
_UNIT = r"[^-\d\s.,+:/)_]\S{0,9}(?: [^\d\s]{1,6}){0,2}"
_CURRENCY = "[$€£¥₹]|USD|EUR|GBP|CHF|JPY|CAD|AUD"
_AMOUNT = rf"^([-+]?)({_CURRENCY})?{_SPACE}?([-+]?{_DIGITS}){_SPACE}?({_UNIT})?$"
_AMOUNT_LIKE = (
    r"\d{2,3}/\d{2,3}|[-+(<>=~≤≥$€£¥₹\s" "\u2212" rf"]*\d[\d,\s']*(?:\.\d+)?\s?(?:{_UNIT})?\)?"
)
# A number with %s for its decimal mark, in which the other mark can only part thousands.
_NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:[%s]\d{2,3})*[%s]\d{3}|\d*)(?:[%s]\d*)?(?:[eE][-+]?\d+)?"


def read_text(name: Any, labels: list[Any], codes: Floats) -> Floats | None:
    """Return the numbers that a table's text stands for, or None if it is a category."""
    written = [str(label).strip() for label in labels]
    starts = sum(1 for label in written if _STARTS_A_QUANTITY.match(label))
    many = len(written) > FEW_LEVELS and starts >= QUANTITY_SHARE * len(written)
    if not many and not any(map(_PLAIN_NUMBER.fullmatch, written)):
        return None
    cells = pd.Series(written, dtype=TEXT)
    try:
        check_numbers_among(cells, level_counts(codes))
        if len(cells) <= FEW_LEVELS:
            return None
        if pd.to_numeric(cells, errors="coerce").notna().all():
            problem = f"holds numbers stored as text, such as {cells[0]!r}. Convert them"
            raise Unclear(cells[0], problem, "")
        digits = bare_numbers(cells)
        values = as_times(cells) if digits is None else as_numbers(digits, decimal_marks(digits))
        if values is None:
            check_quantity(cells)
            return None
    except Unclear as error:
        raise ValueError(
            f"column {name!r} {error.problem}; if the column is a category, list it under "
            "categorical"
        ) from None
    if values.dtype.kind == "M":
        values = (values - values.min()).dt.total_seconds()
    return np.asarray(np.append(values, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.intp)])


def bare_numbers(cells: pd.Series) -> pd.Series | None:
    """Return the cells without their one unit or currency, if they all are numbers with it."""
    cells = cells.str.replace("[\u2212\u2013\u2010]", "-", regex=True)
    cells = cells.str.replace(r"^\((.*\d.*)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    if not cells.str.fullmatch(r"[-+]?[.,]?\d+(?:[.,]\d+)?").all():
        if not (cells.str.fullmatch(_AMOUNT) & cells.str.match(rf"\W*(?:{_CURRENCY})?\W*\d")).all():
            return None
        if cells.str.replace(_AMOUNT, r"\2\4", regex=True).str.lower().nunique() > 1:
            return None
        cells = cells.str.replace(_AMOUNT, r"\1\3", regex=True).str.replace(_SPACE, "", regex=True)
    return cells if (_fits(cells, ".") | _fits(cells, ",")).all() else None


def decimal_marks(digits: pd.Series) -> set[str]:
    """Return the marks that some number needs for its decimals: 1,5 does, and 1,500 does not."""
    point, comma = _fits(digits, "."), _fits(digits, ",")
    return {mark for mark, needed in ((".", point & ~comma), (",", comma & ~point)) if needed.any()}


def as_numbers(digits: pd.Series, marks: set[str]) -> pd.Series:
    """Read bare numbers by their decimal mark, which is unclear unless ``marks`` holds one."""
    mark = max(sorted(marks) or ["."], key=lambda mark: _fits(digits, mark).sum())
    if not (fits := _fits(digits, mark)).all():
        cell = digits[~fits].iloc[0]
        problem = f"holds {cell!r}, which does not fit the decimal mark {mark!r}. Correct it"
        raise Unclear(cell, problem, "--decimal")
    if not marks and (marked := digits.str.contains("[.,]")).any():
        cell = digits[marked].iloc[0]
        problem = f"holds {cell!r}, which can be read in two ways. Write it as a plain number"
        raise Unclear(cell, problem, "--decimal")
    plain = digits.str.replace("," if mark == "." else ".", "", regex=False)
    return plain.str.replace(",", ".", regex=False).astype("float64[pyarrow]").astype(float)


def check_numbers_among(labels: pd.Series, counts: Ints) -> None:
    """Refuse a category, given as its levels and their counts, that is numbers and a few words."""
    plain = labels.str.replace(",", ".", regex=False)
    word = pd.to_numeric(plain, errors="coerce").isna().to_numpy()
    if word.all() or not word.any() or counts.sum() < MIN_ROWS:
        return
    words, numbers = int(counts[word].sum()), int(counts[~word].sum())
    allowed = counts.sum() * (0.5 if len(labels) > FEW_LEVELS else STRAY_SHARE)
    # However many values are "below the limit", the rest are measurements if few of them repeat.
    measured = (~word).sum() > max(word.sum(), min(FEW_LEVELS, max(numbers / 2, FEW_LEVELS / 2)))
    sign = labels[word].str.fullmatch(r"[-*_./#!]+").all()
    if words <= max(allowed, 1) or measured or sign:
        cell = labels[word].iloc[counts[word].argmax()]
        problem = f"holds numbers but also the text {cell!r}. Correct it or leave it empty"
        raise Unclear(cell, problem, "--missing")


def check_quantity(labels: pd.Series) -> None:
    """Refuse many levels that are nearly all dates or amounts, but could not be read as such."""
    if len(labels) <= FEW_LEVELS:
        return
    forms = labels.str.replace(r"[-+]?\d[\d.,]*", "0", regex=True)
    for pattern, kind in ((DATE_LIKE, "dates"), (_AMOUNT_LIKE, "amounts")):
        like = labels.str.fullmatch(pattern)
        codes = kind == "amounts" and forms.nunique() > MOST_FORMS
        if like.mean() >= QUANTITY_SHARE and not codes:
            odd = labels[~like] if not like.all() else labels[forms != forms.mode()[0]]
            cell = (odd if len(odd) else labels).iloc[0]
            form = "as YYYY-MM-DD" if kind == "dates" else "as plain numbers in one unit"
            problem = f"holds {kind}, but {cell!r} cannot be read as one. Write them {form}"
            raise Unclear(cell, problem, "--missing")


def _fits(digits: pd.Series, mark: str) -> pd.Series:
    other = "," if mark == "." else "."
    return digits.str.fullmatch(_NUMBER % (other, other, mark))
