"""What lies around the runs of one load. Thousands may share a parent, so each look is kept."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from gammadoctor.logs.discovery import is_event_file
from gammadoctor.model.run import Value
from gammadoctor.settings.documents import Unreadable

MAX_FOLDERS_SEARCHED = 5000
_NOT_FOR_LOGS = {".git", "site-packages", "node_modules", "__pycache__"}

Reader = Callable[[Path], dict[str, Value]]


class Surroundings:
    """Remembered listings and file contents. Make a new one to see changes."""

    def __init__(self) -> None:
        self.names = cache(self._names)
        self.launches = cache(_launches)
        self.read = cache(_read)
        self._listing = cache(_listing)

    def is_only_run(self, folder: Path, parent: Path) -> bool:
        """Whether every event file under `parent` is known to lie under `folder`."""
        launches = self.launches(parent)
        return launches is not None and all(at.is_relative_to(folder) for at, _ in launches)

    def other_launches(self, folder: Path, parent: Path) -> list[float]:
        """The second in which each event file of another run under `parent` was begun."""
        return [time for at, time in self.launches(parent) or () if at != folder]

    def _names(self, folder: Path, pattern: re.Pattern[str]) -> list[Path]:
        return [folder / name for name in self._listing(folder) if pattern.fullmatch(name)]


def _listing(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _walk(folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    for at, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NOT_FOR_LOGS]
        yield at, folders, names


def _launches(folder: Path) -> list[tuple[Path, float]] | None:
    tree = list(islice(_walk(folder), MAX_FOLDERS_SEARCHED + 1))
    if len(tree) > MAX_FOLDERS_SEARCHED:
        return None
    return [
        (Path(at), float(stamp[1]) if (stamp := re.search(r"tfevents\.(\d+)", name)) else 0.0)
        for at, _, names in tree
        for name in names
        if is_event_file(name)
    ]


def _read(path: Path, reader: Reader) -> dict[str, Value] | str:
    """The file's values, or why it has none."""
    try:
        return reader(path) if path.is_file() else {}  # A pipe would block.
    except Unreadable as error:
        return str(error)
    except OSError as error:
        return error.strerror or str(error)
