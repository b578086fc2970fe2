"""Starts workers in any Python, and finds them again without trusting a process id alone."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import psutil

from gammadoctor import bundle
from gammadoctor.model.errors import InputError

WORKER = Path(__file__).parent.parent / "worker"
FROZEN = bundle.FROZEN
WORKER_FLAG = "--as-worker"  # A frozen app is its own only Python.

_ENCODING = {"PYTHONIOENCODING": "utf-8:backslashreplace"}
# Unless the user has set them. Each worker has one core.
FOR_WORKERS = {f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL")} | _ENCODING
_OF_THE_APP = ("PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


def own_python() -> str:
    """The app's own interpreter; when frozen, its console program."""
    if FROZEN and sys.platform == "win32":
        return str(Path(sys.executable).with_name("gammadoctor.exe"))
    return sys.executable


def worker_command(python: str, *arguments: str, source: Path = WORKER) -> list[str]:
    if FROZEN and python == own_python():
        return [python, WORKER_FLAG, *arguments]
    return [python, "-u", str(source / "start.py"), *arguments]


def copy_worker(folder: Path) -> None:
    """Give a folder its own copy of the worker's source, unless it has one."""
    for source in () if (folder / "worker").exists() else WORKER.rglob("*.py"):
        copy = folder / "worker" / source.relative_to(WORKER)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def app_command(*arguments: str) -> list[str]:
    return [own_python(), *(() if FROZEN else ("-P", "-m", "gammadoctor")), *arguments]


def child_environment(python: str = "") -> dict[str, str]:
    """The user's environment, without what the app's bundle added, and with `python` activated."""
    found = bundle.system_environment()
    if python != own_python():
        found = {name: value for name, value in found.items() if name not in _OF_THE_APP}
    if python and python != own_python():
        folder = Path(python).parent
        prefix = folder.parent if folder.name in ("bin", "Scripts") else folder
        found["PATH"] = os.pathsep.join(
            [str(folder), str(prefix / "Library/bin"), found.get("PATH", "")]
        )
        found["CONDA_PREFIX" if (prefix / "conda-meta").is_dir() else "VIRTUAL_ENV"] = str(prefix)
    return FOR_WORKERS | found | _ENCODING


def start(
    command: Sequence[str], output: IO[bytes] | int, cwd: str | None = None
) -> subprocess.Popen[bytes]:
    """Start a process that no closing terminal or window takes with it."""
    options: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        import ctypes

        # The bundle's libraries are not for children.
        ctypes.windll.kernel32.SetDllDirectoryW(None)
        options = {
            "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        }
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=cwd if cwd and os.path.isdir(cwd) else None,
            env=child_environment(command[0]),
            **options,
        )
    except OSError as error:
        raise InputError(
            f"{command[0]} cannot be run ({error.strerror}); choose another Python."
        ) from error


def detach(command: Sequence[str], log: Path, cwd: str) -> int:
    """Start a process that outlives this one, and return its id."""
    with log.open("ab") as output:
        process = start(command, output, cwd)
    threading.Thread(target=process.wait, daemon=True).start()  # Leaves no zombie behind.
    return process.pid


def working_in(pid: int, folder: Path) -> psutil.Process | None:
    """The process, only if it is still the worker of this folder: ids get reused."""
    try:
        process = psutil.Process(pid)
        arguments = process.cmdline()
    except (psutil.Error, ValueError, TypeError):
        return None
    pairs = pairwise(arguments)
    return (
        process
        if any(a in ("train", "plan") and Path(b).name == folder.name for a, b in pairs)
        else None
    )


def kill(process: psutil.Process) -> None:
    """End a process and all that it started. psutil makes sure that none is a namesake."""
    with contextlib.suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                each.kill()
