"""P-values that may change only with ``STATISTIC_VERSION``, which tells stored ones from today's.

If a change moves them on purpose, raise the version and paste what this file prints when run.
"""

import numpy as np
import pytest

from dagsdr_plugin import SDRCCCO
from dagsdr_plugin.independence.store import STATISTIC_VERSION

PINNED = {
    5: {
        "no set": 0.136915,
        "curved fork": 0.359591,
        "three columns": 0.847737,
        "spread": 3.49034e-05,
        "count and event": 0.00914792,
        "category": 0.542269,
        "strata": 0.29991,
        "several columns": 0.513252,
        "groups": 0.432584,
        "paper": 0.35,
    }
}

A, B, C, CURVE, OTHER, SKEWED, COUNT, EVENT, KIND, GRADE = range(10)
GROUPS = np.arange(400) // 8
CASES = {
    "no set": (CURVE, SKEWED, [], {}),
    "curved fork": (CURVE, OTHER, [A], {}),
    "three columns": (OTHER, SKEWED, [A, B, C], {}),
    "spread": (SKEWED, C, [A, B], {}),
    "count and event": (COUNT, EVENT, [A, B], {}),
    "category": (KIND, CURVE, [A], {}),
    "strata": (EVENT, GRADE, [KIND], {}),
    "several columns": ([CURVE, COUNT], OTHER, [A, KIND], {}),
    "groups": (CURVE, OTHER, [A], {"groups": GROUPS}),
    "paper": (CURVE, SKEWED, [A], {"procedure": "paper"}),
}


def pvalue(name):
    # The legacy generator's stream is the same in every version of NumPy.
    a, b, c, *noise = np.random.RandomState(0).normal(size=(10, 400))
    data = np.c_[
        a, b, c, np.cos(2 * a) + noise[0], np.cos(2 * a) + a * b + noise[0] / 6 + noise[1],
        np.exp(a / 2 + np.exp(c / 6) * noise[2]), np.floor(np.exp(a / 2 + noise[3] - 0.5)),
        a + noise[3] / 3 + noise[4] > 2, np.digitize(a + noise[5], [-1, 0, 1]),
        np.digitize(a / 2 + noise[6], [-0.5, 0.5]),
    ]  # fmt: skip
    x, y, given, options = CASES[name]
    return SDRCCCO(data, categorical=[KIND], **options)(x, y, given)


@pytest.mark.parametrize("name", CASES)
def test_pvalues_are_those_of_this_version(name):
    assert pvalue(name) == pytest.approx(PINNED[STATISTIC_VERSION][name], rel=1e-4, abs=0)


if __name__ == "__main__":
    print({name: float(f"{pvalue(name):.6g}") for name in CASES})
