"""What each part of step 2 buys: level and power with that part taken out.

    python -m comparisons.ablation [--repeats 200]

Every variant is run on the same reductions, so differences are far less noisy than the rates.
"""

import argparse
import zlib
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd

from comparisons import discrete
from comparisons.common import publish
from comparisons.scenarios import ALTERNATIVES, NULLS, effect, model
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.independence import blocks
from dagsdr_plugin.independence.adaptive import AdaptiveProcedure
from dagsdr_plugin.independence.memo import Memo


def mean(g):
    return effect(1, lambda z: 0, g)


def spread(g):
    return model(1, lambda z, u, w: u, lambda z, v, w, x: np.exp(g(x)) * v)


# For each block, an alternative of the kind that it is there to see. They suit 500 rows.
NEEDS = {
    "linear dependence": mean(lambda x, z: 0.17 * x),
    "a bend in the mean": mean(lambda x, z: 0.13 * x + 0.28 * np.cos(x)),
    "a wave in the mean": mean(lambda x, z: 0.32 * np.sin(2 * x) - 0.1 * x),
    "an oscillating mean": mean(lambda x, z: 0.45 * np.sin(4 * x)),
    "a spread that grows": spread(lambda x: 0.15 * x),
    "a spread that turns": model(
        1,
        lambda z, u, w: 2 * z[0] + u,
        lambda z, v, w, x: np.exp(0.6 * np.cos(x / 2)) * v,
    ),
    "shared volatility": model(
        1,
        lambda z, u, w: 3 * z[0] + np.exp(0.45 * w) * u,
        lambda z, v, w, x: 3 * z[0] + np.exp(0.45 * w) * v,
    ),
    "a change of shape": model(
        1,
        lambda z, u, w: 3 * z[0] + u,
        lambda z, v, w, x: 3 * z[0] + v + 0.2 * np.tanh(2 * x - 6 * z[0]) * (v**2 - 1),
    ),
    "a slope that grows with S": mean(lambda x, z: 0.2 * x * z[0]),
    "a slope that turns with S": mean(lambda x, z: 0.2 * x * (z[0] ** 2 - 1)),
}
RARE = ["rare exposure, 2 normal columns", "sparse counts, 2 normal columns"]


def reduced(x, y, z):
    """Run step 1, and return the arguments of step 2."""
    table, memo = Table.from_data(np.c_[x, y, z]), Memo(np.inf)
    procedure, given = AdaptiveProcedure(table, memo), tuple(range(2, table.n_columns))
    first, second = (procedure.reduction((j,), given, (), memo, memo) for j in (0, 1))
    return first, second, procedure.conjoined(given, (), memo, memo)


def with_blocks(kinds):
    table, weights = blocks.tabulate(kinds)
    return patch.multiple(blocks, BLOCKS=table, WEIGHTS=weights)


def variants(sets):
    """Return the p-values of some reduced data sets, by the part that is taken out."""

    def run(change=lambda side: side):
        return [blocks.ccco_outcome(change(x), change(y), s).pvalue for x, y, s in sets]

    found = {"nothing": run()}
    for kind in blocks.KINDS:
        with with_blocks([block for name, block in blocks.KINDS.items() if name != kind]):
            found[f"block: {kind}"] = run()
    with patch.object(blocks, "LINEAR_BOOST", 1.0):
        found["the linear block's boost"] = run()
    found["exchangeable rows"] = run(lambda side: replace(side, homogeneous=False))
    found["jumps"] = run(lambda side: replace(side, skewness=0 * side.skewness))
    with patch.object(blocks, "shared_freedom", lambda *_: 1.0):
        found["f"] = run()
    return pd.DataFrame(found)


def rates(models, n, repeats, seed, alpha=0.05):
    """Return a rejection rate for each variant and model."""
    found = {}
    for name, draw in models.items():
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        found[name] = (variants([reduced(*draw(rng, n)) for _ in range(repeats)]) < alpha).mean()
    return pd.DataFrame(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    alternatives = {name: draw for group in ALTERNATIVES.values() for name, draw in group.items()}
    rare = {
        name: lambda rng, _, name=name: discrete.MODELS[name][0](rng, discrete.MODELS[name][1])
        for name in RARE
    }
    sized = (alternatives, 200), (NEEDS, 500), (rare, None)
    power = pd.concat([rates(models, n, **options) for models, n in sized], axis=1)
    level, loss = rates(NULLS["reference"], 200, **options), power - power.loc["nothing"]
    table = pd.DataFrame({
        "mean level": level.mean(axis=1), "worst level": level.max(axis=1),
        "mean power": power[list(alternatives)].mean(axis=1), "largest loss": -loss.min(axis=1),
    }).abs().map("{:.3f}".format)  # fmt: skip
    table["on"] = loss.idxmin(axis=1).where(loss.min(axis=1) < 0, "")
    publish("ablation of step 2", table.rename_axis("taken out"))


if __name__ == "__main__":
    main()
