"""Level and power where rows of a group share unmeasured effects.

    python -m comparisons.groups [--repeats 200] [--only level]

The peer, in brackets, is least squares with cluster-robust errors.
"""

import argparse
import zlib

import numpy as np
import pandas as pd
from scipy import signal, stats
from scipy.special import expit

from comparisons.common import publish
from dagsdr_plugin import ci_test

# The sizes of the groups.
LAYOUTS = {
    "20 x 30": lambda rng: np.full(20, 30),
    "20, unequal": lambda rng: np.ceil(rng.lognormal(2.5, 1.2, 20)).astype(int),
    "200 x 5": lambda rng: np.full(200, 5),
    "500 of 1 to 3": lambda rng: rng.integers(1, 4, 500),
}
# With 100,000 groups a bias would reject almost every time, so a few repeats show it.
MANY_GROUPS, FEW_REPEATS = 100_000, 3


class Draw:
    """Standard normal columns, of which a share of the variance belongs to the group."""

    def __init__(self, rng, sizes):
        self.rng, self.sizes = rng, sizes
        self.groups = np.arange(len(sizes)).repeat(sizes)

    def __call__(self, share=0.5):
        effects = self.rng.normal(size=len(self.sizes))[self.groups]
        return np.sqrt(share) * effects + np.sqrt(1 - share) * self.rng.normal(size=len(effects))

    def event(self, logit):
        return 1.0 * (self.rng.random(len(logit)) < expit(logit))

    def visits(self):
        """Number each group's rows."""
        return 1.0 * np.concatenate([np.arange(size) for size in self.sizes])

    def series(self):
        """Return an AR(0.9) series in each group."""
        noise = self.rng.normal(size=(len(self.sizes), self.sizes.max()))
        noise[:, 1:] *= np.sqrt(1 - 0.9**2)
        return signal.lfilter([1], [1, -0.9], noise)[
            np.arange(noise.shape[1]) < self.sizes[:, None]
        ]


def fork(shares, mean, x_share=0.5, y_share=0.5):
    def model(d):
        z = np.array([d(share) for share in shares])
        return mean(z) + d(x_share), mean(z) + d(y_share), z.T

    return model


def given_one(share, x, y):
    def model(d):
        z = d(share)
        first = x(d, z)
        return first, y(d, z, first), z

    return model


def within_effect(effect):
    """Let x's deviation from its group's effect move y."""

    def model(d):
        z, deviation = d(), d(0)
        return z + d(1) + deviation, z + d(1) + effect(deviation) + d(0), z

    return model


NULLS = {
    "no set": lambda d: (d(), d(), None),
    "no group effects": fork([0], lambda z: z[0], 0, 0),
    "curved fork": fork([0.5], lambda z: np.cos(2 * z[0])),
    "strong group effects": fork([0.5, 0.9], lambda z: z[0] + z[1], 0.95, 0.95),
    "set of both kinds": fork([0, 1, 0.5], lambda z: z[0] * z[1] + z[2] ** 2 / 2),
    "x constant in groups": given_one(1, lambda d, z: z + d(1), lambda d, z, x: z + d()),
    "all constant in groups": fork([1], lambda z: np.cos(z[0]), 1, 1),
    "mediator": lambda d: (x := d(1), (z := x + d(0.2)) + d(), z),
    "shared spread": given_one(
        0.3, lambda d, z: np.exp(z / 2) * d(), lambda d, z, x: np.exp(z / 2) * d()
    ),
    "own slopes": given_one(0, lambda d, z: d(1) * z + d(), lambda d, z, x: d(1) * z + d()),
    "visit and treatment": lambda d: (d.visits(), (y := d(1)), y + d(0)),
    "autoregressive": lambda d: (d.series(), d.series(), None),
    "rare events": given_one(
        0.3, lambda d, z: d.event(z + d(1) - 3), lambda d, z, x: d.event(z + d(1) - 3)
    ),
}
ALTERNATIVES = {
    "linear, within groups": within_effect(lambda t: 0.2 * t),
    "curved, within groups": within_effect(lambda t: 0.3 * t**2),
    "linear, no group effects": given_one(0, lambda d, z: d(0), lambda d, z, x: 0.15 * x + d(0)),
    "treated groups": given_one(
        1, lambda d, z: 1.0 * (z / 2 + d(1) > 0), lambda d, z, x: z + 0.6 * x + d(0.2)
    ),
    "correlated group effects": lambda d: ((u := d(1)) + d(), u + d(), d()),
}


def cluster_robust(x, y, z, groups):
    """Return the p-value of x's slope, with CR1 errors and G - 1 degrees of freedom."""
    base = np.ones((len(x), 1)) if z is None else np.c_[np.ones(len(x)), z]
    x, y = (v - base @ np.linalg.lstsq(base, v)[0] for v in (x, y))
    scores = np.bincount(groups, x * (y - x * (x @ y) / (x @ x)))
    count = len(scores)
    return 2 * stats.t.sf(abs(x @ y) / np.sqrt(scores @ scores * count / (count - 1)), count - 1)


def pvalues(name, model, sizes, repeats, seed):
    """Return the default's p-values, and the peer's."""
    rng, found = np.random.default_rng([seed, zlib.crc32(name.encode())]), []
    for _ in range(repeats):
        draw = Draw(rng, sizes(rng))
        data = model(draw)
        found.append(
            (ci_test(*data, groups=draw.groups).pvalue, cluster_robust(*data, draw.groups))
        )
    return np.array(found).T


def rates(name, layout, repeats, seed):
    ours, peer = pvalues(name, (NULLS | ALTERNATIVES)[name], LAYOUTS[layout], repeats, seed)
    return f"{(ours < 0.05).mean():.3f} ({(peer < 0.05).mean():.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["level", "power", "many"])
    options = parser.parse_args()
    for part, models in (("level", NULLS), ("power", ALTERNATIVES)):
        if options.only in (None, part):
            table = {
                layout: {
                    name: rates(name, layout, options.repeats, options.seed) for name in models
                }
                for layout in LAYOUTS
            }
            publish(f"groups {part}", pd.DataFrame(table).rename_axis("model"))
    if options.only in (None, "many"):
        rows = {}
        for name, model in NULLS.items():
            found = pvalues(
                name, model, lambda rng: rng.integers(1, 4, MANY_GROUPS), FEW_REPEATS, options.seed
            )
            rows[name] = ", ".join(f"{p:.2g}" for p in sorted(found[0]))
        publish("groups many", pd.Series(rows, name="p-values").rename_axis("model").to_frame())


if __name__ == "__main__":
    main()
