"""What is computed once per column: its levels, normal scores and standardised values."""

from functools import cached_property
from math import isqrt
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats
from ..numerics.sorting import levels_of, mid_ranks

# Standardised values beyond this are compressed logarithmically, so that squares stay finite.
LARGEST_VALUE = 1e12
# A category with more levels than this is never multiplied by another column: too many terms.
MAX_PRODUCT_LEVELS = 24


def _standardised(distinct: Floats) -> Floats:
    """Centre and scale sorted values by their own median and quartiles."""
    last, values = len(distinct) - 1, distinct / 2  # Differences must stay finite.
    centre = values[last // 2] / 2 + values[last - last // 2] / 2
    scale = values[last - (last + 1) // 4] - values[(last + 1) // 4]
    with np.errstate(all="ignore"):  # A constant has no scale, and a far value may overflow.
        values = (values - centre) / scale
    if values[0] < -LARGEST_VALUE or values[last] > LARGEST_VALUE:
        far = np.abs(values) > LARGEST_VALUE
        excess = np.log(np.minimum(np.abs(values[far]) / LARGEST_VALUE, 1e300))
        values[far] = np.copysign(LARGEST_VALUE * (1 + excess), values[far])
    return np.asarray(values)


def _compressed(values: Floats, counts: Floats) -> tuple[Floats, float]:
    """Pull in the tails of sorted levels by arcsinh; return the rows' summed log slope too."""
    low, high = values[len(values) // 4], values[-1 - len(values) // 4]
    scale = max(high - low, 1e-100)
    centred = (values - (low + high) / 2) / scale
    return np.arcsinh(centred), -counts.dot(np.log(np.sqrt(1 + centred * centred) * scale))


def mean_log_slope(values: Floats, scores: Floats, below: Floats) -> float:
    """Estimate the rows' mean of log(d scores / d values) from spacings of the sorted levels.

    Spacings misjudge a heavy tail, so they are taken after a compression whose slope is known.
    """
    counts, twice_ranks = below[1:] - below[:-1], below[1:] + below[:-1]
    values, done = _compressed(values, counts)
    scores, undone = _compressed(scores, counts)
    # Spacings of about 2 sqrt(n) levels balance the estimate's noise against its bias.
    levels, reach = np.arange(len(values)), max(1, isqrt(len(values)))
    low, high = np.maximum(levels - reach, 0), np.minimum(levels + reach, len(values) - 1)
    slopes = (scores[high] - scores[low]) / np.maximum(values[high] - values[low], 1e-300)
    # The log of a spacing of m rows falls short of its mean's log by 1 / 2m.
    logs = np.log(slopes) - 1 / (twice_ranks[high] - twice_ranks[low])
    return float((done + counts.dot(logs) - undone) / below[-1])


class _Ranks:
    """What depends only on the number of rows at each level."""

    def __init__(self, below: Floats) -> None:
        self.below = below
        self.scores: Floats = ndtri(mid_ranks(below))
        self.largest_share = float((below[1:] - below[:-1]).max() / below[-1])


# Columns without ties have the same ranks, kept by their length for as long as one is in use.
_UNTIED: WeakValueDictionary[int, _Ranks] = WeakValueDictionary()


class Column:
    """One complete column.

    Attributes
    ----------
    level : each row's position among the sorted distinct values.
    level_values : the distinct values, centred and scaled by their own median and quartiles.
    largest_share : the share of the rows on the commonest value.
    below : the number of rows under each level, and the number of rows at the end.
    categorical : whether the levels have no order. Two levels need none.
    """

    def __init__(self, values: Floats, categorical: bool = False) -> None:
        distinct, self.level, below = levels_of(values)
        self.level_values = _standardised(distinct)
        self.n_levels = len(self.level_values)
        self.categorical = categorical or self.n_levels <= 2
        if self.n_levels < len(values):
            self._ranks = _Ranks(below)
        else:
            self._ranks = _UNTIED.get(len(values)) or _UNTIED.setdefault(len(values), _Ranks(below))
        self.below, self._level_scores = self._ranks.below, self._ranks.scores
        self.largest_share = self._ranks.largest_share
        self._scores: Floats | None = None

    @property
    def nbytes(self) -> int:
        return (20 if self.n_levels == len(self.level) else 36) * len(self.level)

    def values(self) -> Floats:
        """Return the standardised values."""
        return self.level_values.take(self.level)

    def scores(self) -> Floats:
        """Return the normal scores of the mid-ranks. They are kept, and must not be changed."""
        if self._scores is None:
            self._scores = self._level_scores.take(self.level)
        return self._scores

    def indicators(self) -> Floats:
        """Return one indicator per level, each scaled to unit length."""
        out = np.zeros((self.n_levels, len(self.level)))
        lengths = np.sqrt(self.below[1:] - self.below[:-1])
        out[self.level, np.arange(len(self.level))] = (1 / lengths).take(self.level)
        return out

    @cached_property
    def log_slope(self) -> float:
        """The mean log derivative of the scores by the values: the Jacobian between them."""
        return mean_log_slope(self.level_values, self._level_scores, self.below)
