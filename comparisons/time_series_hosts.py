"""PCMCI+ with this test, beside tigramite's own ParCorr, GPDC and CMIknn.

    python -m comparisons.time_series_hosts

Each run is kept in results/tigramite.csv. The peers' are read from there if present, since GPDC
and CMIknn take minutes even on the small graphs; this test's are always run again.
"""

import warnings

import numpy as np
import pandas as pd
from tigramite.data_processing import DataFrame
from tigramite.pcmci import PCMCI

from comparisons.common import RESULTS, publish
from dagsdr_plugin.hosts import tigramite_test

ALPHA = 0.01
OURS = "this test"
CURVES = {
    "linear": [lambda x: x],
    "curved": [
        lambda x: x + 5 * x**2 * np.exp(-(x**2) / 20) / 4,
        lambda x: 2 * np.tanh(x),
        lambda x: 2 * np.cos(x),
        lambda x: 1.5 * np.abs(x),
    ],
}
# Links, series, steps, longest lag, graphs, and the tests.
SETTINGS = [
    ("curved", 3, 300, 1, 2, [OURS, "ParCorr", "GPDC", "CMIknn"]),
    ("curved", 4, 300, 2, 2, [OURS, "ParCorr", "GPDC", "CMIknn"]),
    ("curved", 10, 1000, 3, 5, [OURS, "ParCorr"]),
    ("linear", 10, 1000, 3, 5, [OURS, "ParCorr"]),
]


def simulate(kind, width, steps, longest, seed):
    """Return autoregressive series with as many links across them, and (cause, effect, lag)s.

    Links run from earlier columns to later ones, which keeps the series stationary.
    """
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(np.transpose(np.triu_indices(width, 1)))[:width]
    links = {
        (a, b, int(rng.integers(longest + 1))): (rng.choice(CURVES[kind]), weight)
        for (a, b), weight in zip(pairs.tolist(), rng.uniform(0.3, 0.6, width), strict=True)
    }
    data = rng.normal(size=(steps + 100, width))
    for b, memory in enumerate(rng.uniform(0.3, 0.8, width)):
        for (a, effect, lag), (curve, weight) in links.items():
            if effect == b:
                cause = (data[:, a] - data[:, a].mean()) / data[:, a].std()
                data[:, b] += weight * np.roll(curve(cause), lag)
        for t in range(1, len(data)):
            data[t, b] += memory * data[t - 1, b]
    return data[100:], {*links, *((b, b, 1) for b in range(width))}


def make_test(name):
    if name == "ParCorr":
        from tigramite.independence_tests.parcorr import ParCorr

        return ParCorr()
    if name == "GPDC":
        from tigramite.independence_tests.gpdc import GPDC

        return GPDC()
    if name == "CMIknn":
        from tigramite.independence_tests.cmiknn import CMIknn

        # The fewest shuffles that reach ALPHA, a fifth of its default. Its own choice of a block
        # length fails with NumPy 2.4.
        return CMIknn(workers=1, sig_samples=100, sig_blocklength=10)
    return tigramite_test()


def search(name, data, longest):
    """Return the (cause, effect, lag)s that PCMCI+ finds, a same-time link in column order."""
    results = PCMCI(DataFrame(data), make_test(name)).run_pcmciplus(tau_max=longest, pc_alpha=ALPHA)
    found = np.argwhere(results["graph"] != "").tolist()
    return {(a, b, lag) for a, b, lag in found if lag or a < b}


def main():
    path, keys = RESULTS / "tigramite.csv", ["links", "series", "steps", "test", "seed"]
    runs = {}
    if path.exists():
        kept = pd.read_csv(path).query("test != @OURS")
        runs = {tuple(row[: len(keys)]): tuple(row[len(keys) :]) for row in kept.to_numpy()}
    for kind, width, steps, longest, graphs, tests in SETTINGS:
        for seed in range(graphs):
            data, true = simulate(kind, width, steps, longest, seed)
            for name in tests:
                if (key := (kind, width, steps, name, seed)) not in runs:
                    found = search(name, data, longest)
                    runs[key] = len(true), len(true - found), len(found - true)
                    rows = sorted((*key, *counts) for key, counts in runs.items())
                    table = pd.DataFrame(rows, columns=[*keys, "true", "missed", "extra"])
                    table.to_csv(path, index=False)
    publish("tigramite errors", table.groupby(keys[:-1])[["true", "missed", "extra"]].sum())


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
