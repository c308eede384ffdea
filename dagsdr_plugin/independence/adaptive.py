"""The default procedure on a table: which work is done for a test, and which is reused."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..data.canonical import by_frequency
from ..data.table import Columns, Rows, Table
from ..numerics.jit import interruptible
from ..numerics.kernels import products
from ..regression.columns import MAX_PRODUCT_LEVELS, Column
from ..regression.conditioning import ConditioningSet
from ..regression.factors import Factor, column_factor
from .blocks import Conjoined, bounded_features, ccco_outcome
from .memo import Memo
from .reduction import Reduction, join, reduce_column
from .result import Outcome, Status

# A variable of up to this many columns is also tested through their pairwise products.
MAX_JOINT_COLUMNS = 6


class AdaptiveProcedure:
    """A call keeps work per set in its ``memo`` and per column in ``of_columns``, keyed by rows."""

    def __init__(self, table: Table, memo: Memo) -> None:
        self.table, self.memo = table, memo

    @interruptible
    def __call__(
        self, x: Columns, y: Columns, given: Columns, rows: Rows, memo: Memo, of_columns: Memo
    ) -> Outcome:
        work = _Work(self.table, self.memo, of_columns, memo)
        first, second = memo(work.reduction, x, given, rows), memo(work.reduction, y, given, rows)
        outcome = ccco_outcome(first, second, memo(work.conjoined, given, rows))
        if outcome.status is Status.DETERMINED and any(
            all(work.column(j, rows).n_levels == 1 for j in part) for part in (x, y)
        ):
            return outcome._replace(status=Status.CONSTANT)
        return outcome

    def column(self, index: int, rows: Rows, of_columns: Memo) -> Column:
        """Return a column on a test's rows."""
        return _Work(self.table, self.memo, of_columns, of_columns).column(index, rows)

    def reduction(
        self, variable: Columns, given: Columns, rows: Rows, memo: Memo, of_columns: Memo
    ) -> Reduction:
        """Return a variable with a conditioning set removed."""
        return memo(_Work(self.table, self.memo, of_columns, memo).reduction, variable, given, rows)

    def conjoined(self, given: Columns, rows: Rows, memo: Memo, of_columns: Memo) -> Conjoined:
        """Return the features of a conditioning set with which blocks are conjoined."""
        work = _Work(self.table, self.memo, of_columns, memo)
        return memo(work.conjoined, given, rows)


@dataclass(slots=True)
class _Work:
    table: Table
    lasting: Memo
    of_columns: Memo
    memo: Memo

    def column(self, index: int, rows: Rows) -> Column:
        return self.of_columns(self._column, index, rows)

    def _column(self, index: int, rows: Rows) -> Column:
        values, categorical = self.table.column(index, rows), self.table.categorical[index]
        if categorical and rows:
            # Levels go by their frequency in the test's own rows, as if the table had no others.
            values = by_frequency(values).argsort().astype(np.float64).take(values.astype(np.intp))
        return Column(values, categorical)

    def _factor(self, index: int, rows: Rows) -> Factor:
        return column_factor(self.column(index, rows))

    def _set(self, given: Columns, rows: Rows) -> ConditioningSet:
        varying = {j: column for j in given if (column := self.column(j, rows)).n_levels > 1}
        factors = [self.of_columns(self._factor, j, rows) for j in varying]
        return ConditioningSet(list(varying.values()), factors, self.table.count(rows))

    def conjoined(self, given: Columns, rows: Rows) -> Conjoined:
        shared = self.memo(self._set, given, rows)
        return Conjoined(shared.columns, shared.n)

    def _ranks(self, n: int) -> Reduction:
        column = Column(np.arange(float(n)))
        return reduce_column(column, ConditioningSet([], [], n), self.table.groups is not None)

    def reduction(self, variable: Columns, given: Columns, rows: Rows) -> Reduction:
        columns = [self.column(index, rows) for index in variable]
        column, n = columns[0], len(columns[0].level)
        if not given and len(columns) == 1 and column.n_levels == n and not column.categorical:
            # Without ties or a set, features are a look-up by rank.
            ranks = self.lasting(self._ranks, n)
            return replace(ranks, features=ranks.features.take(column.level, axis=1))
        shared = self.memo(self._set, given, rows)
        if len(columns) == 1:
            return reduce_column(column, shared, self.table.groups is not None)
        parts = [self.memo(self.reduction, (index,), given, rows) for index in variable]
        joint = []
        if len(variable) <= MAX_JOINT_COLUMNS:
            for pair in combinations(columns, 2):
                terms = products(*(bounded_features(column, 1) for column in pair))
                if len(terms) <= MAX_PRODUCT_LEVELS:
                    joint += [reduce_column(Column(term), shared) for term in terms]
        return join(parts, joint)
