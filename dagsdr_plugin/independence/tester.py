"""The one object behind every interface: it runs a procedure on a table, and keeps the verdicts."""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import asdict
from os import PathLike
from typing import Any, Self

import numpy as np

from ..arrays import Bools, Floats
from ..data.copies import find_copies
from ..data.inputs import find_groups, split_columns
from ..data.limits import MIN_ROWS
from ..data.repeats import note_repeats, repeated_rows
from ..data.table import Columns, Rows, Table
from .memo import Memo
from .options import DEFAULT_MEMORY_MB, Options, check_levels, check_memory, check_rows
from .questions import Question, Questions
from .result import CITestResult, Outcome, Status, TooFewRowsError, Verdict
from .store import Store


class Tester:
    """Conditional-independence tests on the columns of one table.

    See ``SDRCCCO`` for the parameters. A user's data have their repeated rows counted once and
    their copies named in a warning. A ``Table`` is taken as it is, and its columns by position.
    """

    def __init__(
        self,
        data: Any,
        *,
        categorical: Any = None,
        groups: Any = None,
        procedure: str = "adaptive",
        dim: int | None = None,
        n_clusters: int | None = None,
        n_permutations: int | None = None,
        seed: int = 0,
        cache_path: str | PathLike[str] | None = None,
        memory_mb: float = DEFAULT_MEMORY_MB,
    ) -> None:
        self.options: Options = Options(procedure, dim, n_clusters, n_permutations, seed)
        self.memory_mb: float = check_memory(memory_mb)
        if ready := isinstance(data, Table):
            table, group_column = Table.from_data(data, groups=groups), None
        else:
            table, group_column = _read(data, categorical, groups)
        repeated = np.zeros(table.n_rows, bool) if ready else repeated_rows(table)
        if repeated.any():
            note_repeats(repeated)
            table = table.select(range(table.n_columns), ~repeated)
        check_rows(table)
        check_levels(table)
        self.table: Table = table
        if not ready:
            self.warn_of_copies()
        self._counted: Bools = ~repeated
        self._questions: Questions = Questions(table, ready, group_column)
        # Ordering columns by content makes a p-value identical however they are passed.
        self._place: list[int] = np.argsort(table.canonical_order()).tolist()
        self._any_missing: bool = any(table.incomplete)
        self._start()
        self._store = None if cache_path is None else Store(cache_path, table, asdict(self.options))
        self.verdicts: dict[Question, Verdict] = self._store.read() if self._store else {}

    def warn_of_copies(self) -> None:
        """Name, in one warning, the columns that are copies of each other."""
        if groups := find_copies(self.table):
            listed = "; ".join(self.table.label(group) for group in groups)
            warnings.warn(
                f"these columns are copies of each other: {listed}. Given one, its copy is "
                "independent of everything, so keep only one",
                stacklevel=4,
            )

    def _start(self) -> None:
        self.memo = Memo(self.memory_mb * 2**20)
        self.procedure: Callable[[Columns, Columns, Columns, Rows, Memo, Memo], Outcome]
        options = self.options
        if options.procedure == "paper":
            from .paper import PaperProcedure

            self.procedure = PaperProcedure(
                self.table, self.memo, options.dim, options.n_clusters, options.n_permutations,
                options.seed,
            )  # fmt: skip
        else:
            from .default import default_procedure

            self.procedure = default_procedure(self.table, self.memo)

    def __call__(self, X: Any, Y: Any, condition_set: Any = None) -> float:
        """Return the p-value of column(s) X against Y given a set, by position or name."""
        return self.pvalue(self.question(X, Y, condition_set))

    def test(self, X: Any, Y: Any, condition_set: Any = None) -> CITestResult:
        """Return the full result of one test."""
        question = self.question(X, Y, condition_set)
        outcome = self.compute(question)
        first, second = _frozen(outcome.x_predictors.T), _frozen(outcome.y_predictors.T)
        if question[0] != self._questions.columns(X):
            first, second = second, first
        rows = self._counted.copy()
        rows[self._counted] = self.table.mask(self._rows(question))
        dims = first.shape[1], second.shape[1]
        return CITestResult(
            outcome.statistic, outcome.pvalue, int(rows.sum()), dims, (first, second), rows,
            self.options.procedure, outcome.strength, outcome.status,
        )  # fmt: skip

    def question(
        self, X: Any, Y: Any, condition_set: Any = None, *, by_position: bool = False
    ) -> Question:
        """Check a test's columns, and return them in the one form under which it is kept."""
        return self._questions(X, Y, condition_set, by_position)

    def pvalue(self, question: Question) -> float:
        """Return a question's p-value, computing it only once. Too few rows are an error."""
        verdict = self.verdict(question)
        if verdict.status is Status.TOO_FEW_ROWS:
            return self.compute(question).pvalue  # It raises the error that gives the cause.
        return verdict.pvalue

    def verdict(self, question: Question) -> Verdict:
        """Return a question's verdict, computing it only once."""
        verdict = self.verdicts.get(question)
        if verdict is None:
            self.record(question, verdict := self.judge(question))
        return verdict

    def judge(self, question: Question, memo: Memo | None = None) -> Verdict:
        """Run a test for a search, which must go on when the rows are too few."""
        n = self.table.count(self._rows(question))
        try:
            outcome = self.compute(question, memo)
        except TooFewRowsError:
            return Verdict(np.nan, Status.TOO_FEW_ROWS, n=n)
        return Verdict(outcome.pvalue, outcome.status, outcome.strength, n)

    def compute(self, question: Question, memo: Memo | None = None) -> Outcome:
        """Run a test, without looking for or keeping its verdict.

        Work on its conditioning set is kept in ``memo``, if that is given.
        """
        x, y, given = question
        rows, place = self._rows(question), self._place.__getitem__
        if given:
            given = tuple(sorted([j for j in given if j >= 0], key=place))
        if len(x) + len(y) > 2:
            x, y = tuple(sorted(x, key=place)), tuple(sorted(y, key=place))
        if (count := self.table.count(rows)) < (least := MIN_ROWS + 2 * len(question[2])):
            raise TooFewRowsError(
                f"too few rows: {count} are complete in columns "
                f"{self.table.label(_columns_of(question))}, where this test needs {least}"
            )
        if self.table.incomplete[x[0]] and self.table.incomplete[y[0]]:
            memo = self.memo.offshoot()  # Hardly another test has these rows.
        memo = memo or self.memo
        # Work on single columns serves other sets too, unless several gaps select its rows.
        of_columns = memo if len(rows) > 1 else self.memo
        if place(x[0]) < place(y[0]):
            outcome = self.procedure(x, y, given, rows, memo, of_columns)
        else:
            statistic, pvalue, of_y, of_x, status, strength = self.procedure(
                y, x, given, rows, memo, of_columns
            )
            outcome = Outcome(statistic, pvalue, of_x, of_y, status, strength)
        memo.trim()
        return outcome

    def record(self, question: Question, verdict: Verdict) -> None:
        """Keep a verdict, on disk too if there is a ``cache_path``."""
        self.verdicts[question] = verdict
        if self._store is not None and verdict.status is not Status.TOO_FEW_ROWS:
            self._store.append(question, verdict)

    def blank(self) -> "Tester":
        """Return a tester of the same table and options, with no verdicts and no file."""
        return Tester(self.table, memory_mb=self.memory_mb, **asdict(self.options))

    def _rows(self, question: Question) -> Rows:
        if not self._any_missing:
            return ()
        return tuple(sorted(j for j in _columns_of(question) if self.table.incomplete[j]))

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in self.__dict__.items() if k not in ("memo", "procedure")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # causal-learn deep-copies its graph, and the test with it, at each orientation step.
        # A tester's answers never change, so sharing it is safe and keeps its caches.
        return self


def _read(data: Any, categorical: Any, groups: Any) -> tuple[Table, int | None]:
    """Read a user's data. A column of groups stays as a constant, so that no position moves."""
    columns = copy(split_columns(data))
    groups, position = find_groups(groups, columns)
    if position is not None:
        columns[position] = columns[position][0], np.zeros(len(groups))
    return Table.from_data(columns, categorical, groups), position


def _columns_of(question: Question) -> list[int]:
    return [j if j >= 0 else ~j for part in question for j in part]


def _frozen(array: Floats) -> Floats:
    array = array.copy()
    array.flags.writeable = False
    return array
