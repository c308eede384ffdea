"""Runs the examples in the README and the manual. Docstrings' examples run as doctests."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# What an example needs beyond the package, by a word that it contains.
NEEDS = {
    "pgmpy": "pgmpy",
    "dowhy": "dowhy",
    "castle": "castle",
    "distributed": "distributed",
    "tigramite": "tigramite",
}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name
    )


@pages_with("python")
def test_python_and_command_line_examples(page, tmp_path, needs_r):
    code = "\n".join(blocks(page, "python"))
    for word, module in NEEDS.items():
        if word in code:
            pytest.importorskip(module)
    if "import r\n" in code:
        needs_r("pcalg", "kpcalg")
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    printed = done.stdout
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command in re.findall(
        r"^dagsdr (?:discover|compare|check|show) .*", "".join(blocks(page, "sh")), re.MULTILINE
    ):
        printed += subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
        )
    for shown in blocks(page, "text"):
        assert shown in printed


@pages_with("r")
@pytest.mark.parametrize("with_pcalg", [False, True])
def test_r_examples(page, tmp_path, with_pcalg):
    def installed(*packages):
        probe = ";".join(f"loadNamespace('{package}')" for package in packages)
        return (
            shutil.which("Rscript")
            and not subprocess.run(["Rscript", "-e", probe], capture_output=True).returncode
        )

    if not installed("dagsdr", "bnlearn"):
        pytest.skip("the R packages dagsdr and bnlearn are not installed")
    if with_pcalg and not installed("pcalg", "kpcalg"):
        pytest.skip("pcalg and kpcalg are not installed")
    examples = [block for block in blocks(page, "r") if with_pcalg or "pcalg" not in block]
    (tmp_path / "page.R").write_text(
        "\n".join(block for block in examples if "install" not in block)
    )
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
    done = subprocess.run(
        ["Rscript", "page.R"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
