import sys

import pytest

from dagsdr_plugin import progress


@pytest.mark.parametrize("terminal", [False, True])
def test_a_bar_shows_on_a_terminal_only(monkeypatch, capsys, terminal):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert list(progress.progress_bar(range(3), 3, "Runs", True)) == [0, 1, 2]
    assert ("Runs" in capsys.readouterr().err) == terminal
