"""The test as another toolkit's search needs it.

Such a search removes an edge on any large p-value, and an error ends it. So it always gets an
answer, and never a large p-value that is no evidence of independence.
"""

import traceback
import warnings
from collections.abc import Iterator
from math import isnan, nan
from types import FrameType
from typing import Any

from ..independence.lost_rows import PLAIN_P, controls, on_all_rows, still_shows
from ..independence.questions import Question
from ..independence.result import Status, Verdict
from ..independence.tester import Tester

# Most hosts do not say their level. Above this p-value a pair had no dependence to lose.
LOOSEST_ALPHA = 0.05


class HostTester(Tester):
    """A tester whose p-value is NaN, not an error, where too few rows are complete."""

    def plain(self, question: Question) -> Verdict:
        """Return the test's own verdict, and name in a warning a pair that cannot be tested."""
        verdict = self.verdicts.get(question)
        if verdict is None:
            verdict = self.verdict(question)
            x, y, given = question
            if verdict.status is Status.TOO_FEW_ROWS and not given:
                warnings.warn(
                    f"{self.table.label(x)} and {self.table.label(y)} are seen together on "
                    f"{verdict.n} rows, too few to test; a search keeps their edge",
                    stacklevel=3,
                )
        return verdict

    def in_doubt(self, question: Question, verdict: Verdict) -> bool:
        """Tell quickly whether a search may need another answer than this verdict."""
        if verdict.status is not Status.TESTED:
            return True
        if not self._any_missing or verdict.pvalue <= PLAIN_P:
            return False
        return any(self.table.incomplete[j] for j in question[2])

    def for_search(self, question: Question) -> Verdict:
        """Return the verdict on which a search may remove an edge. NaN is no evidence."""
        verdict = self.despite_gaps(question)
        return verdict._replace(pvalue=nan) if verdict.status is Status.DETERMINED else verdict

    def despite_gaps(self, question: Question) -> Verdict:
        """Return the test's verdict, or that without the columns whose gaps hid the dependence."""
        verdict = self.plain(question)
        if not self.in_doubt(question, verdict) or verdict.status is Status.TOO_FEW_ROWS:
            return verdict
        x, y, given = question
        if costliest := controls(self.table, question)[:1]:
            every = tuple(sorted(~j if self.table.incomplete[j] else j for j in given))
            for control in (*costliest, (x, y, every)):
                whole = self.plain((x, y, on_all_rows(control[2])))
                if whole.pvalue < min(verdict.pvalue, LOOSEST_ALPHA) and not still_shows(
                    self.plain(control).pvalue, whole.pvalue, alpha=1
                ):
                    return whole
        return verdict

    def check_alpha(self, alpha: float, removes_at_alpha: bool = False) -> None:
        """Refuse a level at which every edge would go, as it does in some hosts at p = alpha."""
        self.options.check_reaches(alpha)
        if removes_at_alpha and alpha <= self.options.smallest_pvalue:
            raise ValueError(f"no p-value can be under alpha={alpha}: raise n_permutations")

    def check_callers_alpha(self, package: str, removes_at_alpha: bool = False) -> None:
        """Do ``check_alpha`` for a host that does not pass its level on."""
        for frame in callers(package):
            if isinstance(alpha := frame.f_locals.get("alpha"), float):
                return self.check_alpha(alpha, removes_at_alpha)


def keeping_edge(pvalue: float) -> float:
    """Turn no evidence into 0, for hosts that on NaN remove the edge, or stop."""
    return 0.0 if isnan(pvalue) else pvalue


def callers(package: str) -> Iterator[FrameType]:
    """Yield the calls of a package's functions that led here, latest first."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            yield frame


def keywords(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """Return a function's ``locals()`` less ``others``: the options that it hands to the test."""
    return {name: value for name, value in arguments.items() if name not in others}
