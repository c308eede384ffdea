"""A comparison's results so far, and the folder in which they and their settings are kept."""

import hashlib
import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from ..files import replacing
from ..independence.store import STATISTIC_VERSION
from .datasets import CELL, DataSet
from .methods import OWN_ENGINE, Method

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
    """The rows of some tasks. With a path they are saved as they come, beside any other rows.

    A row's ``statistic`` is the version of the package's test that it was made with. The file has
    that column once it holds another version than the one in ``settings.json``.
    """

    def __init__(
        self, path: str | PathLike[str] | None, settings: dict[str, Any], tasks: Sequence[Task]
    ) -> None:
        self._tasks = {_key(identity(*task)): task for task in tasks}
        self._rows: dict[tuple[Any, ...], Row] = {}
        self._file = None if path is None else Path(path) / "results.csv"
        if self._file is None:
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self._file.with_name(".lock"))  # Other runs may share the folder.
        settings = settings | _data_settings([data_set for data_set, _ in tasks])
        with self._lock:
            self._first_version = _claim(self._file, settings)
            self._rows = self._read(self._file)
        for key in self._tasks.keys() & self._rows.keys():
            asked, stored = identity(*self._tasks[key]), self._rows[key]
            if stored["statistic"] != STATISTIC_VERSION and stored["engine"] == OWN_ENGINE:
                del asked["test"]  # A name such as "discover" stands for its version's search.
            if not asked.items() <= stored.items():
                raise ValueError(f"{str(path)!r} holds {key[-1]} on other data or another test")

    def missing(self) -> list[Task]:
        return [task for key, task in self._tasks.items() if key not in self._rows]

    def add(self, row: Row) -> None:
        row = self._rows[_key(row)] = row | {"statistic": STATISTIC_VERSION}
        if self._file is None:
            return
        with self._lock, replacing(self._file) as temporary:
            rows = self._read(self._file) | {_key(row): row}
            frame = pd.DataFrame([rows[key] for key in {**self._tasks, **rows} if key in rows])
            if (frame["statistic"] == self._first_version).all():
                del frame["statistic"]
            frame.to_csv(temporary, index=False)

    def results(self) -> pd.DataFrame:
        """Return the tasks' rows, in their order."""
        return pd.DataFrame([self._rows[key] for key in self._tasks])

    def _read(self, file: Path) -> dict[tuple[Any, ...], Row]:
        if not file.exists():
            return {}
        stored = pd.read_csv(file, converters=dict.fromkeys(TEXT_COLUMNS, str))
        if "statistic" not in stored:
            stored["statistic"] = self._first_version
        return {_key(row): row for row in stored.to_dict("records")}


def _data_settings(sets: Sequence[DataSet]) -> dict[str, Any]:
    cells = {tuple(data_set.label[name] for name in CELL): None for data_set in sets}
    settings: dict[str, Any] = {"cells": list(cells)}
    if sets[0].label["model"] == "table":
        content = sets[0].digest + str(sets[0].dag.tolist())
        settings["data"] = hashlib.sha256(content.encode()).hexdigest()
    return settings


def _claim(results: Path, settings: dict[str, Any]) -> int:
    """Record the settings beside ``results``, or refuse a folder that has others.

    Return the version of the statistic that began the folder.
    """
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
        return int(found.get("statistic", 0))
    if results.exists():
        raise ValueError(f"{str(results)!r} is not from dagsdr compare; choose another folder")
    with replacing(record) as temporary:
        settings["statistic"] = STATISTIC_VERSION
        temporary.write_text(json.dumps(settings) + "\n", encoding="utf-8")
    return STATISTIC_VERSION
