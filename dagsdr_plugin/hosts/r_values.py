"""Tables, options and graphs on their way from the R package, and results on their way back."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..data.table import Table

# The largest whole number that a double holds exactly.
EXACT = 2**53
# R counts a Date in days and a POSIXct in seconds.
MICROSECONDS = {"date": 86_400e6, "time": 1e6}


def frame(columns: dict[str, Any]) -> pd.DataFrame:
    """Read what the R function ``as_columns`` made, into the types that pandas users have."""
    parts = zip(np.asarray(columns["values"]).T, columns["kinds"], columns["levels"], strict=True)
    table = pd.DataFrame({j: _column(*part) for j, part in enumerate(parts)})
    table.columns = columns["names"]
    if columns["index"] is not None:
        table.index = _column(**columns["index"])
    return table


def _column(values: Any, kind: str, levels: list[str] | None = None) -> Any:
    # R's NA is a signalling NaN, on which arithmetic warns.
    numbers: Floats = np.where(np.isnan(values), np.nan, values)
    if kind in MICROSECONDS:
        return pd.to_datetime(np.round(numbers * MICROSECONDS[kind]), unit="us")
    if kind == "logical":
        return pd.array(numbers, "Float64").astype("boolean")
    if kind == "number":
        # R has few integers. A condition or an identifier 1 must not become 1.0.
        whole = np.all((numbers == np.round(numbers)) & (np.abs(numbers) < EXACT))
        return numbers.astype(int) if whole else numbers
    codes = np.nan_to_num(numbers).astype(int) - 1
    categories = pd.Categorical.from_codes(codes, levels, ordered=kind == "ordered")
    return np.asarray(categories, object) if kind == "text" else categories


def stored_numbers(columns: dict[str, Any]) -> dict[str, tuple[float, ...]]:
    """Return R's own numbers for dates and ordered factors. A cache knows its data by these."""
    parts = zip(columns["names"], np.asarray(columns["values"]).T, columns["kinds"], strict=True)
    return {name: tuple(v) for name, v, kind in parts if kind in ("ordered", *MICROSECONDS)}


def options(given: dict[str, Any]) -> dict[str, Any]:
    """Read what the R function ``as_options`` made. R writes whole numbers as doubles."""

    def read(name: str, value: Any) -> Any:
        if name in ("groups", "time") and isinstance(value, dict):
            return _column(**value)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    return {name: read(name, value) for name, value in given.items()}


def rows(searched: Table) -> dict[str, Any]:
    """Return the rows of a search as plain values, which R keeps beside its result."""
    return {
        "names": list(map(str, searched.names)),
        "values": searched.values.T,
        "categorical": list(map(bool, searched.categorical)),
        "groups": None if searched.groups is None else searched.groups.astype(float),
        "labels": [list(map(str, labels or ())) for labels in searched.labels],
    }


def searched_table(kept: dict[str, Any]) -> Table:
    """Undo ``rows``. R has made each list of one name that name."""
    labels = [np.atleast_1d(labels).tolist() or None for labels in kept["labels"]]
    groups = None if kept["groups"] is None else np.asarray(kept["groups"], int)
    names, categorical = (np.atleast_1d(kept[part]).tolist() for part in ("names", "categorical"))
    return Table(names, np.array(kept["values"].T, order="C"), categorical, groups, labels)


def table(records: pd.DataFrame) -> dict[str, Any]:
    """Return each column's R type and values, for the R function ``as_frame``."""

    def column(name: str, values: pd.Series) -> dict[str, Any]:
        if name in ("conditioning_set", "given"):
            return {"type": "list", "values": [list(map(str, names)) for names in values]}
        if values.dtype.kind == "b":
            return {"type": "logical", "values": values.tolist()}
        if values.dtype.kind in "iuf":
            return {"type": "double", "values": values.to_numpy(float, na_value=np.nan).tolist()}
        return {"type": "character", "values": ["" if pd.isna(v) else str(v) for v in values]}

    return {name: column(name, values) for name, values in records.items()}


def pairs(listed: list[Any]) -> dict[str, Any]:
    """Return pairs of names as a table."""
    return table(pd.DataFrame(listed, columns=["x", "y"], dtype=object))


def plain(value: Any) -> Any:
    """Return records, at any depth, as the dicts that become R's named lists."""
    if is_dataclass(value) or hasattr(value, "_asdict"):
        fields = vars(value) if is_dataclass(value) else value._asdict()
        return {name: plain(part) for name, part in fields.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
