"""The default procedure on a table: which work is done for a test, and which is reused."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..data.table import Columns, Rows, Table
from ..numerics.jit import interruptible
from ..numerics.kernels import products
from ..regression.columns import Column
from ..regression.design import Dictionary
from ..regression.interactions import MAX_PRODUCT_LEVELS
from ..regression.splines import Basis
from .blocks import Conjoined, bounded_features, ccco_test
from .memo import Memo
from .reduction import Reduction, join, reduce_column
from .result import Outcome, Status

# A variable of up to this many columns is also tested through their pairwise products.
MAX_JOINT_COLUMNS = 6
# Without a set no block is conjoined, and the constant is never read.
NO_SET = Conjoined([], 1)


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
        conjoined = memo(work.conjoined, given, rows) if given else NO_SET
        statistic, pvalue = ccco_test(first, second, conjoined)
        status = Status.TESTED
        if not len(first.features) or not len(second.features) or pvalue == 1:
            varies = all(any(work.column(j, rows).n_levels > 1 for j in part) for part in (x, y))
            status = Status.DETERMINED if varies else Status.CONSTANT
        return Outcome(statistic, pvalue, first.predictors, second.predictors, status)


@dataclass(slots=True)
class _Work:
    table: Table
    lasting: Memo
    of_columns: Memo
    memo: Memo

    def column(self, index: int, rows: Rows) -> Column:
        return self.of_columns(self._column, index, rows)

    def _column(self, index: int, rows: Rows) -> Column:
        return Column(self.table.column(index, rows), self.table.categorical[index])

    def _basis(self, index: int, rows: Rows) -> Basis:
        return Basis(self.column(index, rows))

    def dictionary(self, given: Columns, rows: Rows) -> Dictionary:
        return self.memo(self._dictionary, given, rows)

    def _dictionary(self, given: Columns, rows: Rows) -> Dictionary:
        varying = [j for j in given if self.column(j, rows).n_levels > 1]
        bases = [self.of_columns(self._basis, j, rows) for j in varying]
        return Dictionary(bases, self.table.count(rows))

    def conjoined(self, given: Columns, rows: Rows) -> Conjoined:
        dictionary = self.dictionary(given, rows)
        return Conjoined([basis.column for basis in dictionary.bases], dictionary.n)

    def _ranks(self, n: int) -> Reduction:
        return reduce_column(Column(np.arange(float(n))), Dictionary([], n), self.memo)

    def reduction(self, variable: Columns, given: Columns, rows: Rows) -> Reduction:
        columns = [self.column(index, rows) for index in variable]
        column, n = columns[0], len(columns[0].level)
        untied = len(columns) == 1 and column.n_levels == n and not column.categorical
        if rows and untied and not given:
            # With gaps each pair has its own rows. Without ties, features are a look-up by rank.
            ranks = self.lasting(self._ranks, n)
            return replace(ranks, features=ranks.features.take(column.level, axis=1))
        dictionary = self.dictionary(given, rows)
        if len(columns) == 1:
            return reduce_column(column, dictionary, self.of_columns)
        parts = [self.memo(self.reduction, (index,), given, rows) for index in variable]
        joint = []
        if len(variable) <= MAX_JOINT_COLUMNS:
            for pair in combinations(columns, 2):
                terms = products(*(bounded_features(column, 1) for column in pair))
                if len(terms) <= MAX_PRODUCT_LEVELS:
                    joint += [reduce_column(Column(term), dictionary, self.memo) for term in terms]
        return join(parts, joint)
