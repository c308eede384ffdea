"""How close an estimated graph is to the true one."""

from collections.abc import Sequence
from math import nan

import numpy as np

from ..arrays import Ints
from .graphs import equivalence_class


def cpdag(dag: Ints) -> Ints:
    """Return the adjacency matrix of a DAG's equivalence class."""
    return equivalence_class(len(dag), [(a, b) for a, b in np.argwhere(dag).tolist()]).adjacency()


def shd(estimate: Ints, truth: Ints) -> int:
    """Count the pairs whose edges differ in any way, as ``pcalg::shd`` does."""
    differs = estimate != truth
    return int((differs | differs.T).sum() // 2)


def rates(estimate: Ints, truth: Ints, skeleton: bool) -> tuple[float, float]:
    """Return the false and true positive rates over pairs, or over ordered pairs.

    Where there is nothing to find, or nothing to get wrong, that rate is perfect.
    """
    if skeleton:
        estimate, truth = estimate | estimate.T, truth | truth.T
    off = ~np.eye(len(truth), dtype=bool)
    found, true = estimate[off] == 1, truth[off] == 1
    false_rate = found[~true].mean() if not true.all() else 0.0
    return float(false_rate), float(found[true].mean() if true.any() else 1.0)


def roc_area(points: Sequence[tuple[float, float]]) -> float:
    """Return the area under (false rate, true rate) points, joined to (0, 0) and (1, 1)."""
    false_rates, true_rates = np.array(sorted([(0.0, 0.0), *points, (1.0, 1.0)])).T
    return float(np.diff(false_rates) @ (true_rates[1:] + true_rates[:-1]) / 2)


def score(estimate: Ints, dag: Ints, grid: Sequence[Ints] = ()) -> dict[str, float]:
    """Score one estimate, and by the area under their ROC curve those of a grid of alphas.

    A reference ``dag`` that has undirected edges is taken as an equivalence class already.
    """
    truth = dag if (dag & dag.T).any() else cpdag(dag)
    found, true = np.triu(estimate | estimate.T) == 1, np.triu(dag | dag.T) == 1
    hits = int((found & true).sum())
    scores: dict[str, float] = {"shd": shd(estimate, truth), "dag_shd": shd(estimate, dag)}
    for name, skeleton in (("skeleton", True), ("cpdag", False)):
        # One point's area is (TPR + TNR) / 2.
        scores[f"{name}_auc"] = roc_area([rates(estimate, truth, skeleton)])
        points = [rates(other, truth, skeleton) for other in grid]
        scores[f"{name}_roc_area"] = roc_area(points) if grid else nan
    return scores | {
        "precision": hits / found.sum() if found.any() else nan,
        "recall": hits / true.sum() if true.any() else nan,
        "missed": int(true.sum()) - hits,
        "extra": int(found.sum()) - hits,
        "reversed": int(((estimate > estimate.T) & (dag < dag.T)).sum()),
    }
