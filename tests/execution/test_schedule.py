from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagsdr_plugin import discover
from dagsdr_plugin.execution.pool import Pool
from dagsdr_plugin.execution.schedule import Schedule
from dagsdr_plugin.harness.models import simulate
from dagsdr_plugin.independence import adaptive as procedure
from dagsdr_plugin.independence.tester import Tester as Core

DATA = simulate("cos", 150, 7, 3)[0]
JOBS = [((a, b), [(c,) for c in range(7) if c not in (a, b)]) for b in range(7) for a in range(b)]


def ask(tester, stop, eager=False):
    def spread(function, batches):
        return (function(tester, batch) for batch in (list(batches) if eager else batches))

    return list(Schedule(tester, Pool(spread))(JOBS, stop, ""))


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_running_ahead_and_stored_pvalues_change_no_answer(stop, earlier_stop):
    alone, ahead, resumed = Core(DATA), Core(DATA), Core(DATA)
    expected = ask(alone, stop)
    assert ask(ahead, stop, eager=True) == expected
    assert ahead.verdicts == alone.verdicts
    ask(resumed, earlier_stop)
    assert ask(resumed, stop) == expected
    for edge, sets in JOBS:
        pvalues = [verdict.pvalue for asked, _, verdict in expected if asked == edge]
        assert max(pvalues[:-1], default=0) <= stop
        assert pvalues[-1] > stop or len(pvalues) == len(sets)


def test_each_regression_is_fitted_once_and_then_dropped(monkeypatch):
    fits, original = Counter(), procedure.reduce_column

    def counted(column, given, grouped):
        fits[column, given.columns[0]] += 1
        return original(column, given, grouped)

    monkeypatch.setattr(procedure, "reduce_column", counted)
    scheduled, plain = Core(DATA), Core(DATA)
    answers = ask(scheduled, np.inf)
    assert list(fits.values()) == [1] * (7 * 6)
    assert all(plain(*edge, given_set) == verdict.pvalue for edge, given_set, verdict in answers)
    assert scheduled.memo.nbytes < plain.memo.nbytes / 2


def test_a_finished_search_resumes_without_a_test(tmp_path, monkeypatch):
    expected = discover(DATA, cache_path=tmp_path / "cache")
    monkeypatch.setattr(Core, "compute", lambda *_: pytest.fail("a p-value was not stored"))
    assert discover(DATA, cache_path=tmp_path / "cache").edges.equals(expected.edges)
