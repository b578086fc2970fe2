"""Creates a training environment with uv."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import psutil

from gammadoctor.model.errors import InputError
from gammadoctor.runtime import interpreters, processes

PACKAGES = ("stable-baselines3>=2.4", "tensorboard")
PYTHON = ">=3.10,<3.14"


def create(
    on_line: Callable[[str], None], torch_backend: str = "auto", folder: Path | None = None
) -> str:
    """Make or complete the environment, and return its Python.

    Args:
        on_line: Given each line of uv's progress; it may raise to cancel.
        torch_backend: `auto` lets uv match torch to the GPU driver; `cpu`, `cu128` and the like
            name a build; `default` takes whichever the configured package index has.
        folder: By default, one in the user's data folder.
    """
    folder = (folder or interpreters.managed_folder()).absolute()
    if interpreters.python_in(folder) is None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} is in use and is no Python environment; choose an empty folder."
            )
        _uv(
            on_line,
            "venv",
            "--no-project",
            "--python",
            PYTHON if processes.FROZEN else sys.executable,
            str(folder),
        )
    python = interpreters.named(str(folder))
    backend = options(torch_backend, interpreters.inspect(python).versions.get("torch", ""))
    _uv(on_line, "pip", "install", "--python", python, *backend, *PACKAGES)
    interpreters.inspect(python).require(interpreters.FOR_TRAINING)
    return python


def options(backend: str, installed: str) -> list[str]:
    """Ask uv for a build of torch. By itself, it takes any installed build for good enough."""
    if backend == "default":
        return []
    is_other = installed and not installed.endswith(f"+{backend}")
    return [f"--torch-backend={backend}", *["--reinstall-package=torch"] * bool(is_other)]


def _uv(on_line: Callable[[str], None], *arguments: str) -> None:
    if processes.FROZEN:
        program = shutil.which("uv", path=getattr(sys, "_MEIPASS", "")) or "uv"
    else:
        from uv import find_uv_bin

        program = find_uv_bin()
    lines = []
    with processes.start([program, "--color=never", *arguments], subprocess.PIPE) as process:
        assert process.stdout is not None
        try:
            for line in process.stdout:
                lines.append(line.decode(errors="replace").rstrip())
                on_line(lines[-1])
        except BaseException:
            processes.kill(psutil.Process(process.pid))
            raise
    if process.returncode:
        why = next(
            (line for line in lines if "error" in line.lower() or "×" in line), "".join(lines[-1:])
        )
        raise InputError(
            f"The environment could not be made ({why.strip()}). Behind a mirror, choose the torch "
            "build `default`; offline, use a shared environment."
        )
