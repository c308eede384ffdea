"""Real tables whose columns are in causal tiers, so that an arrow between tiers is right or wrong.

One set is a folder with ``tiers.json``. The other ships with R's packages and statsmodels; its
tiers, in ``shipped_tables.json``, are model-labelled from the tables' documentation.
"""

import io
import json
import subprocess

import numpy as np
import pandas as pd

from comparisons.common import HERE


def tier_of(frame, tiers):
    """Return each column's tier, or NaN."""
    number = {name: k for k, tier in enumerate(tiers) for name in tier}
    return np.array([number.get(name, np.nan) for name in frame])


def from_folder(folder):
    """Yield each table's name, frame and tiers."""
    for name, about in json.loads((folder / "tiers.json").read_text()).items():
        frame = pd.read_csv(folder / f"{name}.tsv", sep="\t")
        frame = frame.astype(dict.fromkeys(about["categorical"], "category"))
        yield name, frame, tier_of(frame, about["tiers"])


def from_packages():
    for name, tiers in json.loads((HERE / "shipped_tables.json").read_text()).items():
        package, table = name.split("::")
        if package == "statsmodels":
            from statsmodels import datasets

            frame = getattr(datasets, table).load_pandas().data
        else:
            frame = from_r(name)
        frame = frame[[column for tier in tiers for column in tier]]
        yield table, frame, tier_of(frame, tiers)


def from_r(expression):
    """Return the data frame that an R expression gives."""
    script = f"write.csv({expression}, row.names = FALSE)"
    text = subprocess.check_output(["Rscript", "-e", script], text=True)
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values="NA")


def between_tiers(adjacency, tier):
    """Return the numbers of arrows that point to a later tier, and to an earlier one."""
    arrows = adjacency > adjacency.T
    return int((arrows & (tier[:, None] < tier)).sum()), int(
        (arrows & (tier[:, None] > tier)).sum()
    )
