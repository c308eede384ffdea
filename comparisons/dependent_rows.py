"""Time series and repeated measures: ``lags`` beside PCMCI+, unrelated series, and ``groups``.

    python -m comparisons.dependent_rows [FOLDER]

FOLDER holds chickenpox.tsv and chickenpox_borders.txt (Rozemberczki and others 2021). PCMCI+'s
errors are kept in results/pcmci.csv; delete that file to run it again.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from comparisons import time_series_hosts as hosts
from comparisons.common import RESULTS, publish
from comparisons.design_models import autoregressive, frame, repeated_measures, series
from dagsdr_plugin import discover

LAGS, GRAPHS, TABLES = 3, 5, 20
PEERS = {"PCMCI+, this test": hosts.OURS, "PCMCI+, ParCorr": "ParCorr"}


def rolled(seed):
    """Draw from the model of the study of hosts, which was not used in tuning."""
    data, links = hosts.simulate("curved", 10, 1000, LAGS, seed)
    return frame(data), {(f"x{a}", f"x{b}", lag) for a, b, lag in links}


MODELS = {
    "nonlinear, 1,000 steps": series,
    "nonlinear, 300 steps": lambda seed: series(seed, 300),
    "other curves, no feedback": rolled,
    "linear": lambda seed: series(seed, linear=True),
    "driven by a trend and a season": lambda seed: series(seed, forcing=0.5),
}


def unordered(links):
    """Drop the direction of same-time links."""
    return {(a, b, lag) if lag else (*sorted((a, b)), 0) for a, b, lag in links}


def links(table, **options):
    edges = discover(table, progress=False, **options).edges
    return unordered(
        zip(edges.source, edges.target, edges.get("lag", [0] * len(edges)), strict=True)
    )


def pcmci(test, table):
    names = list(table)
    return unordered(
        (names[a], names[b], lag) for a, b, lag in hosts.search(test, table.to_numpy(float), LAGS)
    )


def against_pcmci():
    path, keys, rows = RESULTS / "pcmci.csv", ["model", "method", "seed"], []
    kept = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=[*keys, "missed", "extra"])
    for model, draw in MODELS.items():
        for seed in range(GRAPHS):
            table, truth = draw(seed)
            truth, found = unordered(truth), links(table, lags=LAGS)
            rows.append((model, "discover", seed, len(truth - found), len(found - truth)))
            for method, test in PEERS.items():
                if (model, method, seed) not in kept.set_index(keys).index:
                    found = pcmci(test, table)
                    kept.loc[len(kept)] = (
                        model,
                        method,
                        seed,
                        len(truth - found),
                        len(found - truth),
                    )
                    kept.to_csv(path, index=False)
    runs = pd.concat([pd.DataFrame(rows, columns=kept.columns), kept])
    sums = runs.groupby(keys[:2], sort=False)[["missed", "extra"]].sum().astype(str)
    publish(
        "lags errors",
        (sums.missed + " + " + sums.extra).unstack().loc[list(MODELS), ["discover", *PEERS]],
    )


def unrelated(n=500, p=10):
    steps = np.arange(n)[:, None]
    season = np.sin(2 * np.pi * steps / 52.18)
    kinds = {
        "AR(0.9)": lambda rng: autoregressive(rng, n, p),
        "random walks": lambda rng: autoregressive(rng, n, p, 0).cumsum(),
        "a shared trend and season": lambda rng: (
            autoregressive(rng, n, p, 0.5) + (3 * season + steps / 100) * rng.uniform(0.5, 1.5, p)
        ),
        "seasonal counts": lambda rng: frame(
            rng.poisson(np.exp(0.4 * autoregressive(rng, n, p, 0.5) + 1.5 * season + 1))
        ),
        "a shared jump": lambda rng: autoregressive(rng, n, p, 0.5) + 3 * (steps > 0.4 * n),
    }
    candidates, rows = LAGS * p * (p - 1) + p * (p - 1) // 2, {}
    for kind, draw in kinds.items():
        tables = [draw(np.random.default_rng(seed)) for seed in range(TABLES)]
        false = np.mean([sum(a != b for a, b, _ in links(t, lags=LAGS)) for t in tables])
        ignored = np.mean([len(links(t, lags=0)) for t in tables[:GRAPHS]])
        rows[kind] = {
            "false edges": f"{false:.1f}",
            "share of candidates": f"{false / candidates:.4f}",
            "with lags=0": f"{ignored:.1f}",
        }
    publish("lags unrelated", pd.DataFrame(rows).T.rename_axis("series"))


def grouped(p=8):
    rows = {}
    for people, times in ((8, 100), (20, 50), (200, 5), (2000, 2)):
        tables = [
            repeated_measures(np.random.default_rng(s), people, times, p) for s in range(TABLES)
        ]
        rows[f"{people:,} of {times}"] = {
            "with groups": f"{np.mean([len(links(t, groups=who)) for t, who in tables]):.2f}",
            "without": f"{np.mean([len(links(t, lags=0)) for t, _ in tables]):.2f}",
        }
    publish("groups false edges", pd.DataFrame(rows).T.rename_axis("groups, and rows in each"))


def chickenpox(folder):
    table = pd.read_csv(folder / "chickenpox.tsv", sep="\t")
    borders = pd.read_csv(folder / "chickenpox_borders.txt", sep="\t").query("name_1 != name_2")
    borders = set(map(frozenset, zip(borders.name_1, borders.name_2, strict=True)))
    runs = {
        "discover, lags=3": links(table, lags=LAGS),
        "discover, lags=0": links(table, lags=0),
        "every pair": {(a, b, 0) for a in table for b in table},
    }
    rows = {}
    for method, found in runs.items():
        pairs = {frozenset((a, b)) for a, b, _ in found if a != b}
        rows[method] = {
            "pairs joined": len(pairs),
            "with a border": len(pairs & borders),
            "share": f"{len(pairs & borders) / len(pairs):.2f}",
        }
    publish("chickenpox", pd.DataFrame(rows).T.rename_axis("method"))


if __name__ == "__main__":
    against_pcmci()
    unrelated()
    grouped()
    if sys.argv[1:]:
        chickenpox(Path(sys.argv[1]))
