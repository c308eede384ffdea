"""Level and power on rare and discrete events, beside the classical test whose model holds.

    python -m comparisons.discrete [--repeats 400]

Each model has an effect size. At 0 it is a null, which gets five times the repeats.
"""

import argparse
import zlib

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, xlogy

from comparisons.common import publish
from comparisons.scenarios import choose
from dagsdr_plugin import SDRCCCO

ALPHA = 0.01


def counts(x, y, z):
    """Return a table of x by y for each combination of z's values."""
    x, y, stratum = (np.unique(v, axis=0, return_inverse=True)[1].ravel() for v in (x, y, z))
    out = np.zeros((stratum.max() + 1, x.max() + 1, y.max() + 1))
    np.add.at(out, (stratum, x, y), 1)
    return out


def fisher(x, y, z):
    return stats.fisher_exact(counts(x, y, z)[0]).pvalue


def mantel_haenszel(x, y, z):
    tables = counts(x, y, z)
    tables = tables[tables.sum((1, 2)) > 1]
    n, rows, columns = tables.sum((1, 2)), tables.sum(2), tables.sum(1)
    excess = (tables[:, 0, 0] - rows[:, 0] * columns[:, 0] / n).sum()
    variance = (rows.prod(1) * columns.prod(1) / (n * n * (n - 1))).sum()
    return stats.chi2.sf((abs(excess) - 0.5) ** 2 / variance, 1)


def g_squared(x, y, z):
    """Empty rows and columns of a stratum count for no degrees of freedom."""
    tables = counts(x, y, z)
    rows, columns = tables.sum(2, keepdims=True), tables.sum(1, keepdims=True)
    expected = rows * columns / rows.sum(1, keepdims=True)
    freedom = ((rows > 0).sum((1, 2)) - 1) @ ((columns > 0).sum((1, 2)) - 1)
    return stats.chi2.sf(2 * xlogy(tables, tables / (expected + 1e-300)).sum(), freedom)


def likelihood_ratio(mean, cumulant):
    """Make the test of x in a generalised linear model of y, with a canonical link."""

    def fitted(design, y):
        beta = np.zeros(design.shape[1])
        for _ in range(15):
            mu = mean(design @ beta)
            weights = mu * (1 - mu) if mean is expit else mu
            step = np.linalg.lstsq((design.T * weights) @ design, design.T @ (y - mu))[0]
            beta += step / max(1, abs(step).max() / 2)
        return y @ design @ beta - cumulant(design @ beta).sum()

    def test(x, y, z):
        base = np.c_[np.ones(len(y)), z]
        return stats.chi2.sf(2 * (fitted(np.c_[base, x], y) - fitted(base, y)), 1)

    return test


PEERS = {
    "Fisher": fisher,
    "Mantel-Haenszel": mantel_haenszel,
    "G²": g_squared,
    "logistic": likelihood_ratio(expit, lambda t: np.logaddexp(0, t)),
    "Poisson": likelihood_ratio(np.exp, np.exp),
}


def event(rng, logit):
    return 1.0 * (rng.random(len(logit)) < expit(logit))


def exposed(n, count, base):
    def draw(rng, effect):
        x = 1.0 * (np.arange(n) < count)
        return x, event(rng, base + effect * x), np.empty((n, 0))

    return draw


def stratified(n, levels, x_base, y_base):
    """Two events whose odds both change with every combination of some categories."""

    def draw(rng, effect):
        z = rng.integers(levels, size=(n, len(levels)))
        shift = rng.normal(size=levels)[tuple(z.T)]
        x = event(rng, x_base + shift)
        return x, event(rng, y_base + shift + effect * x), z

    return draw


def regression(n, k, x_base, y_base):
    """Two events with logistic models on normal columns. With no base x is normal too."""

    def draw(rng, effect):
        z = rng.normal(size=(n, k))
        shift = z.sum(1) * 0.7 / np.sqrt(k)
        x = shift + rng.normal(size=n) if x_base is None else event(rng, x_base + shift)
        return x, event(rng, y_base + shift + effect * x), z

    return draw


def sparse_counts(n, base, strata):
    def draw(rng, effect):
        z = rng.integers(-1, 2, (n, 2)) if strata else rng.normal(size=(n, 2))
        x = rng.poisson(np.exp(base + 0.6 * z[:, 0]))
        return x, rng.poisson(np.exp(base + 0.6 * z[:, 0] + effect * np.minimum(x, 3))), z

    return draw


def network(n, x_levels, y_levels, levels=(), skew=0.5):
    """Two categories with random probability tables given some others, as in a Bayesian network."""

    def draw(rng, effect):
        z = np.array([choose(rng, np.tile(rng.normal(size=k), (n, 1))) for k in levels], int)
        x = choose(rng, skew * rng.normal(size=(*levels, x_levels))[*z] + np.zeros((n, 1)))
        logits = skew * rng.normal(size=(*levels, y_levels))[*z]
        logits = logits + effect * rng.normal(size=(*levels, x_levels, y_levels))[*z, x]
        return x, choose(rng, logits), z.T.reshape(n, -1)

    return draw


# Name: (model, effect, peer, the categorical columns of x, y and z side by side).
MODELS = {
    "10 exposed in 1,000": (exposed(1000, 10, -2.94), 2.94, "Fisher", []),
    "5 exposed in 300": (exposed(300, 5, -2.5), 3.5, "Fisher", []),
    "rare outcome": (exposed(2000, 600, -5.5), 1.7, "Fisher", []),
    "both rare, 20,000 rows": (exposed(20_000, 60, -5.5), 2.7, "Fisher", []),
    "protective exposure": (exposed(500, 30, -0.7), -2.3, "Fisher", []),
    "exposure that prevents": (exposed(1000, 100, -2.7), -4, "Fisher", []),
    "2 by 2, 40 rows": (exposed(40, 20, -1.1), 2.2, "Fisher", []),
    "rare exposure, 5 strata": (stratified(1000, (5,), -4.5, -3), 2.3, "Mantel-Haenszel", [2]),
    "rare outcome, 24 strata": (
        stratified(1500, (2, 3, 4), -1, -4.5), 1.2, "Mantel-Haenszel", [3, 4],
    ),
    "common events, 60 strata": (stratified(400, (60,), 0, 0), 0.8, "Mantel-Haenszel", [2]),
    "rare exposure, 2 normal columns": (regression(1000, 2, -4.5, -3), 2.4, "logistic", []),
    "rare outcome, 5 normal columns": (regression(1000, 5, -1, -4.3), 1.4, "logistic", []),
    "both rare, 1 normal column": (regression(3000, 1, -5, -5), 2.8, "logistic", []),
    "normal cause of a rare outcome": (regression(1000, 2, None, -4.7), 0.7, "logistic", []),
    "sparse counts, 9 strata": (sparse_counts(500, -2.5, True), 1.0, "Poisson", []),
    "sparse counts, 2 normal columns": (sparse_counts(500, -2.5, False), 1.0, "Poisson", []),
    "counts of mean 0.3, 2 normal columns": (sparse_counts(500, -1.3, False), 0.35, "Poisson", []),
    "12 by 12 levels": (network(1000, 12, 12), 0.25, "G²", [0, 1]),
    "12 by 12 uneven levels": (network(1000, 12, 12, skew=1.5), 0.4, "G²", [0, 1]),
    "30 by 2 levels": (network(1000, 30, 2), 0.27, "G²", [0]),
    "25 by 25 levels": (network(2500, 25, 25), 0.22, "G²", [0, 1]),
    "3 by 3 given 3 by 3": (network(1000, 3, 3, (3, 3)), 0.3, "G²", [0, 1, 2, 3]),
    "4 by 4 given 4 columns, uneven": (
        network(5000, 4, 4, (2, 3, 4, 4), 2.5), 0.45, "G²", [0, 1, 2, 3, 4, 5],
    ),
}  # fmt: skip


def pvalues(name, effect, repeats, seed, with_peer):
    """Return the default's p-values, and the peer's on the first of the same data sets."""
    model, _, peer, categorical = MODELS[name]
    rng, ours, theirs = np.random.default_rng([seed, zlib.crc32(name.encode())]), [], []
    while len(ours) < repeats:
        x, y, z = model(rng, effect)
        if np.ptp(x) and np.ptp(y):
            tester = SDRCCCO(np.c_[x, y, z], categorical=categorical)
            ours.append(tester(0, 1, range(2, 2 + z.shape[1])))
            if len(ours) <= with_peer:
                theirs.append(PEERS[peer](x, y, z if z.size else 0 * x))
    return np.array(ours), np.array(theirs)


def row(name, repeats, seed):
    ours, theirs = pvalues(name, MODELS[name][1], repeats, seed, repeats)
    null, their_null = pvalues(name, 0, 5 * repeats, seed, repeats)
    return {
        "peer": MODELS[name][2],
        "power": (ours < ALPHA).mean(),
        "peer's power": (theirs < ALPHA).mean(),
        "peer's level at 0.05": (their_null < 0.05).mean(),
        **{f"level at {alpha}": (null < alpha).mean() for alpha in (0.05, 0.01, 0.001)},
        "smallest null p": f"{null.min():.0e}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = {name: row(name, options.repeats, options.seed) for name in MODELS}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    table.loc["**mean**"] = table.mean(numeric_only=True)
    publish("discrete", table.round(4))


if __name__ == "__main__":
    main()
