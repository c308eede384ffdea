"""A cheap scan of each node's residual for the columns that its additive fit has missed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from ...arrays import Floats
from ...graph.graphs import Pair
from ...numerics.algebra import whiten
from .additive import NEAR_MISS, Additive, Regression
from .ordering import Parents
from .terms import Terms

# Residuals are cut at this many standard deviations, so that a few rows cannot decide.
LARGEST_RESIDUAL = 4.0
# So many nodes are scanned in one matrix product, and each for products with so many parents.
BATCH, MODIFIERS = 32, 6


def scan(
    additive: Additive, parents: Sequence[Parents], nodes: Sequence[int], level: float
) -> dict[Pair, float]:
    """Return the rough p-values of (column, node) that are under ``level``, by score tests.

    The column's slope and bend are tried on the residual, on its size, and on its product with
    each of the node's parents. The least p-value is multiplied by their number.
    """
    terms, found = additive.terms, {}
    bounded = terms.bounded.reshape(-1, terms.n)
    for start in range(0, len(nodes), BATCH):
        batch = nodes[start : start + BATCH]
        fits = [additive(node, parents[node]) for node in batch]
        blocks = [
            _probes(terms, node, parents[node], fit) for node, fit in zip(batch, fits, strict=True)
        ]
        scores = np.square(np.concatenate(blocks) @ bounded.T)
        scores = scores[:, ::2] + scores[:, 1::2]
        ends = np.cumsum([len(block) for block in blocks])[:-1]
        for node, fit, own in zip(batch, fits, np.split(scores, ends), strict=True):
            pvalues = chdtrc(2, own.max(axis=0, initial=0)) * max(len(own), 1)
            # A column that the additive fit nearly took, by any of its functions, is a suspect too.
            near = fit.changes > -NEAR_MISS * additive.parent_price
            pvalues[near] = np.minimum(pvalues[near], level / 2)
            for u in np.flatnonzero(pvalues < level).tolist():
                if u != node and u not in parents[node]:
                    found[u, node] = pvalues[u]
    return found


def _probes(terms: Terms, node: int, parents: Parents, fit: Regression) -> Floats:
    """Return functions of a node's residual, each of unit length, that no column should predict."""
    child = terms.children[node]
    if not len(child.responses):
        return np.empty((0, terms.n))
    rows = child.rows
    responses = child.responses[fit.scale, None] if child.continuous else child.responses[:2]
    factors = terms.bounded[sorted(parents)].take(rows, axis=2)
    design = whiten(
        np.concatenate([np.ones((1, len(rows))), terms.functions[fit.terms].take(rows, 1)])
    )
    residuals = responses.take(rows, axis=1)
    residuals -= residuals @ design.T @ design
    limit = LARGEST_RESIDUAL * residuals.std(axis=1, keepdims=True)
    residuals = residuals.clip(-limit, limit)
    probes = np.concatenate(
        [residuals, np.abs(residuals[:1]), residuals[0] * factors[:MODIFIERS, 0]]
    )
    # What the parents predict of a probe says nothing about another column.
    design = whiten(np.concatenate([design, factors.reshape(-1, len(rows))]))
    probes -= probes @ design.T @ design
    out = np.zeros((len(probes), terms.n))
    out[:, rows] = probes / (np.linalg.norm(probes, axis=1, keepdims=True) + 1e-12)
    return out
