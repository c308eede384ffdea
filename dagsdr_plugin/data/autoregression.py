"""How many terms of time a set of series needs, beyond what their own past predicts."""

from math import log

import numpy as np

from ..arrays import Floats, Ints
from .seasons import residuals

# A term that each series has for itself costs this much for each, about twice what chance gains.
PART_PRICE = 2.5


def choose_terms(
    values: Floats, parts: list[Ints], fixed: Floats, blocks: list[Floats]
) -> list[int]:
    """Return how many of each block's first terms some column needs, by BIC.

    ``values[row, column, lag]`` are the columns, and ``parts`` the rows of each separate fit. A
    block is fitted beside the terms that are ``fixed``, and what is left of the other blocks.
    """
    n, size, _ = values.shape
    price, blocks = log(n) + PART_PRICE * (len(parts) - 1), list(blocks)
    for k, block in enumerate(blocks):
        base = np.hstack([np.ones((n, 1)), fixed, *blocks[:k], *blocks[k + 1 :]])
        costs = _deviances(values, parts, base, block)
        costs += price * np.arange(len(costs))[:, None]
        costs[1:] += 2 * log(size)  # Any one of the columns could gain by chance.
        blocks[k] = block[:, : costs.argmin(axis=0).max()]
    return [block.shape[1] for block in blocks]


def _deviances(values: Floats, parts: list[Ints], base: Floats, block: Floats) -> Floats:
    """Return each autoregression's deviance, by the number of the block's terms and by column."""
    n, size, width = values.shape
    sums = np.zeros((block.shape[1] + 1, size, width, width))
    for rows in parts:
        sides = np.c_[values[rows].reshape(len(rows), -1), block[rows]]
        rest, terms = np.split(residuals(sides, base[rows]), [size * width], axis=1)
        terms, triangle = np.linalg.qr(terms)
        terms = terms * (np.abs(np.diag(triangle)) > 1e-6)
        along = (terms.T @ rest).reshape(-1, size, width)
        rest = rest.reshape(-1, size, width)
        sums += np.einsum("rck,rcl->ckl", rest, rest)
        sums[1 : len(along) + 1] -= np.einsum("tck,tcl->tckl", along, along).cumsum(axis=0)
    precisions = np.linalg.inv(sums / n + 1e-13 * np.eye(width))[..., 0, 0]
    # With n in place of the degrees of freedom, short series would seem to need every term.
    freedom = max(n - len(parts) * (base.shape[1] + block.shape[1]), 1)
    return np.asarray(-freedom * np.log(np.abs(precisions)))
