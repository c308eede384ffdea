"""The one object behind every interface: validation, caching and the choice of procedure."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self

import numpy as np

from ..arrays import Floats
from ..data.table import MAX_LEVELS, MIN_ROWS, Columns, Rows, Table
from .memo import Memo
from .result import CITestResult, Outcome, Status, Verdict
from .store import Store

DEFAULT_MEMORY_MB = 512

Question = tuple[Columns, Columns, Columns]


def check_integer(name: str, value: Any, least: int) -> int:
    """Return an option as an int, or say what is wrong with it."""
    whole = isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer()
    if not whole or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")
    return int(value)


def check_rows(table: Table) -> None:
    """Refuse a table too short for any test."""
    if table.n_rows < MIN_ROWS:
        raise ValueError(f"too few rows: {table.n_rows}, where a test needs {MIN_ROWS}")


@dataclass(frozen=True)
class Options:
    """The options that can change a p-value."""

    procedure: str = "adaptive"
    dim: int | None = None
    n_clusters: int | None = None
    n_permutations: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.procedure not in ("adaptive", "paper"):
            raise ValueError(f"procedure must be 'adaptive' or 'paper'; got {self.procedure!r}")
        object.__setattr__(self, "seed", check_integer("seed", self.seed or 0, 0))
        for name in ("dim", "n_clusters", "n_permutations"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_integer(name, value, 1))
                if self.procedure != "paper":
                    raise ValueError(f"{name} is an option of procedure='paper' only")

    def check_reaches(self, alpha: float) -> None:
        """Refuse an alpha under the smallest possible p-value."""
        if self.procedure == "paper":
            from .paper import DEFAULT_PERMUTATIONS

            if alpha * (1 + (self.n_permutations or DEFAULT_PERMUTATIONS)) < 1:
                raise ValueError(
                    f"no p-value can reach alpha={alpha}: raise n_permutations to 1 / alpha"
                )

    @classmethod
    def parse(cls, options: dict[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            known += ["categorical", "cache_path", "memory_mb"]
            close = get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"the options are {known}"
            raise UnknownOptionError(f"unknown option {name!r}; {hint}")
        return cls(**options)


class UnknownOptionError(TypeError, ValueError):
    """An option that does not exist: a bad keyword to Python, a bad value to a host."""


class TooFewRowsError(ValueError):
    """Too few rows are complete in a test's columns."""


class Tester:
    """Conditional-independence tests on the columns of one table.

    See ``SDRCCCO`` for the parameters.
    """

    def __init__(
        self,
        data: Any,
        *,
        categorical: Any = None,
        cache_path: str | PathLike[str] | None = None,
        memory_mb: float = DEFAULT_MEMORY_MB,
        **options: Any,
    ) -> None:
        self.options = Options.parse(options)
        if not isinstance(memory_mb, int | float) or not memory_mb >= 0:
            raise ValueError(f"memory_mb must be a number of at least 0; got {memory_mb!r}")
        self.memory_mb: float = memory_mb
        table = Table.from_data(data, categorical)
        self.table: Table = table
        check_rows(table)
        for j in np.flatnonzero(table.categorical).tolist():
            if (levels := len(np.unique(table.observed(j)))) > MAX_LEVELS:
                raise ValueError(
                    f"column {table.label([j])} has {levels} categories and the limit is "
                    f"{MAX_LEVELS}. Group them, or leave the column out"
                )
        if table is not data:
            self.warn_of_copies()
        # Ordering columns by content makes a p-value identical however they are passed.
        self._order: Callable[[int], bytes] = table.digests.__getitem__
        self._any_missing: bool = any(table.incomplete)
        self._start()
        self.verdicts: dict[Question, Verdict] = {}
        self._store: Store | None = None
        if cache_path is not None:
            identity = {"data": table.digest, "options": asdict(self.options)}
            self._store = Store(cache_path, identity)
            self.verdicts = {asked: Verdict(p) for asked, p in self._store.read().items()}

    def warn_of_copies(self) -> None:
        """Name, in one warning, the columns that are copies of each other."""
        if groups := self.table.copies():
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
            from .adaptive import AdaptiveProcedure

            self.procedure = AdaptiveProcedure(self.table, self.memo)

    def __call__(self, X: Any, Y: Any, condition_set: Any = None) -> float:
        """Return the p-value of column(s) X against Y given a set, by position or name."""
        return self.pvalue(self.question(X, Y, condition_set))

    def pvalue(self, question: Question) -> float:
        """Return a question's p-value, computing it only once."""
        verdict = self.verdicts.get(question)
        if verdict is None:
            verdict = self._verdict(question, self.compute(question))
            self.record(question, verdict)
        return verdict.pvalue

    def judge(self, question: Question, memo: Memo | None = None) -> Verdict:
        """Run a test for a search, which must go on when the rows are too few."""
        try:
            return self._verdict(question, self.compute(question, memo))
        except TooFewRowsError:
            return Verdict(np.nan, Status.TOO_FEW_ROWS, n=self.table.count(self._rows(question)))

    def _verdict(self, question: Question, outcome: Outcome) -> Verdict:
        n = self.table.count(self._rows(question) if self._any_missing else ())
        return Verdict(outcome.pvalue, outcome.status, outcome.strength, n)

    def test(self, X: Any, Y: Any, condition_set: Any = None) -> CITestResult:
        """Return the full result of one test."""
        question = self.question(X, Y, condition_set)
        outcome = self.compute(question)
        first, second = _frozen(outcome.x_predictors.T), _frozen(outcome.y_predictors.T)
        if question[0] != self._columns(X):
            first, second = second, first
        rows = self.table.mask(self._rows(question)).copy()
        dims = first.shape[1], second.shape[1]
        return CITestResult(
            outcome.statistic, outcome.pvalue, int(rows.sum()), dims, (first, second), rows,
            self.options.procedure,
        )  # fmt: skip

    def question(self, X: Any, Y: Any, condition_set: Any = None) -> Question:
        """Return a test's columns in the one form under which its p-value is kept."""
        x, y = self._columns(X), self._columns(Y)
        given = () if condition_set is None else self._columns(condition_set)
        return (x, y, given) if x < y else (y, x, given)

    def compute(self, question: Question, memo: Memo | None = None) -> Outcome:
        """Run a test, without looking for or keeping its p-value.

        Work on its conditioning set is kept in ``memo``, if that is given.
        """
        x, y, given = question
        if not x or not y:
            raise ValueError("x and y must each have at least one column")
        every = x + y + given
        if len(set(every)) < len(every):
            twice = self.table.label(j for j in sorted(set(every)) if every.count(j) > 1)
            raise ValueError(f"column {twice} is in more than one of x, y and the conditioning set")
        rows = self._rows(question) if self._any_missing else ()
        if (count := self.table.count(rows)) < (least := MIN_ROWS + 2 * len(given)):
            raise TooFewRowsError(
                f"too few rows: {count} are complete in columns {self.table.label(every)}, "
                f"where this test needs {least}"
            )
        order, incomplete = self._order, self.table.incomplete
        if incomplete[x[0]] and incomplete[y[0]]:
            memo = self.memo.offshoot()  # Hardly another test has these rows.
        memo = memo or self.memo
        # Work on single columns serves other sets too, unless several gaps select its rows.
        of_columns = memo if len(rows) > 1 else self.memo
        if len(every) > 3:
            x, y, given = (tuple(sorted(part, key=order)) for part in question)
        if order(x[0]) <= order(y[0]):
            outcome = self.procedure(x, y, given, rows, memo, of_columns)
        else:
            outcome = self.procedure(y, x, given, rows, memo, of_columns)
            outcome = outcome._replace(
                x_predictors=outcome.y_predictors, y_predictors=outcome.x_predictors
            )
        memo.trim()
        return outcome

    def record(self, question: Question, verdict: Verdict) -> None:
        """Keep a p-value, on disk too if there is a ``cache_path``."""
        self.verdicts[question] = verdict
        if self._store is not None and verdict.status is not Status.TOO_FEW_ROWS:
            self._store.append(question, verdict.pvalue)

    def blank(self) -> "Tester":
        """Return a tester of the same table and options, with no p-values and no file."""
        return Tester(self.table, memory_mb=self.memory_mb, **asdict(self.options))

    def _rows(self, question: Question) -> Rows:
        incomplete = self.table.incomplete
        return tuple(sorted(j for part in question for j in part if incomplete[j]))

    def _columns(self, columns: Any) -> Columns:
        kind = type(columns)
        if kind is int or kind is np.int64:
            if 0 <= columns < self.table.n_columns:
                return (int(columns),)
        elif kind is tuple and not columns:
            return ()
        elif kind is not str and isinstance(columns, Iterable):
            return tuple(sorted({j for column in columns for j in self._columns(column)}))
        elif isinstance(columns, str) and self.table.names.count(columns) == 1:
            return (self.table.names.index(columns),)
        elif isinstance(columns, Integral) and not isinstance(columns, bool):
            return self._columns(int(columns))
        if isinstance(columns, str):
            raise ValueError(f"the data do not have exactly one column named {columns!r}")
        last = self.table.n_columns - 1
        raise ValueError(
            f"column index {columns} is out of range: expected an integer, 0 to {last}"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in self.__dict__.items() if k not in ("memo", "procedure")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # causal-learn deep-copies its graph, and the test with it, at each orientation step.
        # A tester's answers never change, so sharing it is safe and keeps its caches.
        return self


def _frozen(array: Floats) -> Floats:
    array = array.copy()
    array.flags.writeable = False
    return array
