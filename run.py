"""Set up a virtual environment in .venv, then run the demo or the tests in it.

python run.py demo
python run.py test [pytest's arguments]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Each task's requirement, and its arguments to Python.
TASKS = {"demo": (".", ["examples/diabetes.py"]), "test": (".[test]", ["-m", "pytest"])}


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, arguments = TASKS[sys.argv[1]]
    # DAGSDR_PYTHON names an interpreter to use instead, such as the one that also has R.
    python = os.environ.get("DAGSDR_PYTHON")
    if python is None:
        python = str(ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
        if not Path(python).exists():
            venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    stamp = ROOT / ".venv" / f"{sys.argv[1]}.installed"
    project = (ROOT / "pyproject.toml").read_bytes() + python.encode()
    if not stamp.exists() or stamp.read_bytes() != project:
        print("Installing dagsdr and what it needs...", file=sys.stderr)
        if status := subprocess.call(
            [python, "-m", "pip", "install", "-qe", requirement], cwd=ROOT
        ):
            return status
        stamp.parent.mkdir(exist_ok=True)
        stamp.write_bytes(project)
    return subprocess.call([python, *arguments, *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
