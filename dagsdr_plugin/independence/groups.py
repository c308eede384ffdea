"""The default test where rows of a group share unmeasured effects. Only groups are independent.

Dependence is sought in two places, and the two p-values are joined by the Cauchy rule.

*Within groups*, features are centred in each group, which removes its effects. A group's products
are summed, and the sums take the place of rows in the null: a cluster-robust variance.

*Between groups*, each group is one row, made of its features' means. This is the only evidence
about a column that is constant within groups.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..data.limits import MIN_ROWS
from ..data.table import Columns, Rows, Table
from ..numerics.algebra import eigenpairs, inner
from ..numerics.jit import interruptible
from ..regression.columns import Column
from .adaptive import AdaptiveProcedure
from .blocks import Conjoined, ccco_outcome
from .discrete import DiscreteProcedure
from .grouping import (
    Grouping,
    between_groups,
    fixed_effects,
    is_overfitted,
    terms_of,
    within_groups,
)
from .memo import Memo
from .null import LARGEST_P, combine
from .reduction import MEAN, SHAPE, SIZE, Reduction
from .result import Outcome, Status, TooFewRowsError

# A conditioning column that varies within groups is removed row by row. Its means are conditioned
# on as well if they hold this share of its variance, or if there are so many groups to a column.
BETWEEN_SHARE, GROUPS_PER_COLUMN = 0.3, 20
# The two parts are weighted by the roots of their degrees of freedom, up to this ratio: both
# variances come from the same number of groups, however large those are.
WITHIN_WEIGHT = 2.0


class ByGroup(NamedTuple):
    """A conditioning set with a row for each group, and those of its columns that vary in one."""

    columns: list[Column]
    varying: Columns

    @property
    def groups_needed(self) -> int:
        """As for rows, but each of a category's levels counts as a column."""
        return MIN_ROWS + 2 * sum(c.n_levels - 1 if c.categorical else 1 for c in self.columns)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns)


class Varying(NamedTuple):
    """The number of groups in which a column varies."""

    groups: int
    nbytes: int = 0


class GroupedProcedure:
    """The default procedure for a table with ``groups``."""

    def __init__(self, table: Table, memo: Memo) -> None:
        self.table, self.ungrouped = table, DiscreteProcedure(table, memo)

    @interruptible
    def __call__(
        self, x: Columns, y: Columns, given: Columns, rows: Rows, memo: Memo, of_columns: Memo
    ) -> Outcome:
        work = _Work(self.table, self.ungrouped.adaptive, memo, of_columns)
        grouping = work.grouping(rows)
        if grouping.number == len(grouping.order):
            return self.ungrouped(x, y, given, rows, memo, of_columns)
        parts = []
        if grouping.number >= MIN_ROWS and work.varies(x, rows) and work.varies(y, rows):
            first, second = (memo(work.within, part, given, rows) for part in (x, y))
            conjoined = memo(work.set_within, given, rows)
            parts.append(ccco_outcome(first, second, conjoined, grouping.ends))
        needed = memo(work.by_group, given, rows).groups_needed
        if grouping.number >= needed:
            first, second = (memo(work.between, part, given, rows) for part in (x, y))
            if parts:  # Spread has been tested within groups, where all of S was removed from it.
                first, second = _without_spread(first), _without_spread(second)
            parts.append(ccco_outcome(first, second, memo(work.set_between, given, rows)))
        if not parts:
            raise TooFewRowsError(
                f"too few groups: {grouping.number} have complete rows in columns "
                f"{self.table.label(x + y + given)}, where this test needs {needed}. With so few, "
                "make the group a category and condition on it"
            )
        of_x, of_y = (work.predictors(part, given, rows) for part in (x, y))
        if not (tested := [part for part in parts if part.status is Status.TESTED]):
            # A balanced design leaves nothing to test, and shows independence all the same.
            statuses = {work.status(part, given, rows) for part in (x, y)}
            status = next(
                s for s in (Status.CONSTANT, Status.DETERMINED, Status.TESTED) if s in statuses
            )
            return Outcome(
                0.0, LARGEST_P if status is Status.TESTED else 1.0, of_x, of_y, status, 0.0
            )
        surest = min(tested, key=lambda part: part.pvalue)
        statistic, pvalue = surest.statistic, surest.pvalue
        if len(tested) > 1:
            share = min(work.varies(x, rows), work.varies(y, rows)) / np.sum(grouping.sizes > 1)
            freedom = share * (len(grouping.order) - grouping.number)
            weights = np.array([min(np.sqrt(freedom / grouping.number), WITHIN_WEIGHT), 1.0])
            statistic, pvalue = combine(np.array([part.pvalue for part in tested]), weights)
        return Outcome(statistic, pvalue, of_x, of_y, Status.TESTED, surest.strength)


@dataclass(slots=True)
class _Work:
    table: Table
    by_row: AdaptiveProcedure
    memo: Memo
    of_columns: Memo

    def grouping(self, rows: Rows) -> Grouping:
        return self.of_columns(self._grouping, rows)

    def _grouping(self, rows: Rows) -> Grouping:
        assert self.table.groups is not None
        return Grouping(self.table.groups[self.table.mask(rows)])

    def column(self, index: int, rows: Rows) -> Column:
        return self.by_row.column(index, rows, self.of_columns)

    def varies(self, columns: Columns, rows: Rows) -> int:
        """Count the groups within which the most varied of the columns varies."""
        return max(self.of_columns(self._varying, j, rows).groups for j in columns)

    def _varying(self, index: int, rows: Rows) -> Varying:
        return Varying(self.grouping(rows).count_varying(self.column(index, rows)))

    def reduced(self, variable: Columns, given: Columns, rows: Rows) -> Reduction:
        return self.by_row.reduction(variable, given, rows, self.memo, self.of_columns)

    def predictors(self, variable: Columns, given: Columns, rows: Rows) -> Floats:
        if self.varies(variable, rows):
            return self.reduced(variable, given, rows).predictors
        return self.grouping(rows).spread(self.memo(self.between, variable, given, rows).predictors)

    def status(self, variable: Columns, given: Columns, rows: Rows) -> Status:
        if all(self.column(j, rows).n_levels == 1 for j in variable):
            return Status.CONSTANT
        if self.varies(variable, rows):
            reduction = self.reduced(variable, given, rows)
        else:
            reduction = self.memo(self.between, variable, given, rows)
        return Status.TESTED if reduction.spans[MEAN, 2] else Status.DETERMINED

    def within(self, variable: Columns, given: Columns, rows: Rows) -> Reduction:
        return within_groups(self.reduced(variable, given, rows), self.grouping(rows))

    def set_within(self, given: Columns, rows: Rows) -> Conjoined:
        order, columns = self.grouping(rows).order, (self.column(j, rows) for j in given)
        return Conjoined([_on(c, order) for c in columns if c.n_levels > 1], len(order))

    def set_between(self, given: Columns, rows: Rows) -> Conjoined:
        return Conjoined(self.memo(self.by_group, given, rows).columns, self.grouping(rows).number)

    def by_group(self, given: Columns, rows: Rows) -> ByGroup:
        grouping, columns, means = self.grouping(rows), [], []
        varying = tuple(j for j in given if self.varies((j,), rows))
        plentiful = grouping.number >= GROUPS_PER_COLUMN * len(given)
        for j in given:
            column = self.column(j, rows)
            if j not in varying:
                columns.append(_on(column, grouping.firsts))
            elif not column.categorical or column.n_levels == 2:
                scores = column.scores()
                if plentiful or 1 - grouping.centred(scores).var() / scores.var() > BETWEEN_SHARE:
                    means.append(_rounded(grouping.means(column.values())))
        if means and grouping.number >= GROUPS_PER_COLUMN * (len(given) + 1):
            # What a mean says about its group depends on how many rows made it.
            means.append(Column(np.array(grouping.sizes, np.float64)))
        return ByGroup([column for column in columns + means if column.n_levels > 1], varying)

    def between(self, variable: Columns, given: Columns, rows: Rows) -> Reduction:
        """Return a reduction with a row for each group."""
        grouping, by_group = self.grouping(rows), self.memo(self.by_group, given, rows)
        if not self.varies(variable, rows):
            own = [_on(self.column(j, rows), grouping.firsts) for j in variable]
            return _reduce(own, by_group.columns)
        source = whole = self.reduced(variable, given, rows)
        if by_group.varying != given and is_overfitted(whole, grouping):
            source = self.reduced(variable, by_group.varying, rows)
        if not whole.spans[MEAN, 2] or not source.spans[MEAN, 2]:
            return _reduce([Column(np.zeros(grouping.number))], by_group.columns)
        effects = fixed_effects(source.features, np.r_[terms_of(source), terms_of(whole)], grouping)
        # Step 1 chooses the terms between groups, for the leading direction of the mean.
        mean = effects.means[slice(*source.spans[MEAN, :2])]
        mean = mean - mean.mean(axis=1, keepdims=True)
        leading = eigenpairs(inner(mean, mean))[1][-1] @ mean
        chosen = _reduce([_rounded(leading * len(grouping.order) ** 0.5)], by_group.columns)
        return between_groups(source, effects, chosen, grouping)


def _without_spread(reduction: Reduction) -> Reduction:
    spans = reduction.spans.copy()
    spans[[SIZE, SHAPE]] = 0
    return replace(reduction, spans=spans)


def _rounded(means: Floats) -> Column:
    """Return means of standardised values as a column, tied where only a sum's order parts them."""
    return Column(means.round(9))


def _values(column: Column) -> Floats:
    return column.values() if column.n_levels > 1 else np.zeros(len(column.level))


def _on(column: Column, rows: Ints) -> Column:
    return Column(_values(column)[rows], column.categorical)


def _reduce(variable: list[Column], given: list[Column]) -> Reduction:
    """Run step 1 on columns that have a row for each group."""
    columns, memo = variable + given, Memo(np.inf)
    values, places = np.array([_values(c) for c in columns]), tuple(range(len(columns)))
    table = Table(places, values, [c.categorical for c in columns], np.arange(values.shape[1]))
    procedure, split = AdaptiveProcedure(table, memo), len(variable)
    return procedure.reduction(places[:split], places[split:], (), memo, memo)
