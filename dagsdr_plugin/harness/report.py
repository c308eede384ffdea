"""A comparison's results, summarised and drawn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ..independence.store import STATISTIC_VERSION
from .datasets import CELL
from .methods import OWN_TEST

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = [
    "shd",
    "skeleton_auc",
    "skeleton_roc_area",
    "cpdag_auc",
    "precision",
    "recall",
    "seconds",
]
PAIRED = ["shd", "skeleton_auc"]
BASELINE = "D"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The outcome of ``compare``. Printing it gives the summary as text.

    Attributes
    ----------
    results : DataFrame
        A row per method and data set, as in ``results.csv``. Where one method has rows from two
        versions of the statistic, the summary and the plot keep them apart.
    """

    results: pd.DataFrame

    @property
    def baseline(self) -> str:
        """The method that differences are taken from: D if it ran, or else the first."""
        methods = list(self._marked()["method"])
        return BASELINE if BASELINE in methods else str(methods[0])

    def summary(self) -> pd.DataFrame:
        """Return each cell's and method's means and standard deviations over the finished runs.

        ``shd_diff`` and ``skeleton_auc_diff`` are paired differences from the baseline on the
        same data sets, with the standard errors of their means.
        """
        results, keys = self._marked(), [*CELL, "repeat"]
        base = results.loc[results["method"] == self.baseline, [*keys, *PAIRED]]
        both = results.merge(base, on=keys, how="left", suffixes=("", "_base"))
        both["done"] = both["status"] == "ok"
        columns = {"runs": ("done", "sum"), "asked": ("done", "size")}
        for name in MEASURES:
            columns |= {name: (name, "mean"), f"{name}_sd": (name, "std")}
        for name in PAIRED:
            both[diff := f"{name}_diff"] = both[name] - both[f"{name}_base"]
            columns |= {diff: (diff, "mean"), f"{diff}_se": (diff, "sem")}
        return both.groupby([*CELL, "method", "engine", "test"], sort=False).agg(**columns)

    def plot(self) -> "Figure":
        """Draw the paper's box plots of SHD, a panel for each model, size and density."""
        from matplotlib.figure import Figure

        cells = list(self._marked().groupby(CELL, sort=False))
        across = min(len(cells), 3)
        down = -(-len(cells) // across)
        width = max(3.2, 0.65 * max(cell["method"].nunique() for _, cell in cells))
        figure = Figure(figsize=(width * across, 2.5 * down), layout="constrained")
        for k, ((model, n, p, neighbours), cell) in enumerate(cells):
            ax = figure.add_subplot(down, across, k + 1)
            groups = {
                name: rows["shd"].dropna() for name, rows in cell.groupby("method", sort=False)
            }
            ax.boxplot(list(groups.values()), medianprops={"color": "#0b5394"}, widths=0.6)
            ax.set_xticks(range(1, len(groups) + 1), map(str, groups), parse_math=False)
            ax.set_title(f"{model}, n = {n}, p = {p}, {neighbours:g} neighbours", fontsize=9)
            ax.set_ylabel("SHD")
        return figure

    def _outdated(self) -> pd.DataFrame:
        """Return the rows that another version of this package's test made."""
        rows = self.results
        versions = rows.get("statistic", STATISTIC_VERSION)
        return rows[rows["test"].str.startswith(OWN_TEST) & (versions != STATISTIC_VERSION)]

    def _marked(self) -> pd.DataFrame:
        """Return the results, with its version in the name of a method that has several."""
        rows = self.results.copy()
        for k, row in self._outdated().iterrows():
            if self.results.loc[self.results["method"] == row.method, "statistic"].nunique() > 1:
                rows.loc[k, "method"] = f"{row.method} (v{row.statistic})"
        return rows

    def __repr__(self) -> str:
        summary = self.summary()
        shown = pd.DataFrame(
            {"runs": summary["runs"].astype(str) + "/" + summary["asked"].astype(str)}
        )
        spreads = {name: f"{name}_sd" for name in MEASURES}
        spreads |= {f"{name}_diff": f"{name}_diff_se" for name in PAIRED}
        for name, spread in spreads.items():
            if summary[name].notna().any():
                digits = 1 if name.startswith("shd") else 2
                pairs = zip(summary[name], summary[spread], strict=True)
                shown[name] = [f"{mean:.{digits}f} ({sd:.{digits}f})" for mean, sd in pairs]
        lines = []
        for cell, rows in shown.groupby(CELL, sort=False):
            lines.append("model {}, n = {}, p = {}, {:g} neighbours".format(*cell))
            lines += [rows.droplevel(CELL).reset_index().to_string(index=False), ""]
        lines.append(
            f"Mean (sd). A diff is the paired difference from {self.baseline} (its standard error)."
        )
        if len(outdated := self._outdated()):
            for (method, version), rows in outdated.groupby(["method", "statistic"]):
                lines.append(
                    f"{method}: {len(rows)} runs are from version {version} of the statistic, "
                    f"which is now {STATISTIC_VERSION}. Delete their rows to run them again."
                )
        stopped = self.results[self.results["status"] != "ok"]
        for (method, status), rows in stopped.groupby(["method", "status"]):
            lines.append(f"{method}: {len(rows)} {status} ({rows['error'].iloc[0]})")
        return "\n".join(lines)
