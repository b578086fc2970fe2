"""Runs one library's check in that library's own environment."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

parser = argparse.ArgumentParser(prog="python -m benchmarks.pasted_fixes", description=__doc__)
parser.add_argument("library", choices=sorted(p.stem for p in HERE.glob("checks/[a-z]*.py")))
parser.add_argument("--python", default=sys.executable, help="a Python that has the library")
arguments = parser.parse_args()

python = os.path.abspath(arguments.python) if os.sep in arguments.python else arguments.python
command = [python, "-m", "benchmarks.pasted_fixes.harness", arguments.library, sys.executable]
environment = {**os.environ, "PYTHONPATH": str(HERE.parents[1]), "OMP_NUM_THREADS": "1"}
with tempfile.TemporaryDirectory() as folder:  # Trainers write logs where they start.
    sys.exit(subprocess.run(command, cwd=folder, env=environment).returncode)
