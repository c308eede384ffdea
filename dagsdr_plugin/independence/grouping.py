"""A variable's reduced features within groups of rows, and between them."""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.algebra import (
    RANK_TOLERANCE,
    column_squares,
    eigenpairs,
    inner,
    whiten,
    whiten_symmetric,
)
from ..regression.columns import Column
from .reduction import MEAN, Reduction

# A fit has soaked up the groups' effects if it leaves fewer groups to each group-level term.
GROUPS_PER_TERM = 4
# Group means that vary less than this many times the error of their adjustment are equal by
# design, as when everyone has the same visits.
LEAST_SIGNAL = 5


class Grouping:
    """The groups among a test's rows. ``order`` sorts the rows by group; ``ends`` ends each."""

    def __init__(self, labels: Ints) -> None:
        self.order, sizes = labels.argsort(), np.bincount(labels)
        self.sizes = sizes[sizes > 0]
        self.ends = self.sizes.cumsum()
        self.starts, self.number = self.ends - self.sizes, len(self.sizes)
        self.firsts = self.order[self.starts]
        self.nbytes = self.order.nbytes + 4 * self.sizes.nbytes

    def means(self, values: Floats) -> Floats:
        """Return each group's mean, along the last axis."""
        return np.add.reduceat(values.take(self.order, -1), self.starts, -1) / self.sizes

    def centred(self, values: Floats) -> Floats:
        """Return the rows sorted by group, less their group's mean."""
        values = values.take(self.order, -1)
        values -= (np.add.reduceat(values, self.starts, -1) / self.sizes).repeat(self.sizes, -1)
        return values

    def spread(self, by_group: Floats) -> Floats:
        """Give each row its group's value, in the rows' own order."""
        return by_group.repeat(self.sizes, -1).take(self.order.argsort(), -1)

    def count_varying(self, column: Column) -> int:
        """Count the groups in which a column has two values."""
        level = column.level.take(self.order)
        ends = (end.reduceat(level, self.starts) for end in (np.minimum, np.maximum))
        return int(np.count_nonzero(np.not_equal(*ends)))


class FixedEffects(NamedTuple):
    """The groups' adjusted means, and the directions of their errors for rows of unit variance."""

    means: Floats
    errors: Floats


def terms_of(reduction: Reduction) -> Floats:
    """Return a reduction's design, which step 1 keeps for a table with groups."""
    assert reduction.design is not None
    return reduction.design


def within_groups(whole: Reduction, grouping: Grouping) -> Reduction:
    """Centre a reduction in each group and fit its terms again, as a fixed-effects model does.

    The first fit's errors come from the groups' effects. They are the same in every group, so no
    cluster-robust variance would see them. The rows of the result are sorted by group.
    """
    if not whole.spans[MEAN, 2]:
        return whole
    sizes, n = grouping.sizes, len(grouping.order)
    # A large group counts as an average one, or a few groups would make the whole variance.
    weights = np.sqrt(np.minimum(sizes[sizes > 1].mean() / sizes, 1)).repeat(sizes)
    terms = grouping.centred(terms_of(whole)) * weights
    shares, directions = eigenpairs(inner(terms, terms))
    kept = shares > RANK_TOLERANCE
    terms = directions[kept] @ terms / np.sqrt(shares[kept, None])
    # The terms take a larger share of the fewer degrees of freedom within groups.
    left = (1 - len(terms) / (n - grouping.number)) / (1 - len(terms) / n)
    features = grouping.centred(whole.features) * weights
    return _refitted(replace(whole, homogeneous=False), features, terms, whole.freedom * left)


def _by_within_share(design: Floats, grouping: Grouping) -> tuple[Floats, Floats, Floats, int]:
    """Rotate a design into terms in order of the share of their variance within groups.

    Return those shares, the terms' parts within groups, their means, and how many of the terms
    vary too little within groups to be fitted there: between G groups, the error of a slope counts
    ``1 / (share sqrt(G))`` standard errors.
    """
    terms = whiten(design.copy())
    centred = grouping.centred(terms)
    shares, directions = eigenpairs(inner(centred, centred))
    unfitted = int(shares.searchsorted(1 / sqrt(grouping.number)))
    return shares, directions @ centred, directions @ grouping.means(terms), unfitted


def is_overfitted(by_row: Reduction, grouping: Grouping) -> bool:
    """Tell whether step 1, which takes rows as independent, has fitted the groups' own effects.

    It can do so through any column that is constant in groups.
    """
    if not by_row.spans[MEAN, 2]:
        return False
    spent = _by_within_share(terms_of(by_row), grouping)[3] + _beyond_design(by_row)
    return spent * GROUPS_PER_TERM > grouping.number


def _beyond_design(by_row: Reduction) -> int:
    """Return the degrees of freedom that step 1 took by centring rows on their neighbours."""
    return max(sum(by_row.terms) - len(terms_of(by_row)), 0)


def fixed_effects(features: Floats, design: Floats, grouping: Grouping) -> FixedEffects:
    """Return the groups' means of features, less the fit of a design within groups."""
    shares, centred, means, first = _by_within_share(design, grouping)
    slopes = inner(grouping.centred(features), centred[first:]) / shares[first:]
    errors = means[first:] / np.sqrt(shares[first:, None])
    return FixedEffects(grouping.means(features) - slopes @ means[first:], errors)


def between_groups(
    by_row: Reduction, effects: FixedEffects, chosen: Reduction, grouping: Grouping
) -> Reduction:
    """Remove from fixed effects the terms ``chosen`` between groups, by weighted least squares.

    A group's mean has variance ``tau^2 + sigma^2 / size``; the two are estimated by moments.
    """
    if not chosen.spans[MEAN, 2]:
        return chosen
    n, of_mean, design = len(grouping.order), slice(*by_row.spans[MEAN, :2]), terms_of(chosen)
    noise = np.square(grouping.centred(by_row.features[of_mean])).sum() / (n - grouping.number)
    total, error = (
        np.square(_less(rows, design)).sum() / grouping.number
        for rows in (effects.means[of_mean], effects.errors)
    )
    if total < noise * (LEAST_SIGNAL * error + RANK_TOLERANCE):
        return replace(chosen, spans=0 * chosen.spans)
    variances = max(total - np.mean(noise / grouping.sizes), 0) + noise / grouping.sizes + 1e-300
    weights = np.sqrt(variances.min() / variances)
    _, _, term_means, unfitted = _by_within_share(terms_of(by_row), grouping)
    terms = whiten(np.r_[design, term_means[:unfitted]] * weights)
    left = 1 - _beyond_design(by_row) / n
    homogeneous = chosen.homogeneous and by_row.homogeneous
    template = replace(chosen, spans=by_row.spans, homogeneous=homogeneous)
    return _refitted(template, effects.means * weights, terms, left * (1 - column_squares(terms)))


def _less(features: Floats, terms: Floats) -> Floats:
    return np.asarray(features - inner(features, terms) @ terms)


def _refitted(reduction: Reduction, features: Floats, terms: Floats, freedom: Floats) -> Reduction:
    """Return a reduction with these features, less orthonormal terms, whitened role by role."""
    features = _less(features, terms)
    roles = [(low, high) for low, high, _ in reduction.spans.tolist()]
    blocks, spans, end = [], {}, 0
    for low, high in dict.fromkeys(roles):
        block, rank = whiten_symmetric(features[low:high])
        blocks.append(block)
        spans[low, high], end = (end, end + len(block), rank), end + len(block)
    white, counts = np.concatenate(blocks), reduction.terms[:-1]
    return replace(
        reduction,
        features=white,
        spans=np.array([spans[role] for role in roles]),
        freedom=freedom,
        terms=(*counts, round(len(freedom) - freedom.sum()) - sum(counts)),
        skewness=np.einsum("ij,ij,ij->i", white, white, white),
        design=None,
    )
