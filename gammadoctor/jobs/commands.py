"""Understands the user's own training command, as it was typed."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from gammadoctor.jobs.job import Command
from gammadoctor.model.errors import InputError
from gammadoctor.remote import address
from gammadoctor.remote.address import Host
from gammadoctor.runtime import interpreters, processes

_PYTHON = re.compile(r"python[\d.]*(\.exe)?", re.IGNORECASE)
_SHELL_WORDS = ("|", "||", "&&", ";", ">", ">>", "2>&1", "&")


def where(host: str, project: Path | str | None) -> tuple[str, bool]:
    """Return the server, if any, and whether the project lies on it."""
    remote = address.of(address.place(project)) if project else None
    if remote and host not in ("", remote.host.text):
        raise InputError(f"The project is on {remote.host.text}, but the host is {host}.")
    host = remote.host.text if remote else host
    return host and Host(host).text, remote is not None


def understood(
    typed: Sequence[str], folder: Path | str | None, wanted_python: str | None, host: str = ""
) -> tuple[Command, str]:
    """Split off leading variables, and find the program and the Python that it runs in."""
    if isinstance(typed, str):
        raise InputError("The command must be a list of words, such as ['python', 'train.py'].")
    remote = address.of(address.place(folder)) if folder else None
    project = Path(os.path.expanduser(folder or ".")).resolve()
    if not (remote or project.is_dir()):
        there = f", as ssh://{host}/PATH if it is there" * bool(host)
        raise InputError(f"{project} is not a folder; give the project's with --project{there}.")
    words, variables = [os.fspath(each) for each in typed], {}
    while words and re.match(r"[A-Za-z_]\w*=", words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    if not words or any(each in _SHELL_WORDS for each in words):
        raise InputError("The command is run without a shell; give one program and its arguments.")
    if words[0].endswith(".py") and (remote or (project / words[0]).is_file()):
        words.insert(0, "python")
    if host:
        is_python = bool(_PYTHON.fullmatch(os.path.basename(words[0])))
        own = words[0] if is_python and words[0].startswith(("/", "~")) else None
        python = interpreters.named(wanted_python or own, host=host)
        words[0] = python if is_python else words[0]
        return Command(words, remote.path if remote else str(project), variables), python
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
