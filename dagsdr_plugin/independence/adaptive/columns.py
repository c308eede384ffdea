"""What is computed once per column: its levels, normal scores and standardised values."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats, Ints
from .jit import compiled

# Standardised values beyond this are compressed logarithmically, so that squares stay finite.
LARGEST_VALUE = 1e12


@compiled
def _levels(values: Floats, order: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    n = len(values)
    level = np.empty(n, np.int32)
    distinct, below, mid_ranks = np.empty(n), np.empty(n + 1), np.empty(n)
    count = 0
    for position in range(n):
        value = values[order[position]]
        if count == 0 or value != distinct[count - 1]:
            distinct[count], below[count] = value, position
            count += 1
        level[order[position]] = count - 1
    below[count] = n
    for k in range(count):
        mid_ranks[k] = (below[k] + below[k + 1]) / (2 * n)
    return level, distinct[:count], below[: count + 1], mid_ranks[:count]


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
        total += (below[k + 1] - below[k]) * (np.log(slope) - 0.5 / (below[high] - below[low]))
    return (total - undone) / below[last + 1]  # type: ignore[no-any-return]


class Column:
    """One complete column.

    Attributes
    ----------
    level : each row's position among the sorted distinct values.
    below : the number of rows under each level, and the number of rows at the end.
    categorical : whether the levels have no order. Two levels need none.
    """

    def __init__(self, values: Floats, categorical: bool = False) -> None:
        self.level, self._distinct, self.below, mid_ranks = _levels(values, values.argsort())
        self._level_scores: Floats = ndtri(mid_ranks)
        self.n_levels = len(mid_ranks)
        self.categorical = categorical or self.n_levels <= 2

    @property
    def nbytes(self) -> int:
        return 44 * len(self.level)

    @cached_property
    def level_values(self) -> Floats:
        """The distinct values, centred and scaled by their own median and quartiles."""
        halves, last = self._distinct / 2, self.n_levels - 1
        quarter = self.n_levels // 4
        centre = halves[last // 2] / 2 + halves[last - last // 2] / 2
        with np.errstate(over="ignore"):
            values: Floats = (halves - centre) / (halves[last - quarter] - halves[quarter])
        if max(-values[0], values[-1]) > LARGEST_VALUE:
            excess = np.clip(np.abs(values) / LARGEST_VALUE, 1, 1e300)
            values = values.clip(-LARGEST_VALUE, LARGEST_VALUE) * (1 + np.log(excess))
        return values

    @cached_property
    def largest_share(self) -> float:
        """The share of the rows on the commonest value."""
        return float((self.below[1:] - self.below[:-1]).max() / self.below[-1])

    @cached_property
    def heavy_tailed(self) -> bool:
        """Whether an extreme lies much further out than a normal sample's would."""
        return bool(max(-self.level_values[0], self.level_values[-1]) > self._level_scores[-1] + 1)

    def values(self) -> Floats:
        """Return the standardised values."""
        return self.level_values.take(self.level)

    def scores(self) -> Floats:
        """Return the normal scores of the mid-ranks."""
        return self._level_scores.take(self.level)

    def part(self, rows: Ints) -> "Column":
        """Return the column on some of its rows."""
        return Column(self.level_values[self.level[rows]], self.categorical)

    def indicators(self) -> Floats:
        """Return one indicator per level, each scaled to unit length."""
        member = self.level == np.arange(self.n_levels)[:, None]
        return np.asarray(member / np.sqrt(np.diff(self.below))[:, None])

    @cached_property
    def log_slope(self) -> float:
        """The mean log derivative of the scores by the values: the Jacobian between them."""
        return mean_log_slope(self.level_values, self._level_scores, self.below)
