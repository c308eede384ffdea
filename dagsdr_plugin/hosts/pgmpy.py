"""The test for pgmpy. It follows the interface of the tests in ``pgmpy.ci_tests``."""

from collections.abc import Hashable, Iterable
from math import nan
from os import PathLike
from typing import Any, Literal

from ..independence.options import DEFAULT_MEMORY_MB
from ..independence.questions import Question
from .tester import HostTester, keywords


class PgmpyTest:
    """Answers by column label, with True for independence, as pgmpy expects.

    After each test, ``p_value_`` holds its p-value, and ``effect_size_`` and ``statistic_`` its
    strength: ``ExpertInLoop`` reads the statistic as an effect size.
    """

    def __init__(self, tester: HostTester) -> None:
        self.tester = tester
        self._positions = {name: j for j, name in enumerate(tester.table.names)}
        self.statistic_ = self.p_value_ = self.effect_size_ = nan

    def run_test(self, X: Hashable, Y: Hashable, Z: Iterable[Hashable] = ()) -> tuple[float, float]:
        """Return the strength and the p-value, both NaN if too few rows are complete."""
        verdict = self.tester.plain(self._question(X, Y, Z))
        self.statistic_ = self.effect_size_ = verdict.strength
        self.p_value_ = verdict.pvalue
        return verdict.strength, verdict.pvalue

    def is_independent(
        self, X: Hashable, Y: Hashable, Z: Iterable[Hashable] = (), significance_level: float = 0.05
    ) -> bool:
        """Return whether the p-value reaches the level, and is evidence of independence."""
        self.tester.check_alpha(significance_level, removes_at_alpha=True)
        given = list(Z)
        if not self.run_test(X, Y, given)[1] >= significance_level:
            return False
        return self.tester.for_search(self._question(X, Y, given)).pvalue >= significance_level

    def _question(self, X: Hashable, Y: Hashable, Z: Iterable[Hashable]) -> Question:
        try:
            x, y, *given = (self._positions[name] for name in (X, Y, *Z))
        except KeyError as error:
            raise ValueError(f"the frame given to pgmpy_test has no column {error}") from None
        return self.tester.question(x, y, given, by_position=True)

    def __call__(
        self,
        X: Hashable,
        Y: Hashable,
        Z: Iterable[Hashable] = (),
        significance_level: float = 0.05,
        boolean: bool = True,
        **_: Any,
    ) -> bool | tuple[float, float]:
        # The older classes of pgmpy.estimators pass `boolean`, and their data, which are not read.
        if boolean:
            return self.is_independent(X, Y, Z, significance_level)
        return self.run_test(X, Y, Z)


def pgmpy_test(
    frame: Any,
    *,
    categorical: Any = None,
    groups: Any = None,
    procedure: Literal["adaptive", "paper"] = "adaptive",
    dim: int | None = None,
    n_clusters: int | None = None,
    n_permutations: int | None = None,
    seed: int = 0,
    cache_path: str | PathLike[str] | None = None,
    memory_mb: float = DEFAULT_MEMORY_MB,
) -> PgmpyTest:
    """Return a ``ci_test`` for pgmpy on the columns of a DataFrame, with ``SDRCCCO``'s options.

    It serves ``PC``, ``ExpertInLoop``, ``FisherC``, ``ImpliedCIs`` and ``DAG.edge_strength``.
    """
    return PgmpyTest(HostTester(frame, **keywords(locals(), "frame")))
