"""Runs in the library's own Python, from 3.7 on, and so imports nothing of gammadoctor."""

import contextlib
import copy
import importlib
import io
import json
import math
import subprocess
import sys
import traceback
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Trainer:
    """A user's training script, into which a fix can be pasted.

    Attributes:
        tags: Enough of what it logs to identify the library and the algorithm.
        build: Takes the fix's text, empty for none, and builds the library's objects.
        readers: For each setting, reads its value from what `build` returned.
        saved: The configuration that would be found beside its log.
        files: The names of the files that hold it, where they matter.
        advice: Settings whose fix is a sentence, which has nothing to read back.
    """

    name: str
    tags: list
    build: Any
    readers: dict
    saved: dict = field(default_factory=dict)
    files: tuple = ()
    advice: tuple = ()


def merged(config, update):
    """Return a copy of nested mappings with another's leaves written over them."""
    result = copy.deepcopy(config)
    for key, value in (update or {}).items():
        is_branch = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if is_branch else value
    return result


def keywords(text):
    """Evaluate a list of keyword arguments, which may follow comments."""
    return eval(f"dict(\n{text}\n)")


def rate(optimizer):
    return optimizer.param_groups[0]["lr"]


def faults(trainer, fixes):
    """Yield what goes wrong as each fix is pasted into a fresh trainer."""
    unchanged = trainer.build("")
    for changes, text in fixes:
        try:
            built = trainer.build(text)
            for setting, wanted in changes.items():
                if setting in trainer.advice:
                    continue
                read = trainer.readers[setting]
                if _is(read(unchanged), wanted):
                    yield f"{setting} is {wanted} without the fix, which proves nothing"
                if not _is(read(built), wanted):
                    yield f"{setting} is {read(built)}, not {wanted}, after:\n{text}"
        except (Exception, SystemExit):
            yield f"refused:\n{text}\n{traceback.format_exc(limit=-3)}"


def _is(value, wanted):
    return value is not None and math.isclose(value, wanted, rel_tol=1e-5)


def _spelled(trainer, python):
    request = {"tags": trainer.tags, "saved": trainer.saved, "files": trainer.files}
    command = [python, "-m", "benchmarks.pasted_fixes.speller"]
    answer = subprocess.check_output(command, input=json.dumps(request, default=str).encode())
    return json.loads(answer)


def main(library, python):
    """Check every trainer of a library, and return the exit status."""
    status = 0
    for trainer in importlib.import_module(f"benchmarks.pasted_fixes.checks.{library}").trainers():
        fixes = _spelled(trainer, python)
        with contextlib.redirect_stdout(io.StringIO()):
            found = list(faults(trainer, fixes))
        checked = (setting for setting in fixes[-1][0] if setting not in trainer.advice)
        print("FAILED" if found else "ok", f"{trainer.name}:", *checked, flush=True)
        for fault in found:
            print(fault)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
