"""One term of an additive model, y = f(x) + g1(z1) + ... + gk(zk) + noise, by least squares.

The partial residuals are f(x) + noise (Hastie and Tibshirani, Generalized Additive Models, 1990).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints

# Wild residuals would hide a curve. They are pulled in to one range beyond these quantiles, which
# for normal noise is five standard deviations, and the fit is repeated so many times (Huber, 1981).
BULK, ROBUST_STEPS = (0.05, 0.95), 3
# The functions have unit length, so this ridge matters only where they are collinear.
RIDGE = 1e-9


class Term(NamedTuple):
    """The coefficients of x's leading functions, White's covariance of them, and the residuals.

    ``explained`` is the share of the response's variance, beside the others, that x explains.
    """

    coefficients: Floats
    covariance: Floats
    noise: Floats
    explained: float


class Model:
    """x's functions with the others' taken out, as in the theorem of Frisch, Waugh and Lovell.

    Each group's mean is taken out too. With ``whole`` every function of x is used, as for a
    category; otherwise as many as the BIC chooses.
    """

    def __init__(self, own: Floats, others: Sequence[Floats], groups: Ints | None, whole: bool):
        self.whole = whole
        self.groups = np.zeros(own.shape[1], int) if groups is None else groups
        self.others = self._centred(np.vstack([own[:0], *others]))
        self.inverse = np.linalg.inv(_gram(self.others))
        self.own = self._free(own)
        self.gram = _gram(self.own)

    def _centred(self, rows: Floats) -> Floats:
        sizes = np.bincount(self.groups).clip(1)
        means = [(np.bincount(self.groups, row) / sizes)[self.groups] for row in rows]
        return rows - np.reshape(means, rows.shape)

    def _free(self, rows: Floats) -> Floats:
        rows = self._centred(rows)
        return np.asarray(rows - rows @ self.others.T @ self.inverse @ self.others)

    def term(self, response: Floats, robust: bool) -> Term:
        """Fit x's term. With ``robust``, outliers weigh less, but keep their residuals."""
        term, excess = self._term(response), np.zeros(len(response))
        for _ in range(ROBUST_STEPS * robust):
            noise = term.noise + excess
            low, high = np.quantile(noise, BULK)
            excess = noise - noise.clip(2 * low - high, 2 * high - low)
            if not excess.any():
                return term._replace(noise=noise)
            term = self._term(response - excess)
        return term._replace(noise=term.noise + excess)

    def _term(self, response: Floats) -> Term:
        (response,), n = self._free(response[None]), len(response)
        gains = np.linalg.solve(np.linalg.cholesky(self.gram), self.own @ response) ** 2
        left = (1 - gains.cumsum() / (response @ response or 1)).clip(RIDGE)
        bic = n * np.log(left) + np.log(n) * np.arange(len(left))
        count = len(left) if self.whole else int(bic.argmin()) + 1
        weights = np.linalg.inv(self.gram[:count, :count]) @ self.own[:count]
        coefficients = weights @ response
        noise = response - coefficients @ self.own[:count]
        influence = weights * noise
        return Term(coefficients, influence @ influence.T, noise, float(1 - left[count - 1]))


def _gram(functions: Floats) -> Floats:
    return np.asarray(functions @ functions.T + RIDGE * np.eye(len(functions)))
