"""Tables as people save them. What cannot be read in only one way is refused, with the cause."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import Cells, sheet_cells, text_cells
from .dates import Unclear, as_times
from .limits import FEW_LEVELS, check_size
from .text import TEXT, as_numbers, bare_numbers, check_numbers_among, check_quantity, decimal_marks

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "<na>", "?", ".")
SPREADSHEET_ERRORS = ("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")
# Shorter labels that differ in case are different: genotypes are AA, Aa and aa.
SHORTEST_WORD = 3
# So many cells show the file's decimal mark.
MARK_SAMPLE = 100_000
_TOTAL = r"(?i) *(grand )?(totals?|sum|mean|average):? *"


def read_table(
    path: Path,
    categorical: Collection[str] = (),
    exclude: Collection[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    missing: Collection[str] = (),
    dayfirst: bool | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read delimited text, a workbook, or a Parquet, Stata or SPSS file.

    The options are the command's flags of the same names.
    """
    suffix = path.suffix.lower()
    path.stat()  # A file that is not there has one message, whatever its format.
    try:
        if suffix in (".parquet", ".pq", ".dta", ".sav", ".zsav"):
            found = _typed_file(path, suffix, len(exclude))
        elif suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            found = sheet_cells(path, sheet, header)
        else:
            found = text_cells(path, encoding, header, len(exclude))
    except MemoryError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        coded = isinstance(error, UnicodeError) or "invalid UTF8" in str(error)
        cause = f"it is not {encoding} text; name its --encoding" if coded else error
        raise ValueError(f"cannot read {str(path)!r}: {cause}") from error
    names = found.names if isinstance(found, Cells) else found.columns
    for name in set(exclude) - {name or f"Unnamed: {j}" for j, name in enumerate(names)}:
        raise ValueError(f"exclude: there is no column {name!r}")
    if isinstance(found, Cells):
        found = _from_cells(found, categorical, exclude, missing, decimal, dayfirst)
    else:
        found = found.drop(columns=list(exclude))
    numbers = pd.to_numeric(pd.Series(list(missing), dtype=object), errors="coerce").dropna()
    return found.mask(found.isin([*missing, *numbers])).infer_objects() if missing else found


def _typed_file(path: Path, suffix: str, excluded: int) -> pd.DataFrame:
    """Read a format that stores its columns' types, after a look at its size."""
    if suffix in (".parquet", ".pq"):
        import pyarrow.parquet

        if path.is_file():
            about = pyarrow.parquet.read_metadata(path)
            check_size(about.num_rows, about.num_columns - excluded)
        frame = pd.read_parquet(path)
        frame = frame.reset_index(
            [name for name in frame.index.names if name not in (None, *frame)]
        )
        return frame.rename(columns=str)
    import pyreadstat

    read = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    about = read(path, metadataonly=True)[1]
    check_size(about.number_rows or 0, about.number_columns - excluded)
    frame = read(path, apply_value_formats=True, formats_as_category=False)[0]
    return frame.mask(frame == "")


def _from_cells(
    cells: Cells,
    categorical: Collection[str],
    exclude: Collection[str],
    missing: Collection[str],
    decimal: str | None,
    dayfirst: bool | None,
) -> pd.DataFrame:
    """Give each column of text its type: numbers, dates or a category."""
    marks = pa.array([*MISSING, *SPREADSHEET_ERRORS, *missing])
    rows = _data_rows(cells)
    lines, names, texts = cells.lines[rows], [], []
    for j, name in enumerate(cells.names):
        text = pc.utf8_trim(cells.columns[j].filter(rows), ' \t\u00a0\u200b"')
        cells.columns[j] = None  # A large file is never held twice.
        text = pc.if_else(pc.is_in(pc.ascii_lower(text), pc.ascii_lower(marks)), None, text)
        label = name or f"Unnamed: {j}"
        if label not in exclude and name != "row.names" and (name or text.null_count < len(text)):
            names.append(label)
            texts.append(text)
    shown = {decimal} if decimal else _file_marks(texts, cells.separator)
    columns = {}
    for j, name in enumerate(names):
        text, texts[j] = texts[j], None
        if name not in categorical and shown == {"."}:
            with suppress(pa.ArrowInvalid):
                columns[j] = np.asarray(text.cast(pa.float64()))
                continue
        present = pd.Series(text, lines, TEXT).dropna()
        try:
            typed = None if name in categorical else _quantity(present, shown, decimal, dayfirst)
        except Unclear as error:
            line = present.index[present.str.contains(error.cell, regex=False).argmax()]
            raise ValueError(
                f"line {line}, column {name!r} {error.problem}, or see {error.flag}. If the column "
                "is a category, list it under --categorical"
            ) from None
        columns[j] = (_one_spelling(present) if typed is None else typed).reindex(lines).array
    return pd.DataFrame(columns, copy=False).set_axis(names, axis=1)


def _data_rows(cells: Cells) -> Any:
    """Mark the rows that are not empty, a footnote or the header again; refuse a row of totals."""
    filled, again = np.zeros(len(cells.lines), int), np.ones(len(cells.lines), bool)
    # A quote that is never closed takes whole lines of the table into one cell.
    swallowed = rf"(\n([^\n]*[{cells.separator}]){{{min(len(cells.names) - 1, 8)}}}.*){{2}}"
    for name, text in zip(cells.names, cells.columns, strict=True):
        filled += np.asarray(pc.not_equal(pc.ascii_trim_whitespace(text), ""))
        again &= again.any() and np.asarray(pc.equal(text, name))
        broken = cells.separator and pc.any(pc.match_substring(text, "\n")).as_py()
        if broken and pc.any(pc.match_substring_regex(text, swallowed)).as_py():
            raise ValueError(f"a cell of column {name!r} runs over several rows; check its quotes")
    worded = np.asarray(pc.match_substring_regex(cells.columns[0], r"\pL\pL"))
    last = np.flatnonzero(filled > worded).max(initial=-1)  # Below it are words in a first cell.
    rows = (filled > 0) & ~again & (np.arange(len(filled)) <= last)
    label = cells.columns[0][last].as_py() if last >= 0 else ""
    if re.fullmatch(_TOTAL, label) and pc.sum(pc.equal(cells.columns[0], label)).as_py() == 1:
        raise ValueError(f"line {cells.lines[last]} is a row of {label!r}; remove it")
    return rows


def _file_marks(texts: list[Any], separator: str) -> set[str]:
    """Return the decimal marks that the file's numbers show."""
    starts = [pc.drop_null(text[: MARK_SAMPLE // len(texts)]) for text in texts]
    sample = pd.Series(pa.chunked_array(starts, pa.string()), dtype=TEXT)
    numbers = sample[sample.str.fullmatch(r"[-+]?[\d.,]*\d")]
    if marks := decimal_marks(numbers):
        return marks
    commas = numbers.str.contains(",").any()
    if separator == ";":  # Where semicolons are the custom, so is a point between thousands.
        return {","} if commas and not numbers.str.contains(".", regex=False).any() else set()
    return set() if commas else {"."}


def _quantity(
    present: pd.Series, shown: set[str], decimal: str | None, dayfirst: bool | None
) -> pd.Series | None:
    """Return a column as numbers or dates, or None if it is a category."""
    if (digits := bare_numbers(present)) is not None:
        own = set() if decimal else decimal_marks(digits)
        if own == {","} and len(shown) > 1 and digits.nunique() <= FEW_LEVELS:
            return None  # Beside decimal points, a few cells such as 1,3 are lists of answers.
        return as_numbers(digits, own or (shown if len(shown) == 1 else set()))
    codes, levels = pd.factorize(present)
    labels = pd.Series(levels)
    if (times := as_times(labels, dayfirst)) is not None:
        return times.iloc[codes].set_axis(present.index)
    check_numbers_among(labels, np.bincount(codes))
    check_quantity(labels)
    return None


def _one_spelling(present: pd.Series) -> pd.Series:
    """Merge the labels that differ only in case, spacing or a final point."""
    codes, levels = pd.factorize(present)
    labels = pd.Series(levels)
    folded = labels.str.normalize("NFKC").str.lower().str.rstrip(".")
    folded = folded.str.replace(r"\s+", " ", regex=True)
    merge = folded.str.fullmatch(rf"(?s)no|.{{{SHORTEST_WORD},}}")
    labels = labels.mask(merge, labels.groupby(folded).transform("first"))
    return pd.Series(labels.to_numpy(object)[codes], present.index)
