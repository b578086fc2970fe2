"""What the benchmarks share: running the command, timing a process, and making large logs."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "gammadoctor"]

# A small process in between, as a child's peak memory starts at that of its parent.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@contextlib.contextmanager
def scratch_home():
    """Keep jobs, preferences and compiled code out of the user's own data."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GAMMADOCTOR_HOME"] = str(Path(folder, "home"))
        yield Path(folder)


def gammadoctor(*arguments):
    """Run a command, and return its JSON."""
    command = [*COMMAND, *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def measure(command, repeats=3, **options):
    """The least wall-clock seconds of a whole process, and its peak memory in MB."""
    timed = [sys.executable, "-S", "-c", _TIMER, *map(str, command)]
    runs = (
        subprocess.run(timed, stdout=subprocess.PIPE, check=True, **options) for _ in range(repeats)
    )
    return min(tuple(map(float, each.stdout.split())) for each in runs)


def fastest(call, repeats=5):
    """The least seconds that a call took."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)
