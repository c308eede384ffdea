"""Interactions: products of two factors' leading functions, or of three columns."""

from functools import partial
from math import comb, log, sqrt

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import rough_gram
from ..numerics.jit import compiled
from .factors import Factors
from .scans import ENTRY_GAIN, POOLED_Z, ROUND_SHARE, Proposal, Residuals, best_run

# Products of three columns are scanned up to this many columns.
TRIPLES_UP_TO = 10


class Products:
    """The products that a design has, and score tests of the others.

    ``pairs`` lists the factors that interact, in their order of entry.
    """

    def __init__(self) -> None:
        self.pairs: list[tuple[int, int]] = []
        # Among factors known to interact, a pair is no longer one candidate among many.
        self._involved: set[int] = set()
        # For each two leading functions, one over their score's variance; 0 if no candidate.
        self._precisions = np.empty((0, 0))

    def proposals(self, factors: Factors, residuals: Residuals) -> list[Proposal]:
        """Return the pairs of factors whose products gain enough, best first."""
        if (size := len(factors.bases)) < 2:
            return []
        unit = residuals.scaled
        if len(self._precisions) < len(factors.leading):
            self._weigh(factors, residuals)
        squares = np.square([rough_gram(factors.leading, residual, False) for residual in unit])
        squares *= self._precisions
        best = squares[0] if len(unit) == 1 else squares.max(axis=0)
        entry = ENTRY_GAIN + 2 * log(len(unit))
        found, excess, count = _scan_pairs(squares, factors.starts, factors.degrees, entry)
        proposals: list[Proposal] = []
        self._involved.update(*self.pairs)
        for gain, *rest in sorted(found.tolist(), reverse=True):
            f, g, degree = map(int, rest)
            if gain < entry + 2 * log(comb(size, 2)) and not self._involved >= {f, g}:
                continue
            self._involved |= {f, g}
            # The first product may be bilinear and exact. Any more hint at a rough surface.
            plain = not (self.pairs or proposals) and factors.scalar[f] and factors.scalar[g]
            plain = plain and best[factors.starts[f], factors.starts[g]] > (1 - ROUND_SHARE) * gain
            take = partial(self._take_pair, factors, best, f, g, 1 if plain else degree)
            proposals.append(Proposal(gain, (f, g), not plain, take))
        if (
            not proposals
            and size > 2
            and excess > max(POOLED_Z * sqrt(2 * count), residuals.material)
        ):
            # Products too weak to be seen in any one pair can still be seen in all together.
            take = partial(self._take, factors, best, 0, 0, ENTRY_GAIN)
            return [Proposal(excess, tuple(range(size)), True, take)]
        return proposals

    def _weigh(self, factors: Factors, residuals: Residuals) -> None:
        """Take half of a score's variance from the rows, or noisy corners would buy terms."""
        unit, known = residuals.scaled, len(self._precisions)
        noise = 0.5 + np.einsum("ij,ij->j", unit, unit) * (0.5 * residuals.discount / len(unit))
        variances = rough_gram(factors.leading, noise, True)
        owners = np.repeat(np.arange(len(factors.bases)), factors.starts[1:] - factors.starts[:-1])
        # Two levels that never meet have no product.
        candidate = (owners[:, None] < owners) & (variances > 1e-30)
        candidate[:known, :known] &= self._precisions > 0
        self._precisions = candidate / (variances + 1e-30)

    def _take_pair(
        self, factors: Factors, squares: Floats, f: int, g: int, degree: int, room: int
    ) -> Floats:
        if (f, g) not in self.pairs:
            self.pairs.append((f, g))
        first, second = (factors.up_to(h, degree) for h in (f, g))
        # Every product that scores above chance; one pair leaves half of the room to the others.
        return self._take(
            factors, squares[first, second], first.start, second.start, 1.0, (room + 1) // 2
        )

    def _take(
        self, factors: Factors, squares: Floats, row: int, column: int, price: float, room: int
    ) -> Floats:
        if squares.size > room:  # A cut between equal scores would depend on their order.
            price = max(price, np.sort(squares, axis=None)[-room - 1] * 1.0001)
        i, j = np.nonzero(squares > price)
        i, j = i + row, j + column
        self._precisions[i, j] = 0
        _multiply(factors.leading, i, j, out := np.empty((len(i), factors.leading.shape[1])))
        return out


def triples(linear: Floats, residual: Floats) -> list[Proposal]:
    """Propose the best product of three columns, which no scan of pairs need see."""
    if not 3 <= len(linear) <= TRIPLES_UP_TO:
        return []
    gain, *three = _scan_triples(linear, residual)
    if gain < 2 * ENTRY_GAIN + 2 * log(comb(len(linear), 3)):
        return []
    return [Proposal(gain, (), False, lambda room: linear[three].prod(axis=0)[None])]


@compiled
def _multiply(rows: Floats, first: Ints, second: Ints, out: Floats) -> None:
    for k in range(len(first)):
        i, j = first[k], second[k]
        for a in range(rows.shape[1]):
            out[k, a] = rows[i, a] * rows[j, a]


@compiled
def _scan_pairs(
    squares: Floats, starts: Ints, degrees: Ints, entry: float
) -> tuple[Floats, float, int]:
    """Return rows of a gain over ``entry``, its two factors, and the last degree of its run.

    ``squares[t, i, j]`` is residual t's squared score on the product of leading functions i and j,
    or 0 if that is no candidate. A product's degree is the larger of its functions'. The other
    values are by how much all candidates' scores exceed chance, and their number.
    """
    size, top = len(starts) - 1, 0
    for i in range(len(degrees)):
        top = max(top, degrees[i])
    found, n_found, excess, count = np.empty((size * size, 4)), 0, 0.0, 0
    for f in range(size):
        for g in range(f + 1, size):
            sums, counts = np.zeros((len(squares), top)), np.zeros(top)
            for i in range(starts[f], starts[f + 1]):
                for j in range(starts[g], starts[g + 1]):
                    if squares[0, i, j] > 0:
                        degree = max(degrees[i], degrees[j])
                        counts[degree - 1] += 1
                        excess, count = excess + squares[0, i, j] - 1, count + 1
                        for t in range(len(squares)):
                            sums[t, degree - 1] += squares[t, i, j]
            gain, last = best_run(sums, counts)
            row = found[n_found]
            row[0], row[1], row[2], row[3] = gain, f, g, last
            n_found += gain > entry
    return found[:n_found], excess, count


@compiled
def _scan_triples(linear: Floats, residual: Floats) -> tuple[float, int, int, int]:
    """Return the largest squared score of a product of three rows, and those rows."""
    best = (0.0, 0, 0, 0)
    for i in range(len(linear)):
        for j in range(i):
            for k in range(j):
                score, length = 0.0, 1e-300
                for a in range(len(residual)):
                    term = linear[i, a] * linear[j, a] * linear[k, a]
                    score, length = score + term * residual[a], length + term * term
                if score * score > best[0] * length:
                    best = (score * score / length, i, j, k)
    return best
