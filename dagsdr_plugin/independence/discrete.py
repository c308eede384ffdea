"""The default procedure on independent rows: strata where a test allows them, else regression."""

from dataclasses import dataclass

from ..data.table import Columns, Rows, Table
from ..numerics.jit import interruptible
from .adaptive import AdaptiveProcedure
from .memo import Memo
from .reduction import MAX_PREDICTORS
from .result import Outcome
from .strata import (
    MAX_CELLS,
    MAX_PAIRS,
    Predictors,
    Strata,
    is_discrete,
    stratify,
    table_outcome,
    table_predictors,
)


class DiscreteProcedure:
    """Count within strata where all of a test's columns are discrete, and regress elsewhere."""

    def __init__(self, table: Table, memo: Memo) -> None:
        self.adaptive = AdaptiveProcedure(table, memo)

    def __call__(
        self, x: Columns, y: Columns, given: Columns, rows: Rows, memo: Memo, of_columns: Memo
    ) -> Outcome:
        if given and len(x) == len(y) == 1:
            tables = _Tables(self.adaptive, memo, of_columns)
            if outcome := tables.outcome(x[0], y[0], given, rows):
                return outcome
        return self.adaptive(x, y, given, rows, memo, of_columns)


@dataclass(slots=True)
class _Tables:
    adaptive: AdaptiveProcedure
    memo: Memo
    of_columns: Memo

    @interruptible
    def outcome(self, x: int, y: int, given: Columns, rows: Rows) -> Outcome | None:
        """Return the test within strata, or None if the columns do not allow it."""
        if not is_discrete(first := self.adaptive.column(x, rows, self.of_columns)):
            return None
        second = self.adaptive.column(y, rows, self.of_columns)
        if not is_discrete(second) or first.n_levels * second.n_levels > MAX_CELLS:
            return None
        strata = self.memo(self.strata, given, rows)
        if not 0 < strata.number * (first.n_levels**2 + second.n_levels**2) <= MAX_PAIRS:
            return None
        predictors = [self.memo(self.table_predictors, j, given, rows) for j in (x, y)]
        return table_outcome(first, second, strata, predictors)

    def strata(self, given: Columns, rows: Rows) -> Strata:
        return stratify([self.adaptive.column(j, rows, self.of_columns) for j in given])

    def table_predictors(self, index: int, given: Columns, rows: Rows) -> Predictors:
        column = self.adaptive.column(index, rows, self.of_columns)
        return table_predictors(column, self.memo(self.strata, given, rows), MAX_PREDICTORS)
