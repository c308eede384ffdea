"""What each part of step 2 buys: level and power with that part taken out.

    python -m comparisons.ablation [--repeats 100]

Every variant is run on the same reductions, so differences are far less noisy than the rates.
"""

import argparse
import zlib
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from comparisons import discrete
from comparisons.common import publish
from comparisons.scenarios import (
    ALTERNATIVES,
    NULLS,
    binary,
    choose,
    effect,
    model,
    named,
)
from dagsdr_plugin.data.table import Table
from dagsdr_plugin.independence import blocks, moments, null
from dagsdr_plugin.independence.adaptive import AdaptiveProcedure
from dagsdr_plugin.independence.layout import Layouts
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
        lambda z, u, w: 3 * np.sin(2.5 * z[0]) + u,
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
    "a curve that grows with S": mean(lambda x, z: 0.2 * (x**2 - 1) * z[0]),
    "a curve that turns with S": mean(lambda x, z: 0.2 * (x**2 - 1) * (z[0] ** 2 - 1)),
    "a wave that grows with S": mean(lambda x, z: 0.45 * (np.sin(2 * x) - 0.3 * x) * z[0]),
}
UNEVEN = "12 by 12 uneven levels"
RARE = ["rare exposure, 2 normal columns", "sparse counts, 2 normal columns"]


def reduced(x, y, z):
    """Run step 1, and return the arguments of step 2."""
    table, memo = Table.from_data(np.c_[x, y, z]), Memo(np.inf)
    procedure, given = AdaptiveProcedure(table, memo), tuple(range(2, table.n_columns))
    first, second = (procedure.reduction((j,), given, (), memo, memo) for j in (0, 1))
    return first, second, procedure.conjoined(given, (), memo, memo)


def with_blocks(kinds):
    return patch.object(blocks, "LAYOUTS", Layouts(kinds))


def variants(sets):
    """Return the p-values of some reduced data sets, by the part that is taken out."""

    def run(change=lambda side: side):
        return [blocks.ccco_outcome(change(x), change(y), s).pvalue for x, y, s in sets]

    found = {"nothing": run()}
    for kind in blocks.KINDS:
        with with_blocks([block for name, block in blocks.KINDS.items() if name != kind]):
            found[f"block: {kind}"] = run()
    with patch.multiple(blocks, LINEAR_BOOST=1.0, SPARSE_BOOST=1.0):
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


def steep_categories(rng, n):
    z = rng.normal(size=(n, 1))
    return *(named(choose(rng, z * [-4, -4, 0, 4, 4])) for _ in "xy"), z


def noisy_corner(rng, n):
    z, (u, v) = rng.normal(size=(n, 3)), rng.normal(size=(2, n))
    noise = 1 + 4 * (z.sum(axis=1) > 2.2)
    return noise * u, noise * v, z


def of_discrete(name):
    draw, size = discrete.MODELS[name][:2]
    return lambda rng, _: draw(rng, size)


def as_text(draw):
    return lambda rng, n: [v if k == 2 else named(v) for k, v in enumerate(draw(rng, n))]


class Safeguard(NamedTuple):
    """A name in the compiled code, its value when off, and a model that needs it."""

    name: str
    off: object
    model: str
    draw: Callable
    is_null: bool = True


SAFEGUARDS = {
    "V above 0.5 / n": Safeguard(
        "VARIANCE_FLOOR", 1e-6, "two events of 3%", binary(1, lambda z: z[0] - 4)
    ),
    "half of the rows' own V": Safeguard(
        "EXCESS_TOLERATED", np.inf, "a noisy corner of S", noisy_corner
    ),
    "the cells' correlations": Safeguard(
        "_correlate", lambda *_: None, "categories that S all but fixes", steep_categories
    ),
    "less weight for rare cells": Safeguard(
        "SPARSE_COUNT", 0.0, UNEVEN, as_text(of_discrete(UNEVEN)), False
    ),
    "the cap at 0.9": Safeguard(
        "P_CAP", 0.9999, "linear", ALTERNATIVES["reference"]["linear"], False
    ),
}


@contextmanager
def without(name, off):
    """Run the null's code as plain Python, where a constant can be changed."""
    with ExitStack() as stack:
        for module in (blocks, moments, null):
            for key, value in vars(module).items():
                if key == name:
                    stack.enter_context(patch.object(module, key, off))
                elif hasattr(value, "py_func") and not value.__module__.endswith("products"):
                    stack.enter_context(patch.object(module, key, value.py_func))
        yield


def safeguard_row(guard, repeats, seed):
    rng = np.random.default_rng([seed, zlib.crc32(guard.name.encode())])
    sets = [reduced(*guard.draw(rng, 200)) for _ in range(repeats * (5 if guard.is_null else 1))]
    row = {"model": f"{'null' if guard.is_null else 'alternative'}: {guard.model}"}
    for label, context in (("with", nullcontext()), ("without", without(guard.name, guard.off))):
        with context:
            pvalues = np.array([blocks.ccco_outcome(*parts).pvalue for parts in sets])
        smallest = f" ({pvalues.min():.0e})" if guard.is_null else ""
        row[label] = f"{(pvalues < 0.05).mean():.3f}{smallest}"
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    alternatives = {name: draw for group in ALTERNATIVES.values() for name, draw in group.items()}
    rare = {name: of_discrete(name) for name in RARE}
    sized = (alternatives, 200), (NEEDS, 500), (rare, None)
    power = pd.concat([rates(models, n, **options) for models, n in sized], axis=1)
    level, loss = rates(NULLS["reference"], 200, **options), power - power.loc["nothing"]
    table = pd.DataFrame({
        "mean level": level.mean(axis=1), "worst level": level.max(axis=1),
        "mean power": power[list(alternatives)].mean(axis=1), "largest loss": -loss.min(axis=1),
    }).abs().map("{:.3f}".format)  # fmt: skip
    table["on"] = loss.idxmin(axis=1).where(loss.min(axis=1) < 0, "")
    publish("ablation of step 2", table.rename_axis("taken out"))
    rows = {name: safeguard_row(guard, **options) for name, guard in SAFEGUARDS.items()}
    publish("ablation of the null", pd.DataFrame(rows).T.rename_axis("safeguard"))


if __name__ == "__main__":
    main()
