"""Null and alternative models. Each maps a random generator and a size to (x, y, z).

All were in view while the test was designed, on other seeds. No constant was chosen for a model
of the `fresh` groups.
"""

import numpy as np
from numpy import cos, exp, sin, tanh


def model(k, x, y):
    """Make x(z, u, w) and y(z, v, w, X) from k normal conditioning columns."""

    def draw(rng, n):
        z, (u, v, w) = rng.normal(size=(k, n)), rng.normal(size=(3, n))
        first = x(z, u, w)
        return first, y(z, v, w, first), z.T

    return draw


def fork(k, f, noise=1.0):
    """Give x and y the same mean f(z): the case in which any misfit looks like dependence."""
    return model(k, lambda z, u, w: f(z) + noise * u, lambda z, v, w, x: f(z) + noise * v)


def spread(k, f):
    """Give x and y the same spread f(z)."""
    return model(k, lambda z, u, w: f(z) * u, lambda z, v, w, x: f(z) * v)


def effect(k, f, g):
    """Add g(x, z) to y, beside a shared mean f(z)."""
    return model(k, lambda z, u, w: f(z) + u, lambda z, v, w, x: f(z) + g(x, z) + v)


def logistic(t):
    return 1 / (1 + exp(-t))


def heavy_tails(rng, n):
    a, b, u, v = rng.standard_t(3, size=(4, n))
    return a + u, a + b + v, np.c_[a, b]


def chain(rng, n):
    u, v, w = rng.normal(size=(3, n))
    return u, (u**2 + w) ** 2 / 3 + v, (u**2 + w)[:, None]


def discrete(rng, n):
    z, (u, v) = rng.integers(3, size=(n, 2)), rng.normal(size=(2, n))
    f = 1.5 * (z[:, 0] == 1)
    return f + u, 1.0 * (f + v > 0.5), 1.0 * z


def log_normal(link):
    def draw(rng, n):
        a, b, u, v = rng.normal(size=(4, n))
        return exp(a + 0.7 * u), exp(a + 0.5 * b + link * u + 0.7 * v), exp(np.c_[a, b])

    return draw


def counts(rate, link=0.0):
    def draw(rng, n):
        z = rng.normal(size=(2, n))
        x = rng.poisson(rate(z))
        return 1.0 * x, 1.0 * rng.poisson(rate(z) * (1 + x) ** link), z.T

    return draw


def binary(k, chance, link=0.0):
    def draw(rng, n):
        z = rng.normal(size=(k, n))
        x = rng.random(n) < logistic(chance(z))
        return 1.0 * x, 1.0 * (rng.random(n) < logistic(chance(z) + link * x)), z.T

    return draw


def named(codes):
    return np.char.add("level ", codes.astype(str)).astype(object)


def choose(rng, logits):
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def categories(base, link=0.0):
    def draw(rng, n):
        z = rng.normal(size=(n, 2))
        logits = (
            base
            + np.outer(z[:, 0], np.linspace(-1, 1, len(base)))
            + np.eye(len(base))[1] * z[:, 1:]
        )
        x = choose(rng, logits)
        return named(x), named(choose(rng, logits + link * np.eye(len(base))[x])), z

    return draw


def rare_levels(rng, n):
    """A conditioning category with a long tail of levels, each with its own mean."""
    level = np.minimum(rng.geometric(0.15, n), 40)
    mean, (u, v) = 2 * rng.normal(size=41)[level], rng.normal(size=(2, n))
    return mean + u, mean + v, named(level)[:, None]


def slopes(rng, n):
    """A category sets the slope of a continuous column."""
    level, (z, u, v) = rng.integers(4, size=n), rng.normal(size=(3, n))
    mean = np.array([1.5, -1, 0, -2])[level] * z
    return mean + u, mean + v, np.c_[named(level), z]


def from_table(columns):
    """Condition on real columns, drawn with replacement where the table is too short."""

    def draw(rng, n):
        z = columns[rng.choice(len(columns), n, replace=n > len(columns))]
        t, (u, v) = ((z - z.mean(0)) / z.std(0)).T, rng.normal(size=(2, n))
        mean = t[0] + sin(2 * t[1]) + tanh(t[0]) * tanh(t[2])
        return mean + 0.5 * u, mean + 0.5 * v, z

    return draw


def correlated(k, correlation, f, transform=lambda z: z, others=0):
    """Share f(c, z), where c holds the standardised differences of k correlated columns."""

    def draw(rng, n):
        own, (common, u, v) = rng.normal(size=(k, n)), rng.normal(size=(3, n))
        z = transform(correlation**0.5 * common + (1 - correlation) ** 0.5 * own)
        mean = f(np.diff(own, axis=0) / 2**0.5, z)
        return mean + u, mean + v, np.r_[z, rng.normal(size=(others, n))].T

    return draw


def modified(k, g):
    """Let g(x, z) add to y, where x and y each have a column of their own too."""
    return model(k, lambda z, u, w: z[0] / 2 + u, lambda z, v, w, x: z[1] + g(x, z) + v)


def modified_by_category(levels, g):
    """Let g(x) add to y, times a factor from -1 to 1 that a conditioning category sets."""

    def draw(rng, n):
        level, (a, b, u, v) = rng.integers(levels, size=n), rng.normal(size=(4, n))
        x = a / 2 + u
        return x, b + g(x) * np.linspace(-1, 1, levels)[level] + v, np.c_[named(level), a, b]

    return draw


def modified_category(levels, k, size, of_category=False):
    """Let a category's effect on a number, or on another category, grow with the last column."""

    def draw(rng, n):
        level, z, scores = (
            rng.integers(levels, size=n),
            rng.normal(size=(n, k)),
            np.linspace(-1, 1, levels),
        )
        effect = size * scores[level] * z[:, -1]
        if of_category:
            return named(level), named(choose(rng, np.outer(effect, scores))), z
        return named(level), z[:, 0] + effect + rng.normal(size=n), z

    return draw


def modified_event(rng, n):
    z, u = rng.normal(size=(3, n)), rng.normal(size=n)
    x = z[0] / 2 + u
    return x, 1.0 * (rng.random(n) < logistic(z[1] / 2 + 0.35 * (x**2 - 1) * z[2])), z.T


def squared(c, z):
    return c[0] ** 2


def wide(z):
    return cos(z[:4]).sum(0)


NULLS = {
    "reference": {
        "cosine fork": fork(1, lambda z: cos(z[0])),
        "linear fork": fork(1, lambda z: 2 * z[0]),
        "two directions": model(
            3, lambda z, u, w: z[0] + z[1] + u, lambda z, v, w, x: z[1] - z[2] + v
        ),
        "mixed shapes": model(
            3,
            lambda z, u, w: cos(z[0]) + z[1] ** 2 + u,
            lambda z, v, w, x: z[1] ** 2 + 4 * logistic(z[2]) + v,
        ),
        "irrelevant S": fork(5, lambda z: 0),
        "warped": model(
            5, lambda z, u, w: tanh(2 * z.mean(0) + u), lambda z, v, w, x: (2 * z.mean(0) + v) ** 3
        ),
        "shared spread": model(
            2, lambda z, u, w: exp(0.6 * z[0]) * u, lambda z, v, w, x: exp(0.6 * z[0]) * v
        ),
        "heavy tails": heavy_tails,
        "interaction": fork(2, lambda z: z[0] * z[1]),
        "chain": chain,
        "discrete": discrete,
        "log-normal": log_normal(0),
        "wide": model(8, lambda z, u, w: wide(z) + u, lambda z, v, w, x: wide(z) + z[5] + v),
        "oscillating": fork(1, lambda z: sin(3 * z[0]), 0.5),
    },
    "hard": {
        "no conditioning set": fork(0, lambda z: 0),
        "20 columns": fork(20, lambda z: z[:10].sum(0) / 3 + cos(z[10]) + z[11] ** 2 / 2),
        "jump": fork(1, lambda z: 2.0 * (z[0] > 0.3), 0.5),
        "jump in one of 6": fork(6, lambda z: 2 * np.sign(z[2])),
        "staircase": fork(2, lambda z: np.floor(1.5 * z[0]), 0.5),
        "kink in one of 6": fork(6, lambda z: 3 * np.abs(z[1] - 0.5), 0.5),
        "fast in one of 8": fork(8, lambda z: sin(6 * z[3]), 0.5),
        "little noise, linear": fork(3, lambda z: z[0] - z[1] + z[2], 0.01),
        "little noise, curved": fork(2, lambda z: sin(2 * z[0]) + z[1] ** 2, 0.05),
        "little noise, product": fork(3, lambda z: z[0] * tanh(z[1]), 0.1),
        "ridge": fork(3, lambda z: sin(z.sum(0)), 0.5),
        "radius": fork(4, lambda z: 2 * np.sqrt((z**2).sum(0)), 0.5),
        "three-way product": fork(3, lambda z: z.prod(0)),
        "maximum": fork(3, lambda z: 2 * z.max(0), 0.5),
        "chessboard": fork(2, lambda z: np.sign(z[0] * z[1])),
        "slope that jumps": fork(3, lambda z: 2 * (z[0] > 0) * z[1]),
        "curve along 20 columns": fork(20, lambda z: 2 * tanh(z.sum(0) / 3), 0.5),
        "20 cosines": fork(20, lambda z: cos(z).sum(0)),
        "spread that jumps": spread(3, lambda z: 1 + 3 * (z[0] > 0)),
        "counts": counts(lambda z: exp(0.8 * z[0] + 0.4 * z[1])),
        "sparse counts": counts(lambda z: exp(z[0] - 1.5)),
        "binary": binary(4, lambda z: z.sum(0)),
        "rare events": binary(2, lambda z: z[0] - 3.3),
        "rare categories": categories(np.array([2, 1, 0, -1, -2.0])),
        "rare levels in S": rare_levels,
        "two jumps in 10": fork(10, lambda z: 1.5 * (z[0] > -0.5) - 2 * (z[5] > 0.8), 0.7),
        "slopes by category": slopes,
    },
    "correlated": {
        "difference squared, 0.9": correlated(2, 0.9, squared),
        "difference squared, 0.995": correlated(2, 0.995, squared),
        "sine of a difference, 0.9999": correlated(2, 0.9999, lambda c, z: 2 * sin(2 * c[0])),
        "kink among 3, 0.995": correlated(3, 0.995, lambda c, z: 2 * np.abs(c[0] - c[1])),
        "step among 3, 0.99": correlated(3, 0.99, lambda c, z: 2.0 * (c[0] + c[1] > 0.5)),
        "two differences of 4": correlated(4, 0.999, lambda c, z: c[0] ** 2 + 2 * np.abs(c[2])),
        "difference times level": correlated(2, 0.999, lambda c, z: 2 * tanh(c[0]) * z[0]),
        "difference among 8": correlated(2, 0.999, lambda c, z: 2 * cos(2 * c[0]), others=6),
        "log ratio, 0.99": correlated(2, 0.99, lambda c, z: 2 * c[0], exp),
        "ratio squared, 0.9999": correlated(2, 0.9999, squared, exp),
        "kink in a ratio of 3": correlated(3, 0.995, lambda c, z: 2 * np.abs(c[1]), exp),
        "a less log b, 0.999": correlated(2, 0.999, squared, lambda z: np.array([z[0], exp(z[1])])),
        "a less root b, 0.9999": correlated(2, 0.9999, squared, lambda z: (z + 6) ** [[1], [2]]),
        "a squared over b, 0.99": correlated(2, 0.99, squared, lambda z: exp(z * [[1], [2]])),
        "ratio, 0.8": correlated(2, 0.8, lambda c, z: z[0] / z[1], exp),
    },
    "fresh": {
        "bump": fork(2, lambda z: 3 * exp(-4 * (z[0] - 0.5) ** 2) + z[1], 0.7),
        "chirp in one of 5": fork(5, lambda z: sin(2 * z[4] ** 2), 0.7),
        "cusp": fork(2, lambda z: 2 * np.sqrt(np.abs(z[0])), 0.2),
        "ratio": fork(2, lambda z: z[0] / (1 + z[1] ** 2), 0.3),
        "softplus of 12": fork(12, lambda z: np.logaddexp(0, z.sum(0) / 2)),
        "skewed noise": model(
            2, lambda z, u, w: z[0] + exp(u), lambda z, v, w, x: sin(z[0]) + z[1] + v**2
        ),
        "Cauchy noise": model(1, lambda z, u, w: z[0] + u / w, lambda z, v, w, x: z[0] ** 2 + v**3),
        "zero-inflated": model(
            2,
            lambda z, u, w: exp(z[0] + u / 2) * (w + z[1] > 0),
            lambda z, v, w, x: np.floor(2 * np.maximum(z[0] + z[1] + v, 0)),
        ),
        "12 categories": categories(np.zeros(12)),
    },
}

ALTERNATIVES = {
    "reference": {
        "cosine": effect(0, lambda z: 0, lambda x, z: 0.6 * cos(x)),
        "cosine, confounded": effect(1, lambda z: cos(z[0]), lambda x, z: 0.6 * cos(x)),
        "linear": model(
            3, lambda z, u, w: z[0] + z[1] + u, lambda z, v, w, x: z[1] - z[2] + 0.22 * x + v
        ),
        "cosine, wide": effect(
            5, lambda z: cos(z[0]), lambda x, z: cos(z[1:3]).sum(0) + 0.6 * cos(x)
        ),
        "sign flip": effect(2, lambda z: 0, lambda x, z: 0.4 * z[0] * x),
        "spread": model(2, lambda z, u, w: z[0] + u, lambda z, v, w, x: z[1] + exp(0.25 * x) * v),
        "oscillating": effect(2, lambda z: z[0], lambda x, z: 0.6 * sin(2.5 * x)),
        "hidden volatility": model(
            2, lambda z, u, w: z[0] + exp(0.7 * w) * u, lambda z, v, w, x: z[0] + exp(0.7 * w) * v
        ),
        "log-normal": log_normal(0.2),
    },
    "hard": {
        "linear, no S": effect(0, lambda z: 0, lambda x, z: 0.2 * x),
        "linear, one column": effect(1, lambda z: sin(z[0]), lambda x, z: 0.2 * x),
        "threshold": effect(1, lambda z: z[0] / 2, lambda x, z: 0.6 * (x > 0)),
        "counts": counts(lambda z: exp(0.5 * z[0]), 0.4),
        "binary": binary(2, lambda z: z[0], 1.1),
        "sine, no S": effect(0, lambda z: 0, lambda x, z: 0.4 * sin(2 * x)),
        "categories": categories(np.zeros(3), 0.8),
    },
    "fresh": {
        "absolute value": effect(2, lambda z: tanh(z[0]), lambda x, z: 0.45 * np.abs(x)),
        "saturating": effect(3, lambda z: z[0] * z[1] / 2, lambda x, z: 0.45 * tanh(2 * x)),
        "bump": effect(1, lambda z: z[0] / 2, lambda x, z: 0.9 * exp(-2 * x**2)),
        "cubic": effect(1, lambda z: 0, lambda x, z: 0.07 * x**3),
        "one half of S": effect(2, lambda z: z[1], lambda x, z: 0.45 * x * (z[0] > 0)),
        "10 columns": effect(10, lambda z: z[:3].sum(0) / 2, lambda x, z: 0.25 * x),
        "spread grows both ways": model(
            1, lambda z, u, w: z[0] / 2 + u, lambda z, v, w, x: z[0] + (1 + 0.5 * np.abs(x)) * v
        ),
        "heavy-tailed noise": model(
            1, lambda z, u, w: z[0] + u, lambda z, v, w, x: z[0] + 0.35 * x + v / np.abs(w) ** 0.5
        ),
        "hidden cause, curved": model(
            2, lambda z, u, w: z[0] + w + u, lambda z, v, w, x: z[1] + 0.5 * w**2 + v
        ),
    },
}

# Effects that a conditioning column modifies. They need more rows, so each has its own number.
MODIFIED = {
    "x squared times one of 6": (1000, modified(6, lambda x, z: 0.15 * x**2 * z[3])),
    "abs x times one of 4": (600, modified(4, lambda x, z: 0.4 * np.abs(x) * z[2])),
    "x squared times one of 12": (1000, modified(12, lambda x, z: 0.17 * x**2 * z[3])),
    "x squared times a sum of 5": (600, modified(5, lambda x, z: 0.08 * x**2 * z.sum(0))),
    "x squared times a step": (600, modified(4, lambda x, z: 0.2 * x**2 * np.sign(z[2]))),
    "x squared times a square": (
        1000,
        modified(3, lambda x, z: 0.12 * (x**2 - 1) * (z[2] ** 2 - 1)),
    ),
    "a bump times one of 3": (600, modified(3, lambda x, z: 0.7 * exp(-2 * x**2) * z[2])),
    "a wave times one of 3": (600, modified(3, lambda x, z: 0.5 * sin(2 * x) * z[2])),
    "x times one of 70": (1000, modified(70, lambda x, z: 0.32 * x * z[3])),
    "x squared by a category": (600, modified_by_category(5, lambda x: 0.25 * x**2)),
    "x squared times one of 3, on an event": (1000, modified_event),
    "10 levels times one of 8": (1000, modified_category(10, 8, 0.45)),
    "6 levels times one of 3, on 6 levels": (1000, modified_category(6, 3, 0.65, True)),
}
