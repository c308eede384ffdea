"""Interactions: products of two factors' leading functions, or of three columns."""

from functools import partial
from math import comb, log, sqrt

import numpy as np

from ..arrays import Floats, Ints, Singles
from ..numerics.algebra import column_squares, rough_gram
from ..numerics.jit import compiled
from .conditioning import ConditioningSet
from .factors import LEADING
from .scans import ENTRY_GAIN, POOLED_Z, ROUND_SHARE, Proposal, Residuals, best_run

# Products of three columns are scanned up to this many columns.
TRIPLES_UP_TO = 10


class Products:
    """The products that a design has, and score tests of the others."""

    def __init__(self, given: ConditioningSet) -> None:
        self.given = given
        self._any_taken = False
        # Among factors known to interact, a pair is no longer one candidate among many.
        self._involved: set[int] = set()
        # For each two leading functions, one over their score's variance; 0 if no candidate.
        self._precisions = np.empty((0, 0))

    def proposals(self, residuals: Residuals) -> list[Proposal]:
        """Return the pairs of factors whose products gain enough, best first."""
        given, unit = self.given, residuals.scaled
        if (size := len(given.factors)) < 2:
            return []
        if not len(self._precisions):
            self._precisions = _precisions(given, residuals)
        squares = np.array([rough_gram(given.leading, unit[t], False) for t in range(len(unit))])
        entry = ENTRY_GAIN + 2 * log(len(unit))
        found, excess, count = _scan_pairs(
            squares, self._precisions, given.starts, given.degrees, entry
        )
        best = squares.max(axis=0) if len(found) and len(unit) > 1 else squares[0]
        proposals: list[Proposal] = []
        entry += 2 * log(comb(size, 2))
        for gain, *rest in sorted(found.tolist(), reverse=True):
            f, g, degree = map(int, rest)
            if gain < entry and not self._involved >= {f, g}:
                continue
            self._involved |= {f, g}
            # The first product may be bilinear and exact. Any more hint at a rough surface.
            plain = (
                not (self._any_taken or proposals)
                and given.factors[f].scalar
                and given.factors[g].scalar
                and best[given.starts[f], given.starts[g]] > (1 - ROUND_SHARE) * gain
            )
            take = partial(self._take_pair, best, f, g, 1 if plain else degree)
            proposals.append(Proposal(gain, (f, g), not plain, take))
        if proposals or size < 3 or excess <= max(POOLED_Z * sqrt(2 * count), residuals.material):
            return proposals
        # Products too weak to be seen in any one pair can still be seen in all together. They are
        # too many to take, and so are left to an index and to neighbours.
        nothing = np.empty((0, given.n))
        return [Proposal(excess, tuple(range(size)), True, lambda room: nothing)]

    def _take_pair(self, squares: Floats, f: int, g: int, degree: int, room: int) -> Floats:
        """Return each product that scores above chance, in at most half of the room."""
        self._any_taken, factors = True, self.given.factors
        first, second = (
            factors[h].leading[: degree if factors[h].scalar else None] for h in (f, g)
        )
        row, column = self.given.starts[f], self.given.starts[g]
        part = np.s_[row : row + len(first), column : column + len(second)]
        price, room = 1.0, (room + 1) // 2
        if len(first) * len(second) > room:  # A cut between equal scores would depend on order.
            price = max(price, np.sort(squares[part], axis=None)[-room - 1] * 1.0001)
        i, j = np.nonzero(chosen := squares[part] > price)
        self._precisions[part][chosen] = 0
        out = np.empty((len(i), self.given.n))
        for term, u, v in zip(out, i.tolist(), j.tolist(), strict=True):
            np.multiply(first[u], second[v], term)
        return out


def triples(given: ConditioningSet, residual: Floats) -> list[Proposal]:
    """Propose the best product of three columns, which no scan of pairs need see."""
    if not 3 <= (size := len(given.linear)) <= TRIPLES_UP_TO:
        return []
    rows = given.starts[given.scalars]
    gain, i, j, k = _scan_triples(given.leading, rows, residual.astype(np.float32))
    if gain < 2 * ENTRY_GAIN + 2 * log(comb(size, 3)):
        return []
    term = given.linear[i] * given.linear[j] * given.linear[k]
    return [Proposal(gain, (), False, lambda room: term[None])]


def _precisions(given: ConditioningSet, residuals: Residuals) -> Floats:
    """Invert the variances of the scores of products of two leading functions.

    Half of a row's variance comes from its own square, or noisy corners would buy terms.
    """
    unit = residuals.scaled
    noise = 0.5 + column_squares(unit) * (0.5 * residuals.caution / len(unit))
    variances = rough_gram(given.leading, noise, True)
    # Two levels that never meet have no product.
    return np.asarray((variances > 1e-30) / (variances + 1e-300))


@compiled
def _scan_pairs(
    squares: Floats, precisions: Floats, starts: Ints, degrees: Ints, entry: float
) -> tuple[Floats, float, int]:
    """Return rows of a gain over ``entry``, its two factors, and the last degree of its run.

    ``squares[t, i, j]`` holds residual t's score on the product of leading functions i and j. Where
    i's factor is before j's it becomes the squared score over its variance, or 0 if the product is
    no candidate. A product's degree is the larger of its functions'. The other values are by how
    much all candidates' scores exceed chance, and their number.
    """
    size = len(starts) - 1
    found, n_found, excess, count = np.zeros((size * size, 4)), 0, 0.0, 0
    for f in range(size):
        for g in range(f + 1, size):
            sums, counts = np.zeros((len(squares), LEADING)), np.zeros(LEADING)
            for i in range(starts[f], starts[f + 1]):
                for j in range(starts[g], starts[g + 1]):
                    degree = max(degrees[i], degrees[j])
                    for t in range(len(squares)):
                        squares[t, i, j] *= squares[t, i, j] * precisions[i, j]
                        sums[t, degree - 1] += squares[t, i, j]
                    if precisions[i, j]:
                        counts[degree - 1] += 1
                        excess, count = excess + squares[0, i, j] - 1, count + 1
            gain, last = best_run(sums, counts)
            found[n_found, 0], found[n_found, 1], found[n_found, 2] = gain, f, g
            found[n_found, 3] = last
            n_found += gain > entry
    return found[:n_found], excess, count


@compiled
def _scan_triples(leading: Singles, rows: Ints, residual: Singles) -> tuple[float, int, int, int]:
    """Return the largest squared score of a product of three of the ``rows``, and which three."""
    best = (0.0, 0, 0, 0)
    for i in range(len(rows)):
        for j in range(i):
            for k in range(j):
                u, v, w = rows[i], rows[j], rows[k]
                score, length = np.float32(0), np.float32(1e-30)
                for a in range(len(residual)):
                    term = leading[u, a] * leading[v, a] * leading[w, a]
                    score, length = score + term * residual[a], length + term * term
                if score * score > best[0] * length:
                    best = (np.float64(score * score / length), i, j, k)
    return best
