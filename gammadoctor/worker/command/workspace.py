"""Sets up the files, the words and the environment with which a command is run."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .. import frozen_code
from ..protocol import CommandSpec
from . import sandbox
from .context import Context
from .overlay import is_under

_SITE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site")
_SYSTEM = ("/dev", "/proc", "\\\\.\\")
_CACHES = ("~/.cache", "~/Library/Caches", "~/.nv", "~/.triton")
_CODE = (".py", ".sh", ".yaml", ".yml", ".json", ".toml", ".gin")
_UNLESS_SET = {"MPLBACKEND": "Agg", "WANDB_MODE": "offline", "PYTHONUNBUFFERED": "1"}


def prepare(job: Path, run: Path, command: CommandSpec, scratch: str) -> Context:
    """Make the run's copy of the project, with its configuration files changed."""
    job, run, project = job.resolve(), run.resolve(), command["project"]
    (job / "code").mkdir(exist_ok=True)
    caches = (os.environ.get("XDG_CACHE_HOME"), *_CACHES)
    caches_here = (os.path.realpath(os.path.expanduser(each)) for each in caches if each)
    free = [str(run), str(job / "code"), os.path.realpath(scratch), *_SYSTEM, *caches_here]
    free = [each for each in free if not is_under(project, each) and not is_under(str(job), each)]
    files = job / "files" / run.parent.name / run.name
    context = Context(str(run), str(files), str(job / "code"), project, free, sandbox.is_complete())
    overlay = context.overlay()
    overlay.fill(str(job / "project"))
    for path, text in command["files"].items():
        Path(overlay.to_write(path)).write_bytes(text.encode())
    return context


def words(context: Context, command: CommandSpec) -> list[str]:
    """Point the command at the run's own files, and freeze those that it names elsewhere."""
    overlay = context.overlay()
    in_project = re.compile(rf"(?<![\w./\\-]){re.escape(context.project)}(?![^/\\\s'\"])")
    program, *rest = command["words"]
    found = []
    for word in (each.replace("{logdir}", os.path.join(context.files, "logdir")) for each in rest):
        flag, equals, value = word.rpartition("=")
        path = overlay.as_the_user_names(os.path.join(overlay.workspace, value))
        if value.endswith(_CODE) and not is_under(path, context.project) and os.path.isfile(path):
            place = overlay.to_write(path)
            if path not in command["files"]:
                source = frozen_code.first_seen(context.code, path, Path(path).read_bytes)
                Path(place).write_bytes(source)
            found.append(f"{flag}{equals}{place}")
        elif context.files in word:
            os.makedirs(os.path.join(context.files, "logdir"), exist_ok=True)
            found.append(word)
        else:
            found.append(in_project.sub(lambda _: overlay.workspace, word))
    return [program, *found]


def variables(context: Context, command: CommandSpec, device: str, scratch: str) -> dict[str, str]:
    """Return the command's environment."""
    found = {**_UNLESS_SET, **os.environ, **command["variables"], **context.variables}
    found["PYTHONPATH"] = os.pathsep.join(filter(None, (_SITE, found.get("PYTHONPATH"))))
    found.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch), PWD=context.overlay().workspace)
    repository = os.path.join(context.project, ".git")
    if os.path.isdir(repository) and sandbox.is_available():  # For scripts that log their commit.
        found.update(GIT_DIR=repository, GIT_OPTIONAL_LOCKS="0")
    if command["device"] == "cpu":
        found["CUDA_VISIBLE_DEVICES"] = "-1"
    elif device.startswith("cuda:"):
        visible, index = found.get("CUDA_VISIBLE_DEVICES"), int(device[5:])
        found["CUDA_VISIBLE_DEVICES"] = visible.split(",")[index] if visible else str(index)
    return found
