"""The coordinates in which a rough fit's neighbours are sought, and how much each counts."""

from itertools import pairwise

import numpy as np

from ..arrays import Floats
from .factors import Places, places_of
from .selection import Selection

# The most factors that count. In more dimensions no row has a near neighbour.
MOST_FACTORS = 7
# A factor's weight is its share of the largest gain, to this power.
GAIN_POWER = 0.25
# It is at least this if its leading functions' squared correlations with the sufficient
# predictors average the second figure over n.
RELATED_WEIGHT, RELATED_SCORE = 0.5, 4.0
# A factor of no more weight than this is left out.
LEAST_WEIGHT = 0.4


def coordinates(selection: Selection, predictors: Floats) -> tuple[Places, Floats]:
    """Return the rows' places in the factors that matter most, and a weight for each factor.

    The first sufficient predictor is one more coordinate, of full weight.
    """
    given, factors = selection.design.given, selection.curves.factors
    if len(factors) == 1:
        return factors[0].places[None].copy(), np.ones(1)
    squares = np.square(predictors.astype(np.float32).dot(given.leading.T)).sum(axis=0).tolist()
    spans = pairwise(given.starts.tolist())
    scores = [sum(squares[a:b]) - RELATED_SCORE * (b - a) for a, b in spans] + [1.0]  # An index.
    top = max(selection.gains.values())
    weights = [  # They are rounded, so that the last digits of a gain cannot move a cut.
        round(max((selection.gains[f] / top) ** GAIN_POWER, RELATED_WEIGHT * (scores[f] > 0)), 2)
        for f in range(len(factors))
    ]
    chosen = [f for f, weight in enumerate(weights) if weight > LEAST_WEIGHT]
    chosen = sorted(chosen, key=lambda f: (-weights[f], -scores[f]))[:MOST_FACTORS]
    points = [factors[f].places for f in chosen] + [places_of(p)[0] for p in predictors[:1]]
    return np.array(points), np.array([weights[f] for f in chosen] + [1.0])[: len(points)]
