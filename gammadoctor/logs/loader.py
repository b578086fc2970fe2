"""Turns the paths that the user gave into runs."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gammadoctor.logs.attempts import FileData, assemble
from gammadoctor.logs.discovery import Found, find, search
from gammadoctor.logs.event_file import EventFile
from gammadoctor.model.errors import InputError
from gammadoctor.model.run import Run
from gammadoctor.model.words import natural_order

OnProgress = Callable[[float], None]


@dataclass
class _Tracked:
    """An event file, and its contents as of the size and time at which it was last read."""

    file: EventFile
    stamp: tuple[int, int, int] | None = None
    data: FileData | None = None


class Logs:
    """The runs under some paths. Each `refresh` reads only the bytes that are new.

    It compares sizes and times instead of waiting for change notifications, which network drives
    do not send.

    Attributes:
        folders: How many hold an event file, if only an empty one.
        problems: What belongs to no run, such as a folder that cannot be listed.
        gone: The run paths that the last refresh found deleted.
        attached: The settings files among the paths.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        self.problems: list[str] = []
        self.gone: list[Path] = []
        self.attached: list[Path] = []
        self._tracked: dict[Path, dict[Path, _Tracked]] = {}
        self._yielded: dict[Path, object] = {}
        self.folders = self._runs = 0

    def refresh(
        self, on_progress: OnProgress = lambda _: None, keep: bool = True
    ) -> Iterator[list[Run]]:
        """Yield the runs of each folder that is new or has changed.

        Args:
            on_progress: Told the share of bytes read, often; it may raise to cancel.
            keep: False frees each folder once it is yielded, if no other refresh will follow.

        Raises:
            InputError: No run has been read, in this refresh or any before it.
        """
        self.gone = []
        found = search(self.paths, lambda: on_progress(0.0))
        yield from self.read(found, on_progress, keep)
        if not self._runs:
            raise nothing_found(self.paths, found, self.problems)

    def read(
        self, found: Found, on_progress: OnProgress = lambda _: None, keep: bool = False
    ) -> Iterator[list[Run]]:
        """Yield the runs of each of these folders, and free it unless told to `keep` it."""
        stamps = {file: _stamp(file) for files in found.folders.values() for file in files}
        total, done = sum(stamp[0] for stamp in stamps.values()) or 1, 0
        self.problems, self.folders = found.refused + found.notices, len(found.folders)
        self.attached = list(found.attached)

        def on_bytes(count: int) -> None:
            nonlocal done
            done += count
            on_progress(min(done / total, 1.0))

        adopted: dict[Path, list[FileData]] = {}
        adopted_stamps: dict[Path, list[object]] = {}
        present: set[Path] = set()
        for folder in sorted(found.folders, key=_children_first):
            known = self._tracked.get(folder, {})
            tracked = {
                file: known.get(file) or _Tracked(EventFile(file)) for file in found.folders[folder]
            }
            state = [*((file, stamps[file]) for file in tracked), *adopted_stamps.pop(folder, [])]
            files = [_current(each, stamps[file], on_bytes) for file, each in tracked.items()]
            if keep:
                self._tracked[folder] = tracked
            parent = next((each for each in folder.parents if each in found.folders), None)
            if parent and (renamed := _as_part_of(folder.relative_to(parent).as_posix(), files)):
                adopted.setdefault(parent, []).extend(renamed + adopted.pop(folder, []))
                adopted_stamps.setdefault(parent, []).extend(state)
                continue
            files += adopted.pop(folder, [])
            if not any(file.scalars for file in files):
                self.problems += [
                    f"{folder}{os.sep}{each}" for file in files for each in file.notices
                ]
                continue
            present.add(folder)
            if self._yielded.get(folder) != state:
                self._runs += 1
                yield assemble(folder, files)
                self._yielded[folder] = state if keep else None
        self.gone = [
            path
            for path in self._yielded
            if path not in present and found.unreadable.isdisjoint((path, *path.parents))
        ]
        for path in self.gone:
            del self._yielded[path]
        for path in self._tracked.keys() - found.folders.keys():
            del self._tracked[path]


def load(paths: Sequence[Path], on_notice: Callable[[str], None] = lambda _: None) -> Iterator[Run]:
    """Yield every run in these event files, run folders or trees of runs, read once."""
    logs, found, any_run = Logs(paths), find(paths), False
    for runs in logs.read(found):
        any_run = True
        yield from runs
    if not any_run:
        raise nothing_found(paths, found, logs.problems)
    for problem in logs.problems:
        on_notice(problem)


def shares(found: Found, size: int) -> list[Found]:
    """Cut the folders into groups of about that size, in the order in which they are read.

    A folder stays with those above it, which may adopt it.
    """
    groups: list[Found] = []
    family = None
    for folder in sorted(found.folders, key=_children_first):
        top = next((each for each in reversed(folder.parents) if each in found.folders), folder)
        if not groups or (top != family and len(groups[-1].folders) >= size):
            groups.append(Found())
        groups[-1].folders[folder], family = found.folders[folder], top
    return groups


def _children_first(folder: Path) -> list[tuple[str, ...]]:
    """Natural order, but sub-folders before their parent, which may adopt them."""
    return [*map(natural_order, folder.parts), ("\U0010ffff",)]


def _stamp(file: Path) -> tuple[int, int, int]:
    try:
        status = file.stat()
    except OSError:
        return 0, 0, 0  # The reader reports it.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _current(
    tracked: _Tracked, stamp: tuple[int, int, int], on_bytes: Callable[[int], None]
) -> FileData:
    if tracked.data is None or tracked.stamp != stamp:
        file = tracked.file
        file.update(on_bytes)
        read = file.contents
        begun = read.begun if read.begun and math.isfinite(read.begun) else 0.0
        data = FileData(
            file.path.name,
            begun,
            file.scalars(),
            dict(read.texts),
            dict(read.hparams),
            file.notices(),
        )
        tracked.data, tracked.stamp = data, stamp
    return tracked.data


def _as_part_of(name: str, files: Sequence[FileData]) -> list[FileData]:
    """The files as their parent's own if `add_scalars` or `add_hparams` wrote them, else none."""
    tags = {tag for file in files for tag in file.scalars}
    if any(file.hparams for file in files):
        if all(len(series) == 1 for file in files for series in file.scalars.values()):
            # Its metrics are final figures at step 0, often under the tags of the real curves.
            return [_renamed(file, lambda tag: f"hparams/{name}/{tag}") for file in files]
    elif len(tags) == 1:
        (tag,) = tags
        for prefix in (tag.replace("/", "_") + "_", tag + "/"):  # PyTorch; tensorboardX.
            if name.startswith(prefix):
                key = name.removeprefix(prefix)
                return [_renamed(file, lambda tag, key=key: f"{tag}/{key}") for file in files]
    return []


def _renamed(file: FileData, rename: Callable[..., str]) -> FileData:
    return replace(file, scalars={rename(tag): series for tag, series in file.scalars.items()})


def nothing_found(paths: Sequence[Path], found: Found, problems: Sequence[str]) -> InputError:
    """Make the error that says why these paths gave no run."""
    where = str(paths[0]) if len(paths) == 1 else "these paths"
    if found.refused:
        said = found.refused[0]
    elif problems:
        said = f"No scalars could be read from {where}. {problems[0]} Is it a TensorBoard log?"
    elif found.folders:
        said = (
            f"No scalars have been logged in {where} yet. Many trainers log nothing until their "
            "first episodes end; if yours should have, flush its writer."
        )
    elif found.attached:
        said = f"{found.attached[0]} holds settings and is no log; name the run's log beside it."
    else:
        said = (
            f"No TensorBoard log in {where}; choose a folder that holds events.out.tfevents files."
        )
    return InputError(said)
