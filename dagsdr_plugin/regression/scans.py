"""Score tests that ask a residual which terms it still needs.

Residuals arrive scaled to unit variance, so a term's squared score (sum of term times residual)^2
/ (sum of term^2) is chi-square on one degree of freedom where nothing is left to find. The *gain*
of q terms whose squared scores add up to s is s - q - q log(s / q), about -2 log p. Terms are
taken in *runs* from the smoothest on, as in Neyman's smooth test with a data-driven length.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

from ..arrays import Floats
from ..numerics.jit import compiled

# The gain that admits terms, before the allowance 2 log m for the best of m candidates.
ENTRY_GAIN = 3.0
# A run ends where terms stop paying this price. Below AIC's 2, so that the fit undersmooths:
# bias that two variables share is what makes a test reject a true null.
TERM_PRICE = 1.5
# A round leaves out what gains less than this share of its best: it may be the same signal.
ROUND_SHARE = 0.3
# The sum of many squared scores admits them all if it exceeds chance by so many deviations.
POOLED_Z = 2.5


class Residuals(NamedTuple):
    """What a round scans.

    Attributes
    ----------
    scaled : the residuals, one a row, each of variance 1. In a long table it is less, which
        discounts every squared score.
    caution : the factor that turns a row's square into the variance that a scan should allow for.
    material : the gain, so discounted, of a misfit that could mislead the test.
    """

    scaled: Floats
    caution: float
    material: float


class Proposal(NamedTuple):
    """Terms that a scan asks for.

    Attributes
    ----------
    factors : those of which the terms are functions.
    rough : whether the terms hint at more than a few terms can hold.
    take : returns the terms, at most so many, and notes that the design has them.
    """

    gain: float
    factors: tuple[int, ...]
    rough: bool
    take: Callable[[int], Floats]


@compiled
def best_run(scores: Floats, counts: Floats) -> tuple[float, int]:
    """Return the best gain of a leading run of groups of terms, and how many groups to take.

    ``scores[t, g]`` is residual t's summed squared score on the ``counts[g]`` terms of group g.
    A run of q terms pays log q, as it is one of many.
    """
    best, length = 0.0, 0
    for t in range(len(scores)):
        total = terms = gain = profit = 0.0
        take = 0
        for g in range(len(counts)):
            total += scores[t, g]
            terms += counts[g]
            if total > terms + gain:
                evidence = total - terms - terms * log(total / terms) - log(terms)
                if evidence > gain:
                    gain, take = evidence, g + 1
            if total - TERM_PRICE * terms > profit:
                profit, take = total - TERM_PRICE * terms, g + 1
        if gain > best:
            best, length = gain, take
    return best, length
