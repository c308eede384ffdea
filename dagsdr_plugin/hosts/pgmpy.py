"""The test for pgmpy's ``PC``."""

from collections.abc import Hashable, Iterable
from math import nan
from typing import Any

from ..independence.tester import Tester


class PgmpyTest:
    """Answers by column label, with True for independence, as pgmpy expects."""

    def __init__(self, tester: Tester) -> None:
        self.tester = tester
        self._positions = {name: j for j, name in enumerate(tester.table.names)}
        self.p_value_ = self.effect_size_ = nan

    def __call__(
        self,
        X: Hashable,
        Y: Hashable,
        Z: Iterable[Hashable] = (),
        significance_level: float = 0.05,
        **_: Any,
    ) -> bool:
        try:
            x, y, *given = (self._positions[name] for name in (X, Y, *Z))
        except KeyError as error:
            raise ValueError(f"the frame given to pgmpy_test has no column {error}") from None
        pvalue = self.tester(x, y, given)
        # pgmpy's orientation rules read these two after each call.
        self.p_value_, self.effect_size_ = pvalue, 1 - pvalue
        return pvalue >= significance_level


def pgmpy_test(frame: Any, **options: Any) -> PgmpyTest:
    """Return a ``ci_test`` for pgmpy's ``PC`` on a DataFrame; ``options`` are ``SDRCCCO``'s."""
    return PgmpyTest(Tester(frame, **options))
