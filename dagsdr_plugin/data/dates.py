"""Dates and times of day that are written as text."""

import pandas as pd

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?"
_AT = r"(?:,?[ t]\d\d?:\d\d.*)?"
# Forms that give the year first or the month by name, and so have only one reading.
_PLAIN = (
    rf"(?:\d{{4}}[./-]\d\d?[./-]\d\d?|\d{{4}}[/-](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])/\d{{4}}"
    rf"|(?:[a-z]+day,? )?(?:\d\d?(?:st|nd|rd|th)?[ ./-]*{_MONTH}|{_MONTH} \d\d?[a-z]*,?)"
    rf"[ /-]*\d{{2,4}}|{_MONTH}[ -]\d{{4}}){_AT}"
)
_DAY_AND_MONTH = rf"(\d\d?)(?:[/-]|\. ?)(\d\d?)(?:[/-]|\. ?)(?:\d\d|\d{{4}}){_AT}"
_QUARTER = r"(\d{4})[ -]?q([1-4])"
# What is surely a time of some kind, whether or not it can be read.
DATE_LIKE = (
    rf"(?i){_PLAIN}|{_DAY_AND_MONTH}|{_CLOCK}|(?:19|20)\d\d[ /-]?[qwm/-]\d\d?|q[1-4][ -]\d{{4}}"
    rf"|{_MONTH}[ -]\d\d?|\d\d?[ -]{_MONTH}|\d\d?[ .-]+[a-z]{{3,9}}\.?[ -]+\d{{4}}"
)


class Unclear(ValueError):
    """A cell that cannot be read, or not in one way; ``flag`` would say how to read it."""

    def __init__(self, cell: str, problem: str, flag: str) -> None:
        super().__init__(cell, problem, flag)
        self.cell, self.problem, self.flag = cell, problem, flag


def as_times(cells: pd.Series, dayfirst: bool | None = None) -> pd.Series | None:
    """Return text as dates, or as the seconds of a clock, if all of it is one of the two."""
    text = cells.str.lower()
    if text.str.fullmatch(_CLOCK).all():
        return _seconds(text)
    if text.str.fullmatch(_QUARTER).all():
        parts = text.astype(object).str.extract(_QUARTER).astype(int)
        starts = {"year": parts[0], "month": 3 * parts[1] - 2, "day": 1}
        return pd.to_datetime(pd.DataFrame(starts), utc=True)
    either = text.str.fullmatch(_DAY_AND_MONTH)
    if not (either | text.str.fullmatch(_PLAIN)).all():
        return None
    dates = [_dates(cells[~either], False)]
    if either.any():
        dates.append(_dates(cells[either], _day_comes_first(cells[either], dayfirst)))
    return pd.concat([part for part in dates if len(part)]).reindex(cells.index)


def _dates(cells: pd.Series, dayfirst: bool) -> pd.Series:
    dates = pd.to_datetime(cells, format="mixed", dayfirst=dayfirst, utc=True, errors="coerce")
    if dates.isna().any():
        cell = cells[dates.isna()].iloc[0]
        raise Unclear(cell, f"holds dates, but {cell!r} is not one. Correct it", "--missing")
    return dates


def _day_comes_first(cells: pd.Series, dayfirst: bool | None) -> bool:
    """Tell 19/01 from 01/19 by the numbers over 12."""
    first, second = (part.astype(int) for _, part in cells.str.extract(r"(\d+)\D+(\d+)").items())
    if dayfirst is None:
        if max(first.max(), second.max()) <= 12 and (first != second).any():
            cell = cells[first != second].iloc[0]
            problem = f"holds the date {cell!r}, which can be read in two ways. Write it year first"
            raise Unclear(cell, problem, "--day-first or --month-first")
        dayfirst = (first > 12).sum() >= (second > 12).sum()
    if (wrong := (second if dayfirst else first) > 12).any():
        cell, order = cells[wrong].iloc[0], "day" if dayfirst else "month"
        problem = f"holds dates with the {order} first, but also {cell!r}. Correct it"
        raise Unclear(cell, problem, "--missing")
    return bool(dayfirst)


def _seconds(text: pd.Series) -> pd.Series:
    parts = text.astype(object).str.extract(r"(\d+):(\d+):?([\d.]*\d)? ?([ap]?)")
    hours, minutes, seconds = (parts[k].astype(float) for k in range(3))
    hours = hours.where(parts[3] == "", hours % 12 + 12 * (parts[3] == "p"))
    total = 3600 * hours + 60 * minutes + seconds.fillna(0)
    # Beside 1:02:03, a time such as 59:10 is in minutes and seconds.
    short = seconds.isna()
    return total.mask(short, total / 60) if (hours[short] > 24).any() else total
