"""The default procedure on a table: which work is done for a test, and which is reused."""

from itertools import combinations

from ..memo import Memo
from ..result import Outcome
from ..table import Columns, Rows, Table
from .ccco import Conjoined, bounded_features, ccco_test
from .columns import Column
from .gsir import Reduction, join, reduce_column
from .kernels import products
from .regression import MAX_PRODUCT_LEVELS, Dictionary
from .splines import Basis

# A variable of up to this many columns is also tested through their pairwise products.
MAX_JOINT_COLUMNS = 6


class AdaptiveProcedure:
    """Work per column, per set and per (variable, set) is kept in ``memo``, keyed by its rows."""

    def __init__(self, table: Table, memo: Memo) -> None:
        self.table, self.memo = table, memo

    def __call__(self, x: Columns, y: Columns, given: Columns, rows: Rows) -> Outcome:
        first = self.memo(self._reduction, x, given, rows)
        second = self.memo(self._reduction, y, given, rows)
        statistic, pvalue = ccco_test(first, second, self.memo(self._conjoined, given, rows))
        return Outcome(statistic, pvalue, first.predictors, second.predictors)

    def column(self, index: int, rows: Rows) -> Column:
        return self.memo(self._column, index, rows)

    def dictionary(self, given: Columns, rows: Rows) -> Dictionary:
        return self.memo(self._dictionary, given, rows)

    def _column(self, index: int, rows: Rows) -> Column:
        return Column(self.table.column(index, rows), self.table.categorical[index])

    def _basis(self, index: int, rows: Rows) -> Basis:
        return Basis(self.column(index, rows))

    def _dictionary(self, given: Columns, rows: Rows) -> Dictionary:
        varying = [index for index in given if self.column(index, rows).n_levels > 1]
        bases = [self.memo(self._basis, index, rows) for index in varying]
        return Dictionary(bases, self.table.count(rows))

    def _conjoined(self, given: Columns, rows: Rows) -> Conjoined:
        dictionary = self.dictionary(given, rows)
        return Conjoined([basis.column for basis in dictionary.bases], dictionary.n)

    def _reduction(self, variable: Columns, given: Columns, rows: Rows) -> Reduction:
        dictionary = self.dictionary(given, rows)
        if len(variable) == 1:
            return reduce_column(self.column(variable[0], rows), dictionary)
        parts = [self.memo(self._reduction, (index,), given, rows) for index in variable]
        joint = []
        if len(variable) <= MAX_JOINT_COLUMNS:
            for pair in combinations(variable, 2):
                features = [bounded_features(self.column(index, rows), 1) for index in pair]
                terms = products(*features)
                if len(terms) <= MAX_PRODUCT_LEVELS:
                    joint += [reduce_column(Column(term), dictionary) for term in terms]
        return join(parts, joint)
