"""What each mechanism of step 1 buys: a model's rejection rate with it and without it.

    python -m comparisons.mechanisms FOLDER

FOLDER holds the real tables, as for `level_power`.
"""

import sys
from functools import cache
from math import inf
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from comparisons.common import publish
from comparisons.real_nulls import real_null
from comparisons.scenarios import ALTERNATIVES, NULLS
from dagsdr_plugin import ci_test
from dagsdr_plugin.regression.trees import grow_tree

REPEATS = 200


def nothing(*_):
    return []


def unguided(points, weights, residual, *caution):
    return grow_tree(points, weights, 0 * residual, *caution)


# What is replaced to switch a mechanism off, and the model and size that miss it most.
WITHOUT = {
    "GSIR's predictors": (
        "independence.reduction._add_predictors", nothing, "curve along 20 columns", 200,
    ),
    "A core beyond linear terms": (
        "regression.conditioning.CORE_DEGREES", ((0, 1),), "20 cosines", 200,
    ),
    "More functions of columns that matter": (
        "regression.selection.RELEVANT_SCORE", inf, "20 cosines", 200,
    ),
    "Pooled test of curves": ("regression.curves.POOLED_Z", inf, "20 cosines", 1500),
    "Long runs count as rough": ("regression.curves.ROUGH_RUN", inf, "fast in one of 8", 200),
    "Jumps": ("regression.curves.JUMP_ENTRY", inf, "two jumps in 10", 200),
    "Products of two": ("regression.products.Products.proposals", nothing, "interaction", 200),
    "Products of three": ("regression.products.TRIPLES_UP_TO", 0, "three-way product", 200),
    "Pooled test of products": ("regression.products.POOLED_Z", inf, "airfoil, kernel", 200),
    "Slopes that jump": ("regression.curves.SLOPE_SHARE", inf, "slope that jumps", 200),
    "Contrasts": ("regression.conditioning.contrasts", nothing, "difference squared, 0.995", 200),
    "Ratios": ("regression.contrasts.RATIO_SLOPE", inf, "kink in a ratio of 3", 200),
    "Curved contrasts": ("regression.contrasts.CURVED", 0, "a less log b, 0.999", 1000),
    "An index": (
        "regression.selection.single_index", lambda *_: None, "curve along 20 columns", 1000,
    ),
    "A kernel fit": ("regression.kernel_fit.NEEDED_Z", inf, "sachs, kernel, wide", 1000),
    "Neighbours": ("independence.reduction.centre_on_neighbours", lambda *_: 0, "maximum", 1000),
    "Neighbours in the best columns too": (
        "regression.distances.RELATED_WEIGHT", 0, "sachs, kernel", 1000,
    ),
    "Cuts that follow the residual": (
        "regression.neighbours.grow_tree", unguided, "maximum", 5000,
    ),
    "Less weight on isolated rows": ("regression.neighbours.ISOLATED", 1e100, "maximum", 1000),
    "The normal-score scale": ("regression.means.LIGHT_TAILS", 0, "log-normal (power)", 200),
}  # fmt: skip


def main(folder):
    models = {name: model for group in NULLS.values() for name, model in group.items()}
    models["log-normal (power)"] = ALTERNATIVES["reference"]["log-normal"]
    for table in ("airfoil", "sachs"):  # The columns on which the regression was tuned.
        models[f"{table}, kernel"] = real_null(folder, table, "kernel", 1000)
    models["sachs, kernel, wide"] = real_null(folder, "sachs", "kernel", 1001, wide=True)

    def rate(name, n):
        rng = np.random.default_rng([0, n])
        found = [ci_test(*models[name](rng, n)).pvalue for _ in range(REPEATS)]
        return f"{np.mean(np.less(found, 0.05)):.2f}"

    rows, as_it_is = {}, cache(rate)
    for mechanism, (target, replacement, name, n) in WITHOUT.items():
        rows[mechanism] = {"Model": name, "n": n, "With": as_it_is(name, n)}
        with patch(f"dagsdr_plugin.{target}", replacement):
            rows[mechanism]["Without"] = rate(name, n)
    publish("mechanisms", pd.DataFrame(rows).T.rename_axis("Mechanism"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
