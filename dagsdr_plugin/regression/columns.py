"""What is computed once per column: its levels, normal scores and standardised values."""

from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..numerics.jit import compiled
from ..numerics.sorting import levels_of

# Standardised values beyond this are compressed logarithmically, so that squares stay finite.
LARGEST_VALUE = 1e12
# A category with more levels than this is never multiplied by another column: too many terms.
MAX_PRODUCT_LEVELS = 24


@compiled
def _standardise(distinct: Floats) -> None:
    """Centre and scale sorted values by their own median and quartiles, in place."""
    last = len(distinct) - 1
    for k in range(last + 1):
        distinct[k] /= 2  # Differences must stay finite.
    centre = distinct[last // 2] / 2 + distinct[last - last // 2] / 2
    scale = distinct[last - (last + 1) // 4] - distinct[(last + 1) // 4]
    for k in range(last + 1):
        distinct[k] = standardised = (distinct[k] - centre) / scale
        if abs(standardised) > LARGEST_VALUE:
            excess = np.log(min(abs(standardised) / LARGEST_VALUE, 1e300))
            distinct[k] = np.copysign(LARGEST_VALUE * (1 + excess), standardised)


@compiled
def _compressed(values: Floats, below: Floats) -> tuple[Floats, float]:
    """Pull in the tails of sorted levels by arcsinh; return the rows' summed log slope too."""
    last, quarter = len(values) - 1, len(values) // 4
    centre = (values[quarter] + values[last - quarter]) / 2
    scale = max(values[last - quarter] - values[quarter], 1e-100)
    out, total = np.empty(last + 1), 0.0
    for k in range(last + 1):
        v = (values[k] - centre) / scale
        root = np.sqrt(1 + v * v)
        out[k] = np.log(abs(v) + root) * (1 if v > 0 else -1)
        total -= (below[k + 1] - below[k]) * np.log(root * scale)
    return out, total


@compiled
def mean_log_slope(values: Floats, scores: Floats, below: Floats) -> float:
    """Estimate the rows' mean of log(d scores / d values) from spacings of the sorted levels.

    Spacings misjudge a heavy tail, so they are taken after a compression whose slope is known.
    """
    values, total = _compressed(values, below)
    scores, undone = _compressed(scores, below)
    # Spacings of about 2 sqrt(n) levels balance the estimate's noise against its bias.
    last, reach = len(values) - 1, max(1, int(np.sqrt(len(values))))
    for k in range(last + 1):
        low, high = max(k - reach, 0), min(k + reach, last)
        slope = (scores[high] - scores[low]) / max(values[high] - values[low], 1e-300)
        # The log of a spacing of m rows falls short of its mean's log by 1 / 2m.
        twice = below[high] + below[high + 1] - below[low] - below[low + 1]
        total += (below[k + 1] - below[k]) * (np.log(slope) - 1 / twice)
    return (total - undone) / below[last + 1]  # type: ignore[no-any-return]


@compiled
def _indicate(level: Ints, below: Floats, out: Floats) -> None:
    for a in range(len(level)):
        k = np.uint32(level[a])
        out[k, a] = 1 / np.sqrt(below[k + 1] - below[k])


class _Ranks:
    """What depends only on the number of rows at each level."""

    def __init__(self, below: Floats) -> None:
        self.below = below
        self.scores: Floats = ndtri((below[:-1] + below[1:]) / (2 * below[-1]))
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
        self.level_values, self.level, below = levels_of(values)
        _standardise(self.level_values)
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
        _indicate(self.level, self.below, out)
        return out

    @cached_property
    def log_slope(self) -> float:
        """The mean log derivative of the scores by the values: the Jacobian between them."""
        return mean_log_slope(self.level_values, self._level_scores, self.below)
