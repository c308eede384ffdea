"""Models for the refinement study, beyond the paper's three. Each gives (data, DAG)."""

import numpy as np

from dagsdr_plugin.harness.models import random_dag, simulate

CURVES = (np.cos, np.sin, lambda x: 1.5 * np.tanh(x), lambda x: np.abs(x))
NOISES = {
    "uniform": lambda rng, n: rng.uniform(-1.73, 1.73, n),
    "t3": lambda rng, n: rng.standard_t(3, n) / 1.3,
    "exponential": lambda rng, n: rng.exponential(size=n) - 1,
}


def structural(mechanism, hidden=0):
    """Draw each variable as mechanism(rng, its parents' values); hide some common causes."""

    def draw(n, p, seed):
        rng = np.random.default_rng([seed, 7])
        dag = np.zeros((hidden + p,) * 2, int)
        dag[hidden:, hidden:] = random_dag(p, 2, rng)
        for cause in range(hidden):
            dag[cause, hidden + rng.choice(p, 2, replace=False)] = 1
        data = np.empty((n, hidden + p))
        for j in range(hidden + p):
            data[:, j] = mechanism(rng, data[:, dag[:, j] == 1])
        order = hidden + rng.permutation(p)
        return data[:, order], dag[np.ix_(order, order)]

    return draw


def additive(noise):
    def mechanism(rng, parents):
        mean = sum(CURVES[rng.integers(len(CURVES))](x) for x in parents.T)
        return mean + NOISES[noise](rng, len(parents))

    return mechanism


def linear(noise):
    def mechanism(rng, parents):
        slopes = rng.uniform(0.4, 1, parents.shape[1]) * rng.choice([-1, 1], parents.shape[1])
        return parents @ slopes + noise(rng, len(parents))

    return mechanism


def normal(rng, n):
    return rng.normal(size=n)


def spread_only(rng, parents):
    return np.exp(0.8 * np.tanh(parents).sum(axis=1)) * normal(rng, len(parents))


def mean_and_spread(rng, parents):
    scale = 0.4 + np.abs(np.tanh(parents)).sum(axis=1) if parents.size else 1
    return np.sin(parents).sum(axis=1) + scale * normal(rng, len(parents))


def cosine(rng, parents):
    return np.cos(parents).sum(axis=1) + normal(rng, len(parents))


def paper(model, neighbours=2, transform=lambda x: x):
    def draw(n, p, seed):
        data, dag = simulate(model, n, p, neighbours, seed)
        return transform(data), dag

    return draw


# Each model with its target: the SHD with refinement over the SHD without.
MODELS = {
    "cosine, 2 neighbours": (paper("cos"), 0.2),
    "cosine, 4 neighbours": (paper("cos", 4), 0.2),
    "mixed": (paper("mixed"), 0.5),
    "additive, uniform noise": (structural(additive("uniform")), 0.5),
    "additive, t3 noise": (structural(additive("t3")), 0.5),
    "additive, exponential noise": (structural(additive("exponential")), 0.5),
    "linear, uniform noise": (structural(linear(NOISES["uniform"])), 0.5),
    "linear Gaussian, unit slopes": (paper("gaussian"), 1.1),
    "linear Gaussian, random slopes": (structural(linear(normal)), 1.1),
    "spread only": (structural(spread_only), 1.1),
    "mean and spread": (structural(mean_and_spread), 1.1),
    "cosine, exponentiated": (paper("cos", transform=np.exp), 1.1),
    "cosine, cubed": (paper("cos", transform=lambda x: x**3), 1.1),
    "Gaussian, exponentiated": (paper("gaussian", transform=lambda x: np.exp(x / x.std(0))), 1.1),
    "cosine, 10 hidden causes": (structural(cosine, hidden=10), 1.1),
    "linear Gaussian, 10 hidden causes": (structural(linear(normal), hidden=10), 1.1),
}
