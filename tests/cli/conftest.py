import pytest

from dagsdr_plugin.cli.main import main
from tests.messages import without_notice


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, collider):
    """Run a command line in a folder that has data.csv; return its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    collider.round(4).to_csv("data.csv", index=False)

    def command(line):
        status, (output, errors) = main(line.split()), capsys.readouterr()
        return status, output, without_notice(errors)

    return command
