"""The test as another toolkit's search needs it: it always answers, and never by lost rows."""

import traceback
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..independence.result import Status, Verdict
from ..independence.tester import Question, Tester


class HostTester(Tester):
    """A tester whose p-value is NaN where too few rows are left to decide."""

    def __call__(self, X: Any, Y: Any, condition_set: Any = None) -> float:
        """Return the p-value of column(s) X against Y given a set, by position or name."""
        return self.answer(self.question(X, Y, condition_set)).pvalue

    def answer(self, question: Question) -> Verdict:
        """Return a question's verdict, and name in a warning a pair that cannot be tested."""
        verdict = self.verdicts.get(question)
        if verdict is None:
            self.record(question, verdict := self.judge(question))
            x, y, given = question
            if verdict.status is Status.TOO_FEW_ROWS and not given:
                warnings.warn(
                    f"{self.table.label(x)} and {self.table.label(y)} are seen together on "
                    f"{verdict.n} rows, too few to test; a search keeps their edge",
                    stacklevel=3,
                )
        return verdict

    def check_hosts_alpha(self, package: str) -> None:
        """Refuse a level that no p-value can reach, for hosts that do not pass theirs on."""
        for frame in callers(package):
            if isinstance(alpha := frame.f_locals.get("alpha"), float):
                return self.options.check_reaches(alpha)


def callers(package: str) -> Iterator[FrameType]:
    """Yield the calls of a package's functions that led here, latest first."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            yield frame


def keywords(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """Return a function's ``locals()`` less ``others``: the options that it hands to the test."""
    return {name: value for name, value in arguments.items() if name not in others}
