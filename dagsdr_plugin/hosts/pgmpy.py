"""The test for pgmpy. It follows the interface of the tests in ``pgmpy.ci_tests``."""

from collections.abc import Hashable, Iterable
from math import nan
from os import PathLike
from typing import Any, Literal

from ..independence.tester import DEFAULT_MEMORY_MB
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
        """Return the strength and the p-value, both NaN if too few rows are left to decide."""
        try:
            x, y, *given = (self._positions[name] for name in (X, Y, *Z))
        except KeyError as error:
            raise ValueError(f"the frame given to pgmpy_test has no column {error}") from None
        verdict = self.tester.answer(self.tester.question(x, y, given))
        self.statistic_ = self.effect_size_ = verdict.strength
        self.p_value_ = verdict.pvalue
        return verdict.strength, verdict.pvalue

    def is_independent(
        self, X: Hashable, Y: Hashable, Z: Iterable[Hashable] = (), significance_level: float = 0.05
    ) -> bool:
        """Return whether the p-value reaches the level."""
        self.tester.options.check_reaches(significance_level)
        return self.run_test(X, Y, Z)[1] >= significance_level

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
