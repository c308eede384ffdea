"""Families of mechanisms for the studies of graph search. ``draw`` gives (data, DAG).

Every column is standardised as it is made, so that no method can read the order from variances.
The ``FRESH`` families were not used for tuning.
"""

import zlib

import numpy as np
from scipy.special import expit


def standardised(values):
    return (values - values.mean()) / values.std()


def random_graph(p, neighbours, hubs, rng):
    """Return an upper-triangular DAG. With hubs, a parent is drawn by its children so far."""
    dag = np.triu(rng.random((p, p)) < neighbours / (p - 1), 1).astype(int)
    for j in range(1, p if hubs else 0):
        count, weights = dag[:, j].sum(), 1.0 + dag[:j, :j].sum(axis=1)
        dag[:, j] = 0
        dag[rng.choice(j, count, replace=False, p=weights / weights.sum()), j] = 1
    return dag


def slopes(rng, size):
    return rng.uniform(0.5, 1.5, size) * rng.choice([-1, 1], size)


def monotone_curve(rng, x):
    shapes = (
        lambda: np.tanh(rng.uniform(1, 2) * (x - rng.uniform(-1, 1))),
        lambda: np.logaddexp(0, 3 * rng.choice([-1, 1]) * x),
        lambda: np.sign(x) * np.abs(x) ** rng.uniform(1.5, 2),
        lambda: np.exp(0.7 * rng.choice([-1, 1]) * np.clip(x, -3, 3)),
    )
    return standardised(shapes[rng.integers(len(shapes))]())


def smooth_function(rng, inputs, waves=60):
    """Draw from a Gaussian process with a Gaussian kernel, by random Fourier features."""
    frequencies = rng.normal(size=(inputs.shape[1], waves)) / inputs.shape[1] ** 0.25
    phases = rng.uniform(0, 2 * np.pi, waves)
    return standardised(np.cos(inputs @ frequencies + phases) @ rng.normal(size=waves))


def network(rng, inputs, units=10):
    weights = slopes(rng, (inputs.shape[1], units))
    return standardised(expit(inputs @ weights + rng.normal(size=units)) @ slopes(rng, units))


def additive_noise(signal, noise=lambda rng, n: rng.normal(size=n)):
    """Make a mechanism whose noise is 0.5 to 1 times its signal."""

    def mechanism(rng, parents):
        spread = rng.uniform(0.5, 1)
        return standardised(signal(rng, parents)) + spread * standardised(noise(rng, len(parents)))

    return mechanism


def summed(curve):
    def signal(rng, parents):
        return np.column_stack([curve(rng, x) for x in parents.T]) @ slopes(rng, parents.shape[1])

    return signal


def noise_inside(rng, parents):
    noise = rng.uniform(0.5, 1) * np.sqrt(parents.shape[1]) * rng.normal(size=len(parents))
    return network(rng, np.c_[parents, noise])


linear_signal = summed(lambda rng, x: x)
smooth_sum = summed(lambda rng, x: smooth_function(rng, x[:, None]))

FAMILIES = {
    "linear": additive_noise(linear_signal),
    "monotone": additive_noise(summed(monotone_curve)),
    "network": additive_noise(network),
    "smooth sum": additive_noise(smooth_sum),
    "smooth joint": additive_noise(smooth_function),
    "noise inside": noise_inside,
}
NONLINEAR = list(FAMILIES)[1:]


def kinks(rng, parents):
    hinges = np.maximum(parents @ slopes(rng, (parents.shape[1], 4)) + rng.normal(size=4), 0)
    return hinges @ slopes(rng, 4) + 0.3 * linear_signal(rng, parents)


def varying_spread(rng, parents):
    spread = np.exp(0.5 * standardised(linear_signal(rng, np.tanh(parents))))
    return standardised(smooth_sum(rng, parents)) + 0.6 * spread * rng.normal(size=len(parents))


def skewed(rng, n):
    return rng.gamma(2, size=n)


def warped(rng, parents):
    """The clip keeps one row from taking over a column, and then all of its descendants."""
    return np.sinh(0.8 * FAMILIES["monotone"](rng, parents).clip(-4, 4))


FRESH = {
    "kinks, t5 noise": additive_noise(kinks, lambda rng, n: rng.standard_t(5, n)),
    "linear, skewed noise": additive_noise(linear_signal, skewed),
    "varying spread": varying_spread,
    "warped output": warped,
}


def coarsened(rng, values):
    """Make about a quarter of the columns binary, and a fifth ordinal."""
    kind, values = rng.random(), standardised(values)
    if kind < 0.25:
        return 1.0 * (values > rng.uniform(-1, 1))
    return values.round().clip(-2, 2) if kind < 0.45 else values


def draw_mixed(family, n, p, neighbours, seed):
    return draw(family, n, p, neighbours, False, seed, coarsened)


def draw(family, n, p, neighbours=4, hubs=False, seed=0, recorded=lambda rng, values: values):
    """Return a table of a family with its columns shuffled, and its DAG."""
    rng = np.random.default_rng([seed, zlib.crc32(family.encode()), n, p, neighbours, hubs])
    mechanism, dag = (FAMILIES | FRESH)[family], random_graph(p, neighbours, hubs, rng)
    data = np.empty((n, p))
    for j in range(p):
        parents = data[:, dag[:, j] == 1]
        values = mechanism(rng, parents) if parents.size else rng.normal(size=n)
        data[:, j] = standardised(recorded(rng, values))
    order = rng.permutation(p)
    return np.ascontiguousarray(data[:, order]), dag[np.ix_(order, order)]
