"""What lies around the runs of one load. Thousands may share a parent, so each look is kept."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from gammadoctor.logs.names import MODEL_NAME, is_event_file
from gammadoctor.model.run import Run, Value
from gammadoctor.settings import model_zip
from gammadoctor.settings.documents import Unreadable

MAX_LEVELS_UP = 4
# Outside what the user opened, which has been listed once already. Runs' own folders count less,
# so that a large sweep is searched whole, and a large folder of other things is soon given up.
MAX_FOLDERS_SEARCHED = 1500
MAX_RUNS_SEARCHED = 30_000

_NOT_FOR_LOGS = {".git", "site-packages", "node_modules", "__pycache__", ".cache"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_PROJECT_MARKS = {".git", "pyproject.toml", "setup.py", "requirements.txt"}
_MODEL_FOLDER = re.compile("model|checkpoint|ckpt|save|weight|agent|best", re.I)
_STAMP = re.compile(r"tfevents\.(\d{1,12})")

Result = TypeVar("Result")
Reader = Callable[[Path], dict[str, Value]]


@dataclass(frozen=True)
class Listing:
    names: list[str]
    folders: list[str]


@dataclass(frozen=True, order=True)
class Launch:
    """An event file, and the second in which its name says that it was begun."""

    time: float
    folder: str
    name: str


@dataclass
class Tree:
    """The files under one folder that can be paired by time.

    Attributes:
        is_whole: False if the search gave up before it had seen every folder.
    """

    launches: list[Launch] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    monitors: list[str] = field(default_factory=list)
    is_whole: bool = True

    def launched(self, first: float, last: float) -> list[Launch]:
        """List the event files that were begun from the second of `first` until `last`."""
        left = bisect_left(self.launches, first // 1, key=_time)
        return self.launches[left : bisect_right(self.launches, last, key=_time)]


class Surroundings:
    """Remembered listings and file contents. Make a new one to see changes."""

    def __init__(self, opened: Iterable[Path] = ()) -> None:
        self._opened = {os.path.abspath(path) for path in opened}
        self.names = cache(self._names)
        self.tree = cache(self._tree)
        self.listing = cache(_listing)
        self.header = cache(model_zip.header)
        self.read = lru_cache(maxsize=256)(_read)
        self._worked_out: dict[tuple[object, Path], Any] = {}
        self._project_folders = cache(self._folders_from)

    def once(self, work: Callable[["Surroundings", Path], Result], folder: Path) -> Result:
        """Work something out about a folder, and keep the answer."""
        if (work, folder) not in self._worked_out:
            self._worked_out[work, folder] = work(self, folder)
        return cast(Result, self._worked_out[work, folder])

    def is_only_run(self, folder: Path, parent: Path) -> bool:
        """Whether every event file under `parent` is known to lie under `folder`."""
        tree, own = self.tree(parent), str(folder)
        inside = (
            each.folder == own or each.folder.startswith(own + os.sep) for each in tree.launches
        )
        return tree.is_whole and all(inside)

    def project_folders(self, run: Run) -> list[Path]:
        """List the folders above a run, nearest first, up to the top of its project."""
        top = run.unpacked.top if run.unpacked else None
        if top == run.folder or not _PROJECT_MARKS.isdisjoint(self.listing(str(run.folder)).names):
            return []
        return self._project_folders(run.folder.parent, top)

    def _folders_from(self, first: Path, top: Path | None) -> list[Path]:
        found, home = [], Path(os.path.expanduser("~"))
        for folder in (first, *first.parents)[:MAX_LEVELS_UP]:
            is_everyones = len(folder.parts) <= 2 or home.is_relative_to(folder)
            if is_everyones and str(folder) not in self._opened:
                break
            found.append(folder)
            if folder == top or not _PROJECT_MARKS.isdisjoint(self.listing(str(folder)).names):
                break
        return found

    def _names(self, folder: Path, pattern: re.Pattern[str]) -> list[Path]:
        return [
            folder / name for name in self.listing(str(folder)).names if pattern.fullmatch(name)
        ]

    def _tree(self, top: Path) -> Tree:
        tree = Tree()
        for folder, names in self._walk(top, tree):
            for name in names:
                if is_event_file(name):
                    stamp = _STAMP.search(name)
                    tree.launches.append(Launch(float(stamp[1]) if stamp else 0.0, folder, name))
                elif MODEL_NAME.fullmatch(name):
                    tree.models.append(os.path.join(folder, name))
                elif name in ("monitor.csv", "0.monitor.csv"):
                    tree.monitors.append(os.path.join(folder, name))
        tree.launches.sort()
        return tree

    def _walk(self, top: Path, tree: Tree) -> Iterator[tuple[str, list[str]]]:
        """List folders breadth first, and those that are named for models before the rest."""
        was_opened = any(str(each) in self._opened for each in (top, *top.parents))
        pending, left = deque([(str(top), was_opened)]), 1.0
        while pending:
            folder, was_opened = pending.popleft()
            was_opened = was_opened or folder in self._opened
            if left < 0 and not was_opened:
                tree.is_whole = False
                continue
            listing = self.listing(folder)
            if not was_opened:
                is_run = any(map(is_event_file, listing.names))
                left -= 1 / (MAX_RUNS_SEARCHED if is_run else MAX_FOLDERS_SEARCHED)
            if not _ENVIRONMENT_MARKS.isdisjoint(listing.names):
                continue
            yield folder, listing.names
            for name in listing.folders:
                add = pending.appendleft if _MODEL_FOLDER.search(name) else pending.append
                add((os.path.join(folder, name), was_opened))


def _time(launch: Launch) -> float:
    return launch.time


def _listing(folder: str) -> Listing:
    try:
        with os.scandir(folder) as entries:
            kinds = {each.name: each.is_dir(follow_symlinks=False) for each in entries}
    except OSError:
        kinds = {}
    names = sorted(kinds)
    return Listing(names, [name for name in names if kinds[name] and name not in _NOT_FOR_LOGS])


def _read(path: Path, reader: Reader) -> dict[str, Value] | str:
    """Return the file's values, or why it has none."""
    try:
        return reader(path) if path.is_file() else {}  # A pipe would block.
    except Unreadable as error:
        return str(error)
    except OSError as error:
        return error.strerror or str(error)
