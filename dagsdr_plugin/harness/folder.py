"""A comparison's results so far, and the folder in which they and their settings are kept."""

import hashlib
import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import replacing
from ..independence.store import STATISTIC_VERSION
from .datasets import CELL, DataSet
from .methods import Method

FORMAT_VERSION = 1
# Columns that stay text even where they look like a number or a missing value.
TEXT_COLUMNS = ("method", "test", "data_hash", "status", "error")

Row = dict[str, Any]
Task = tuple[DataSet, Method]


def identity(data_set: DataSet, method: Method) -> Row:
    """Return the columns that say which run a row is."""
    return data_set.label | {"method": method.name, "engine": method.engine, "test": method.test}


def _key(row: Row) -> tuple[Any, ...]:
    return tuple(row[name] for name in (*CELL, "repeat", "method"))


class Folder:
    """The rows of some tasks. With a path they are saved as they come, beside any earlier ones."""

    def __init__(
        self, path: str | PathLike[str] | None, settings: dict[str, Any], tasks: Sequence[Task]
    ) -> None:
        self._tasks = {_key(identity(*task)): task for task in tasks}
        self._rows: dict[tuple[Any, ...], Row] = {}
        self._file = None if path is None else Path(path) / "results.csv"
        if self._file is None:
            return
        _claim(self._file, settings | _data_settings([data_set for data_set, _ in tasks]))
        if self._file.exists():
            text = dict.fromkeys(TEXT_COLUMNS, str)
            stored = pd.read_csv(self._file, converters=text)
            self._rows = {_key(row): row for row in stored.to_dict("records")}
        for key in self._tasks.keys() & self._rows.keys():
            if not identity(*self._tasks[key]).items() <= self._rows[key].items():
                raise ValueError(f"{str(path)!r} holds {key[-1]} on other data or another test")

    def missing(self) -> list[Task]:
        return [task for key, task in self._tasks.items() if key not in self._rows]

    def add(self, row: Row) -> None:
        self._rows[_key(row)] = row
        if self._file is not None:
            order = [key for key in {**self._tasks, **self._rows} if key in self._rows]
            with replacing(self._file) as temporary:
                pd.DataFrame([self._rows[key] for key in order]).to_csv(temporary, index=False)

    def results(self) -> pd.DataFrame:
        """Return the tasks' rows, in their order."""
        return pd.DataFrame([self._rows[key] for key in self._tasks])


def _data_settings(sets: Sequence[DataSet]) -> dict[str, Any]:
    cells = {tuple(data_set.label[name] for name in CELL): None for data_set in sets}
    settings: dict[str, Any] = {"cells": list(cells)}
    if sets[0].label["model"] == "table":
        content = sets[0].table.digest + str(sets[0].dag.tolist())
        settings["data"] = hashlib.sha256(content.encode()).hexdigest()
    return settings


def _claim(results: Path, settings: dict[str, Any]) -> None:
    """Record the settings beside ``results``, or refuse a folder that has others."""
    settings = {"version": FORMAT_VERSION, **settings}
    folder, record = results.parent, results.with_name("settings.json")
    if record.exists():
        found = json.loads(record.read_text(encoding="utf-8"))
        for name, value in json.loads(json.dumps(settings)).items():
            if found.get(name) != value:
                raise ValueError(
                    f"{str(folder)!r} holds results made with other settings ({name} was "
                    f"{found.get(name)!r}, now {value!r}); choose another folder"
                )
    elif results.exists():
        raise ValueError(f"{str(results)!r} is not from dagsdr compare; choose another folder")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(record) as temporary:
            settings["statistic"] = STATISTIC_VERSION
            temporary.write_text(json.dumps(settings) + "\n", encoding="utf-8")
