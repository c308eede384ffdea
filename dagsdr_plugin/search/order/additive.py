"""The quick score: a node is a sum of curves of its parents. One Gram matrix serves every fit.

A node's gain is -n log(1 - R^2) less its handicap, and its cost is its prices less its gain.
"""

from math import log
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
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
        columns = np.flatnonzero(self.changes > least)
        return columns[np.argsort(-self.changes[columns].round(6), kind="stable")]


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
        return Regression(
            *_regress(
                self.gram, self.cross[node], terms.starts, terms.unordered,
                np.array(sorted(parents), np.int64), child.handicaps, child.entropy, terms.n,
                self.term_price, self.parent_price,
            )
        )  # fmt: skip


@compiled
def sweep(matrix: Floats, k: int) -> None:
    """Bring term k into the regression that a symmetric matrix holds (Goodnight 1979)."""
    pivot, row = matrix[k, k], matrix[k].copy()
    for i in range(len(matrix)):
        factor = row[i] / pivot
        for j in range(len(matrix)):
            matrix[i, j] -= factor * row[j]
    for j in range(len(matrix)):
        matrix[k, j] = matrix[j, k] = row[j] / pivot
    matrix[k, k] = -1 / pivot


@compiled
def _gain(left: float, width: int, entropy: float, n: int) -> float:
    """Return the gain from leaving this much of ``width`` responses' unit variances.

    A discrete child's gain starts as Pearson's chi-square and ends at its entropy.
    """
    if not entropy:
        return -n * np.log(max(left, RIDGE))  # type: ignore[no-any-return]
    explained = n * max(width - left, 0.0)
    return entropy * explained / (explained + entropy * max(left, 0.0) / width + 1e-300)


@compiled
def _best_run(
    block: Floats, size: int, width: int, left: float, whole: bool, entropy: float, n: int,
    price: float,
) -> tuple[float, int]:  # fmt: skip
    """Return the net gain and length of the best run of a parent's next ``size`` functions.

    The first rows of ``block`` are their residual Gram matrix, and then their products with the
    responses' residuals. It is overwritten, by Cholesky's method.
    """
    before, best, length, paid = _gain(left, width, entropy, n), -np.inf, 0, 0.0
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
    matrix: Floats, bounds: Ints, whole: Bools, width: int, entropy: float, n: int, price: float,
) -> tuple[float, Bools]:  # fmt: skip
    """Sweep in each parent's first function, then runs of further ones for as long as they pay.

    The last ``width`` rows of ``matrix`` are the responses. Return the net gain, and what is in.
    """
    size = len(matrix) - width
    taken, have, block = np.zeros(size, np.bool_), bounds[:-1].copy(), np.empty(matrix.shape)
    wanted = have.copy()
    for b in range(len(have)):
        wanted[b] = bounds[b + 1] if whole[b] else min(have[b] + 1, bounds[b + 1])
    while True:
        for b in range(len(have)):
            for k in range(have[b], wanted[b]):
                if matrix[k, k] > COLLINEAR:
                    sweep(matrix, k)
                    taken[k] = True
            have[b] = wanted[b]
        left, best, chosen, length = 0.0, 0.0, -1, 0
        for t in range(size, size + width):
            left += matrix[t, t]
        for b in range(len(have)):
            count = bounds[b + 1] - have[b]
            for i in range(count):
                for j in range(count + width):
                    block[i, j] = matrix[
                        have[b] + i, have[b] + j if j < count else size + j - count
                    ]
            net, run = _best_run(block, count, width, left, False, entropy, n, price)
            if net > best:
                best, chosen, length = net, b, run
        if chosen < 0:
            return _gain(left, width, entropy, n) - price * width * taken.sum(), taken
        wanted[chosen] += length


@compiled
def _regress(
    gram: Floats, cross: Floats, starts: Ints, unordered: Bools, parents: Ints, handicaps: Floats,
    entropy: float, n: int, term_price: float, parent_price: float,
) -> tuple[float, Ints, int, float, Floats]:  # fmt: skip
    """Return the fields of a ``Regression``."""
    bounds, whole = np.zeros(len(parents) + 1, np.int64), np.empty(len(parents), np.bool_)
    for b, u in enumerate(parents):
        bounds[b + 1], whole[b] = bounds[b] + starts[u + 1] - starts[u], unordered[u]
    size, width = bounds[-1], 1 if len(handicaps) else len(cross)
    index = np.empty(size, np.int64)
    for b, u in enumerate(parents):
        for k in range(bounds[b], bounds[b + 1]):
            index[k] = starts[u] + k - bounds[b]
    best, scale, swept, taken = -np.inf, 0, gram, whole
    for s in range(max(len(handicaps), 1)):
        matrix = _bordered(gram, cross[s : s + width], index)
        net, chosen = _select(matrix, bounds, whole, width, entropy, n, term_price)
        net -= handicaps[s] if len(handicaps) else 0.0
        if net > best:
            best, scale, swept, taken = net, s, matrix, chosen
    places = np.flatnonzero(taken)
    terms, left = index[places], 0.0
    for t in range(size, size + width):
        left += swept[t, t]
    changes = _additions(
        gram, cross[scale : scale + width], starts, unordered, terms, left, entropy, n, term_price,
        parent_price,
    )  # fmt: skip
    for b, u in enumerate(parents):
        own = places[(places >= bounds[b]) & (places < bounds[b + 1])]
        loss = _wald(swept, own, width)
        lost = _gain(left, width, entropy, n) - _gain(left + loss, width, entropy, n)
        changes[u] = parent_price + term_price * width * len(own) - lost
    return parent_price * len(parents) - best, terms, scale, left, changes


@compiled
def _wald(swept: Floats, own: Ints, width: int) -> float:
    """Return the sum of squares that would be lost without these terms of a swept matrix."""
    size, first = len(own), len(swept) - width
    block = np.zeros((size + width, size + width))
    for i in range(size):
        for j in range(size):
            block[i, j] = -swept[own[i], own[j]]
        for t in range(width):
            block[i, size + t] = block[size + t, i] = swept[own[i], first + t]
    for k in range(size):
        sweep(block, k)
    loss = 0.0
    for t in range(size, size + width):
        loss -= block[t, t]
    return loss


@compiled
def _additions(
    gram: Floats, cross: Floats, starts: Ints, unordered: Bools, terms: Ints, left: float,
    entropy: float, n: int, term_price: float, parent_price: float,
) -> Floats:  # fmt: skip
    """Return the net gain of adding each column to a fit, or -inf where it plainly has none."""
    size, width, total = len(terms), len(cross), len(gram)
    # Row i becomes every function's product with the i-th orthonormalised term.
    along, scores = np.empty((size, total)), cross.copy()
    for i in range(size):
        row, own = along[i], terms[i]
        source = gram[own]
        for f in range(total):
            row[f] = source[f]
        for j in range(i):
            factor, earlier = along[j, own], along[j]
            for f in range(total):
                row[f] -= factor * earlier[f]
        norm = 1 / np.sqrt(max(row[own], RIDGE))
        for f in range(total):
            row[f] *= norm
        for t in range(width):
            factor, score = scores[t, own] * norm, scores[t]
            for f in range(total):
                score[f] -= factor * row[f]
    remaining, squares = np.ones(total), np.zeros(total)
    for i in range(size):
        for f in range(total):
            remaining[f] -= along[i, f] * along[i, f]
    for t in range(width):
        for f in range(total):
            squares[f] += scores[t, f] * scores[t, f]
    changes = np.full(len(starts) - 1, -np.inf)
    block, unit = np.empty((64, 64 + width)), n * width / max(left, RIDGE)
    for u in range(len(changes)):
        first = starts[u]
        count = starts[u + 1] - first
        running = best = 0.0
        for f in range(first, first + count):
            running += unit * squares[f] / max(remaining[f], COLLINEAR)
            running -= PROMISING * term_price * width
            best = max(best, running)
        if best > PROMISING * parent_price:
            for i in range(count):
                for j in range(i, count):
                    block[i, j] = gram[first + i, first + j]
                for t in range(width):
                    block[i, count + t] = scores[t, first + i]
            for k in range(size):
                part = along[k, first : first + count]
                for i in range(count):
                    for j in range(i, count):
                        block[i, j] -= part[i] * part[j]
            net = _best_run(block, count, width, left, unordered[u], entropy, n, term_price)[0]
            changes[u] = net - parent_price
    return changes


@compiled
def fitted(gram: Floats, cross: Floats, functions: Floats, terms: Ints) -> Floats:
    """Return the responses' least-squares fits on some of the functions."""
    size, width = len(terms), len(cross)
    matrix, out = _bordered(gram, cross, terms), np.zeros((width, functions.shape[1]))
    for k in range(size):
        sweep(matrix, k)
    for t in range(width):
        for k in range(size):
            weight, row = matrix[size + t, k], functions[terms[k]]
            for a in range(len(row)):
                out[t, a] += weight * row[a]
    return out


@compiled
def _bordered(gram: Floats, cross: Floats, terms: Ints) -> Floats:
    """Return the Gram matrix of some functions and, after them, the responses."""
    size, width = len(terms), len(cross)
    matrix = np.zeros((size + width, size + width))
    for i in range(size):
        for j in range(size):
            matrix[i, j] = gram[terms[i], terms[j]]
        for t in range(width):
            matrix[i, size + t] = matrix[size + t, i] = cross[t, terms[i]]
    for t in range(size, size + width):
        matrix[t, t] = 1 + RIDGE
    return matrix
