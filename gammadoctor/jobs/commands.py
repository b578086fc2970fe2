"""Understands the user's own training command, as it was typed."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from gammadoctor.jobs.job import Command
from gammadoctor.model.errors import InputError
from gammadoctor.runtime import interpreters, processes

_PYTHON = re.compile(r"python[\d.]*(\.exe)?", re.IGNORECASE)
_SHELL_WORDS = ("|", "||", "&&", ";", ">", ">>", "2>&1", "&")


def understood(
    typed: Sequence[str], folder: Path | str | None, wanted_python: str | None
) -> tuple[Command, str]:
    """Split off leading variables, and find the program and the Python that it runs in."""
    if isinstance(typed, str):
        raise InputError("The command must be a list of words, such as ['python', 'train.py'].")
    project = Path(os.path.expanduser(folder or ".")).resolve()
    if not project.is_dir():
        raise InputError(f"{project} is not a folder; give the project's with --project.")
    words, variables = [os.fspath(each) for each in typed], {}
    while words and re.match(r"[A-Za-z_]\w*=", words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    if not words or any(each in _SHELL_WORDS for each in words):
        raise InputError("The command is run without a shell; give one program and its arguments.")
    if words[0].endswith(".py") and (project / words[0]).is_file():
        words.insert(0, "python")
    first = os.path.expanduser(words[0])
    is_python = bool(_PYTHON.fullmatch(os.path.basename(first)))
    chosen = interpreters.named(wanted_python) if wanted_python else None
    path = processes.child_environment(chosen or processes.own_python())["PATH"]
    program = shutil.which(project / first if os.path.dirname(first) else first, path=path)
    if is_python and not os.path.dirname(first):
        program = chosen or program or interpreters.named(None, for_training=True)
    if program is None:
        raise InputError(f"{words[0]} is not a program that can be run from {project}.")
    if is_python:
        words[0] = python = os.path.abspath(program)
        if processes.FROZEN and python == processes.own_python():
            raise InputError("Choose the Python that your script runs in, with --python.")
    else:
        beside = shutil.which("python", path=os.path.dirname(os.path.abspath(program)))
        python = chosen or beside or shutil.which("python") or processes.own_python()
    return Command(words, str(project), variables), python
