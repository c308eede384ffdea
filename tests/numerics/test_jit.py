"""Compiled code is reused while its sources stand, and never after one of them has changed."""

import os
import subprocess
import sys
from pathlib import Path

from dagsdr_plugin.numerics.jit import NOTICE, PACKAGE, compiled, source_key

HEAD = "from dagsdr_plugin.numerics.jit import compiled\n"
FILES = {
    "__init__.py": "",
    "constants.py": "STEP = 1\n",
    "unrelated.py": "OTHER = 1\n",
    "inner/__init__.py": "",
    "inner/callee.py": HEAD + "from ..constants import (\n    STEP,\n)\n"
    "@compiled\ndef step(x):\n    return x + STEP\n",
    "caller.py": HEAD + "from .inner import callee\n"
    "@compiled\ndef twice(x):\n    return 2 * callee.step(x)\n",
}
RUN = "from toy.caller import twice; print(twice(10), sum(twice.stats.cache_hits.values()))"


def test_a_changed_constant_two_files_away_is_compiled_again(tmp_path):
    for name, source in FILES.items():
        (tmp_path / "toy" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "toy" / name).write_text(source)

    def value_and_hits():
        environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
        command = [sys.executable, "-B", "-c", RUN]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert value_and_hits() == ["22", "0"]
    (tmp_path / "toy/unrelated.py").write_text("OTHER = 2\n")
    assert value_and_hits() == ["22", "1"]
    (tmp_path / "toy/constants.py").write_text("STEP = 5\n")
    assert value_and_hits() == ["30", "0"]


def test_functions_are_filed_under_their_sources():
    assert compiled(lambda: 1).py_func.__qualname__.endswith(source_key(Path(__file__)))


def test_it_compiles_where_no_folder_can_be_written(monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(os, "makedirs", refuse)
    add = compiled(lambda x: x + 1)
    assert add(1) == 2 and add.stats.cache_path is None


def run(code, **environment):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | environment
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_one_line_tells_of_compiling_and_only_the_first_time(tmp_path):
    code = """
import gc, numpy as np
from dagsdr_plugin.numerics.algebra import inner
from dagsdr_plugin.numerics.kernels import features_of
rows = features_of(np.ones(3), 1.0, 2)
inner(rows, rows)
print(gc.isenabled())"""
    first, second = (run(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert (first.stderr, second.stderr) == (NOTICE + "\n", "")
    assert first.stdout == "True\n"


def test_no_loop_is_compiled_for_a_second_signature():
    code = """
import gc, numpy as np
from causallearn.search.ConstraintBased.PC import pc
from sklearn.datasets import load_diabetes
from comparisons.families import draw_mixed
from comparisons.scenarios import NULLS
from dagsdr_plugin import SDRCCCO, ci_test, discover
table = load_diabetes(as_frame=True, scaled=False).frame
pc(table.to_numpy(), indep_test=SDRCCCO, show_progress=False)
discover(table, groups=np.arange(442) // 4)
discover(draw_mixed("smooth joint", 300, 8, 3, 1)[0], hidden=True)
for models in NULLS.values():
    for model in models.values():
        ci_test(*model(np.random.default_rng(0), 300))
for loop in gc.get_objects():
    if type(loop).__name__ == "CPUDispatcher" and loop.__module__.startswith("dagsdr_plugin"):
        print(len(loop.signatures), loop.__name__)"""
    counts = [line.split() for line in run(code).stdout.splitlines()]
    assert not [name for count, name in counts if int(count) > 1]
    assert 10 < sum(int(count) for count, _ in counts) <= 32
