"""Tables as people save them. What cannot be read in only one way is refused, with the cause."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .table import FEW_LEVELS

# In order of preference: a semicolon file with decimal commas splits evenly on commas too.
SEPARATORS = ("\t", ";", "|", ",", " ")
# So many lines decide the separator and the header.
SAMPLE_LINES = 200
MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "<na>", "?", "."]
# Shorter labels that differ in case are different: genotypes are AA, Aa and aa.
SHORTEST_WORD = 3

_COMMA_NUMBER = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
_DECORATED = r"[$€£(<>−]?\s*[-+−]?[\d.,'\s]*\d\s*(?:[%€$£)-]|[A-Za-z°]{1,3})?"  # noqa: RUF001
_TOTAL = r"(?i)(grand )?(totals?|sum|mean|average):?"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T].*)?"
_OTHER_DATE = (
    r"(?:\d{1,4}[./-]\d\d?[./-]|\d\d?[ .-]+[A-Za-z]{3,9}[ .-]+|[A-Za-z]{3,9} \d\d?, )"
    r"\d{2,4}(?: .*)?"
)


def read_table(
    path: Path,
    categorical: Collection[str] = (),
    exclude: Collection[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read a CSV, TSV or Parquet file into numbers, dates and text."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"{str(path)!r} is a spreadsheet; save it as CSV")
    parquet = path.suffix.lower() in (".parquet", ".pq")
    frame, separator = (pd.read_parquet(path), "") if parquet else _cells(path, encoding)
    frame = frame.rename(columns=str) if parquet else _with_header(frame, header)
    for name in exclude:
        if name not in frame:
            raise ValueError(f"exclude: there is no column {name!r}")
    frame = frame.drop(columns=list(exclude))
    if parquet:
        return frame
    numeric = [cells for name, cells in frame.items() if name not in categorical]
    mark = decimal or _decimal_mark(numeric, separator)
    columns = [
        _typed(cells, mark, name in categorical, bool(decimal)) for name, cells in frame.items()
    ]
    return pd.concat(columns, axis=1).reset_index(drop=True)


def read_edges(path: Path, names: Sequence[str]) -> list[tuple[str, str]]:
    """Read a cause and an effect from each line, after a header if there is one."""
    rows = _cells(path, "utf-8-sig")[0].to_numpy()
    if rows.shape[1] == 3 and (rows[1:, 1] == "-->").all():
        rows = rows[:, ::2]
    return [(a, b) for a, b, *_ in rows[int(set(rows[0, :2]).isdisjoint(names)) :]]


def _cells(path: Path, encoding: str) -> tuple[pd.DataFrame, str]:
    """Return the stripped text of the table's cells, indexed by line, and the separator."""
    try:
        text = path.read_text(encoding=encoding)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{str(path)!r} is not {encoding} text; name its --encoding") from error
    sample = [line for line in text.split("\n", 10 * SAMPLE_LINES)[:-1] if line.strip()] or [text]
    try:
        shapes = {separator: _shape(sample[:SAMPLE_LINES], separator) for separator in SEPARATORS}
        # A separator must split most lines alike; a space is the last resort.
        separator = next(
            (s for s, (width, share) in shapes.items() if width > 1 and share > 0.5), ""
        )
        if not separator:
            raise ValueError(f"{str(path)!r} is not a table: its lines do not split into columns")
        width = shapes[separator][0]
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        rows: dict[int, list[str]] = {}
        for row in reader:
            filled = len(row) - row.count("")
            # Above the header, a title fills one cell or is cut into the wrong number of them.
            title = not rows and (len(row) < width - 1 or filled < max(2, width / 2))
            if not filled or title or (len(row) == 1 and not row[0].strip()):
                continue
            if len(row) != width and (len(row) < width or any(row[width:])):
                raise ValueError(
                    f"line {reader.line_num} has {len(row)} fields, and most have {width}"
                )
            rows[reader.line_num] = row[:width]
    except csv.Error as error:
        raise ValueError(
            f"{str(path)!r} is not a valid table: {error}; check its quotes"
        ) from error
    cells = pd.DataFrame(list(rows.values()), index=list(rows), dtype="string[pyarrow]")
    cells = cells.apply(lambda column: column.str.strip())
    cells = cells.loc[(cells != "").any(axis=1), (cells != "").any(axis=0)]
    if cells.shape[0] < 1 or cells.shape[1] < 2:
        raise ValueError(f"{str(path)!r} holds no table of two columns or more")
    return cells, separator


def _shape(lines: Sequence[str], separator: str) -> tuple[int, float]:
    """Return the commonest number of fields, and the share of the lines that have it."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    widths = Counter(map(len, rows))
    width, count = widths.most_common(1)[0]
    return width, count / widths.total()


def _with_header(cells: pd.DataFrame, header: bool | None) -> pd.DataFrame:
    if header is False:
        return cells.set_axis([f"X{j + 1}" for j in range(cells.shape[1])], axis=1)
    first = cells.iloc[0]
    numbers = pd.to_numeric(first.str.replace(",", "."), errors="coerce")
    if (
        header is None
        and numbers.notna().mean() >= 0.5
        and not (numbers.diff().dropna() == 1).all()
    ):
        raise ValueError(
            f"line {cells.index[0]} holds numbers where the column names should be; "
            "pass --no-header if it is data, or --header if these are names"
        )
    last = cells.iloc[-1, 0]
    if re.fullmatch(_TOTAL, last) and (cells.iloc[:, 0] == last).sum() == 1:
        raise ValueError(f"line {cells.index[-1]} is a row of {last!r}; remove it")
    names = [" ".join(name.split()) or f"Unnamed: {j}" for j, name in enumerate(first)]
    return cells.iloc[1:].set_axis(names, axis=1)


def _decimal_mark(columns: Sequence[pd.Series], separator: str) -> str:
    """Return a comma if the file's numbers show that it is their decimal mark."""
    unsure = None
    for cells in columns:
        commas = cells[cells.str.fullmatch(_COMMA_NUMBER)]
        if len(commas) > max(1, cells.str.contains(".", regex=False).sum()):
            if separator == ";" or not commas.str.fullmatch(_GROUPED % ",").all():
                return ","
            unsure = commas
    if separator == ";":
        # Where semicolons are the custom, so is a point between thousands.
        dotted = [cells[cells.str.fullmatch(r"[-+]?[\d.]*\.\d+")] for cells in columns]
        if all(cells.str.fullmatch(_GROUPED % r"\.").all() for cells in dotted):
            unsure = next((cells for cells in dotted if len(cells)), None)
    if unsure is not None:
        raise ValueError(f"{_first(unsure)} can be read in two ways; give the mark with --decimal")
    return "."


def _typed(cells: pd.Series, mark: str, categorical: bool, mark_given: bool) -> pd.Series:
    """Return a column as numbers or dates if it is made of them, and otherwise as text."""
    cells = cells.mask(cells.str.lower().isin(MISSING))
    present = cells.dropna()
    if not categorical:
        other = {".": ",", ",": "."}[mark]
        grouped = present.str.fullmatch(_GROUPED % re.escape(other) + rf"(?:{re.escape(mark)}\d+)?")
        foreign = present[
            present.str.fullmatch(rf"[-+]?[\d.,]*{re.escape(other)}[\d.,]*")
            & ~(grouped & mark_given)
        ]
        foreign = foreign[~foreign.str.fullmatch(_OTHER_DATE)]
        if len(foreign):
            raise ValueError(
                f"{_first(foreign)} does not fit the decimal mark {mark!r}; correct it, or if it "
                "has a thousands separator give the mark with --decimal"
            )
        plain = cells.str.replace(other, "", regex=False).str.replace(mark, ".", regex=False)
        numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)
        if (
            np.count_nonzero(~np.isnan(numbers)) == len(present)
            and not present.str.fullmatch(_OTHER_DATE).any()
        ):
            return pd.Series(numbers, cells.index, name=cells.name)
        if present.str.fullmatch(_ISO_DATE).all():
            return pd.to_datetime(cells, format="ISO8601", utc=True)
        words = present[np.isnan(numbers[cells.notna().to_numpy()])]
        if present.nunique() > FEW_LEVELS:
            _refuse_disguised(present, words)
        cells = cells.where(np.isnan(numbers), plain)
    folded = cells.str.normalize("NFKC").str.lower().str.rstrip(".")
    folded = folded.str.replace(r"\s+", " ", regex=True)
    merge = folded.str.fullmatch(rf"(?s)no|.{{{SHORTEST_WORD},}}", na=False)
    spelling = cells.groupby(folded).transform("first")
    return cells.mask(merge, spelling).astype(object)


def _refuse_disguised(present: pd.Series, words: pd.Series) -> None:
    """Stop quantities from becoming categories because of how they are written."""
    if present.str.fullmatch(_OTHER_DATE).mean() > 0.5:
        raise ValueError(f"{_first(present)} is a date; write it as YYYY-MM-DD, or --exclude it")
    if len(words) < len(present) / 2 or words.str.fullmatch(_DECORATED).mean() > 0.9:
        raise ValueError(
            f"{_first(words)} is not a plain number. Correct it or leave it empty; if the column "
            "is a category, list it under --categorical"
        )


def _first(cells: pd.Series) -> str:
    return f"line {cells.index[0]}, column {cells.name!r}: {cells.iloc[0]!r}"
