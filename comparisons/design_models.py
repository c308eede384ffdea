"""Simulated time series, repeated measures and experiments, each with its true edges."""

import numpy as np
import pandas as pd

from .families import FAMILIES, random_graph, slopes, standardised

BURN_IN = 100
# Each is bounded by a line, so that a series stays stationary.
CURVES = (
    lambda x: x,
    lambda x: 1.5 * np.tanh(2 * x),
    lambda x: np.abs(x) - 1,
    lambda x: 1.5 * np.cos(1.5 * x),
    lambda x: x + 5 * x**2 * np.exp(-(x**2) / 2) / 2,
)


def frame(values):
    return pd.DataFrame(values).add_prefix("x")


def autoregressive(rng, n, p, memory=0.9):
    """Return unrelated AR(1) series of unit variance."""
    values = rng.normal(size=(n, p))
    for t in range(1, n):
        values[t] = memory * values[t - 1] + (1 - memory**2) ** 0.5 * values[t]
    return frame(values)


def series(seed, n=1000, p=10, lags=3, linear=False, forcing=0):
    """Return autocorrelated series, and their links as (cause, effect, lag).

    There are p links between series, and three in ten of them are at the same time.
    ``forcing`` is the size of a trend and a season that drive every series.
    """
    rng = np.random.default_rng([seed, n, p, lags])
    while True:
        pairs = [sorted(pair) for pair in np.argwhere(np.triu(np.ones((p, p)), 1))]
        links = {}
        for k in rng.permutation(len(pairs))[:p]:
            lag = 0 if rng.random() < 0.3 else rng.integers(1, lags + 1)
            a, b = pairs[k] if lag == 0 or rng.random() < 0.5 else pairs[k][::-1]
            curve = CURVES[0 if linear else rng.integers(len(CURVES))]
            links[a, b, lag] = rng.uniform(0.25, 0.5) * rng.choice([-1, 1]), curve
        links |= {(j, j, 1): (rng.uniform(0.4, 0.9), CURVES[0]) for j in range(p)}
        values = rng.normal(size=(n + BURN_IN, p))
        steps = np.arange(len(values))[:, None]
        season = np.sin(2 * np.pi * steps / 52.18 + rng.uniform(0, 1, p))
        values += forcing * rng.uniform(0.5, 1, p) * (season + steps / n)
        in_order = sorted(links.items(), key=lambda link: link[0][1])
        for t in range(lags, len(values)):
            for (a, b, lag), (weight, curve) in in_order:
                values[t, b] += weight * curve(values[t - lag, a])
        if np.abs(values).max() < 50:
            truth = {(f"x{a}", f"x{b}", int(lag)) for a, b, lag in links}
            return frame(values[BURN_IN:]).iloc[:, rng.permutation(p)], truth


def repeated_measures(rng, people, times, p):
    """Return unrelated columns, half of whose variance is each person's own, and the people."""
    person = np.repeat(np.arange(people), times)
    values = rng.normal(size=(people, p))[person] + rng.normal(size=(len(person), p))
    return frame(values), person


def experiment(family, kind, seed, rows=200, p=12, conditions=5):
    """Return a baseline and some conditions that each act on two columns, the DAG and the targets.

    A condition shifts its targets, gives them a new mechanism, or sets them outright.
    """
    rng = np.random.default_rng([seed, list(FAMILIES).index(family), len(kind), rows, p])
    dag = random_graph(p, 3, False, rng)
    condition = np.repeat(np.arange(conditions), rows)
    chosen = rng.permutation(p)[: 2 * (conditions - 1)].reshape(-1, 2)
    values = np.empty((len(condition), p))

    def mechanism(parents):
        if not parents.size:
            return rng.normal(size=len(parents))
        return standardised(FAMILIES[family](rng, parents))

    for j in range(p):
        parents = values[:, dag[:, j] == 1]
        values[:, j] = mechanism(parents)
        for k in np.argwhere(chosen == j)[:, 0]:
            here, shift = condition == k + 1, 1.5 * slopes(rng, 1)
            if kind == "shift":
                values[here, j] += shift
            elif kind == "mechanism":
                values[here, j] = (mechanism(parents) * (1 if parents.size else 2))[here]
            else:
                values[here, j] = shift + 0.5 * rng.normal(size=rows)
    order = rng.permutation(p)
    table = frame(values).iloc[:, order]
    table["condition"] = np.array(["control", *(f"c{k}" for k in range(1, conditions))])[condition]
    targets = {f"c{k + 1}": [f"x{j}" for j in own] for k, own in enumerate(chosen)}
    return table, dag[np.ix_(order, order)], targets
