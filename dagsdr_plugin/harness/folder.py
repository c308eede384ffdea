"""A comparison's folder: its settings, and its results so far."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import replacing
from ..independence.store import STATISTIC_VERSION

FORMAT_VERSION = 1


def open_folder(folder: Path, settings: dict[str, Any]) -> list[dict[Any, Any]]:
    """Return the rows already in ``folder``, or refuse it if they have other settings."""
    settings = {"version": FORMAT_VERSION, "statistic": STATISTIC_VERSION, **settings}
    record, results = folder / "settings.json", folder / "results.csv"
    if record.exists():
        found = json.loads(record.read_text(encoding="utf-8"))
        for name, value in json.loads(json.dumps(settings)).items():
            if found.get(name) != value:
                raise ValueError(
                    f"{str(folder)!r} holds results made with other settings ({name} was "
                    f"{found.get(name)!r}, now {value!r}); choose another folder"
                )
    elif results.exists():
        raise ValueError(
            f"{str(results)!r} was not written by dagsdr compare; choose another folder"
        )
    else:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(record) as temporary:
            temporary.write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")
    return read_results(results).to_dict("records") if results.exists() else []


def read_results(path: Path) -> pd.DataFrame:
    """Read ``results.csv``, keeping text that looks like a number or a missing value as text."""
    text = dict.fromkeys(["method", "test", "data_hash", "status", "error"], str)
    return pd.read_csv(path, converters=text, float_precision="round_trip")


def write_results(folder: Path, results: pd.DataFrame) -> None:
    with replacing(folder / "results.csv") as temporary:
        results.to_csv(temporary, index=False)
