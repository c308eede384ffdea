"""The quick score: a node is a sum of curves of its parents. One Gram matrix serves every fit.

A node's gain is -n log(1 - R^2) less its handicap, and its cost is its prices less its gain.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...numerics.algebra import combinations_of
from ...numerics.jit import compiled
from .terms import Terms

# A term costs this many times log n. A parent costs the second figure besides, and
# 2 log p, as if each node expected a few (Chen and Chen 2008).
TERM_PRICE, PARENT_PRICE = 0.5, 6.0
# Every function counts as measured with this error variance. An exact relation then has a finite
# gain, which is the same whichever of its columns is the child.
RIDGE = 1e-11
# A function that the others explain but for this share is left out.
COLLINEAR = 1e-8
# A new parent is proposed if it seems to gain this share of its price.
PROMISING = 0.5
# A change that would lose less than this many prices of a parent deserves a closer look.
NEAR_MISS = 0.25


class Regression(NamedTuple):
    """A node's additive fit.

    Attributes
    ----------
    terms : the rows of ``Terms.functions`` in the fit.
    scale : which of a continuous child's responses fits better.
    left : the share of that response's variance that the fit leaves.
    changes : for each column, roughly what adding it as a parent, or dropping it, would gain.
    """

    cost: float
    terms: Ints
    scale: int
    left: float
    changes: Floats

    def ranked(self, least: float) -> Ints:
        """Return the columns whose change would gain more than ``least``, best first."""
        columns = (self.changes > least).nonzero()[0]
        # Gains that agree to six decimals are tied, so that rounding error cannot order them.
        return columns.take(np.rint(self.changes.take(columns) * -1e6).argsort(kind="stable"))


class Additive:
    """Additive regressions of any node on any parents."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.term_price = TERM_PRICE * log(terms.n)
        self.parent_price = PARENT_PRICE + 2 * log(max(len(terms.children), 1))
        self.gram = terms.functions @ terms.functions.T
        self.gram.flat[:: len(self.gram) + 1] += RIDGE
        counts = [len(child.responses) for child in terms.children]
        responses = np.concatenate([child.responses for child in terms.children])
        self.cross = np.split(responses @ terms.functions.T, np.cumsum(counts)[:-1])

    def __call__(self, node: int, parents: frozenset[int]) -> Regression:
        terms, child = self.terms, self.terms.children[node]
        if not len(child.responses):  # The column is constant on these rows.
            return Regression(0.0, np.empty(0, int), 0, 1.0, np.full(len(terms.children), -np.inf))
        listed, cross, n = np.array(sorted(parents), np.int64), self.cross[node], terms.n
        # A continuous child has a fit on each of its scales. A discrete one's responses share one.
        handicaps = child.handicaps.tolist() or [0.0]
        width = len(cross) // len(handicaps)
        fits = []
        for scale, handicap in enumerate(handicaps):
            products = cross[scale : scale + width]
            net, left, taken, losses = _select(
                self.gram, products, terms.starts, terms.unordered, listed, child.entropy, n,
                self.term_price,
            )  # fmt: skip
            fits.append((handicap - net, scale, products, left, taken, losses))
        cost, scale, products, left, taken, losses = min(fits)
        chosen = taken.astype(np.int64)
        changes = _additions(
            self.gram, products, terms.starts, terms.unordered, chosen, left, child.entropy, n,
            self.term_price, self.parent_price,
        )  # fmt: skip
        changes[listed] = self.parent_price - losses
        return Regression(self.parent_price * len(parents) + cost, chosen, scale, left, changes)


@compiled
def sweep(matrix: Floats, k: int) -> None:
    """Bring term k into the regression that a symmetric matrix holds (Goodnight 1979)."""
    pivot = matrix[k, k]
    for i in range(len(matrix)):
        factor = matrix[k, i] / pivot
        for j in range(len(matrix) if i != k else 0):
            matrix[i, j] -= factor * matrix[k, j]
    for j in range(len(matrix)):
        matrix[k, j] = matrix[j, k] = matrix[k, j] / pivot
    matrix[k, k] = -1 / pivot


@compiled
def _gain(left: float, width: int, entropy: float, n: int) -> float:
    """Return the gain from leaving this much of ``width`` responses' unit variances.

    A discrete child's gain starts as Pearson's chi-square and ends at its entropy.
    """
    if not entropy:
        return -n * log(max(left, RIDGE))
    explained = n * max(width - left, 0.0)
    return entropy * explained / (explained + entropy * max(left, 0.0) / width + 1e-300)


@compiled
def _best_run(
    block: Floats, size: int, width: int, left: float, before: float, whole: bool, entropy: float,
    n: int, price: float,
) -> tuple[float, int]:  # fmt: skip
    """Return the net gain and length of the best run of a parent's next ``size`` functions.

    The first rows of ``block`` are their residual Gram matrix, and then their products with the
    responses' residuals. It is overwritten, by Cholesky's method. The fit so far has ``left``
    this much variance, and has gained ``before``.
    """
    best, length, paid = -np.inf, 0, 0.0
    for k in range(size):
        if block[k, k] > COLLINEAR:
            for i in range(k + 1, size):
                factor = block[k, i] / block[k, k]
                for j in range(i, size + width):
                    block[i, j] -= factor * block[k, j]
            for t in range(width):
                left -= block[k, size + t] ** 2 / block[k, k]
            paid += price * width
        net = _gain(left, width, entropy, n) - before - paid
        if net > best + 1e-9 and (not whole or k == size - 1):
            best, length = net, k + 1
    return best, length


@compiled
def _select(
    gram: Floats, cross: Floats, starts: Ints, unordered: Bools, parents: Ints, entropy: float,
    n: int, price: float,
) -> tuple[float, float, Floats, Floats]:  # fmt: skip
    """Sweep in each parent's first function, then runs of further ones for as long as they pay.

    Return the net gain, the variance left, the functions that are in, and the net loss from
    dropping each parent. For a parent's functions with coefficients c and their covariance V, the
    sum of squares lost is Wald's ``c' V^-1 c``.
    """
    # The parents' functions are numbered from 0. Parent b has ``low[b]`` to before ``low[b + 1]``.
    width, size, counts = len(cross), 0, np.zeros((3, len(parents) + 1))
    low, have, wanted = counts[0], counts[1], counts[2]
    for b in range(len(parents)):
        count = starts[parents[b] + 1] - starts[parents[b]]
        have[b], wanted[b] = size, size + (count if unordered[parents[b]] else min(count, 1))
        low[b + 1] = size = size + count
    index, taken = np.zeros(size), np.zeros(size)
    for b in range(len(parents)):
        for k in range(int(low[b]), int(low[b + 1])):
            index[k] = starts[parents[b]] + k - low[b]
    # Their Gram matrix, bordered by the responses.
    matrix, block = np.zeros((size + width, size + width)), np.zeros((size + width, size + width))
    for i in range(size):
        for j in range(size):
            matrix[i, j] = gram[int(index[i]), int(index[j])]
        for t in range(width):
            matrix[i, size + t] = matrix[size + t, i] = cross[t, int(index[i])]
    for t in range(size, size + width):
        matrix[t, t] = 1 + RIDGE
    left, gain, chosen, n_taken = 0.0, 0.0, 0, 0
    while chosen >= 0:
        for b in range(len(parents)):
            for k in range(int(have[b]), int(wanted[b])):
                if matrix[k, k] > COLLINEAR:
                    sweep(matrix, k)
                    taken[k], n_taken = 1.0, n_taken + 1
            have[b] = wanted[b]
        left, best, chosen, length = 0.0, 0.0, -1, 0
        for t in range(size, size + width):
            left += matrix[t, t]
        gain = _gain(left, width, entropy, n)
        for b in range(len(parents)):
            first, count = int(have[b]), int(low[b + 1] - have[b])
            for i in range(count):
                for j in range(count + width):
                    block[i, j] = matrix[first + i, first + j if j < count else size + j - count]
            net, run = _best_run(block, count, width, left, gain, False, entropy, n, price)
            if net > best:
                best, chosen, length = net, b, run
        wanted[chosen] += length
    terms, losses = np.zeros(n_taken), np.zeros(len(parents))
    n_taken = 0
    for b in range(len(parents)):
        first, last, loss, before = int(low[b]), int(low[b + 1]), 0.0, n_taken
        # Elimination within the parent's own rows, which no other parent's loss reads.
        for k in range(first, last):
            if taken[k]:
                terms[n_taken], n_taken = index[k], n_taken + 1
                for i in range(k + 1, last):
                    factor = matrix[k, i] / matrix[k, k]
                    for j in range(i, size + width):
                        matrix[i, j] -= factor * matrix[k, j]
                for t in range(size, size + width):
                    loss -= matrix[k, t] * matrix[k, t] / matrix[k, k]
        saved = price * width * (n_taken - before)
        losses[b] = gain - _gain(left + loss, width, entropy, n) - saved
    return gain - price * width * n_taken, left, terms, losses


@compiled
def _additions(
    gram: Floats, cross: Floats, starts: Ints, unordered: Bools, terms: Ints, left: float,
    entropy: float, n: int, term_price: float, parent_price: float,
) -> Floats:  # fmt: skip
    """Return the net gain of adding each column to a fit, or -inf where it plainly has none."""
    size, width, total = len(terms), len(cross), len(gram)
    # Row i becomes every function's product with the i-th orthonormalised term.
    along, scores = np.zeros((size, total)), np.zeros((width, total))
    explained, squares, norms = np.zeros(total), np.zeros(total), np.zeros(size)
    for i in range(size):
        own = terms[i]
        for f in range(total):
            along[i, f] = gram[own, f]
        for j in range(i):
            factor = along[j, own]
            for f in range(total):
                along[i, f] -= factor * along[j, f]
        norms[i] = norm = 1 / sqrt(max(along[i, own], RIDGE))
        for f in range(total):
            along[i, f] *= norm
            explained[f] += along[i, f] * along[i, f]
    for t in range(width):
        for f in range(total):
            scores[t, f] = cross[t, f]
        for i in range(size):
            factor = scores[t, terms[i]] * norms[i]
            for f in range(total):
                scores[t, f] -= factor * along[i, f]
        for f in range(total):
            squares[f] += scores[t, f] * scores[t, f]
    changes, unit = np.zeros(len(starts) - 1), n * width / max(left, RIDGE)
    gain = _gain(left, width, entropy, n)
    for u in range(len(changes)):
        first = starts[u]
        count = starts[u + 1] - first
        running, best, changes[u] = 0.0, 0.0, -np.inf
        for f in range(first, first + count):
            running += unit * squares[f] / max(1 - explained[f], COLLINEAR)
            running -= PROMISING * term_price * width
            best = max(best, running)
        if best > PROMISING * parent_price:
            block = np.zeros((count, count + width))
            for i in range(count):
                for j in range(i, count):
                    block[i, j] = gram[first + i, first + j]
                for t in range(width):
                    block[i, count + t] = scores[t, first + i]
            for k in range(size):
                for i in range(count):
                    for j in range(i, count):
                        block[i, j] -= along[k, first + i] * along[k, first + j]
            whole = unordered[u]
            net = _best_run(block, count, width, left, gain, whole, entropy, n, term_price)[0]
            changes[u] = net - parent_price
    return changes


def fitted(gram: Floats, cross: Floats, functions: Floats, terms: Ints) -> Floats:
    """Return the responses' least-squares fits on some of the functions."""
    # The terms were chosen so that none is collinear with the others.
    weights = np.linalg.solve(gram[terms[:, None], terms], cross.take(terms, axis=1).T)
    return combinations_of(
        functions.take(terms, axis=0), np.ascontiguousarray(weights.T, np.float64)
    )
