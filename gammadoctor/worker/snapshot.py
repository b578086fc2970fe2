"""Copies a project as it is now, so that later edits cannot reach a job."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .command.overlay import link
from .protocol import write_json
from .skipped import is_marked, is_skipped

MOST_ENTRIES = 100_000
MOST_BYTES = 500 << 20  # Of copies, the smallest files first. The rest are linked.
LARGEST_COPY = 50 << 20

_LEFT_OUT = re.compile(r"\.(git|hg|svn|bzr|jj)|__pycache__|\.\w+_cache")
_OLD_LOG = re.compile(r"(.*\.)?monitor\.csv|progress\.csv|evaluations\.npz|.*\.wandb")
_WANDB_RUN = re.compile(r"(offline-)?run-\d{8}_\d{6}-\w+|latest-run")


class Refused(Exception):
    """The project has too many files."""


def main(folder: str, project: str) -> None:
    """Take the snapshot of a project that lies on this server."""
    path = Path(project).expanduser().resolve()
    try:
        if not path.is_dir():
            raise Refused(f"{project} is not a folder; give the project's with --project.")
        take(path, Path(folder, "project"), Path(folder).parent.parent)
        found = {"project": str(path)}
    except (Refused, OSError) as error:
        found = {"error": str(error)}
    write_json(Path(folder, "snapshot.json"), found, durable=False)


def take(project: Path, copy: Path, ours: Path) -> None:
    """Copy the project but for old logs, version control and `ours`. Environments are linked.

    Raises:
        Refused: It has too many files.
    """
    folders, files, links = list[str](), list[tuple[int, str]](), list[str]()
    for number, (path, kind) in enumerate(_entries(str(project), str(ours.resolve()))):
        if number == MOST_ENTRIES:
            raise _too_many(project, [*folders, *(each for _, each in files)])
        if kind is None:
            links.append(path)
        elif stat.S_ISDIR(kind.st_mode):
            folders.append(path)
        else:
            files.append((kind.st_size, path))

    def place(path: str) -> str:
        return os.path.join(copy, os.path.relpath(path, project))

    for path in (str(project), *folders):
        os.makedirs(place(path), exist_ok=True)
    room = MOST_BYTES
    for size, path in sorted(files):
        room -= size
        if room >= 0 and size <= LARGEST_COPY and os.access(path, os.R_OK):
            shutil.copy2(path, place(path))
        else:
            link(path, place(path))
    for path in links:
        target = os.path.realpath(path)
        is_own = os.path.islink(path) and Path(target).is_relative_to(project)
        link(os.path.relpath(target, os.path.dirname(path)) if is_own else target, place(path))


def _entries(folder: str, ours: str) -> Iterator[tuple[str, os.stat_result | None]]:
    """Yield what is kept, each with its status; with None if it is to be linked as it is."""
    with os.scandir(folder) as found:
        entries = list(found)
    for entry in entries:
        name, path = entry.name, entry.path
        is_log = (".tfevents." in name and entry.is_file()) or _OLD_LOG.fullmatch(name)
        if is_log or _LEFT_OUT.fullmatch(name) or _WANDB_RUN.fullmatch(name) or path == ours:
            continue
        try:
            status = entry.stat(follow_symlinks=False)
            is_folder = stat.S_ISDIR(status.st_mode)
            is_foreign = is_folder and (is_skipped("", name) or is_marked(os.listdir(path)))
        except OSError:  # It has just gone, or cannot be read.
            continue
        if is_foreign or not (is_folder or stat.S_ISREG(status.st_mode)):
            yield path, None
        else:
            yield path, status
            yield from _entries(path, ours) if is_folder else ()


def _too_many(project: Path, paths: list[str]) -> Refused:
    tops = Counter(os.path.relpath(each, project).split(os.sep)[0] for each in paths)
    return Refused(
        f"{project} holds over {MOST_ENTRIES:,} files and folders, most of them in "
        f"{tops.most_common(1)[0][0]}. Name the project's own folder with --project, or move that "
        "out of it and leave a link in its place."
    )
