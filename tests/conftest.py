import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture
def collider():
    """a and b cause c, which causes d."""
    a, b, u, v = np.random.default_rng(1).normal(size=(4, 400))
    c = a**2 + 1.5 * b + u
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": c + v})


@pytest.fixture
def collider_arrows():
    return np.array([[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])


@pytest.fixture
def real_tables():
    """The folder of real tables, which are not part of the repository. A named one must exist."""
    folder = Path(os.environ.get("DAGSDR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if "DAGSDR_DATA" not in os.environ and not folder.exists():
        pytest.skip("set DAGSDR_DATA to a folder with sachs.tsv and sachs_edges.tsv")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With DAGSDR_FULL set, as in CI, only what CI cannot install may be skipped."""
    report = yield
    strict = report.skipped and os.environ.get("DAGSDR_FULL")
    if strict and not any(word in report.longrepr[2] for word in ("pcalg", "DAGSDR_DATA")):
        report.outcome, report.longrepr = "failed", f"may not skip: {report.longrepr[2]}"
    return report


@pytest.fixture
def needs_r():
    """Skip unless rpy2 starts R and the named R packages load."""
    from dagsdr_plugin.r import MissingRError, session

    def check(*packages):
        try:
            session.interface()
            for package in packages:
                session.require(package)
        except MissingRError as error:
            pytest.skip(str(error))

    return check
