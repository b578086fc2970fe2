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
    best = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0, command
        best.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    return min(best)


def fastest(call, repeats=5):
    """The least seconds that a call took."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)
