"""The cells of a delimited file or a sheet, as text: where its table starts, and its names."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..arrays import Ints
from .limits import MIN_ROWS, check_size

# In order of preference: a semicolon file with decimal commas splits evenly on commas too.
SEPARATORS = ("\t", ";", "|", ",", " ")
# So many lines decide the separator and the header. No line may be longer than a block.
SAMPLE_LINES, BLOCK = 200, 2**21
_NUMBER = re.compile(r"[-+\u2212]?[\d.,:/-]*\d([eE][-+]?\d+)?")


class Cells(NamedTuple):
    """The columns' names, their text, each row's line in the file, and the separator."""

    names: list[str]
    columns: list[Any]
    lines: Ints
    separator: str = ""


def sheet_cells(path: Path, sheet: str | None, header: bool | None) -> Cells:
    """Read the sheet that is named, or else the first that is large enough to be a table."""
    with pd.ExcelFile(path) as book:
        for name in [sheet] if sheet else book.sheet_names:
            frame = pd.read_excel(book, name, header=None, dtype=str, na_filter=False).fillna("")
            if len(frame) > MIN_ROWS and frame.shape[1] > 1:
                break
    check_size(*frame.shape)
    rows = frame.head(SAMPLE_LINES).to_numpy().tolist()
    start, names = _heading(dict(enumerate(rows, 1)), frame.shape[1], header)
    columns = [pa.array(column[start:].tolist(), pa.string()) for _, column in frame.items()]
    return Cells(names, columns, np.arange(start, len(frame)) + 1)


def text_cells(path: Path, encoding: str, header: bool | None, excluded: int) -> Cells:
    """Read delimited text, which may be compressed."""
    source = path if path.is_file() else pa.py_buffer(path.read_bytes())  # A pipe is read once.
    with io.TextIOWrapper(pa.input_stream(source), encoding) as file:
        sample = file.read(BLOCK).removeprefix("\ufeff").split("\n")[:SAMPLE_LINES]
    separator, width = _separator(sample)
    with pa.input_stream(source) as file:
        count = 0
        while block := file.read(BLOCK):
            check_size((count := count + block.count(b"\n")) - SAMPLE_LINES, width - excluded)
    trimmed = (line.rstrip(" ") + "\n" for line in sample)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    by_line = ((reader.line_num, row) for row in reader)
    start, names = _heading(dict(by_line), width, header)
    if separator == " ":  # Columns may be lined up by further spaces.
        with pa.input_stream(source) as file:
            source = pa.py_buffer(re.sub(rb"(?m)^ +| +(?=[ \r]|$)", b"", file.read()))
    keys, uneven = list(map(str, range(width))), []

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.input_stream(source),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK, skip_rows=start, column_names=keys,
            encoding=encoding,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
    )  # fmt: skip
    lines = np.arange(start, start + len(table) + len(uneven)) + 1
    lines = lines[~np.isin(lines, [row.number for row in uneven])]
    last = lines[np.asarray(table.columns[0]) != ""].max(initial=0) if uneven else 0
    for row in uneven:
        if row.text.count("\n") > 1:
            raise ValueError(f"line {row.number} runs on into the next ones; check its quotes")
        blank = not row.text.strip(separator + " \x1a") or row.text.startswith("#")
        footnote = row.number > last and row.actual_columns <= width / 2
        if not blank and not footnote:
            raise ValueError(
                f"line {row.number} has {row.actual_columns} fields, and most have {width}"
            )
    return Cells(names, table.columns, lines, separator)


def _separator(sample: list[str]) -> tuple[str, int]:
    """Return the separator that splits most lines alike, and their number of fields."""
    unquoted = re.sub(r'"[^"]*"', "q", "\n".join(sample))
    lines = [line for line in unquoted.split("\n") if line.strip()]
    for separator in SEPARATORS:
        widths = Counter(len(line.split(separator.strip(" ") or None)) for line in lines)
        width = max(sorted(widths, reverse=True), key=widths.__getitem__, default=0)
        if width > 1 and widths[width] >= len(lines) / 2:
            return separator, width
    raise ValueError("it is not a table: its lines do not split into columns")


def _heading(rows: dict[int, list[str]], width: int, header: bool | None) -> tuple[int, list[str]]:
    """Return the number of lines above the data, and the names, from the first rows by line."""
    rows = {line: [" ".join(cell.split()) for cell in row] for line, row in rows.items()}
    filled = {line: sum(map(bool, row)) for line, row in rows.items() if len(row) >= width - 1}
    lines = [line for line in filled if filled[line] > max(filled.values()) / 2]
    if not lines or width < 2:
        raise ValueError("it is not a table of two columns or more")
    # A row that is one field short is R's header over row names, or else a title.
    if len(rows[lines[0]]) < width and not any(map(_NUMBER.fullmatch, rows.get(lines[0] + 1, []))):
        lines = lines[1:] or lines
    first, body = rows[lines[0]][:width], [rows[k] for k in lines[1:] if len(rows[k]) == width]
    if header is False:
        above = max(
            (line for line in rows if line < lines[0] and filled.get(line, 0) < 2), default=0
        )
        return above, [f"X{j + 1}" for j in range(width)]
    if len(first) < width:
        first = ["row.names", *first] if any(row[-1] for row in body) else [*first, ""]
    if header is None and _is_data(first, body):
        raise ValueError(
            f"line {lines[0]} looks like data where the column names should be; "
            "pass --no-header if it is data, or --header if these are names"
        )
    return lines[0], first


def _is_data(first: list[str], body: list[list[str]]) -> bool:
    """Whether a first row is like the rest: numbers above numbers, and labels that come again."""
    numbers = [cell for cell in first if _NUMBER.fullmatch(cell)]
    columns = list(
        zip(first, zip(*(row for row in body if row != first), strict=True), strict=False)
    )
    again = sum(bool(cell) and cell in below for cell, below in columns)
    counting = all(map(str.isdecimal, numbers)) and set(np.diff([*map(int, numbers)])) == {1}
    if counting and (len(numbers) > 2 or not again):
        return False  # Years, or the columns' positions.
    titled = any(
        cell and cell not in numbers and cell not in below and any(map(_NUMBER.fullmatch, below))
        for cell, below in columns
    )
    return len(numbers) >= len(first) / 2 or (
        not titled and (bool(numbers) or again >= len(first) / 2)
    )
